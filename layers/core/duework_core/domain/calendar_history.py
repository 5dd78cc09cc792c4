"""A calendar through its edits. Time that has passed is counted on the calendar as it was then."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time
from itertools import takewhile
from zoneinfo import ZoneInfo

from duework_core.domain.calendars import Calendar, Span
from duework_core.domain.times import END_OF_TIME, EPOCH


@dataclass(frozen=True)
class CalendarVersion:
    """One version of a calendar, and the time at which an edit replaced it."""

    calendar: Calendar
    until: datetime = END_OF_TIME


@dataclass(frozen=True)
class CalendarHistory:
    versions: Sequence[CalendarVersion]  # oldest first. The first also holds for all earlier time.

    @property
    def zone(self) -> ZoneInfo:
        return self.versions[-1].calendar.zone

    def as_of(self, at: datetime) -> "CalendarHistory":
        """Return it without the edits that were made after `at`."""
        replaced = [each for each in self.versions[:-1] if each.until <= at]
        return CalendarHistory([*replaced, replace(self.versions[len(replaced)], until=END_OF_TIME)])

    def opens_on(self, day: date) -> bool:
        """Say whether it is an open day. An edit after that day's closing time neither closes it nor opens it."""
        was_open = False
        since = EPOCH
        for version in self.versions:
            midnight = datetime.combine(day, time(), version.calendar.zone)
            closes_at = max((midnight + closes for _, closes in version.calendar.shifts_on(day)), default=None)
            was_open = closes_at is not None and (was_open or version is self.versions[0] or since < closes_at)
            if was_open and closes_at and closes_at <= version.until:
                break
            since = version.until
        return was_open

    def spans_after(self, at: datetime) -> Iterator[Span]:
        """Yield the open spans from `at` on, earliest first."""
        for version in self.versions[:-1]:
            if at < (until := version.until):
                spans = takewhile(lambda span: span[0] < until, version.calendar.spans_after(at))
                yield from ((opens, min(closes, until)) for opens, closes in spans)
                at = until
        yield from self.versions[-1].calendar.spans_after(at)

    def spans_before(self, at: datetime) -> Iterator[Span]:
        """Yield the open spans up to `at`, latest first."""
        for earlier, version in reversed(list(zip(self.versions, self.versions[1:], strict=False))):
            if at > (since := earlier.until):
                spans = takewhile(lambda span: span[1] > since, version.calendar.spans_before(at))
                yield from ((max(opens, since), closes) for opens, closes in spans)
                at = since
        yield from self.versions[0].calendar.spans_before(at)
