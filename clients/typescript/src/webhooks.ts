import { Webhook } from "standardwebhooks";
import type { DueworkEvent } from "./types.js";

export { WebhookVerificationError } from "standardwebhooks";

type AnyHeaders = Headers | Record<string, string | string[] | undefined>;

/**
 * Takes the body's raw bytes, never parsed JSON. Throws WebhookVerificationError if it is forged or over five minutes old.
 * `Own` lists your own event types, as in `verifyWebhook<"order.shipped" | "order.paid">(…)`.
 */
export function verifyWebhook<Own = never>(body: string | Uint8Array, headers: AnyHeaders, secret: string): DueworkEvent<Own> {
  if (typeof body !== "string" && !(body instanceof Uint8Array)) {
    throw new TypeError("The signature covers the raw body, and this one was parsed. In Express, use express.raw({ type: 'application/json' }).");
  }
  const given = headers instanceof Headers ? Object.fromEntries(headers) : headers;
  return new Webhook(secret).verify(Buffer.from(body), given as Record<string, string>) as DueworkEvent<Own>;
}
