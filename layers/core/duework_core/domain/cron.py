"""Five-field cron expressions, which behave across clock changes as Debian's cron does.

cronsim only lists the local times that match. This module converts them to instants, because cronsim's own handling
of repeated hours and half-hour shifts loses and reorders occurrences.
"""

import heapq
import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

from duework_core.domain import foreign_cron
from duework_core.domain.calendars import clock_change_between, has_too_short_month
from duework_core.domain.times import END_OF_TIME, EPOCH
from duework_core.domain.words import ordinal

_MACROS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_FIELDS = "minute, hour, day of month, month, day of week"
_PERIODS = {"minute": 60, "hour": 24, "day": 30, "month": 12, "weekday": 7}


def split_zone(expression: str) -> tuple[str | None, str]:
    """Split a leading CRON_TZ= or TZ= from an expression. Return the zone's name, or None, and the rest."""
    found = re.fullmatch(r"""(?is)\s*(?:CRON_)?TZ=("[^"]*"|'[^']*'|\S*)(.*)""", expression)
    return (found[1].strip("\"'"), found[2].strip()) if found else (None, expression)


def parse(expression: str, zone_name: str | None = None) -> str:
    """Return the five fields that `expression` stands for. Raise a ValueError that says what is wrong with it."""
    text = " ".join(expression.split())
    if text.startswith("@"):
        if text.lower() not in _MACROS:
            raise ValueError(f"{text} is not a schedule. Use five fields, or one of {', '.join(_MACROS)}")
        return _MACROS[text.lower()]
    fields = text.split()
    if len(fields) != 5 or "?" in text or "(" in text:
        reason, equivalent = foreign_cron.explain(text, _FIELDS)
        if equivalent and not _syntax_error(equivalent):
            prefix = f"CRON_TZ={zone_name} " if zone_name else ""
            reason += f". Did you mean {prefix + equivalent!r}?"
        raise ValueError(reason)
    if error := _syntax_error(text):
        in_every_month = " ".join([*fields[:3], "*", fields[4]])
        if "day-of-month" in error and not _syntax_error(in_every_month):
            raise ValueError("never fires: that month has no such day. The last day of a month is written L")
        raise ValueError(f"{error.lower()}. The fields are {_FIELDS}")
    return text


def overlong_step(expression: str) -> str | None:
    """Describe a step that is longer than its field's whole range, as in */90 minutes, if the expression has one."""
    for (name, period), field in zip(_PERIODS.items(), parse(expression).split(), strict=True):
        for step in map(int, re.findall(r"/([0-9]+)", field)):
            if step > period:
                return f"a step of {step} cannot mean every {step} {name}s"
    return None


def has_uneven_step(expression: str) -> bool:
    """Say whether a step of minutes or hours leaves a shorter gap at the end of each hour or day, as */45 does."""
    minute, hour = (re.fullmatch(r"\*/([0-9]+)", field) for field in parse(expression).split()[:2])
    return any(step and period % int(step[1]) for step, period in ((minute, 60), (hour, 24)))


def has_both_days(expression: str) -> bool:
    """Return whether both the day of the month and the day of the week are set. Cron then fires on either."""
    _, _, day, _, weekday = parse(expression).split()
    return not day.startswith("*") and not weekday.startswith("*")


def skips_short_months(expression: str) -> bool:
    """Return whether the expression skips a month that is too short for its days, as the 31st skips April."""
    parsed = CronSim(parse(expression), EPOCH)
    has_last_day = min(parsed.days) <= 0  # cronsim stores L as a negative number
    return not has_last_day and not has_both_days(expression) and has_too_short_month(parsed.days, parsed.months)


def _syntax_error(text: str) -> str | None:
    """Return cronsim's reason for rejecting the expression, or None if it accepts it."""
    try:
        CronSim(text, EPOCH)
    except CronSimError as error:
        return str(error)
    except ValueError:
        return "bad number"
    return None


def explain(expression: str) -> str:
    """Describe the expression in English."""
    words = CronSim(parse(expression), EPOCH).explain()
    return re.sub(r"\b([0-9]+)th\b", lambda found: ordinal(int(found[1])), words)  # cronsim writes "31th"


def occurrences(expression: str, zone: ZoneInfo, on_gap: str, since: datetime) -> Iterator[datetime]:
    """Yield the expression's instants strictly after `since`, in order and without repeats."""
    last = since
    for at in _instants(parse(expression), zone, on_gap, since):
        if at > last:
            yield at
            last = at


def _instants(fields: str, zone: ZoneInfo, on_gap: str, since: datetime) -> Iterator[datetime]:
    """Convert each matching local time to instants. Some may be repeats, or not after `since`.

    Where the clock goes back, a fixed time of day fires once, and a wildcard fires on both passes. Where the clock
    skips ahead, a fixed time fires at the change if `on_gap` is "run", and a wildcard does not fire.
    """
    minute, hour = fields.split()[:2]
    is_fixed_time = not minute.startswith("*") and not hour.startswith("*")
    # If the clock is about to go back, local times that have passed will come again, so start from the lower offset.
    offset = min(at.astimezone(zone).utcoffset() or timedelta() for at in (since, since + timedelta(days=1)))
    second_passes: list[datetime] = []  # a heap
    for local in CronSim(fields, (since + offset).replace(tzinfo=None)):
        if local.year >= END_OF_TIME.year:  # the clock may skip every match, so the search needs an end
            return
        first, second = (local.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1))
        if first > second:  # the clock skips this time
            if is_fixed_time and on_gap == "run":
                yield clock_change_between(second, first, zone)
            continue
        while second_passes and second_passes[0] < first:
            yield heapq.heappop(second_passes)
        yield first
        if second > first and not is_fixed_time:  # the clock repeats this time
            heapq.heappush(second_passes, second)
