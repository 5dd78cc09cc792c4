// Reads the OpenAPI document, and prints src/generated.ts. `make typescript` runs it.
import { json } from "node:stream/consumers";
import openapiTS, { astToString, stringToAST } from "openapi-typescript";

const document = await json(process.stdin);

// Replies may gain fields, but a type that admits any would let a misspelt one compile.
for (const shape of Object.values(document.components.schemas)) if (shape.title !== "BatchResult") delete shape.additionalProperties;

/** An editor offers the known values, and any other string is still taken. */
function transform(schema) {
  const known = schema["x-extensible-enum"]?.map((value) => JSON.stringify(value));
  return known && stringToAST(`type T = ${known.join(" | ")} | (string & {})`)[0].type;
}

const routes = Object.entries(document.paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, { operationId }]) => `    ${operationId}: ["${method.toUpperCase()}", "${path}"],`));

console.log("// Made from the OpenAPI document by `make typescript`. Do not edit it.");
console.log(astToString(await openapiTS(document, { transform, defaultNonNullable: false })));
console.log(`export const ROUTES = {\n${routes.join("\n")}\n} as const;`);
