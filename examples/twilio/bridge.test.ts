// The bridge between a real embedded stack and a stand-in for Twilio's API, all on loopback.

import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { after, beforeEach, test } from "node:test";
import { Sandbox } from "duework/testing";
import twilio from "twilio";
import { bridge } from "./bridge.js";
import { Claims } from "./claims.js";

const PHONE = "+447700900123";
const MAIL = "pat@example.com";
const authToken = "test-token";
const secret = `whsec_${"A".repeat(32)}`;

async function listen(server: Server) {
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

const asked: Record<string, string>[] = [];
const refusals: { status: number; code: number }[] = [];
const standIn = createServer(async (request, response) => {
  asked.push(Object.fromEntries(new URLSearchParams(await text(request))));
  const refusal = refusals.shift();
  response.writeHead(refusal?.status ?? 201, { "content-type": "application/json" }).end(JSON.stringify(refusal ?? { sid: "SM1" }));
});
const sms = twilio("AC1", authToken);
sms.api.baseUrl = await listen(standIn);

const sandbox = await Sandbox.start();
const duework = sandbox.client;
const server = createServer();
const publicUrl = await listen(server);
const folder = await mkdtemp(join(tmpdir(), "claims-"));
server.on("request", bridge({ duework, destination: "twilio", secret, sms, authToken, from: "+12025550143", publicUrl, claims: new Claims(folder) }));

beforeEach(async () => {
  await sandbox.reset();
  asked.length = 0;
  await duework.putDestination("twilio", { url: `${publicUrl}/duework`, secret, on_unknown: "hold" });
  await duework.putDestination("mail", { channel: "email", sender: "desk@example.com" });
});
after(() => Promise.all([sandbox.close(), rm(folder, { recursive: true })]));

async function remind(key: string) {
  const fallback = { destination: "mail", recipient: MAIL };
  await duework.createReminder(key, { destination: "twilio", delay_seconds: 0, recipient: PHONE, message: { text: "See you" }, fallback });
  return ending(key);
}

async function ending(key: string) {
  await sandbox.advance(30);
  const { state, reason, receipt } = await duework.getReminder(key);
  const emails = await sandbox.outbox();
  return [state, receipt?.status ?? reason, emails.length];
}

async function fromTwilio(url: string, form: Record<string, string>, token = authToken) {
  const headers = { "x-twilio-signature": twilio.getExpectedTwilioSignature(token, url, form) };
  return (await fetch(url, { method: "POST", headers, body: new URLSearchParams(form) })).status;
}

const callBack = (MessageStatus: string, more = {}) => fromTwilio(asked[0]!.StatusCallback!, { MessageStatus, To: PHONE, ...more });
const reply = (Body: string) => fromTwilio(`${publicUrl}/reply`, { From: PHONE, Body });

test("an event that comes twice is texted once", async () => {
  assert.deepEqual(await remind("twice"), ["delivered", null, 0]);
  const { items } = await duework.replayReminders("twilio", { key: "again" });
  await sandbox.advance(30);
  assert.equal(items.length, 1);
  for await (const each of duework.listReminders({ destination: "twilio" })) assert.equal(each.state, "delivered");
  assert.deepEqual(asked.map(({ To, Body }) => [To, Body]), [[PHONE, "See you"]]);
});

test("a send that may have gone is not repeated, and its callback settles it", async () => {
  refusals.push({ status: 500, code: 20500 });
  assert.equal((await remind("doubt"))[0], "unknown");
  await duework.retryReminder("doubt", { allow_duplicate: true });
  assert.deepEqual([(await ending("doubt"))[0], asked.length], ["unknown", 1]);
  await callBack("delivered");
  assert.deepEqual(await ending("doubt"), ["delivered", "accepted_by_server", 0]);
});

test("a refusal that can pass is retried, and a bad number falls back", async () => {
  refusals.push({ status: 429, code: 20429 }, { status: 401, code: 20003 });
  assert.deepEqual([await remind("passes"), asked.length], [["delivered", null, 0], 3]);
  refusals.push({ status: 400, code: 21211 });
  assert.deepEqual(await remind("bad"), ["failed", "rejected", 1]);
});

test("callbacks out of order and repeated make one fallback", async () => {
  await remind("lost");
  for (const status of ["undelivered", "sent", "queued", "undelivered"]) assert.equal(await callBack(status), 204);
  assert.deepEqual(await ending("lost"), ["delivered", "bounced", 1]);
});

test("a request with a wrong signature changes nothing", async () => {
  await remind("signed");
  assert.equal(await fromTwilio(asked[0]!.StatusCallback!, { MessageStatus: "failed" }, "other"), 401);
  assert.equal(await fromTwilio(`${publicUrl}/reply`, { From: PHONE, Body: "STOP" }, "other"), 401);
  assert.equal((await fetch(`${publicUrl}/duework`, { method: "POST", body: "{}" })).status, 401);
  assert.deepEqual(await ending("signed"), ["delivered", null, 0]);
  assert.deepEqual((await duework.checkOptOut(PHONE)).destinations, []);
});

test("STOP lasts until START", async () => {
  await reply(" Stop ");
  assert.deepEqual([await remind("stopped"), asked.length], [["suppressed", "opted_out", 1], 0]);
  await reply("start");
  assert.equal((await remind("started"))[0], "delivered");
});

test("error 21610 opts the number out, from a send or from a callback", async () => {
  refusals.push({ status: 400, code: 21610 });
  assert.deepEqual([await remind("refused"), asked.length], [["suppressed", "opted_out", 1], 1]);
  await reply("START");
  asked.length = 0;
  await remind("taken");
  await callBack("failed", { ErrorCode: "21610" });
  assert.deepEqual((await duework.checkOptOut(PHONE)).destinations, ["twilio"]);
});
