"""A rule's schedule, and what one step of a rule makes and skips."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import chain, count, islice, takewhile
from typing import Any

from duework_core.domain.times import END_OF_TIME, MILLISECOND, stamp, zone

MISSED_TO_SEND = {"skip": 0, "latest": 1, "all": 1000}
# Bounds one step's time, however long the rule was down.
MOST_SCANNED = 20_000
_BOUNDS = ("starts_at", "ends_at")


@dataclass(frozen=True)
class Recurrence:
    cron: str | None = None
    every_seconds: int | None = None
    timezone: str = "UTC"
    starts_at: datetime | None = None
    ends_at: datetime | None = None
    on_gap: str = "run"

    @classmethod
    def of(cls, schedule: dict[str, Any]) -> "Recurrence":
        """ValueError if this release cannot read it. To pass over a field that it doesn't know would be to misread."""
        from duework_core.domain import cron

        try:
            bounds: dict[str, Any] = {
                name: datetime.fromisoformat(schedule[name]) for name in _BOUNDS if name in schedule
            }
            recurrence = cls(**schedule | bounds)
            zone(recurrence.timezone)
            if recurrence.cron:
                cron.parse(recurrence.cron)
            elif not (recurrence.starts_at and recurrence.every_seconds and recurrence.every_seconds > 0):
                raise ValueError("it has neither cron nor every_seconds with starts_at")
        except (TypeError, AttributeError) as error:
            raise ValueError(str(error)) from None
        return recurrence

    def after(self, since: datetime) -> Iterator[datetime]:
        """Occurrences strictly after `since`, from starts_at to ends_at inclusive."""
        from duework_core.domain import cron  # a pass with no rule due never loads cronsim

        if self.starts_at:
            since = max(since, self.starts_at - MILLISECOND)
        if self.cron:
            instants = cron.occurrences(self.cron, zone(self.timezone), self.on_gap, since)
        else:
            assert self.starts_at and self.every_seconds
            origin, span = self.starts_at, timedelta(seconds=self.every_seconds)
            instants = (origin + n * span for n in count((since - origin) // span + 1))
        return takewhile(lambda at: at <= (self.ends_at or END_OF_TIME), instants)

    def first_after(self, since: datetime) -> datetime | None:
        return next(self.after(since), None)

    def describe(self) -> str:
        from duework_core.domain import cron

        if self.cron:
            words = f"{cron.explain(self.cron)} ({self.timezone})"
        else:
            seconds = self.every_seconds or 0
            units = ((86400, "day"), (3600, "hour"), (60, "minute"), (1, "second"))
            size, unit = next((size, unit) for size, unit in units if seconds % size == 0)
            words = f"Every {unit}" if seconds == size else f"Every {seconds // size} {unit}s"
        bounds = (("from", self.starts_at), ("until", self.ends_at))
        return words + "".join(f", {word} {stamp(at)}" for word, at in bounds if at)


@dataclass(frozen=True)
class Plan:
    make: list[datetime]
    skip: list[datetime]
    next_at: datetime | None


def plan(
    recurrence: Recurrence,
    next_at: datetime,
    catch_up: str,
    *,
    missed_before: datetime,
    until: datetime,
    most: int,
) -> Plan:
    """One bounded step from `next_at`. Each occurrence before the new `next_at` is made or skipped."""
    coming = recurrence.after(next_at - MILLISECOND)
    missed: deque[datetime] = deque()
    skip: list[datetime] = []
    for at in coming:
        if at >= missed_before:
            coming = chain([at], coming)
            break
        if len(skip) == MOST_SCANNED:
            return Plan([], skip, missed[0] if missed else at)
        missed.append(at)
        if len(missed) > MISSED_TO_SEND[catch_up]:
            skip.append(missed.popleft())
    head = list(islice(chain(missed, coming), most + 1))
    make = [at for at in head[:most] if at <= until]
    return Plan(make, skip, head[len(make)] if len(head) > len(make) else None)
