"""Reads the days that the all-day events of an iCalendar file cover. Its libraries are slow, so import it on use."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import icalendar
import recurring_ical_events
from icalendar import Component

from duework.cli import ics_kinds
from duework_core.domain.calendars import DAY

_TIMING = ("DTSTART", "DTEND", "DURATION", "RRULE", "RDATE", "EXDATE", "RECURRENCE-ID")


@dataclass
class ClosedDays:
    """The days from `since` to `until`, both included, that files close, and the events that close none."""

    zone: ZoneInfo
    since: date
    until: date
    days: set[date] = field(default_factory=set)
    # The first days of the events that were left out, by their title and the reason.
    left_out: dict[tuple[str, str], list[str]] = field(default_factory=lambda: defaultdict(list))

    def add_files(self, files: list[Path], kinds: list[str]) -> None:
        found = {file: list(self._closing_events(file)) for file in files}
        chosen = ics_kinds.choose({file: [event for event, _ in each] for file, each in found.items()}, kinds)
        for file, events in found.items():
            for (_, days), is_chosen in zip(events, chosen[file], strict=True):
                self.days.update(days if is_chosen else ())

    def _closing_events(self, file: Path) -> Iterator[tuple[Component, set[date]]]:
        for calendar in _calendars_in(file):
            for series in _each_series(calendar):
                try:
                    if days := set(self._days_of(calendar, series)):
                        yield series[0], days
                except (ValueError, TypeError, OverflowError) as error:  # TypeError is for a rule with no FREQ
                    self._leave_out(series[0], f"it cannot be read: {error}")

    def _days_of(self, calendar: Component, series: list[icalendar.Event]) -> Iterator[date]:
        for event in series:
            if broken := [name for name, _ in event.errors if name in _TIMING]:
                raise ValueError(f"its {broken[0]} is not valid")
            if "DTSTART" not in event and "RECURRENCE-ID" in event:  # as in a cancelled occurrence
                event.add("DTSTART", event.decoded("RECURRENCE-ID"))
            if "DTSTART" not in event:
                raise ValueError("it has no DTSTART")
            if re.search("HOURLY|MINUTELY|SECONDLY", str(event.get("RRULE"))):  # which could take hours to list
                raise ValueError("it repeats more often than daily")
        is_all_day = not isinstance(series[0].decoded("DTSTART"), datetime)
        if is_all_day:
            for event in series:
                _turn_midnights_into_days(event, self.zone)
        alone = calendar.copy()  # which has the calendar's properties, such as its zone, but none of its events
        alone.subcomponents = [*series]
        occurrences = recurring_ical_events.of(alone).between(self.since, self.until + DAY)
        if not occurrences:
            self._leave_out(series[0], f"it has no day from {self.since} to {self.until}")
        for event in occurrences:
            span = _whole_days(event, self.zone)
            if _is_cancelled(event, calendar):
                self._leave_out(event, "it is cancelled")
            elif span is None:
                self._leave_out(event, "it does not last all day. For a shorter day, use --special-hours")
            else:
                first = max(span[0], self.since)
                last = min(span[1], self.until)
                yield from (first + n * DAY for n in range((last - first).days + 1))

    def _leave_out(self, event: Component, reason: str) -> None:
        start = event.get("DTSTART")
        day = str(start.dt)[:10] if isinstance(start, icalendar.vDDDTypes) else "no date"
        self.left_out[str(event.get("SUMMARY", "")), reason].append(day)


def _calendars_in(file: Path) -> list[icalendar.Calendar]:
    problem = f"{file} is not a whole iCalendar file. Export the calendar as .ics, and unzip it if it is zipped."
    try:
        calendars = icalendar.Calendar.from_ical(file.read_bytes(), multiple=True)
    except ValueError:
        raise ValueError(problem) from None
    if {each.name for each in calendars} != {"VCALENDAR"}:
        raise ValueError(problem)
    return calendars


def _each_series(calendar: icalendar.Calendar) -> Iterator[list[icalendar.Event]]:
    """Yield each event in its latest revision, followed by the changes to single occurrences of it."""
    by_uid: dict[object, list[icalendar.Event]] = defaultdict(list)
    for event in calendar.events:
        by_uid[event.get("UID") or id(event)].append(event)
    for events in by_uid.values():
        changes = [each for each in events if "RECURRENCE-ID" in each]
        revisions = [each for each in events if "RECURRENCE-ID" not in each]
        if not revisions:
            yield changes
        # Some programs give all their events one UID, and the library would keep only the first.
        latest = max(map(_revision, revisions), default=0)
        yield from ([each, *changes] for each in revisions if _revision(each) == latest)


def _revision(event: Component) -> int:
    sequence = event.get("SEQUENCE")
    return sequence if isinstance(sequence, int) else 0


def _turn_midnights_into_days(event: icalendar.Event, zone: ZoneInfo) -> None:
    """Rewrite the exceptions and the end of an all-day series as dates, where they are given as midnights in UTC.

    East of Greenwich such a time falls on the day before, which is the day that the library would take.
    """

    def as_day(at: date) -> date:
        local = at.astimezone(zone) if isinstance(at, datetime) and at.tzinfo else None
        return local.date() if local and local.time() == time() else at

    if exdates := [as_day(each) for each in event.exdates]:
        del event["EXDATE"]
        for each in exdates:
            event.add("EXDATE", each)
    if "RECURRENCE-ID" in event:
        event["RECURRENCE-ID"] = icalendar.vDDDTypes(as_day(event.decoded("RECURRENCE-ID")))
    for rule in event.rrules:
        if "UNTIL" in rule:
            rule["UNTIL"] = [as_day(each) for each in rule["UNTIL"]]


def _is_cancelled(event: Component, calendar: Component) -> bool:
    """Say whether an event is cancelled. Outlook says so only in the title of a meeting that it has kept."""
    marks = {str(event.get("STATUS")).upper(), str(calendar.get("METHOD")).upper()}
    return bool(marks & {"CANCELLED", "CANCEL"} or re.match("Cancell?ed:", str(event.get("SUMMARY"))))


def _whole_days(event: Component, zone: ZoneInfo) -> tuple[date, date] | None:
    """Return the first and last day of an occurrence, or None if it does not last all day."""
    start = event.decoded("DTSTART")
    end = event.decoded("DTEND")
    if not isinstance(start, datetime):
        return start, max(start, end - DAY)  # the end is not included, but some programs repeat the start there
    # Outlook writes an all-day event from midnight to midnight, in its own zone or converted to UTC.
    local = (start.astimezone(zone), end.astimezone(zone)) if start.tzinfo else (start, end)
    spans = [
        (begins, ends)
        for begins, ends in (local, (start, end))
        if begins.time() == time() and (ends.time() == time() or ends.time() >= time(23, 59)) and begins < ends
    ]
    if not spans and str(event.get("X-MICROSOFT-CDO-ALLDAYEVENT")).upper() != "TRUE":
        return None
    first, after_last = ((each + timedelta(hours=12)).date() for each in [*spans, local][0])  # the nearest midnights
    return first, max(first, after_last - DAY)
