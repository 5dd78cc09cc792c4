import { isDate } from "node:util/types";
import { BatchError, DueworkError, errorFor } from "./errors.js";
import { ROUTES } from "./generated.js";
import { type CallOptions, type ClientOptions, Transport } from "./transport.js";
import type { BatchResult, Input, Item, Operation, Reminder, Reply } from "./types.js";

const A_REQUEST = 100;
const NOT_SENT = { status: 424, code: "not_sent", detail: "An earlier request of the batch failed." };

interface Call {
  name?: string;
  isRepeatable?: boolean;
}

type Target = string | { id: string };
const target = (of: Target) => (typeof of === "string" ? { key: of } : of);

function* inParts<T>(items: readonly T[]): Generator<T[]> {
  for (let n = 0; n < items.length; n += A_REQUEST) yield items.slice(n, n + A_REQUEST);
}

/** JSON writes these as null, which the service takes for a field that was left out. */
function refuseWhatWouldBeNull(this: Record<string, unknown>, field: string, value: unknown) {
  const given = this[field];
  if ((isDate(given) || typeof given === "number") && !Number.isFinite(Number(given))) {
    throw errorFor({ status: 422, code: "invalid", detail: `${field}: is ${String(given)}.` });
  }
  return value;
}

/** The service takes a missing destination to mean all of them. */
function oneDestination(name: string): string {
  if (typeof name === "string" && name) return name;
  throw errorFor({ status: 422, code: "invalid", detail: `A destination's name is needed, and this is ${JSON.stringify(name)}.` });
}

async function gathered<T>(items: AsyncIterable<T>): Promise<T[]> {
  const all = [];
  for await (const item of items) all.push(item);
  return all;
}

/** A record can be listed on two pages. The later one stands. */
const distinct = (touched: Item<"cancel_subject">[]) => [...new Map(touched.map((each) => [`${each.kind} ${each.id}`, each])).values()];

/** Joins the pages of an erasure. Each names only its own unreadable rows as not reached. */
function wholeReceipt<Page extends Reply<"erase_subject"> | Reply<"erase_destination">>(pages: Page[]): Page {
  const not_reached = [...new Set(pages.flatMap((page) => page.not_reached))];
  return { ...pages.at(-1)!, items: distinct(pages.flatMap((page) => page.items)), not_reached };
}

/** One method a route, with the route's own field names. `list…` methods fetch pages as you iterate. */
export class Client {
  readonly url: string;
  readonly #transport: Transport;

  constructor(url: string, options: ClientOptions = {}) {
    this.#transport = new Transport(url, options);
    this.url = this.#transport.url;
  }

  /** A client whose calls have these options, as in `duework.withOptions({ signal }).getTimer(name)`. It is cheap to make one for each call. */
  withOptions(options: CallOptions): Client {
    return new Client(this.url, { ...this.#transport.options, ...options });
  }

  async #call<Op extends Operation>(operation: Op, fields: object = {}, { name, isRepeatable }: Call = {}): Promise<Reply<Op>> {
    const [method, route] = ROUTES[operation];
    // fetch would resolve these, and reach another route.
    if (route.includes("{") && (!name || /^\.+$/.test(name))) throw errorFor({ status: 422, code: "invalid", detail: `${JSON.stringify(name)} is not a name.` });
    const path = route.replace(/\{\w+\}/, encodeURIComponent(name ?? "").replaceAll("%3A", ":").replaceAll("%40", "@"));
    const body = JSON.stringify(fields, refuseWhatWouldBeNull);
    const hasBody = method !== "GET" && method !== "DELETE";
    const given = hasBody ? [] : Object.entries(JSON.parse(body) as Record<string, string | null>).filter(([, value]) => value !== null);
    const query = given.map(([field, value]) => `${field}=${encodeURIComponent(value!)}`).join("&");
    const reply = await this.#transport.send(method, query ? `${path}?${query}` : path, hasBody ? body : undefined, isRepeatable ?? method !== "DELETE");
    return reply as Reply<Op>;
  }

  /** Emits each warning of the pages once, as a process warning with the name DueworkWarning. */
  async *#pages<Op extends Operation>(operation: Op, fields: object = {}, call: Call = {}): AsyncGenerator<Reply<Op>> {
    let cursor: string | null | undefined;
    const warned = new Set<string>();
    do {
      const page = await this.#call(operation, { ...fields, cursor }, call);
      const { warnings = [], next_cursor } = page as { warnings?: string[]; next_cursor: string | null };
      for (const warning of warnings) {
        if (!warned.has(warning)) process.emitWarning(warning, "DueworkWarning");
        warned.add(warning);
      }
      yield page;
      cursor = next_cursor;
    } while (cursor);
  }

  async *#items<Op extends Operation>(operation: Op, fields: object = {}, call: Call = {}): AsyncGenerator<Item<Op>> {
    for await (const page of this.#pages(operation, fields, call)) yield* (page as { items: Item<Op>[] }).items;
  }

  async #batch(operation: "create_reminders" | "put_timers" | "put_pools" | "add_opt_outs", idField: "key" | "name" | null, all: readonly { key?: string; name?: string; recipient?: unknown }[]): Promise<BatchResult[]> {
    const results: BatchResult[] = [];
    let failure: DueworkError | undefined;
    for (const items of inParts(all)) {
      try {
        results.push(...(failure ? items.map(() => ({ ...NOT_SENT })) : (await this.#call(operation, { items })).items));
      } catch (error) {
        if (!results.length || !(error instanceof DueworkError)) throw error;
        failure = error; // Throwing it would hide which of the earlier items were refused.
        results.push(...items.map(() => ({ ...error.problem })));
      }
    }
    const refused = results.filter(({ status }) => status >= 400);
    const [first] = refused;
    if (!first) return results;
    const n = results.indexOf(first);
    // The item's own detail is left out: it can quote a recipient or a message, and errors get logged.
    const where = idField ? `index ${n} (${idField} ${JSON.stringify(all[n]?.[idField])})` : `index ${n}`;
    const detail = `${refused.length} of ${results.length} items were refused. The first is at ${where}: ${first.status} ${first.code}.`;
    const status = refused.reduce((highest, result) => Math.max(highest, result.status), 0);
    throw new BatchError({ status, code: "batch_refused", detail }, results, failure && { cause: failure });
  }

  // Reminders. A target is a key, or { id }.

  createReminder(key: string, fields: Omit<Input<"create_reminder">, "key">) {
    return this.#call("create_reminder", { ...fields, key });
  }

  /** Any number, sent 100 at a time. Returns their results in order, or throws a `BatchError` at the end if any was refused. */
  createReminders(reminders: readonly Input<"create_reminder">[]) {
    return this.#batch("create_reminders", "key", reminders);
  }

  async getReminder(of: Target): Promise<Reminder> {
    if (typeof of !== "string") return this.#call("get_reminder", {}, { name: of.id });
    for await (const reminder of this.listReminders({ key: of })) return reminder;
    throw errorFor({ status: 404, code: "not_found", detail: `There is no reminder with the key ${JSON.stringify(of)}.` });
  }

  /** `since`, `until` and `order` give a destination's history by due time, up to but not including `until`. */
  listReminders(filters?: Input<"list_reminders">) {
    return this.#items("list_reminders", filters);
  }

  /** Unless its state is then `cancelled`, an attempt is in flight, and none follows it. */
  cancelReminder(of: Target) {
    return this.#call("cancel_reminder", target(of));
  }

  retryReminder(of: Target, fields?: Omit<Input<"retry_reminder">, "key" | "id">) {
    return this.#call("retry_reminder", { ...fields, ...target(of) }, { isRepeatable: false });
  }

  /** The keys of those that it retried. `keys` limits it to those, such as the ones that a dry run listed. */
  async retryAll(destination: string, fields: Partial<Omit<Input<"retry_all">, "destination">> = {}): Promise<string[]> {
    const retried = [];
    for (const keys of fields.keys ? inParts(fields.keys) : [undefined]) {
      const asked = { state: "failed", ...fields, destination, keys };
      for await (const key of this.#items("retry_all", asked, { isRepeatable: Boolean(fields.dry_run) })) retried.push(key);
    }
    return retried;
  }

  /** Sends a destination's delivered reminders again, each with its first body and id. Each `key` sends once. */
  async replayReminders(destination: string, fields: Omit<Input<"replay_reminders">, "destination">) {
    const pages = [];
    for (const keys of fields.keys ? inParts(fields.keys) : [undefined]) {
      pages.push(...(await gathered(this.#pages("replay_reminders", { ...fields, destination, keys }))));
    }
    const left_out: Record<string, number> = {};
    for (const [reason, count] of pages.flatMap((page) => Object.entries(page.left_out))) left_out[reason] = (left_out[reason] ?? 0) + count;
    return { items: pages.flatMap((page) => page.items), left_out };
  }

  resolveReminder(of: Target, fields: Omit<Input<"resolve_reminder">, "key" | "id">) {
    return this.#call("resolve_reminder", { ...fields, ...target(of) });
  }

  /** Says what became of a sent message. A bounce makes its fallback, and a complaint opts its recipient out. */
  addReceipt(of: Target, fields: Omit<Input<"add_receipt">, "key" | "id">) {
    return this.#call("add_receipt", { ...fields, ...target(of) });
  }

  // Opt-outs. With no `destination`, each is of every destination.

  /** Sends nothing more to an address, even of what is already scheduled. */
  addOptOut(recipient: string, fields?: Omit<Input<"add_opt_out">, "recipient">) {
    return this.#call("add_opt_out", { ...fields, recipient });
  }

  /** Adds any number of opt-outs. The results are as for `createReminders`. */
  addOptOuts(optOuts: readonly Input<"add_opt_out">[]) {
    return this.#batch("add_opt_outs", null, optOuts);
  }

  /** Undoes the opt-out that has these very fields. The reply says whether another still applies. */
  removeOptOut(recipient: string, fields?: Omit<Input<"remove_opt_out">, "recipient">) {
    return this.#call("remove_opt_out", { ...fields, recipient });
  }

  checkOptOut(recipient: string, fields?: Omit<Input<"check_opt_out">, "recipient">) {
    return this.#call("check_opt_out", { ...fields, recipient });
  }

  // Timers

  /** Throws Conflict, with the code `stale_sequence`, if the timer has had a higher `sequence`. */
  putTimer(name: string, fields: Input<"put_timer">) {
    return this.#call("put_timer", fields, { name });
  }

  /** Puts any number of timers. The results are as for `createReminders`. */
  putTimers(timers: readonly (Input<"put_timer"> & { name: string })[]) {
    return this.#batch("put_timers", "name", timers);
  }

  /** Spans count on the timer's calendar. A repeat of `by_seconds` or `by_days` would move it twice, so that is retried only with a `sequence`. */
  moveTimer(name: string, fields: Input<"move_timer">) {
    const isRepeatable = (fields.by_seconds ?? fields.by_days) == null || fields.sequence != null || Boolean(fields.dry_run);
    return this.#call("move_timer", fields, { name, isRepeatable });
  }

  pauseTimer(name: string, fields?: Input<"pause_timer">) {
    return this.#call("pause_timer", fields, { name });
  }

  resumeTimer(name: string, fields?: Input<"resume_timer">) {
    return this.#call("resume_timer", fields, { name });
  }

  cancelTimer(name: string, fields?: Input<"cancel_timer">) {
    return this.#call("cancel_timer", fields, { name });
  }

  getTimer(name: string) {
    return this.#call("get_timer", {}, { name });
  }

  listTimers(filters?: Input<"list_timers">) {
    return this.#items("list_timers", filters);
  }

  // Here and in the other overloads, the form with one parameter is released, and can be a callback of `map`.
  listTimerRevisions(name: string): AsyncGenerator<Item<"list_timer_revisions">>;
  listTimerRevisions(name: string, filters?: Input<"list_timer_revisions">): AsyncGenerator<Item<"list_timer_revisions">>;
  listTimerRevisions(name: string, filters?: Input<"list_timer_revisions">) {
    return this.#items("list_timer_revisions", filters, { name });
  }

  /** What a timer has tried to send under any of its revisions, newest first. */
  listTimerSent(name: string) {
    return this.#items("list_timer_sent", {}, { name });
  }

  // Reservations and pools

  createReservation(id: string, fields: Omit<Input<"create_reservation">, "id">) {
    return this.#call("create_reservation", { ...fields, id });
  }

  getReservation(id: string) {
    return this.#call("get_reservation", {}, { name: id });
  }

  listReservations(filters?: Input<"list_reservations">) {
    return this.#items("list_reservations", filters);
  }

  confirmReservation(id: string, fields?: Input<"confirm_reservation">) {
    return this.#call("confirm_reservation", fields, { name: id });
  }

  cancelReservation(id: string, fields?: Input<"cancel_reservation">) {
    return this.#call("cancel_reservation", fields, { name: id });
  }

  /** Undoes a confirmed booking, and gives its items back. */
  releaseReservation(id: string, fields?: Input<"release_reservation">) {
    return this.#call("release_reservation", fields, { name: id });
  }

  extendReservation(id: string, fields: Input<"extend_reservation">) {
    return this.#call("extend_reservation", fields, { name: id });
  }

  /** Changes a hold, or a confirmed booking's `items`. What is left out stays. null removes a recipient, message or payload. */
  updateReservation(id: string, fields: Input<"update_reservation">) {
    return this.#call("update_reservation", fields, { name: id });
  }

  putPool(name: string, fields: Input<"put_pool">) {
    return this.#call("put_pool", fields, { name });
  }

  /** Puts any number of pools. The results are as for `createReminders`. */
  putPools(pools: readonly (Input<"put_pool"> & { name: string })[]) {
    return this.#batch("put_pools", "name", pools);
  }

  adjustPool(name: string, fields: Input<"adjust_pool">) {
    return this.#call("adjust_pool", fields, { name });
  }

  getPool(name: string) {
    return this.#call("get_pool", {}, { name });
  }

  listPools(filters?: Input<"list_pools">) {
    return this.#items("list_pools", filters);
  }

  async checkPool(name: string) {
    return (await gathered(this.#pages("check_pool", {}, { name }))).at(-1)!;
  }

  deletePool(name: string): Promise<Reply<"delete_pool">>;
  deletePool(name: string, fields?: Input<"delete_pool">): Promise<Reply<"delete_pool">>;
  deletePool(name: string, fields?: Input<"delete_pool">) {
    return this.#call("delete_pool", fields, { name });
  }

  // Rules and calendars

  putRule(id: string, fields: Input<"put_rule">) {
    return this.#call("put_rule", fields, { name: id });
  }

  getRule(id: string) {
    return this.#call("get_rule", {}, { name: id });
  }

  listRules(filters?: Input<"list_rules">) {
    return this.#items("list_rules", filters);
  }

  pauseRule(id: string): Promise<Reply<"pause_rule">>;
  pauseRule(id: string, fields?: Input<"pause_rule">): Promise<Reply<"pause_rule">>;
  pauseRule(id: string, fields?: Input<"pause_rule">) {
    return this.#call("pause_rule", fields, { name: id });
  }

  resumeRule(id: string): Promise<Reply<"resume_rule">>;
  resumeRule(id: string, fields?: Input<"resume_rule">): Promise<Reply<"resume_rule">>;
  resumeRule(id: string, fields?: Input<"resume_rule">) {
    return this.#call("resume_rule", fields, { name: id });
  }

  skipOccurrence(id: string, fields: Input<"skip_occurrence">) {
    return this.#call("skip_occurrence", fields, { name: id });
  }

  /** The keys of the reminders that it made. */
  backfillRule(id: string, fields: Input<"backfill_rule">) {
    return gathered(this.#items("backfill_rule", fields, { name: id }));
  }

  deleteRule(id: string) {
    return this.#call("delete_rule", {}, { name: id });
  }

  listRevisions(id: string) {
    return this.#items("list_revisions", {}, { name: id });
  }

  listOccurrences(id: string, filters?: Input<"compare_occurrences">) {
    return this.#items("compare_occurrences", filters, { name: id });
  }

  previewSchedule(schedule: Input<"preview_schedule">["schedule"], fields?: Omit<Input<"preview_schedule">, "schedule">) {
    return this.#call("preview_schedule", { ...fields, schedule });
  }

  putCalendar(name: string, fields: Input<"put_calendar">) {
    return this.#call("put_calendar", fields, { name });
  }

  getCalendar(name: string): Promise<Reply<"get_calendar">>;
  /** It has its closed days from `since` to `until`, both included, or else in the coming year. They are dates, such as "2026-10-01". */
  getCalendar(name: string, span?: { since?: string; until?: string }): Promise<Reply<"get_calendar">>;
  getCalendar(name: string, span?: object) {
    return this.#call("get_calendar", span, { name });
  }

  listCalendars() {
    return this.#items("list_calendars");
  }

  deleteCalendar(name: string) {
    return this.#call("delete_calendar", {}, { name });
  }

  // Destinations

  /** Only the reply that creates a webhook has its `secret`. */
  putDestination(name: string, fields: Partial<Input<"put_destination">>) {
    const channel = fields.channel ?? "webhook";
    // Sent again, it would succeed without the secret that the lost reply held.
    return this.#call("put_destination", { ...fields, channel }, { name, isRepeatable: Boolean(fields.secret) || channel !== "webhook" });
  }

  getDestination(name: string) {
    return this.#call("get_destination", {}, { name });
  }

  listDestinations() {
    return this.#items("list_destinations");
  }

  deleteDestination(name: string) {
    return this.#call("delete_destination", {}, { name });
  }

  async rotateSecret(name: string, fields: Input<"rotate_secret"> = {}) {
    return (await this.#call("rotate_secret", fields, { name, isRepeatable: Boolean(fields.secret) })).secret;
  }

  /** Ends its reminders, timers, rules and holds, and removes their content for good. This walks the table. */
  async eraseDestination(name: string, fields?: Pick<Input<"erase_destination">, "dry_run">) {
    return wholeReceipt(await gathered(this.#pages("erase_destination", fields, { name })));
  }

  // Operations

  status(filters?: Input<"get_status">) {
    return this.#call("get_status", filters);
  }

  /** Stops sending to one destination. Holds still expire. */
  async pauseDestination(name: string) {
    return this.#call("pause", { destination: oneDestination(name) });
  }

  pauseAll() {
    return this.#call("pause");
  }

  /** Also clears its throttle and health. */
  async resumeDestination(name: string) {
    return this.#call("resume", { destination: oneDestination(name) });
  }

  /** Lifts every pause, including those of single destinations. */
  resumeAll() {
    return this.#call("resume");
  }

  /** `rate` is in sends a second. */
  async setDestinationRate(name: string, rate: number) {
    return (await this.#call("set_rate", { destination: oneDestination(name), rate_per_second: rate })).items[0]!;
  }

  setAllRates(rate: number) {
    return gathered(this.#items("set_rate", { rate_per_second: rate }));
  }

  async cancelSubject(subject: string, fields?: Pick<Input<"cancel_subject">, "dry_run">) {
    return distinct(await gathered(this.#items("cancel_subject", { ...fields, subject })));
  }

  async eraseSubject(subject: string, fields?: Pick<Input<"erase_subject">, "dry_run">) {
    return wholeReceipt(await gathered(this.#pages("erase_subject", { ...fields, subject })));
  }

  /** Ends a restore, and returns what that does to each reminder, hold and rule that was due. */
  finishRestore(fields?: Input<"finish_restore">) {
    return gathered(this.#items("finish_restore", fields));
  }

  listAudit() {
    return this.#items("list_audit");
  }

  /** Archived outcomes. `since` and `until` are UTC days, such as "2026-10-01". */
  async *searchArchive(filters?: Omit<Input<"search_archive">, "since" | "until"> & { since?: string; until?: string }) {
    let [day, seen] = ["", new Set<string>()];
    for await (const line of this.#items("search_archive", filters)) {
      // A purge that was retried in part repeats lines within a day.
      if (String(line.ended_at).slice(0, 10) !== day) [day, seen] = [String(line.ended_at).slice(0, 10), new Set()];
      const identity = JSON.stringify([line.kind, line.id, line.ended_at, line.state]);
      if (!seen.has(identity)) yield line;
      seen.add(identity);
    }
  }

  /** Has the purge look again at every row that it should have reached. Reads the whole table. */
  sweep() {
    return gathered(this.#items("sweep"));
  }

  openapi() {
    return this.#call("get_openapi");
  }
}
