// DUEWORK_SECRET=whsec_... node receiver.js
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { verifyWebhook } from "duework";

// In production, insert the id into a unique column, in the same transaction as the effect.
const seen = new Set();

const server = createServer(async (request, response) => {
  let event;
  try {
    event = verifyWebhook(await buffer(request), request.headers, process.env.DUEWORK_SECRET); // the raw bytes, never parsed JSON
  } catch {
    return response.writeHead(401).end();
  }
  if (!seen.has(event.data.id)) {
    console.log(event.type, event.data.key); // on reservation.expired, release the stock here
    seen.add(event.data.id);
  }
  response.writeHead(204).end(); // a repeat gets a 2xx too, or it keeps coming
});

server.listen(process.env.PORT ?? 3000, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}`));
