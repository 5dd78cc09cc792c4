"""A timer's steps and their times, and the order of its caller's requests."""

from dataclasses import dataclass, field
from datetime import datetime

from duework_core.domain import days
from duework_core.domain.calendar_history import CalendarHistory
from duework_core.domain.deadlines import Countdown, RunningTime, naming, within_range
from duework_core.domain.errors import Conflict
from duework_core.domain.times import zone

MAX_STEPS = 10


@dataclass(frozen=True)
class StepSpec:
    """A step as its caller describes it, apart from its content."""

    name: str
    offset_seconds: int = 0
    destination: str | None = None  # if it is not the timer's
    if_past: str = "skip"
    offset_days: int | None = None
    time: str | None = None
    timezone: str | None = field(default=None, compare=False)  # of its own message, which is compared as content

    @property
    def offset(self) -> tuple[object, ...]:
        return self.offset_seconds, self.offset_days, self.time


@dataclass(frozen=True)
class Step:
    spec: StepSpec
    due_at: datetime
    key: str | None = None  # of its present reminder
    is_withdrawn: bool = False  # a pause or a cancel stopped it before it was sent
    sent_keys: tuple[str, ...] = ()  # of its last reminders before that one that were sent or in flight, latest first

    @property
    def live_key(self) -> str | None:
        return None if self.is_withdrawn else self.key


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


def times_of(
    countdown: Countdown, specs: list[StepSpec], calendar: CalendarHistory | None, timezone: str | None
) -> tuple[datetime, list[Step]]:
    """Work out a timer's time, and its steps with theirs."""
    at = countdown.at(calendar)
    running = RunningTime(calendar, countdown.pauses)

    def due_at(spec: StepSpec) -> datetime:
        with naming(f"step {spec.name}: {'offset_seconds' if spec.offset_days is None else 'offset_days'}"):
            if spec.offset_days is None:
                return within_range(running.add(at, spec.offset_seconds))
            return within_range(
                days.add(at, spec.offset_days, calendar, zone(timezone) if timezone else None, spec.time)
            )

    return at, [Step(spec, due_at(spec)) for spec in specs]
