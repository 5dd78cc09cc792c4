"""A timer's steps, the order of its caller's requests, and which steps a change keeps."""

from dataclasses import dataclass, replace
from datetime import datetime

from duework_core.domain import steps
from duework_core.domain.errors import Conflict

MAX_STEPS = 10


@dataclass(frozen=True)
class StepSpec:
    """A step as its caller describes it, apart from its content."""

    name: str
    offset_seconds: int = 0
    destination: str | None = None  # if it is not the timer's
    if_past: str = "skip"


@dataclass(frozen=True)
class Step:
    spec: StepSpec
    due_at: datetime
    key: str | None = None  # of its reminder, unless it was skipped or waits for a resume
    is_withdrawn: bool = False  # a pause or a cancel stopped it before it was sent
    sent_key: str | None = None  # of an earlier reminder that was sent for it, on a timer with started_at

    def sends_at(self, at: datetime, now: datetime) -> datetime:
        """Return when a reminder that is made for it now is due."""
        return now if self.spec.if_past == "send" and self.due_at < now < at else self.due_at


@dataclass(frozen=True)
class RequestOrder:
    """A request's `sequence`, if it has one, and the fingerprint that tells a repeat from another request."""

    sequence: int | None
    fingerprint: str | None


def is_repeat(stored: RequestOrder, asked: RequestOrder) -> bool:
    """Say whether a request is the stored one again. Raise if it is out of date, or reuses the stored sequence."""
    if asked.sequence is None or stored.sequence is None or asked.sequence > stored.sequence:
        return False
    if asked.sequence < stored.sequence:
        detail = f"The timer is at sequence {stored.sequence}, so {asked.sequence} is out of date. Nothing was changed."
        raise Conflict("stale_sequence", detail, sequence=stored.sequence)
    if stored.fingerprint not in (None, asked.fingerprint):  # an erasure removes it
        detail = f"Another request had the sequence {stored.sequence}. Give each change a higher one."
        raise Conflict("sequence_conflict", detail, sequence=stored.sequence)
    return True


def status_without_reminder(step: Step, *, is_paused: bool) -> steps.Status:
    """Return the status of a step that has no reminder, or whose reminder has been purged."""
    if step.is_withdrawn:
        return "owed" if is_paused else "none"
    return "none" if step.key is None else "spent"


@dataclass(frozen=True)
class TimerChange:
    """What the planning of a step needs to know of its timer's new revision."""

    at: datetime
    now: datetime  # of a paused timer, when its clock stopped
    is_same_deadline: bool = False  # at most a pause or an edit of its calendar has moved it
    has_start: bool = False
    has_other_start: bool = False  # it had a started_at, and now has another, as a heartbeat does at each scan
    is_paused: bool = False


def last_sent_key(step: Step, status: steps.Status, *, is_in_flight: bool) -> str | None:
    """Return the key of the latest reminder that was sent for a step, if there is one."""
    if is_in_flight and step.sent_key:  # the attempt may yet fail, so the earlier send must not be forgotten
        return step.sent_key
    return step.key if status == "spent" else step.sent_key


def plan_step(
    wanted: Step, earlier: Step, status: steps.Status, change: TimerChange, *, is_in_flight: bool
) -> tuple[Step, steps.Fate]:
    """Decide what becomes of a step, given the earlier one of its name. One that is kept comes back with its key."""
    has_same_offset = earlier.spec.offset_seconds == wanted.spec.offset_seconds
    is_same = earlier.due_at == wanted.due_at or (change.is_same_deadline and has_same_offset)
    must_not_repeat = change.has_start and wanted.due_at <= change.now
    sent_key = earlier.sent_key
    if not is_same and not (must_not_repeat and status in ("retrying", "spent")):
        sent_key = last_sent_key(earlier, status, is_in_flight=is_in_flight)
        status = "none"
    if status == "none" and must_not_repeat and sent_key:
        return replace(wanted, key=sent_key), "keep"
    if status == "retrying" and change.is_paused:
        status = "owed"
    fate = steps.fate(wanted.sends_at(change.at, change.now), change.at, status, now=change.now)
    if fate == "keep":
        return replace(earlier, spec=wanted.spec, is_withdrawn=False), fate
    # What was sent under another start must not later pass for this one's step, or a heartbeat would lose an alarm.
    step = replace(wanted, sent_key=sent_key if change.has_start and not change.has_other_start else None)
    if fate == "make" and change.is_paused:
        return replace(step, is_withdrawn=True), "skip"
    return step, fate
