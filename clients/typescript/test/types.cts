// Only compiled, as CommonJS. Each @ts-expect-error is a mistake that the types must catch.

import { type Client, Conflict, DueworkError, type DueworkEvent, NotFound, type TimerEvent, verifyWebhook } from "duework";
import type { Sandbox } from "duework/testing";

interface Order {
  order: number;
}

export async function payloads(sandbox: Sandbox) {
  const event = verifyWebhook<Order, "order.shipped">("", {}, "");
  event.data.payload?.order satisfies number | undefined;
  if (event.type === "timer.due") event satisfies TimerEvent<Order>;
  if (event.type === "order.shipped") event.data.payload satisfies Order | null;
  // @ts-expect-error: the field is order
  void event.data.payload?.odrer;
  // @ts-expect-error: it may have been erased
  void event.data.payload.order;
  (await sandbox.webhook<Order>("shop")).events[0].data.payload satisfies Order | null;
  (await sandbox.outbox<Order>())[0].detail!.data.payload satisfies Order | null;
}

export function codes(error: unknown) {
  if (!(error instanceof DueworkError)) return;
  if (error.code === "stale_sequence") error.problem.sequence satisfies number;
  if (error instanceof Conflict && error.code === "sold_out") error.problem satisfies { pool: string; available: number };
  // @ts-expect-error: only sold_out has a pool
  if (error.code === "key_conflict") error.problem.pool satisfies string;
  // @ts-expect-error: the code may be any
  error.problem.pool satisfies string;
}

export async function fallback(client: Client) {
  await client.putTimer("t", { destination: "sms", delay_seconds: 60, fallback: { destination: "mail", after_seconds: 300 } });
}

export async function names(client: Client) {
  // @ts-expect-error: the variable may be unset
  await client.pauseDestination(process.env.DESTINATION);
}

/** What compiled against earlier releases, and must go on doing so. */
export async function released(client: Client, error: unknown, known: DueworkError, code: string) {
  await Promise.all(["a", "b"].map(client.getCalendar.bind(client)));
  await Promise.all(["a", "b"].map(client.listTimerRevisions.bind(client)));

  const event: DueworkEvent = verifyWebhook(Buffer.from(""), {} as NodeJS.Dict<string | string[]>, "");
  void (event as ReturnType<typeof verifyWebhook>).data.payload?.anything;
  void (event.data.payload as unknown as Order).order;

  class Own extends Conflict {
    own = 1;
  }
  if (error instanceof Own) return error.own;
  if (error instanceof NotFound) return error.status;
  if (error instanceof Conflict && error.code === "of_a_later_release") return error.problem.available;
  if (error instanceof DueworkError) return error instanceof Conflict ? error.problem.pool : error.code;
  if (known instanceof Conflict) return known.problem.version;
  return new Conflict({ ...known.problem, code }).code.toUpperCase();
}
