"""What becomes of a timer's step, or a hold's warning, when its owner is changed."""

from datetime import datetime
from typing import Literal

from duework_core.domain import states

# How far an earlier reminder has served a step.
#   none:     there is none, or it was withdrawn before it could arrive.
#   owed:     it is still to be sent, and has had no attempt.
#   retrying: it waits for another attempt, and has surely not arrived.
#   spent:    it has ended or may have arrived, so another could repeat the event.
Status = Literal["none", "owed", "retrying", "spent"]
# Whether the step keeps that reminder, gets a new one, or has none.
Fate = Literal["keep", "make", "skip"]


def status_of(state: str, reason: str | None, *, has_started: bool, maybe_sent: bool) -> Status:
    if maybe_sent:
        return "spent"
    if state in states.OPEN:
        return "retrying" if has_started else "owed"
    return "none" if reason in ("timer_cancelled", "timer_changed", "timer_paused") else "spent"


def fate(due_at: datetime, at: datetime, earlier: Status, *, now: datetime) -> Fate:
    """Decide on a step whose owner ends at `at`. `earlier` is the status of its reminder for the same `due_at`."""
    if earlier in ("retrying", "spent"):
        return "keep"
    if earlier == "owed":
        return "make"  # however late it is: a change that leaves its time alone must not lose it
    is_past_warning = due_at < at and due_at < now
    return "skip" if is_past_warning else "make"
