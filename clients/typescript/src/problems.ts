// The codes of errors, and the fields that come with each. These are only types.

interface FieldsByCode {
  already_finished: { state: string; fallback_key: string | null };
  attempt_conflict: { attempt_count: number };
  not_retryable: { state: string };
  not_unknown: { state: string };
  over_committed: { held: number; confirmed: number };
  pool_in_use: { held: number; confirmed?: number };
  reservation_not_confirmed: { state: string };
  reservation_not_held: { state: string };
  sequence_conflict: { sequence: number };
  sold_out: { pool: string; available: number };
  stale_sequence: { sequence: number };
  version_conflict: { version: number };
}

type CodeWithoutFields =
  | "all_paused"
  | "batch_refused"
  | "cancel_requested"
  | "cannot_shorten"
  | "channel_conflict"
  | "content_purged"
  | "copy_unfinished"
  | "destination_in_use"
  | "forbidden"
  | "index_not_ready"
  | "internal"
  | "invalid"
  | "key_conflict"
  | "limit_reached"
  | "no_credentials"
  | "no_secret"
  | "not_attempted"
  | "not_cancellable"
  | "not_found"
  | "possible_duplicate"
  | "rule_inactive"
  | "timer_cancelled"
  | "too_large"
  | "unavailable"
  | "unexpected_reply"
  | "unreadable";

/** A later release may add codes, so any other string is taken too. */
export type ErrorCode = keyof FieldsByCode | CodeWithoutFields | (string & {});

type Intersection<Union> = (Union extends unknown ? (each: Union) => void : never) extends (all: infer All) => void ? All : never;
type AllFields = Intersection<FieldsByCode[keyof FieldsByCode]>;

export interface AnyProblem extends Partial<AllFields> {
  status: number;
  code: ErrorCode;
  detail: string;
}

/**
 * One member for each code, so that comparing `code` narrows `problem`.
 * No comparison can rule out the member for later codes. It claims every field, or else every field would stay optional.
 */
export type ByCode =
  | { [Code in keyof FieldsByCode]: { readonly code: Code; readonly problem: FieldsByCode[Code] } }[keyof FieldsByCode]
  | { readonly code: CodeWithoutFields }
  | { readonly code: string & {}; readonly problem: AllFields };
