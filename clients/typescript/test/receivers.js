// Serves the receivers of docs/reference/typescript.md, each as its platform would call it. tests/node/test_projects.py puts them beside this file.

import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { app } from "./express.js";
import { POST } from "./fetch.js";
import { handler } from "./lambda.cjs";

const capitalised = (headers) => Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.replace(/\b\w/g, (letter) => letter.toUpperCase()), value]));

const STATUS_FROM = {
  "/fetch": async (body, headers) => (await POST(new Request("http://127.0.0.1/", { method: "POST", body, headers }))).status,
  "/http-api": async (body, headers) => (await handler({ body: body.toString(), isBase64Encoded: false, headers })).statusCode,
  "/rest-api": async (body, headers) => (await handler({ body: body.toString("base64"), isBase64Encoded: true, headers: capitalised(headers) })).statusCode,
};

const server = createServer(async (request, response) => {
  const statusFrom = STATUS_FROM[request.url];
  if (!statusFrom) return app(request, response);
  response.writeHead(await statusFrom(await buffer(request), request.headers)).end();
});
server.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}`));
