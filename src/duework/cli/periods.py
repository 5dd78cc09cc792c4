"""Parses the --since and --until of a history, where people also name whole days and count back from now."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from typing import Annotated
from zoneinfo import ZoneInfo

import typer

from duework.cli import human_time
from duework.client import Client
from duework_core.domain.times import EPOCH, after, seconds_between, stamp, zone

_FORMS = "2026-10-20, '2026-10-20 17:00', tuesday, 'yesterday 9am' or '2h ago'"
Since = Annotated[str | None, typer.Option(help=f"The first due time, as in {_FORMS}.")]
Until = Annotated[str | None, typer.Option(help="The due time to stop before, or the last whole day.")]

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_WEEKDAY = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in _WEEKDAYS)
_NAMED_DAY = re.compile(rf"(today|yesterday|(?:last )?(?:{_WEEKDAY}))(?:,? (.+))?", re.I)


@dataclass(frozen=True)
class Period:
    """The due times from `since` up to, but not including, `until`."""

    since: datetime | None
    until: datetime | None

    def in_words(self, timezone: str | None) -> str:
        start = f"from {local(self.since, timezone)}" if self.since else "at any time"
        return f"due {start} up to {local(self.until, timezone)}" if self.until else f"due {start}"


def local(at: datetime, timezone: str | None) -> str:
    """Format an instant as RFC 3339, in this zone or else in UTC."""
    if timezone is None:
        return stamp(at)
    return at.astimezone(zone(timezone)).isoformat(timespec="milliseconds" if at.microsecond else "seconds")


def period(client: Client, since: str | None, until: str | None, timezone: str | None) -> Period:
    """Return the period that the options give. "Now" is the service's, which on `duework dev` may not be ours."""
    now = cache(lambda: client.status().now)
    here = zone(timezone) if timezone else None
    return Period(
        None if since is None else bound(since, here, now, is_end=False),
        None if until is None else bound(until, here, now, is_end=True),
    )


def bound(text: str, here: ZoneInfo | None, now: Callable[[], datetime], *, is_end: bool) -> datetime:
    """Parse one end of a period. A day with no time counts whole, so as an end it gives the start of the next day."""
    text = " ".join(text.split())
    if text.lower() == "now":
        return now()
    if text.lower().endswith(" ago"):
        return after(now(), -min(human_time.span_seconds(text[: -len(" ago")]), seconds_between(EPOCH, now())))
    has_year = human_time.has_year(text)
    named = _NAMED_DAY.fullmatch(text)
    if has_year and human_time.has_time_of_day(text):
        return human_time.instant(text, here.key if here else None)
    if not (has_year or named):
        raise ValueError(f"{text!r} is not a time or a day. Write it as {_FORMS}")
    if here is None:
        raise ValueError(f"{text!r} depends on the time zone. Pass --timezone, as in Europe/Berlin or UTC")
    if named and not has_year:
        day = _latest(named[1].lower(), now().astimezone(here).date())
        if named[2]:
            return human_time.instant(f"{day} {named[2]}", here.key)
    else:
        wall = human_time.parse_wall_time(text, None)
        if wall.time() != time():
            raise ValueError(f"{text!r} has no clear time of day. Write it as 2026-10-23 17:00")
        day = wall.date()
    # Where a clock change skips or repeats midnight, this is still the day's first instant.
    return datetime.combine(day + timedelta(days=is_end), time(), here).astimezone(UTC)


def _latest(name: str, today: date) -> date:
    """Return the latest day that has this name."""
    if name in ("today", "yesterday"):
        return today - timedelta(days=name == "yesterday")
    weekday = [each[:3] for each in _WEEKDAYS].index(name.removeprefix("last ")[:3])
    days_back = (today.weekday() - weekday) % 7
    if days_back == 0 and not name.startswith("last "):
        raise ValueError(f"{name!r} could be today or a week ago. Write today or 'last {name}'")
    return today - timedelta(days=days_back or 7)
