import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: [".*/", "**/dist/", "clients/"] },
  js.configs.recommended,
  { files: ["src/duework/console/**"], languageOptions: { globals: globals.browser } },
  { files: ["examples/**", "tests/**"], languageOptions: { globals: globals.node } },
];
