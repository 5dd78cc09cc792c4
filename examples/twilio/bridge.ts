// Sends duework's webhooks as texts through Twilio, and tells duework of their fate and of each STOP and START.

import type { IncomingMessage, RequestListener } from "node:http";
import { text } from "node:stream/consumers";
import { type Client, verifyWebhook, WebhookVerificationError } from "duework";
import twilio from "twilio";
import type { Claims } from "./claims.js";

export interface Settings {
  duework: Client;
  destination: string;
  secret: string;
  sms: twilio.Twilio;
  authToken: string;
  from: string;
  /** As Twilio reaches the bridge, because its signature covers the URL. */
  publicUrl: string;
  claims: Claims;
}

type Form = Partial<Record<string, string>>;

const UNSUBSCRIBED = 21610;
const NEVER_CONNECTED = ["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN"];
const STOP_WORDS = ["STOP", "STOPALL", "UNSUBSCRIBE", "CANCEL", "END", "QUIT", "OPTOUT", "REVOKE"];
const START_WORDS = ["START", "UNSTOP"];
const RECEIPTS: Partial<Record<string, "accepted_by_server" | "bounced">> = {
  sent: "accepted_by_server",
  delivered: "accepted_by_server",
  undelivered: "bounced",
  failed: "bounced",
};

export function bridge({ duework, destination, secret, sms, authToken, from, publicUrl, claims }: Settings): RequestListener {
  async function send(body: string, request: IncomingMessage): Promise<number> {
    const { type, data } = verifyWebhook(body, request.headers, secret);
    const { id, recipient: to, message } = data; // The id is also the webhook-id header.
    const isNotice = type.startsWith("reservation.") && type !== "reservation.expiring"; // No opt-out stops a notice.
    if (isNotice || !to || !message?.text) return 422;

    // Twilio takes no idempotency key, so the claim is stored before the send.
    const claim = await claims.take(id);
    if (claim !== "new") return claim === "sent" ? 204 : 502;
    try {
      const { sid } = await sms.messages.create({ to, from, body: message.text, statusCallback: `${publicUrl}/status?id=${id}` });
      await claims.markSent(id, sid);
      return 204;
    } catch (error) {
      const { status = 500, code } = error as { status?: number; code?: number | string };
      if (status >= 500 && !NEVER_CONNECTED.includes(String(code))) return 502; // It may have gone, so the claim stays.
      await claims.release(id);
      if (code !== UNSUBSCRIBED) return status === 429 ? 429 : status === 400 ? 422 : 503;
      // duework retries a 409, finds the opt-out, and ends the reminder as opted_out.
      return duework.addOptOut(to, { destination }).then(() => 409, () => 503);
    }
  }

  /** duework keeps the most severe receipt and acts on each once, so their order and their repeats do not matter. */
  async function onStatus(id: string, { MessageStatus = "", ErrorCode, To }: Form) {
    if (To && Number(ErrorCode) === UNSUBSCRIBED) await duework.addOptOut(To, { destination });
    const status = RECEIPTS[MessageStatus];
    if (status) await duework.addReceipt({ id }, { status });
  }

  async function onReply({ From = "", Body = "", OptOutType }: Form) {
    const word = OptOutType ?? Body.trim().toUpperCase();
    if (STOP_WORDS.includes(word)) await duework.addOptOut(From, { destination });
    if (START_WORDS.includes(word)) await duework.removeOptOut(From, { destination });
  }

  async function answer(request: IncomingMessage): Promise<number> {
    const { pathname, searchParams } = new URL(request.url ?? "/", publicUrl);
    const body = await text(request);
    if (pathname === "/duework") return send(body, request);

    const form = Object.fromEntries(new URLSearchParams(body));
    if (!twilio.validateRequest(authToken, String(request.headers["x-twilio-signature"]), publicUrl + request.url, form)) return 401;
    if (pathname === "/status") await onStatus(searchParams.get("id") ?? "", form);
    else if (pathname === "/reply") await onReply(form);
    else return 404;
    return 204;
  }

  return async (request, response) => {
    const status = await answer(request).catch((error: Error) => {
      if (error instanceof WebhookVerificationError) return 401;
      console.error(`${request.url} failed: ${error.name}`); // Its message can hold a phone number.
      return 500;
    });
    response.writeHead(status).end();
  };
}
