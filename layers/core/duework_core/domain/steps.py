"""What becomes of a timer's step when its timer is changed. The manual has the same rules."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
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
    """One step, as its timer's new revision has it. A paused timer's times are those of a resume now."""

    at: datetime  # the timer's own time
    due_at: datetime
    has_moved: bool  # a put or a move has changed `at` or `due_at`
    was_wanted: bool  # it was in a live timer, and either was already due or has not moved
    start_at: datetime | None  # `started_at`, or the last restart
    has_started_at: bool
    goes_if_past: bool
    is_to_person: bool


def fate(
    step: StepChange, present: Progress | None, earlier: list[Progress], now: datetime
) -> Progress | Literal["same_event", "new_event", "skip"]:
    """Return the send that a step keeps, or else what it needs. `earlier` are its other reminders, latest first."""
    since = step.start_at or datetime.min.replace(tzinfo=UTC)
    counted = [each for each in (present, *earlier) if each and (each.tried_at or each.ended_at or since) >= since]
    send = next((each for each in counted if each.may_be_sent), None)  # rule 1
    unsent = present if present in counted and present is not send else None
    was_tried = bool(unsent and unsent.tried_at)
    is_owed = was_tried or bool(unsent and step.was_wanted)
    if send and not was_tried:  # rule 2
        is_over = step.has_started_at and step.due_at <= now and not is_owed
        slip = abs(step.at - send.announced_at) if send.announced_at else timedelta.max
        is_slip = step.is_to_person and step.due_at < step.at and slip <= min(MAX_SLIP, step.at - step.due_at)
        if (send is present and not step.has_moved) or is_over or is_slip:
            return send
    if step.due_at < min(step.at, now) and (step.at <= now or not (is_owed or step.goes_if_past)):
        return send if send and send.status == "in_flight" else "skip"  # if that attempt fails, it is owed
    return "same_event" if was_tried and not (step.has_moved and step.due_at > now) else "new_event"  # rule 3
