"""What becomes of a timer's step, or a hold's warning, when its owner is changed. The manual has the same rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from duework_core.domain import states

MAX_SLIP = timedelta(minutes=15)

# A reminder has been `sent` once it has ended in any way that its owner did not cause. Otherwise it was `dropped`.
Status = Literal["waiting", "in_flight", "sent", "dropped"]
_OWNERS_REASONS = ("timer_cancelled", "timer_changed", "timer_paused", "reservation_changed", "reservation_extended")


def status_of(state: str, reason: str | None, *, attempt_open: bool) -> Status:
    if state in states.OPEN:
        return "in_flight" if attempt_open else "waiting"
    return "dropped" if reason in _OWNERS_REASONS else "sent"


@dataclass(frozen=True)
class Progress:
    """How far one of a step's reminders has come."""

    key: str | None
    status: Status
    tried_at: datetime | None = None
    ended_at: datetime | None = None
    announced_at: datetime | None = None  # the timer's time, as it gave that

    @property
    def may_be_sent(self) -> bool:
        return self.status in ("sent", "in_flight")


@dataclass(frozen=True)
class StepChange:
    """One step, as its owner's new revision has it. A paused timer's times are those of a resume now."""

    at: datetime  # the owner's own time
    due_at: datetime
    now: datetime
    has_moved: bool  # a put or a move has changed `at` or `due_at`
    was_due: bool  # before this change
    start_at: datetime | None = None  # `started_at`, or the last restart
    has_started_at: bool = False
    sends_if_past: bool = False
    is_to_person: bool = False
    was_cancelled: bool = False
    has_open_fallback: bool = False  # so what it had to say has not arrived


@dataclass(frozen=True)
class Keep:
    """It has been sent, or is being sent, as this reminder."""

    key: str | None


@dataclass(frozen=True)
class Make:
    keeps_event: bool  # the new reminder has the id of the step's present one


Fate = Keep | Make | None  # None skips it


def fate(step: StepChange, present: Progress | None, earlier: Sequence[Progress] = ()) -> Fate:
    """Decide on a step, from its present reminder and those that it had before, latest first."""

    def counts(each: Progress) -> bool:  # rule 1
        made_at = each.tried_at or each.ended_at
        return not (step.start_at and made_at and made_at < step.start_at)

    send = next((each for each in (present, *earlier) if each and each.may_be_sent and counts(each)), None)
    unsent = present if present and not present.may_be_sent and counts(present) else None
    was_tried = bool(unsent and unsent.tried_at)
    was_waiting = bool(unsent and not step.was_cancelled and (step.was_due or not step.has_moved))
    is_owed = was_tried or was_waiting
    if send and not was_tried:  # rule 2
        is_called_for_again = step.has_moved or send is not present
        is_over = step.has_started_at and step.due_at <= step.now and not is_owed
        if not is_called_for_again or is_over or _is_slip(step, send):
            return Keep(send.key)
    is_past_warning = step.due_at < min(step.at, step.now)
    if is_past_warning and (step.at <= step.now or not (is_owed or step.has_open_fallback or step.sends_if_past)):
        return Keep(send.key) if send and send.status == "in_flight" else None  # if that fails, it is owed
    return Make(keeps_event=was_tried and not (step.has_moved and step.due_at > step.now))  # rule 3


def _is_slip(step: StepChange, send: Progress) -> bool:
    """Say whether a person has been warned of a time so near to this one that another warning would be no news."""
    if not (step.is_to_person and send.announced_at and step.due_at < step.at):
        return False
    return abs(step.at - send.announced_at) <= min(MAX_SLIP, step.at - step.due_at)
