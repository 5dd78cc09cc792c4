import type { components, operations, ROUTES } from "./generated.js";

type Shapes = components["schemas"];

export type AuditEntry = Shapes["AuditEntry"];
export type BatchResult = Shapes["BatchResult"];
export type Calendar = Shapes["Calendar"];
export type Destination = Shapes["Destination"];
export type OptOut = Shapes["OptOut"];
export type Pool = Shapes["Pool"];
export type Problem = Shapes["Problem"];
export type Reminder = Shapes["Reminder"];
export type Reservation = Shapes["Reservation"];
export type Rule = Shapes["Rule"];
export type Status = Shapes["Status"];
export type Timer = Shapes["Timer"];

/** The payload is null if none was given, if it has been purged or erased, and in a report. */
type WithPayload<Event extends { data: object }, Payload> = unknown extends Payload
  ? Event
  : Omit<Event, "data"> & { data: Omit<Event["data"], "payload"> & { payload: Payload | null } };

export type DueEvent<Payload = unknown> = WithPayload<Shapes["DueEvent"], Payload>;
export type ReportEvent<Payload = unknown> = WithPayload<Shapes["ReportEvent"], Payload>;
export type ReservationEvent<Payload = unknown> = WithPayload<Shapes["ReservationEvent"], Payload>;
export type TimerEvent<Payload = unknown> = WithPayload<Shapes["TimerEvent"], Payload>;
/** The event of a reminder, rule or timer that has an `event_type`. Only a timer's has `data.timer`. */
export type OwnEvent<Payload, Own> = Own extends string
  ? Omit<DueEvent<Payload>, "type"> & { type: Own; data: Partial<Pick<TimerEvent["data"], "timer">> }
  : never;
/**
 * `Payload` is the type of your payloads, which nothing checks at run time.
 * `Own` lists your own event types. It is opt-in, because a `type` that could be any string would stop a comparison from narrowing `data`.
 * A later release may add types, so give a `switch` on `type` a default.
 */
export type DueworkEvent<Payload = unknown, Own = never> =
  | DueEvent<Payload>
  | ReportEvent<Payload>
  | ReservationEvent<Payload>
  | TimerEvent<Payload>
  | OwnEvent<Payload, Own>;

export type Operation = keyof typeof ROUTES;

type TimeField = "at" | "after" | "deliver_by" | "due_at" | "ends_at" | "expires_at" | "since" | "started_at" | "starts_at" | "unchanged_since" | "until";
/** What a caller may give: a Date for a time, any object for a payload, and arrays that are read-only. */
type Given<T> = T extends (infer Each)[] ? readonly Given<Each>[] : T extends object ? { [K in keyof T]: GivenField<K, T[K]> } : T;
type GivenField<K, T> = K extends TimeField ? T | Date : K extends "payload" ? T | object : K extends "pauses" ? T | readonly Pause[] : Given<T>;
/** A pause is spelled out, because a calendar's `from` and `to` are times of day and cannot be a Date. */
type Pause = { from: string | Date; to?: string | Date | null };
type Json<T> = T extends { content: { "application/json": infer Body } } ? Body : undefined;
type Fields<Op> = Op extends { requestBody: infer Body } ? Json<Body> : Op extends { parameters: { query?: infer Query } } ? Query : never;

/** An operation's body, or else its query. The client does the paging. */
export type Input<Op extends Operation> = Given<Omit<NonNullable<Fields<operations[Op]>>, "cursor">>;
export type Reply<Op extends Operation> = Json<operations[Op]["responses"][keyof operations[Op]["responses"] & (200 | 201 | 202 | 204)]>;
export type Item<Op extends Operation> = Reply<Op> extends { items: (infer Each)[] } ? Each : never;
