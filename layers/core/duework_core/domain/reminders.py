"""When a caller or an operator may cancel, retry, resolve or replay a reminder."""

from duework_core.domain import states
from duework_core.domain.errors import Conflict


def check_cancel(state: str, *, is_notice: bool, fallback_key: str | None) -> None:
    if state not in states.UNRESOLVED:
        instead = f" Its fallback has the key {fallback_key}." if fallback_key else ""
        detail = f"The reminder is already {state}.{instead}"
        raise Conflict("already_finished", detail, state=state, fallback_key=fallback_key)
    if is_notice:
        raise Conflict("not_cancellable", "A hold's notice releases the caller's stock, so it cannot be cancelled.")


def check_retry(
    state: str, *, has_content: bool, cancel_asked: bool, fallback_key: str | None, allow_duplicate: bool
) -> None:
    if state not in (states.FAILED, states.UNKNOWN):
        detail = f"The reminder is {state}. Only a failed or unknown one can be retried."
        raise Conflict("not_retryable", detail, state=state)
    if not has_content:
        raise Conflict("content_purged", "Its content is gone. Create a reminder under a new key.")
    if cancel_asked:
        raise Conflict("cancel_requested", "A cancel was asked for it. Create a reminder under a new key.")
    check_duplicate(state, allow_duplicate=allow_duplicate)
    if fallback_key and not allow_duplicate:
        detail = f'Its fallback was made, as {fallback_key}. Pass "allow_duplicate": true to send both.'
        raise Conflict("possible_duplicate", detail)


def check_duplicate(state: str, *, allow_duplicate: bool) -> None:
    if state == states.UNKNOWN and not allow_duplicate:
        raise Conflict("possible_duplicate", 'An unknown reminder may have been sent. Pass "allow_duplicate": true.')


def check_attempt_count(count: int, expected: int | None) -> None:
    if expected not in (None, count):
        detail = f"The reminder has had {count} attempts, not {expected}, so someone has retried it. Look at it again."
        raise Conflict("attempt_conflict", detail, attempt_count=count)


def check_resolve(state: str) -> None:
    if state != states.UNKNOWN:
        raise Conflict("not_unknown", f"The reminder is {state}. Only an unknown one can be resolved.", state=state)


def why_not_replayed(*, is_replay: bool, was_delivered: bool, is_erased: bool, has_content: bool) -> str | None:
    """Return the reason that a replay leaves a reminder out, if there is one."""
    reasons = {
        "is_replay": is_replay,
        "not_delivered": not was_delivered,
        "erased": is_erased,
        "purged": not has_content,
    }
    return next((reason for reason, holds in reasons.items() if holds), None)
