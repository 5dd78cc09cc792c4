import type { components, operations, ROUTES } from "./generated.js";

type Shapes = components["schemas"];

export type AuditEntry = Shapes["AuditEntry"];
export type BatchResult = Shapes["BatchResult"];
export type Calendar = Shapes["Calendar"];
export type Destination = Shapes["Destination"];
export type Pool = Shapes["Pool"];
export type Problem = Shapes["Problem"];
export type Reminder = Shapes["Reminder"];
export type Reservation = Shapes["Reservation"];
export type Rule = Shapes["Rule"];
export type Status = Shapes["Status"];
export type Timer = Shapes["Timer"];

export type DueEvent = Shapes["DueEvent"];
export type ReportEvent = Shapes["ReportEvent"];
export type ReservationEvent = Shapes["ReservationEvent"];
export type TimerEvent = Shapes["TimerEvent"];
/** The event of a reminder, rule or timer that has an `event_type`. Only a timer's has `data.timer`. */
export type OwnEvent<Own> = Own extends string ? Omit<DueEvent, "type"> & { type: Own; data: Partial<Pick<TimerEvent["data"], "timer">> } : never;
/**
 * `Own` lists your own event types. It is opt-in, because a `type` that could be any string would stop a comparison from narrowing `data`.
 * A later release may add types, so give a `switch` on `type` a default.
 */
export type DueworkEvent<Own = never> = DueEvent | ReportEvent | ReservationEvent | TimerEvent | OwnEvent<Own>;

export type Operation = keyof typeof ROUTES;

type TimeField = "at" | "after" | "deliver_by" | "due_at" | "ends_at" | "expires_at" | "since" | "started_at" | "starts_at" | "until";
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
