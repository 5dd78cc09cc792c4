// Compiled and run against the packed client, outside the checkout: see tests/node.

import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { after, beforeEach, test, type TestContext } from "node:test";
import { inspect } from "node:util";
import { BatchError, Client, type ClientOptions, Conflict, type DueworkEvent, Forbidden, Invalid, NotFound, Unavailable, verifyWebhook, WebhookVerificationError } from "duework";
import { Sandbox } from "duework/testing";

const sandbox = await Sandbox.start();
const { client } = sandbox;
after(() => sandbox.close());
beforeEach(() => sandbox.reset());

async function all<T>(items: AsyncIterable<T>) {
  const found = [];
  for await (const item of items) found.push(item);
  return found;
}

async function serve(t: TestContext, listener: RequestListener) {
  const server = createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

test("a timer that was moved fires once, at its new time", async () => {
  const desk = await sandbox.webhook("desk");
  const now = await sandbox.advance(0);
  await client.putTimer("a:b@c", { destination: "desk", delay_seconds: 600, sequence: 2 });
  await client.moveTimer("a:b@c", { at: new Date(now.getTime() + 3_600_000) });
  await assert.rejects(client.cancelTimer("a:b@c", { sequence: 1 }), { name: "Conflict", code: "stale_sequence" });
  await sandbox.advance(3599);
  assert.equal(desk.events.length, 0);
  desk.fail(503);
  await sandbox.advance(60);
  const [event] = desk.events;
  assert(event?.type === "timer.due");
  assert.deepEqual([event.data.timer.revision, (await client.getReminder({ id: event.data.id })).attempt_count], [2, 2]);
});

test("a paused timer goes on with the time that it had left", async () => {
  const desk = await sandbox.webhook("desk");
  const now = await sandbox.advance(0);
  const deadline = { destination: "desk", started_at: now, delay_seconds: 600 };
  const results = await client.putTimers([{ name: "a", ...deadline }, { name: "b", ...deadline, pauses: [{ from: now }] }]);
  assert.deepEqual(results.map((result) => result.status), [201, 201]);
  await sandbox.advance(100);
  assert.equal((await client.pauseTimer("a")).remaining_seconds, 500);
  await sandbox.advance(3600);
  await client.resumeTimer("a");
  await sandbox.advance(499);
  assert.equal(desk.events.length, 0);
  await sandbox.advance(1);
  assert.equal(desk.events.length, 1);
});

test("a batch throws for a refused item, once it has sent the rest", async () => {
  await sandbox.webhook("shop");
  const item = (n: number) => ({ destination: n === 1 ? "nowhere" : "shop", delay_seconds: 60, payload: { card: "private" } });
  const error = await client.createReminders(Array.from({ length: 101 }, (_, n) => ({ key: `k${n}`, ...item(n) }))).catch((error: unknown) => error);
  assert(error instanceof BatchError);
  assert.equal(error.message, '1 of 101 items were refused. The first is at index 1 (key "k1"): 422 invalid.');
  assert.deepEqual(error.results.map((result) => result.status), [201, 422, ...Array(99).fill(201)]);
  assert.doesNotMatch(inspect(error, { depth: null }), /private/);
  await assert.rejects(client.putTimers([{ name: "t", ...item(1) }]), { name: "BatchError", code: "batch_refused", message: /name "t"/ });
  await assert.rejects(client.putPools([{ name: "p", capacity: -1 }]), { name: "BatchError", status: 422, message: /name "p"/ });
});

test("a batch keeps every result when a later request fails", async (t) => {
  const items = [{ status: 503, code: "unavailable" }, ...Array(99).fill({ status: 201 })];
  let requests = 0;
  const url = await serve(t, (_, response) => response.writeHead(requests++ ? 504 : 200, { "Content-Type": "application/json" }).end(JSON.stringify({ items })));
  const put = () => new Client(url, { retries: 0 }).putPools(Array.from({ length: 201 }, (_, n) => ({ name: `p${n}`, capacity: 1 })));
  const error = await put().catch((error: unknown) => error);
  assert(error instanceof BatchError && error.cause instanceof Unavailable);
  assert.deepEqual(error.results.map((result) => result.status), [503, ...Array(99).fill(201), ...Array(100).fill(504), 424]);
  assert.deepEqual([error.status, requests], [504, 2]);
  await assert.rejects(put(), Unavailable);
});

test("a released booking gives its slot back", async () => {
  await sandbox.webhook("shop");
  await client.putPools([{ name: "dock-8", capacity: 1 }, { name: "van", capacity: 1 }]);
  await client.createReservation("truck", { destination: "shop", items: [{ pool: "dock-8", quantity: 1 }] });
  await client.confirmReservation("truck");
  await client.releaseReservation("truck");
  assert.deepEqual((await all(client.listReservations({ pool: "dock-8" }))).map((each) => each.state), ["released"]);
  assert.deepEqual((await all(client.listPools({ prefix: "dock-" }))).map((pool) => pool.available), [1]);
});

test("a hold expires, and gives its stock back", async () => {
  const shop = await sandbox.webhook("shop");
  const items = [{ pool: "mug", quantity: 1 }] as const;
  interface Order { n: number }
  const payload: Order = { n: 1 };
  await client.putPool("mug", { capacity: 1 });
  await client.createReservation("first", { destination: "shop", items, payload });
  await assert.rejects(client.createReservation("second", { destination: "shop", items }), (error) => error instanceof Conflict && error.problem.available === 0);
  assert.equal((await client.updateReservation("first", { payload: null })).payload, null);
  await sandbox.advance(1800);
  assert.deepEqual(shop.events.map((event) => event.type), ["reservation.expiring", "reservation.expired"]);
  assert.deepEqual([(await client.getPool("mug")).available, (await client.checkPool("mug")).agrees], [1, true]);
  await client.deletePool("mug");
  await assert.rejects(client.getPool("mug"), NotFound);
});

test("lists and bulk actions run to their last page", async () => {
  await client.putDestination("sms", { channel: "sms", rate_per_second: 200 });
  await sandbox.answer("+12025550123", "permanent", 120);
  const text = { destination: "sms", delay_seconds: 0, recipient: "+12025550123", message: { text: "t" }, subject: "é & co" };
  const results = await client.createReminders(Array.from({ length: 120 }, (_, n) => ({ key: `k${n}`, ...text })));
  assert(results.every((result) => result.status === 201));
  await sandbox.advance(5);
  assert.equal((await all(client.listReminders({ subject: "é & co", state: "failed" }))).length, 120);
  const keys = await client.retryAll("sms", { dry_run: true });
  assert.equal((await client.retryAll("sms", { keys: keys.slice(5) })).length, 115);
  await sandbox.advance(5);
  assert.equal((await sandbox.outbox()).length, 115);
  assert.equal((await client.eraseSubject("é & co")).items.length, 120);
});

test("a destination's history is listed, replayed once and erased", async () => {
  await client.putDestination("bus", { channel: "eventbridge" });
  const since = await sandbox.advance(0);
  await client.createReminders([0, 1, 2, 3].map((n) => ({ key: `k${n}`, destination: "bus", delay_seconds: n + 1, payload: { n } })));
  for (const key of ["k0", "k3"]) await client.cancelReminder(key);
  const until = await sandbox.advance(5);
  assert.deepEqual((await all(client.listReminders({ destination: "bus", since, until, order: "desc" }))).map((each) => each.key), ["k3", "k2", "k1", "k0"]);
  for (const dry_run of [true, false, false]) {
    const { items, left_out } = await client.replayReminders("bus", { key: "again", since, until, dry_run, limit: 1 });
    assert.deepEqual([items.map((each) => each.key), left_out], [["k1", "k2"], { not_delivered: 2 }]);
    await sandbox.advance(1);
    assert.equal((await sandbox.outbox()).length, dry_run ? 2 : 4);
  }
  assert.equal((await client.eraseDestination("bus", { dry_run: true })).erased_at, null);
  assert.equal((await client.eraseDestination("bus")).items.length, 6);
  assert.equal((await client.getReminder("k1")).payload, null);
});

test("an event may have the caller's own type, and duework's own types still narrow", async () => {
  const desk = await sandbox.webhook<unknown, "order.shipped" | "sla.breached">("desk");
  await client.createReminders([{ key: "k", destination: "desk", delay_seconds: 0, event_type: "order.shipped" }]);
  await client.putTimer("named", { destination: "desk", delay_seconds: 1, event_type: "sla.breached" });
  await client.putTimer("plain", { destination: "desk", delay_seconds: 2 });
  await sandbox.advance(2);
  const names = desk.events.map((event) => (event.type === "timer.due" ? event.data.timer.name : event.type === "sla.breached" ? event.data.timer?.name : event.type));
  assert.deepEqual(names, ["order.shipped", "named", "plain"]);

  // Code that lists no types of its own compiles as it did before there were any.
  const verify = (body: string): DueworkEvent => verifyWebhook(body, {}, `whsec_${"A".repeat(32)}`);
  const stepOf = (event: ReturnType<typeof verifyWebhook>) => event.type === "timer.due" && event.data.timer.step;
  // @ts-expect-error: no event has this type
  assert.throws(() => stepOf(verify("{}")) || verifyWebhook("{}", {}, "").type === "timer.dew", WebhookVerificationError);
});

test("a warning on every page of a list is emitted once", async (t) => {
  const url = await serve(t, (request, response) => {
    const page = { items: [{ key: "k" }], next_cursor: request.url!.includes("cursor") ? null : "more", warnings: ["It is in no order."] };
    response.writeHead(200, { "Content-Type": "application/json" }).end(JSON.stringify(page));
  });
  const emitted = t.mock.method(process, "emitWarning", () => {});
  assert.equal((await all(new Client(url).listReminders())).length, 2);
  assert.deepEqual(emitted.mock.calls.map((call) => call.arguments), [["It is in no order.", "DueworkWarning"]]);
});

test("a restore is finished through its last page", async (t) => {
  assert.deepEqual([await client.finishRestore({ dry_run: true }), (await client.status()).restoring], [[], false]);
  const pages = [{ items: [{ action: "park" }], next_cursor: "more" }, { items: [{ action: "skip" }], next_cursor: null }];
  const url = await serve(t, (_, response) => response.writeHead(200, { "Content-Type": "application/json" }).end(JSON.stringify(pages.shift())));
  assert.deepEqual((await new Client(url).finishRestore()).map((each) => each.action), ["park", "skip"]);
});

test("bad input is refused, by the compiler where it can be", async () => {
  // @ts-expect-error: the field is delay_seconds
  await assert.rejects(client.createReminder("k", { destination: "shop", delaySeconds: 5 }), Invalid);
  await assert.rejects(client.getTimer(".."), Invalid);
  await assert.rejects(client.createReservation("h", { destination: "shop", expires_at: new Date("soon") }), /expires_at: is Invalid Date/);
  await assert.rejects(client.cancelTimer("t", { sequence: NaN }), /sequence: is NaN/);
  // @ts-expect-error: the field is paused
  assert.equal((await client.status()).pasued, undefined);
  await assert.rejects(client.getReminder("none"), NotFound);
  assert.throws(() => new Client("duework-prod"), /is not a URL/);
  const secret = `whsec_${"A".repeat(32)}`;
  const headers = { "webhook-id": "i", "webhook-timestamp": String(Math.floor(Date.now() / 1000)), "webhook-signature": "v1,AAAA" };
  assert.throws(() => verifyWebhook("{}", new Headers(headers), secret), WebhookVerificationError);
  // @ts-expect-error: a parsed body
  assert.throws(() => verifyWebhook({}, headers, secret), /raw body/);
  await assert.rejects(Sandbox.start({ start: "soon" }), /--clock/);
  await assert.rejects(Sandbox.start({ command: ["no-such-program"] }), /Install the Python package.*uv tool install 'duework\[local\] @ git/s);
});

test("only what is safe to repeat is sent again after a lost answer", async (t) => {
  const seen: string[] = [];
  const url = await serve(t, (request, response) => {
    seen.push(request.url!);
    if (seen.length === 2) response.writeHead(503).end();
    else if (seen.length === 3) response.writeHead(200, { "Content-Type": "application/json" }).end('{"state": "held"}');
    else request.socket.destroy();
  });
  const flaky = new Client(url);
  assert.equal((await flaky.createReservation("h", { destination: "shop" })).state, "held");
  await assert.rejects(flaky.retryReminder("k"), Unavailable);
  await assert.rejects(flaky.putDestination("shop", { url: "https://example.com" }), Unavailable);
  await assert.rejects(flaky.deleteRule("r"), Unavailable);
  await assert.rejects(flaky.moveTimer("t", { by_seconds: 60 }), Unavailable);
  assert.equal(seen.length, 7);
  await assert.rejects(new Client(url, { retries: 1 }).moveTimer("t", { by_seconds: 60, sequence: 0 }), Unavailable);
  assert.equal(seen.length, 9);
  await assert.rejects(flaky.moveTimer("t", { by_days: 1 }), Unavailable);
  assert.equal(seen.length, 10);
});

test("a 500 of the gateway is retried only where that is safe", async (t) => {
  let requests = 0;
  const url = await serve(t, (_, response) => {
    const [status, body] = ++requests === 2 ? [200, { state: "held" }] : [500, { message: "Internal server error" }];
    response.writeHead(status, { "Content-Type": "application/json" }).end(JSON.stringify(body));
  });
  assert.equal((await new Client(url).createReservation("h", { destination: "shop" })).state, "held");
  await assert.rejects(new Client(url).retryReminder("k"), Unavailable);
  assert.equal(requests, 3);
});

test("a gateway that checks SigV4 takes its signature, and no other", async () => {
  const [url, region] = [process.env.GATEWAY_URL!, "us-east-1"];
  const signed = new Client(url, { region, credentials: async () => ({ accessKeyId: "testing", secretAccessKey: "testing", sessionToken: "s" }) });
  await signed.putDestination("a:b@c", { channel: "eventbridge" });
  await signed.createReminder("a!(b)* é+", { destination: "a:b@c", delay_seconds: 9 });
  assert.equal((await signed.getReminder("a!(b)* é+")).state, "queued");
  await assert.rejects(new Client(url, { region, credentials: { accessKeyId: "testing", secretAccessKey: "other" } }).status(), Forbidden);
  await assert.rejects(new Client(url, { region, credentials: () => Promise.reject(new Error("expired")) }).status(), { code: "no_credentials" });
});

test("a webhook is verified in every raw form, with its headers in any letter case", () => {
  const [key, text, now] = [Buffer.alloc(24), '{"type":"é"}', String(Math.floor(Date.now() / 1000))];
  const secret = `whsec_${key.toString("base64")}`;
  const signature = `v1,${createHmac("sha256", key).update(`i.${now}.${text}`).digest("base64")}`;
  const headers = { "Webhook-Id": "i", "WEBHOOK-TIMESTAMP": now, "webhook-signature": signature };
  const { buffer } = new TextEncoder().encode(text);
  const padded = new TextEncoder().encode(`[${text}]`);
  for (const body of [text, Buffer.from(text), buffer, padded.subarray(1, -1), new DataView(padded.buffer, 1, buffer.byteLength)]) {
    assert.equal(verifyWebhook(body, headers, secret).type, "é");
  }
  for (const given of [new Headers(headers), new Map(Object.entries(headers)), { ...headers, "webhook-signature": ["v1,AAAA", signature], other: undefined }]) {
    assert.equal(verifyWebhook(text, given, secret).type, "é");
  }
  const wrong = [[undefined, /there is none/], [{}, /was parsed/], [Promise.resolve(text), /not been read/], [new Blob([text]), /not been read/], [new Response(text).body, /not been read/]] as const;
  for (const [body, cause] of wrong) assert.throws(() => verifyWebhook(body as never, headers, secret), cause);
  assert.throws(() => verifyWebhook(text, headers, process.env.UNSET!), /secret is missing/);
});

test("one destination, or all, are paused, resumed and limited", async () => {
  for (const name of "ab") await client.putDestination(name, { channel: "eventbridge" });
  const shown = async () => (await all(client.listDestinations())).map((each) => `${each.paused} ${each.rate_per_second}`);
  assert.equal((await client.setAllRates(7)).length, 2);
  assert.equal((await client.setDestinationRate("a", 3)).name, "a");
  for (const name of "ab") await client.pauseDestination(name);
  await client.resumeDestination("a");
  assert.deepEqual(await shown(), ["false 3", "true 7"]);
  await client.pauseAll();
  assert.equal((await client.status()).paused, true);
  await client.resumeAll();
  assert.deepEqual(await shown(), ["false 3", "false 7"]);
});

test("a missing destination is refused before any request", async (t) => {
  const fetched = t.mock.method(globalThis, "fetch");
  for (const name of [undefined, null, ""] as string[]) {
    for (const call of [client.pauseDestination(name), client.resumeDestination(name), client.setDestinationRate(name, 1)]) {
      await assert.rejects(call, { name: "Invalid", message: /name is needed/ });
    }
  }
  assert.equal(fetched.mock.callCount(), 0);
});

test("a signal ends a call wherever it is, with its reason and with no retry", { timeout: 20_000 }, async (t) => {
  const reason = new Error("The user left.");
  let [controller, requests] = [new AbortController(), 0];
  const url = await serve(t, (request, response) => {
    requests++;
    if (request.url === "/v1/timers/hangs") controller.abort(reason);
    else if (request.url === "/v1/timers/busy") response.writeHead(429, { "Retry-After": "30" }).end();
    else response.writeHead(200, { "Content-Type": "application/json" }).end('{"items": [{}], "next_cursor": "more"}');
  });
  async function aborted(call: (client: Client) => Promise<unknown>, options: ClientOptions = {}) {
    [controller, requests] = [new AbortController(), 0];
    await assert.rejects(call(new Client(url, options).withOptions({ signal: controller.signal })), (error) => error === reason);
    return requests;
  }

  assert.equal(await aborted((client) => client.getTimer("hangs")), 1);
  const credentials = () => new Promise<never>(() => controller.abort(reason));
  assert.equal(await aborted((client) => client.status(), { region: "us-east-1", credentials }), 0);
  assert.equal(await aborted(async (client) => { for await (const timer of client.listTimers()) controller.abort(timer && reason); }), 1);
  // The jitter is drawn as the backoff begins.
  t.mock.method(Math, "random", () => Number(Boolean(setImmediate(() => controller.abort(reason)))));
  assert.equal(await aborted((client) => client.getTimer("busy")), 1);
});

test("a try that gets no answer times out", async (t) => {
  const url = await serve(t, () => {});
  await assert.rejects(new Client(url).withOptions({ retries: 0, timeoutSeconds: 0.001 }).status(), { name: "Unavailable", message: /TimeoutError/ });
});

test("an operator's filters and guards reach the service", async () => {
  (await sandbox.webhook("desk")).fail(400);
  const before = await sandbox.advance(0);
  for (const delay_seconds of [9, 1]) await client.putTimer("t", { destination: "desk", delay_seconds });
  const after = await sandbox.advance(2);
  const [sent] = await all(client.listTimerSent("t"));
  for (const [order, revisions] of [["asc", [1, 2]], ["desc", [2, 1]]] as const) {
    assert.deepEqual((await all(client.listTimerRevisions("t", { order }))).map((each) => each.revision), revisions);
  }
  await assert.rejects(client.retryReminder(sent.key, { expected_attempt_count: 5 }), { code: "attempt_conflict" });
  assert.deepEqual([await client.retryAll("desk", { unchanged_since: before }), await client.retryAll("desk", { unchanged_since: after })], [[], [sent.key]]);
  await client.putCalendar("office", { timezone: "UTC", closed: ["2020-01-02"] });
  assert.equal((await client.getCalendar("office", { since: "2020-01-01", until: "2020-01-03" })).closed_days?.length, 1);
});

test("a sandbox attaches to a running stack, and a reset sets its clock back", async () => {
  const attached = await Sandbox.attach(sandbox.url);
  const before = await attached.advance(0);
  await attached.reset({ start: "2020-01-01T00:00:00Z" });
  const shop = await attached.webhook("shop");
  await attached.client.createReminder("k", { destination: "shop", due_at: "2020-01-01T00:10:00Z" });
  await attached.advance(600);
  assert.equal(shop.events.length, 1);
  await attached.close();
  await sandbox.reset({ start: before });
});
