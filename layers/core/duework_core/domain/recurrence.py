"""A rule's schedule, and the occurrences that follow from it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import count, takewhile
from typing import Any, TypedDict

from duework_core.domain import excluded_dates
from duework_core.domain.business_days import BusinessDays, Displaced
from duework_core.domain.calendar_history import CalendarVersion
from duework_core.domain.times import END_OF_TIME, MILLISECOND, stamp, zone
from duework_core.domain.words import time_in_words


class Schedule(TypedDict, total=False):
    """A schedule as it is stored and shown."""

    cron: str
    every_seconds: int
    rrule: str
    timezone: str
    starts_at: str
    ends_at: str
    on_gap: str
    calendar: str
    on_closed: str


@dataclass(frozen=True)
class Recurrence:
    """A parsed schedule. It imports cronsim and dateutil only on use, so that no other cold start pays for them."""

    cron: str | None = None
    every_seconds: int | None = None
    rrule: str | None = None
    timezone: str = "UTC"
    starts_at: datetime | None = None
    ends_at: datetime | None = None
    on_gap: str = "run"
    calendar: str | None = None
    on_closed: str = "skip"
    versions: Sequence[CalendarVersion] = ()  # of that calendar; without them, every day is open

    @classmethod
    def of(cls, schedule: Schedule, versions: Sequence[CalendarVersion] = ()) -> "Recurrence":
        """Parse a schedule. Raise ValueError if it has a field that this release does not know, or a bad value."""
        try:
            parsed: dict[str, Any] = dict(schedule)
            for name in parsed.keys() & {"starts_at", "ends_at"}:
                parsed[name] = datetime.fromisoformat(parsed[name])
            recurrence = cls(**parsed, versions=versions)
            recurrence._check()
        except (TypeError, AttributeError) as error:
            raise ValueError(str(error)) from None
        return recurrence

    def _check(self) -> None:
        zone(self.timezone)
        if self.on_closed not in ("skip", "next", "previous"):
            raise ValueError("on_closed is not known")
        if self.cron:
            from duework_core.domain import cron

            cron.parse(self.cron)
        elif self.rrule and self.starts_at:
            from duework_core.domain import rrule

            rrule.parse(self.rrule)
        elif not (self.starts_at and self.every_seconds and self.every_seconds > 0):
            raise ValueError("it has no cron, and no rrule or every_seconds with starts_at")

    def _plain(self, since: datetime) -> Iterator[datetime]:
        """Yield the occurrences after `since`, as they would be with no calendar."""
        since = max(since, self.starts_at - MILLISECOND) if self.starts_at else since
        if self.cron:
            from duework_core.domain import cron

            instants = cron.occurrences(self.cron, zone(self.timezone), self.on_gap, since)
        elif self.rrule and self.starts_at:
            from duework_core.domain import rrule

            instants = rrule.occurrences(self.rrule, zone(self.timezone), self.starts_at, since)
        else:
            assert self.starts_at and self.every_seconds
            origin = self.starts_at
            span = timedelta(seconds=self.every_seconds)
            instants = (origin + n * span for n in count((since - origin) // span + 1))
        return takewhile(lambda at: at <= (self.ends_at or END_OF_TIME), instants)

    def _business_days(self) -> BusinessDays:
        # Each start of an rrule walks again from starts_at, or from the beginning of a month or year.
        return BusinessDays(self._plain, zone(self.timezone), self.versions, self.on_closed, can_seek=not self.rrule)

    def after(self, since: datetime) -> Iterator[datetime]:
        """Yield the occurrences strictly after `since`. A calendar may move one to outside starts_at and ends_at."""
        return self._business_days().after(since) if self.versions else self._plain(since)

    def displaced(self, since: datetime, until: datetime) -> Iterator[Displaced]:
        """Yield the occurrences after `since`, up to `until`, that its calendar drops or moves."""
        return self._business_days().displaced(since, until) if self.versions else iter(())

    def first_after(self, since: datetime) -> datetime | None:
        return next(self.after(since), None)

    def next_wake_at(self, since: datetime) -> datetime | None:
        """Return when a rule must next run. With a calendar, that is wherever an edit of it could put an occurrence."""
        return self._business_days().next_wake_at(since) if self.versions else self.first_after(since)

    def describe(self) -> str:
        from duework_core.domain import cron, rrule_words

        where = zone(self.timezone)
        if self.cron:
            words = cron.explain(self.cron)
        elif self.rrule and self.starts_at:
            words = rrule_words.explain(self.rrule, self.starts_at, where)
        else:
            seconds = self.every_seconds or 0
            units = ((86400, "day"), (3600, "hour"), (60, "minute"), (1, "second"))
            size, unit = next((size, unit) for size, unit in units if seconds % size == 0)
            words = f"Every {unit}" if seconds == size else f"Every {seconds // size} {unit}s"
        if self.calendar:
            otherwise = "" if self.on_closed == "skip" else f", or else on the {self.on_closed} one"
            words += f", on open days of {self.calendar}{otherwise}"
        bounds = (("from", self.starts_at), ("until", self.ends_at))
        return (
            words
            + "".join(f", {word} {time_in_words(at.astimezone(where))}" for word, at in bounds if at)
            + f" ({self.timezone})"
        )

    def excluded(self) -> list[str]:
        """Return the local dates and the instants that its EXDATE lines name, earliest first."""
        found = excluded_dates.parse(self.rrule or "", zone(self.timezone))
        return sorted([*(day.isoformat() for day in found.days), *map(stamp, found.instants)])

    def warnings(self) -> list[str]:
        """Return a sentence for each thing that it does and that its author may not expect."""
        from duework_core.domain import cron, rrule

        short_months = "It passes over months that are too short for its day. The last day of each month is "
        found = []
        if self.cron and cron.skips_short_months(self.cron):
            found.append(short_months + "L.")
        if self.cron and cron.has_uneven_step(self.cron):
            found.append(
                "Its step starts again each hour or day, so one gap is shorter. every_seconds keeps them even."
            )
        if self.cron and cron.has_both_days(self.cron):
            found.append("Both day fields are set, so it fires on days that match either. The second Tuesday is tue#2.")
        start = self.starts_at and self.starts_at.astimezone(zone(self.timezone))
        if self.rrule and start and rrule.skips_short_months(self.rrule, start):
            found.append(short_months + "BYMONTHDAY=-1.")
        if self.rrule and start and (idle := rrule.idle_exclusions(self.rrule, start, zone(self.timezone))):
            when = f"{time_in_words(idle[0])} in {self.timezone}"
            found.append(f"An EXDATE is on {when}, a time of day at which it never fires. Check the time and its zone.")
        if self.versions and (other := self.versions[-1].calendar.zone.key) != self.timezone:
            found.append(f"Its times and days are in {self.timezone}, though its calendar is in {other}.")
        return found
