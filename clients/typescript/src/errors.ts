import { shareIdentity } from "./identity.js";
import type { AnyProblem, ByCode, ErrorCode } from "./problems.js";
import type { BatchResult } from "./types.js";

export class DueworkError extends Error {
  /** After `instanceof`, comparing `code` makes its fields of `problem` certain. */
  declare static [Symbol.hasInstance]: <Instance>(this: { prototype: Instance }, value: unknown) => value is Instance & ByCode;

  /** The whole problem. Only some codes have the optional fields. */
  readonly problem: AnyProblem;
  readonly status: number;
  readonly code: ErrorCode;

  constructor(problem: DueworkError["problem"], options?: ErrorOptions) {
    super(problem.detail, options);
    this.name = new.target.name;
    this.problem = problem;
    this.status = problem.status;
    this.code = problem.code;
  }
}

/** No credentials, or IAM refused them. */
export class Forbidden extends DueworkError {}
export class NotFound extends DueworkError {}
/** `code` says which: key_conflict, sold_out, stale_sequence and so on. */
export class Conflict extends DueworkError {}
export class TooLarge extends DueworkError {}
export class Invalid extends DueworkError {}
/** No answer, or a 429 or 5xx, after the retries. The request may have taken effect. */
export class Unavailable extends DueworkError {}

/** Some items of a batch were refused. `status` is the highest of their statuses. */
export class BatchError extends DueworkError {
  /** Every item's result, in order. */
  declare readonly results: BatchResult[];

  constructor(problem: DueworkError["problem"], results: BatchResult[], options?: ErrorOptions) {
    super(problem, options);
    // Results hold payloads and recipients, and loggers print an error's enumerable properties.
    Object.defineProperty(this, "results", { value: results });
  }
}

shareIdentity({ DueworkError, BatchError, Forbidden, NotFound, Conflict, TooLarge, Invalid, Unavailable });

const BY_STATUS: Record<number, typeof DueworkError> = { 403: Forbidden, 404: NotFound, 409: Conflict, 413: TooLarge, 422: Invalid, 429: Unavailable };

export function errorFor(problem: DueworkError["problem"], options?: ErrorOptions): DueworkError {
  const Kind = problem.status >= 500 ? Unavailable : (BY_STATUS[problem.status] ?? DueworkError);
  return new Kind(problem, options);
}
