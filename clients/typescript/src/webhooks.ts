import { isAnyArrayBuffer } from "node:util/types";
import { Webhook, WebhookVerificationError } from "standardwebhooks";
import { shareIdentity } from "./identity.js";
import type { DueworkEvent } from "./types.js";

shareIdentity({ WebhookVerificationError });
export { WebhookVerificationError };

type RawBody = string | ArrayBufferLike | ArrayBufferView;
type HeaderValue = string | readonly string[] | null | undefined;
type AnyHeaders = Headers | Iterable<readonly [string, HeaderValue]> | Record<string, HeaderValue>;

// These checks avoid `instanceof`, which fails under Jest for objects that Node.js itself made.
function bytesOf(body: RawBody): Buffer {
  if (typeof body === "string") return Buffer.from(body);
  if (ArrayBuffer.isView(body)) return Buffer.from(body.buffer, body.byteOffset, body.byteLength);
  if (isAnyArrayBuffer(body)) return Buffer.from(body);
  throw new TypeError(`The signature covers the raw body, and ${whatIsWrongWith(body)}`);
}

function whatIsWrongWith(body: unknown): string {
  const inExpress = "In Express, use express.raw({ type: 'application/json' }), before any express.json().";
  if (body == null) return `there is none. ${inExpress}`;
  const { then, arrayBuffer, [Symbol.asyncIterator]: chunks } = Object(body);
  const isUnread = [then, arrayBuffer, chunks].some((method) => typeof method === "function");
  return isUnread ? "this one has not been read yet. Await its text or its bytes first." : `this one was parsed. ${inExpress}`;
}

/** The library takes names in any letter case, but only from a plain object of strings. */
function plain(headers: AnyHeaders): Record<string, string> {
  const given = headers ?? {}; // A REST API of API Gateway gives null for a request with no headers.
  const pairs = Symbol.iterator in given ? [...(given as Iterable<[string, HeaderValue]>)] : Object.entries(given);
  return Object.fromEntries(pairs.map(([name, value]) => [name, [value].flat().join(" ")]));
}

/**
 * Takes the raw body as text or bytes, never parsed JSON. Throws WebhookVerificationError if it is forged or over five minutes old.
 * `Payload` is the type of your payloads, and `Own` lists your own event types, as in `verifyWebhook<Order, "order.shipped">(…)`.
 */
export function verifyWebhook<Payload = unknown, Own = never>(body: RawBody, headers: AnyHeaders, secret: string): DueworkEvent<Payload, Own> {
  if (!secret) throw new TypeError("The secret is missing. Give the one that was returned when the destination was created.");
  return new Webhook(secret).verify(bytesOf(body), plain(headers)) as DueworkEvent<Payload, Own>;
}
