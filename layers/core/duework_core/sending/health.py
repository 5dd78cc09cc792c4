"""What a destination's answers say about it: throttled, slow, failing, or well again.

The circuit breaker opens here, after several reminders in a row have failed, and any success closes it.
"""

from datetime import datetime
from functools import partial

from duework_core.domain.times import after
from duework_core.runtime.services import Runtime
from duework_core.runtime.settings import TICK_SECONDS
from duework_core.sending import pass_requests
from duework_core.sending.attempt import Sent
from duework_core.sending.in_flight import SLOW_SECONDS
from duework_core.store import counters, trouble_notes
from duework_core.store.hints import DestinationState
from duework_core.store.lanes import Lanes

SLOW_FOR_SECONDS = 300
# So many reminders in a row must fail to get through.
FAILING_AFTER = 5
# Neither state is entered or left again sooner, so that a receiver that is only erratic does not flap.
STEADY_SECONDS = 10


def learn(runtime: Runtime, lanes: Lanes, name: str, attempt: Sent) -> None:
    """Store what an attempt shows of its destination, and ask for a pass if that lets more work go."""
    hints = lanes.hints(name)
    now = runtime.now()
    result = attempt.result
    if result.outcome == "throttled":
        hints.throttle(after(now, min(max(1, result.wait_seconds), runtime.settings.backoff_cap_seconds)))
    was_failing = hints.is_failing(now)
    pass_times = [_judge_failure(hints, attempt, now), _judge_speed(hints, attempt, now)]
    if pass_at := min(filter(None, pass_times), default=None):
        follow_up = partial(pass_requests.follow_up, runtime, at=pass_at, min_delay_seconds=0)
        runtime.threads.each(follow_up, lanes.shards_of([name]))
    if hints.is_failing(now) and not was_failing:
        trouble_notes.note(runtime, name, now=now)
    if result.outcome != "delivered":
        counters.count_trouble(name, result.outcome, _answer(attempt), now=now)


def _answer(attempt: Sent) -> str:
    return attempt.result.reason or attempt.result.outcome


def _judge_failure(hints: DestinationState, attempt: Sent, now: datetime) -> datetime | None:
    """Open or close the breaker. Return when a pass is needed: for the first probe, or to release what has waited."""
    has_failures = bool(hints.failing_since or hints.failures)
    if attempt.result.outcome not in ("retryable", "unknown") and not attempt.result.is_gone:
        if not has_failures:
            return None
        # Another worker may have opened the breaker since these hints were read, and be postponing a retry now.
        hints.close_breaker(now=now)
        return after(now, 1)
    if has_failures and not hints.has_recent_failures(now):
        hints.forget_old_failures(now=now)
    if hints.is_failing(now):
        if hints.last_answer != _answer(attempt) or after(hints.attempt_failed_at or now, TICK_SECONDS) <= now:
            hints.add_failure(None, _answer(attempt), now=now)
        return None
    # Ignore failures that began before the last success: the message is bad, not the destination.
    counts = not hints.recovered_at or attempt.first_attempt_at >= hints.recovered_at
    if counts and attempt.id[-8:] not in (hints.failures or ()):
        hints.add_failure(attempt.id[-8:], _answer(attempt), now=now)
    is_steady = not hints.recovered_at or after(hints.recovered_at, STEADY_SECONDS) <= now
    if is_steady and len(hints.failures or ()) >= FAILING_AFTER and hints.open_breaker(now=now):
        return hints.probe_allowed_at
    return None


def _judge_speed(hints: DestinationState, attempt: Sent, now: datetime) -> datetime | None:
    """Mark the destination as slow, or as quick again. Return `now` if that may lift its limit of open sends."""
    is_slow = attempt.seconds > SLOW_SECONDS
    answers = not (is_slow and attempt.result.outcome == "unknown")
    # Another worker may have found it unresponsive since these hints were read.
    may_be_limited = hints.is_unresponsive(now) or (is_slow and not hints.is_slow(now))
    has_been_quick = hints.is_slow(now) and not hints.is_slow(after(now, SLOW_FOR_SECONDS - STEADY_SECONDS))
    if is_slow:
        if not hints.is_slow(after(now, SLOW_FOR_SECONDS / 2)) or answers != bool(hints.is_answering):
            silent_seconds = 0 if answers else attempt.seconds
            until = after(now, SLOW_FOR_SECONDS)
            hints.mark_slow(until=until, silent_seconds=silent_seconds, last_answer=_answer(attempt), now=now)
    elif has_been_quick and attempt.seconds <= SLOW_SECONDS / 2:
        hints.mark_quick(now=now)
    elif may_be_limited:
        hints.mark_answering(now=now)
    return now if may_be_limited and answers else None
