"""What an attempt came to, and what follows from it."""

from dataclasses import dataclass
from datetime import datetime
from random import Random
from typing import Literal

from duework_core.domain import states
from duework_core.domain.times import after

Outcome = Literal["delivered", "retryable", "throttled", "permanent", "unknown"]
# A last attempt that is on time ends this soon after the retry ceiling: two ticks, and the attempt itself.
LAST_ATTEMPT_SECONDS = 180


@dataclass(frozen=True)
class Result:
    outcome: Outcome
    reason: str | None = None  # a fixed word or a provider's code; safe to log
    detail: str | None = None  # the provider's own words; may quote content, so never logged
    wait_seconds: float = 0
    is_gone: bool = False  # the refusal is of every reminder, not only of this one


@dataclass(frozen=True)
class RetryPolicy:
    base_seconds: int
    cap_seconds: int
    max_attempts: int
    max_seconds: int

    def backoff_seconds(self, attempts: int, random: Random) -> float:
        longest = min(self.cap_seconds, self.base_seconds << min(attempts - 1, 20))
        return random.uniform(longest / 2, longest)


@dataclass(frozen=True)
class Progress:
    """A reminder's attempts since it was created or an operator last retried it."""

    attempts: int
    scheduled_at: datetime  # of the attempt that has just ended
    ceiling_at: datetime | None  # None if it is retried without end
    cancel_asked: bool
    destination_is_failing: bool = False
    gives_up_at: datetime | None = None  # for its fallback


@dataclass(frozen=True)
class NextState:
    state: str
    reason: str | None = None
    next_attempt_at: datetime | None = None


def next_state(
    result: Result, progress: Progress, on_unknown: str, policy: RetryPolicy, *, now: datetime, random: Random
) -> NextState:
    if result.outcome == "delivered":
        return NextState(states.DELIVERED)
    if result.reason == states.OPTED_OUT:  # on the provider's own list
        return NextState(states.SUPPRESSED, states.OPTED_OUT)
    if result.outcome == "permanent":
        return NextState(states.FAILED, result.reason if result.reason in OWN_REFUSALS else "rejected")
    if result.outcome == "unknown" and on_unknown == "hold":
        return NextState(states.UNKNOWN, result.reason)
    if progress.cancel_asked:
        return NextState(states.CANCELLED, "cancel_requested")
    gives_up_at = None if result.outcome == "unknown" else progress.gives_up_at  # it may have arrived
    if _was_last(progress, policy, now) or (gives_up_at and gives_up_at <= after(now, result.wait_seconds)):
        return NextState(states.FAILED, "retries_exhausted")
    wait = policy.backoff_seconds(progress.attempts, random)
    # Where the whole destination waits for longer, this one must be ready to go whenever that is lifted.
    if progress.destination_is_failing or result.wait_seconds >= wait:
        wait = policy.backoff_seconds(1, random)
    return NextState(states.PENDING, next_attempt_at=min(filter(None, [after(now, wait), gives_up_at])))


def _was_last(progress: Progress, policy: RetryPolicy, now: datetime) -> bool:
    """Say whether the attempt that has just failed was the reminder's last."""
    if progress.ceiling_at is None:
        return False
    # If an outage or a pause kept it waiting past its ceiling, one more failure says little. It gets another attempt.
    was_kept_waiting = progress.scheduled_at < progress.ceiling_at < after(now, -LAST_ATTEMPT_SECONDS)
    return progress.attempts >= policy.max_attempts or (progress.ceiling_at <= now and not was_kept_waiting)


# Permanent outcomes that duework decides without asking the provider.
OWN_REFUSALS = ("destination_deleted", "destination_changed")
