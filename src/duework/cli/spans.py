"""Spans in which `d` is a day on the wall calendar if there is a zone, and an open day if there is a calendar."""

import re
from datetime import UTC, datetime
from typing import Any, NamedTuple

from duework import errors
from duework.cli import human_time
from duework.client import Client
from duework_core.domain import days
from duework_core.domain.times import after, seconds_between, zone

DAY_SECONDS = 86400


class Span(NamedTuple):
    text: str
    days: int
    seconds: int  # beyond the days

    def field(self, name: str, *, counts_days: bool) -> dict[str, Any]:
        """Return it as the API's NAME_days or NAME_seconds."""
        if not (counts_days and self.days):
            return {f"{name}_seconds": self.days * DAY_SECONDS + self.seconds}
        if self.seconds:
            raise ValueError(
                f"{self.text!r} mixes days, whose length depends on the zone or calendar, with exact time. "
                "Give whole days such as 2d, or hours such as 36h."
            )
        return {f"{name}_days": self.days}

    def seconds_from(self, since: datetime, timezone: str | None) -> int:
        """Return its length from a time. The days count first."""
        on_the_day = days.add(since, self.days, None, zone(timezone or "UTC"))
        return round(seconds_between(since, on_the_day)) + self.seconds


def parse(text: str) -> Span:
    total = human_time.span_seconds(text)
    count = sum(map(int, re.findall(r"(\d+) ?d", text, re.I)))
    if count > 36_600:
        raise ValueError(f"{text!r} is over a hundred years.")
    return Span(text, count, total - count * DAY_SECONDS)


def signed(text: str) -> Span:
    """Parse a span that may be 0 or have a sign, as in -1d."""
    span = parse("0s" if text == "0" else text.removeprefix("-").removeprefix("+"))
    sign = -1 if text.startswith("-") else 1
    return Span(text, sign * span.days, sign * span.seconds)


def has_days(*texts: str | None) -> bool:
    return any(re.search(r"\d ?d", text or "", re.I) for text in texts)


def now(client: Client) -> datetime:
    """Return the service's time, which on `duework dev` may differ from this machine's."""
    try:
        return client.status(destination="none").now
    except errors.Forbidden:  # a producer may not read the status
        return datetime.now(UTC)


def end(text: str, since: datetime, timezone: str | None) -> datetime:
    return after(since, parse(text).seconds_from(since, timezone))
