"""What a destination's answers say about it: throttled, slow, failing, or well again.

The circuit breaker opens here, after several reminders in a row have failed, and any success closes it.
"""

from datetime import datetime
from functools import partial

from duework_core.domain.times import after
from duework_core.runtime.services import Runtime
from duework_core.sending import pass_requests
from duework_core.sending.attempt import Attempted
from duework_core.sending.in_flight import SLOW_SECONDS
from duework_core.store import tallies
from duework_core.store.lanes import Lanes
from duework_core.store.learned import Learned

SLOW_FOR_SECONDS = 300
# So many reminders in a row must fail to get through.
FAILING_AFTER = 5
# Neither state is entered or left again sooner, so that a receiver that is only erratic does not flap.
STEADY_SECONDS = 10


def learn(runtime: Runtime, known: Lanes, name: str, attempt: Attempted) -> None:
    """Store what an attempt shows of its destination, and ask for a pass if that lets more work go."""
    learned, now, result = known.learned(name), runtime.now(), attempt.result
    if result.outcome == "throttled":
        learned.throttle(after(now, min(max(1, result.wait_seconds), runtime.settings.backoff_cap_seconds)))
    pass_times = [_judge_failure(learned, attempt, now), _judge_speed(learned, attempt, now)]
    if pass_at := min(filter(None, pass_times), default=None):
        follow_up = partial(pass_requests.follow_up, runtime, at=pass_at, min_delay_seconds=0)
        runtime.threads.each(follow_up, known.shards_of([name]))
    if result.outcome != "delivered":
        tallies.count_trouble(name, result.outcome, _answer(attempt), now=now)


def _answer(attempt: Attempted) -> str:
    return attempt.result.reason or attempt.result.outcome


def _judge_failure(learned: Learned, attempt: Attempted, now: datetime) -> datetime | None:
    """Open or close the breaker. Return when a pass is needed: for the first probe, or to release what has waited."""
    was_failing = learned.failing_since is not None
    if attempt.result.outcome not in ("retryable", "unknown") and not attempt.result.is_gone:
        if not (was_failing or learned.failures):
            return None
        # Another worker may have opened the breaker since these hints were read, and be postponing a retry now.
        learned.note(failures=None, failing_since=None, probe=None, probed_at=None, recovered_at=now)
        return after(now, 1)
    if was_failing:
        if learned.last_answer != _answer(attempt):
            learned.note(last_answer=_answer(attempt))
        return None
    # A reminder that was failing already when another got through is itself the trouble.
    counts = not learned.recovered_at or attempt.first_attempt_at >= learned.recovered_at
    if counts and attempt.id[-8:] not in (learned.failures or ()):
        learned.note(Learned.failures.add({attempt.id[-8:]}), last_answer=_answer(attempt))
    is_steady = not learned.recovered_at or after(learned.recovered_at, STEADY_SECONDS) <= now
    if is_steady and len(learned.failures or ()) >= FAILING_AFTER and learned.open_breaker(now=now):
        return learned.probe_allowed_at
    return None


def _judge_speed(learned: Learned, attempt: Attempted, now: datetime) -> datetime | None:
    """Mark the destination as slow, or as quick again. Return `now` if that may lift its limit of open sends."""
    is_slow = attempt.seconds > SLOW_SECONDS
    answers = not (is_slow and attempt.result.outcome == "unknown")
    # Another worker may have found it unresponsive since these hints were read.
    may_be_limited = learned.is_unresponsive(now) or (is_slow and not learned.is_slow(now))
    has_been_quick = learned.is_slow(now) and not learned.is_slow(after(now, SLOW_FOR_SECONDS - STEADY_SECONDS))
    if is_slow:
        if not learned.is_slow(after(now, SLOW_FOR_SECONDS / 2)) or answers != bool(learned.answers):
            silent_seconds = 0 if answers else attempt.seconds
            mark_slow(learned, now=now, silent_seconds=silent_seconds, last_answer=_answer(attempt))
    elif has_been_quick and attempt.seconds <= SLOW_SECONDS / 2:
        learned.note(slow_since=None, slow_until=None, answers=None, answered_at=now)
    elif may_be_limited:
        learned.note(answers=True, answered_at=now)
    return now if may_be_limited and answers else None


def mark_slow(learned: Learned, *, now: datetime, silent_seconds: float, last_answer: str) -> None:
    """Mark a destination as slow. If it has been silent for a time, also mark it as unresponsive."""
    since = learned.slow_since if learned.is_slow(now) else now
    slow = partial(learned.note, slow_since=since, slow_until=after(now, SLOW_FOR_SECONDS), last_answer=last_answer)
    if silent_seconds:
        # One straggler says nothing of a destination that has answered another worker meanwhile.
        slow(
            answers=None,
            only_if=Learned.answered_at.does_not_exist() | (Learned.answered_at < after(now, -silent_seconds)),
        )
    else:
        slow(answers=True, answered_at=now)
