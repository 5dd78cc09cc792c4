// Real relay processes, a real PostgreSQL, and a proxy before duework that can hold a request or its reply.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { buffer } from "node:stream/consumers";
import { after, beforeEach, test } from "node:test";
import { Sandbox } from "duework/testing";
import pg from "pg";
import { extendOrder, payOrder, placeOrder } from "./orders.js";

const sandbox = await Sandbox.start();
const pool = new pg.Pool();
await pool.query(readFileSync("schema.sql", "utf8"));
after(() => Promise.all([pool.end(), sandbox.close()]));

let shop, inMinutes;
beforeEach(async () => {
  await Promise.all([pool.query("TRUNCATE orders, outbox"), sandbox.reset()]);
  shop = await sandbox.webhook("shop");
  const now = await sandbox.advance(0);
  inMinutes = (minutes) => new Date(now.getTime() + minutes * 60_000);
});

const rows = async (table) => (await pool.query(`SELECT * FROM ${table} ORDER BY id`)).rows;
const endLeases = () => pool.query("UPDATE outbox SET send_at = now()");

/** The orders whose timers fire in the next minutes, counting each event that has an id of its own. */
async function firedWithin(minutes) {
  await sandbox.advance(minutes * 60);
  return shop.events.splice(0).map((event) => event.data.payload.order).sort();
}

function startRelay(t, url = sandbox.url) {
  const child = spawn(process.execPath, ["relay.js"], { env: { ...process.env, DUEWORK_URL: url }, stdio: ["ignore", "pipe", "inherit"] });
  const exited = once(child, "exit");
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const kill = () => (child.kill("SIGKILL"), exited);
  t.after(kill);
  return { kill, nextLine: async () => (await lines.next()).value };
}

/** Starts a relay, and resolves when it has made a request, which goes no further until the test says so. */
async function startHeldRelay(t) {
  const proxy = createServer().listen(0, "127.0.0.1");
  t.after(() => proxy.close());
  await once(proxy, "listening");
  const relay = startRelay(t, `http://127.0.0.1:${proxy.address().port}`);
  const [request, response] = await once(proxy, "request");
  return {
    ...relay,
    forward: async () => fetch(sandbox.url + request.url, { method: request.method, body: await buffer(request) }),
    answer: async (reply) => response.writeHead(reply.status, { "content-type": reply.headers.get("content-type") }).end(await reply.text()),
  };
}

test("an order is not saved if its outbox row cannot be", async (t) => {
  await pool.query("ALTER TABLE outbox ADD CONSTRAINT broken CHECK (false)");
  t.after(() => pool.query("ALTER TABLE outbox DROP CONSTRAINT broken"));
  await assert.rejects(placeOrder(pool, "1", inMinutes(30)), /broken/);
  assert.deepEqual(await rows("orders"), []);
});

test("a relay killed between the put and its acknowledgement leaves a row whose repeat sends nothing more", async (t) => {
  await placeOrder(pool, "1", inMinutes(30));
  const killed = await startHeldRelay(t);
  assert.equal((await killed.forward()).status, 201);
  await killed.kill();
  assert.deepEqual(await firedWithin(30), ["1"]);

  await endLeases();
  assert.equal(await startRelay(t).nextLine(), "order-1 #1 unchanged");
  assert.deepEqual(await rows("outbox"), []);
  assert.deepEqual(await firedWithin(60), []);
});

for (const [name, change, result, fired] of [
  ["a payment", () => payOrder(pool, "1"), "cancelled", []],
  ["an extension", () => extendOrder(pool, "1", inMinutes(60)), "created", ["1"]],
]) {
  test(`${name} that one relay sends before another's put still wins`, async (t) => {
    await placeOrder(pool, "1", inMinutes(30));
    await change();
    const slow = await startHeldRelay(t);
    assert.equal(await startRelay(t).nextLine(), `order-1 #2 ${result}`);
    await slow.answer(await slow.forward());
    assert.equal(await slow.nextLine(), "order-1 #1 overtaken");
    assert.deepEqual(await rows("outbox"), []);
    assert.deepEqual(await firedWithin(59), []);
    assert.deepEqual(await firedWithin(1), fired);
  });
}

test("two relays that send the same row, since its lease ended, make one event", async (t) => {
  await placeOrder(pool, "1", inMinutes(30));
  const slow = await startHeldRelay(t);
  await endLeases();
  assert.equal(await startRelay(t).nextLine(), "order-1 #1 created");
  assert.deepEqual(await firedWithin(30), ["1"]);
  await slow.answer(await slow.forward());
  assert.equal(await slow.nextLine(), "order-1 #1 unchanged");
  assert.deepEqual(await firedWithin(60), []);
});

test("a refused row keeps its reason, holds up no other, and goes once the cause is mended", async (t) => {
  await pool.query("INSERT INTO outbox (timer, sequence, fields) VALUES ('lost', 1, $1)", [{ destination: "depot", at: inMinutes(30) }]);
  await placeOrder(pool, "1", inMinutes(30));
  const relay = startRelay(t);
  assert.match(await relay.nextLine(), /^lost #1 invalid/);
  assert.equal(await relay.nextLine(), "order-1 #1 created");
  assert.match((await rows("outbox"))[0].last_error, /there is no destination depot/);

  await sandbox.webhook("depot");
  await endLeases();
  assert.equal(await relay.nextLine(), "lost #1 created");
});

test("another request with a sequence that duework has is kept as an error", async (t) => {
  await sandbox.client.putTimer("order-1", { destination: "shop", at: inMinutes(5), sequence: 1 });
  await placeOrder(pool, "1", inMinutes(30));
  await startRelay(t).nextLine();
  assert.match((await rows("outbox"))[0].last_error, /^sequence_conflict/);
});

test("a row waits while duework is down, and a deadline that passed meanwhile fires at once", async (t) => {
  await placeOrder(pool, "1", inMinutes(30));
  const down = createServer((_, response) => response.writeHead(503).end()).listen(0, "127.0.0.1");
  t.after(() => down.close());
  await once(down, "listening");
  const relay = startRelay(t, `http://127.0.0.1:${down.address().port}`);
  assert.match(await relay.nextLine(), /answered 503/);
  await relay.kill();
  assert.deepEqual(await firedWithin(60), []);

  await endLeases();
  assert.equal(await startRelay(t).nextLine(), "order-1 #1 created");
  assert.deepEqual(await firedWithin(1), ["1"]);
});
