// Run by Jest on its defaults, in a CommonJS project: see tests/node/test_projects.py.
/* global afterAll, beforeAll, expect, test */
/* eslint-disable @typescript-eslint/no-require-imports */

const { once } = require("node:events");
const { createServer } = require("node:http");
const { Client, Conflict, Unavailable, verifyWebhook, WebhookVerificationError } = require("duework");
const { Sandbox } = require("duework/testing");

let sandbox;
beforeAll(async () => (sandbox = await Sandbox.start()), 120_000);
afterAll(() => sandbox.close());

test("the kit delivers, and the client throws its own errors", async () => {
  const shop = await sandbox.webhook("shop");
  await sandbox.client.createReservation("8472", { destination: "shop", remind_before_seconds: [] });
  await sandbox.advance(1800);
  expect(shop.events.map((event) => event.type)).toEqual(["reservation.expired"]);
  await expect(sandbox.client.confirmReservation("8472")).rejects.toThrow(Conflict);
}, 60_000);

// Jest gives a test its own Error, ArrayBuffer and so on, while fetch makes objects with those of Node.js.

test("a lost answer is retried, and is then Unavailable", async () => {
  let requests = 0;
  const server = createServer((request) => request.socket.destroy(void requests++)).listen(0, "127.0.0.1");
  await once(server, "listening");
  const failure = await new Client(`http://127.0.0.1:${server.address().port}`, { retries: 1 }).status().catch((error) => error);
  server.close();
  expect([failure, requests]).toEqual([expect.any(Unavailable), 2]);
}, 60_000);

test("the bytes of a fetch request are a raw body", async () => {
  const body = await new Response("{}").arrayBuffer();
  expect(() => verifyWebhook(body, new Headers(), `whsec_${"A".repeat(32)}`)).toThrow(WebhookVerificationError);
});
