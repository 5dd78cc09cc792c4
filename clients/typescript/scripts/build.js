// Compiles src/ twice, as ES modules to dist/esm and as CommonJS to dist/cjs, each with its own types. `npm pack` runs it.
// A new subpath needs only its file in src/ and its entry in the `exports` of package.json.
// A source file can use neither `import.meta` nor `__dirname`, since each exists in only one form. A .cts file is CommonJS in both.
import { execFileSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";

// `npm run lint` checks the types.
const tsc = (...flags) => execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "--noCheck", ...flags], { stdio: "inherit" });

rmSync("dist", { recursive: true, force: true });
tsc();
tsc("--module", "commonjs", "--moduleResolution", "node10", "--esModuleInterop", "--outDir", "dist/cjs");
writeFileSync("dist/cjs/package.json", JSON.stringify({ type: "commonjs", sideEffects: false }));
