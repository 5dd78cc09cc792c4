"""A calendar through its edits. Time that has passed is counted on the calendar as it was then."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time
from itertools import takewhile
from zoneinfo import ZoneInfo

from duework_core.domain.calendars import DAY, Calendar, Span
from duework_core.domain.times import END_OF_TIME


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
        ends_at = datetime.combine(day + DAY, time(), self.zone).astimezone(UTC)
        return self.as_of(ends_at).versions[-1].calendar.opens_on(day)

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
