"""Five-field cron, as Debian reads it across clock changes.

cronsim only lists the wall-clock times that match. Mapping them to instants happens here, because its own
handling of repeated hours and half-hour shifts loses and reorders occurrences.
"""

import heapq
import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

from duework_core.domain import foreign_cron
from duework_core.domain.calendars import first_with_offset, lacks_a_day
from duework_core.domain.times import END_OF_TIME, EPOCH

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


def split_zone(expression: str) -> tuple[str | None, str]:
    """Any zone that it starts with, and the rest."""
    found = re.fullmatch(r"""(?is)\s*(?:CRON_)?TZ=("[^"]*"|'[^']*'|\S*)(.*)""", expression)
    return (found[1].strip("\"'"), found[2].strip()) if found else (None, expression)


def parse(expression: str, zone_name: str | None = None) -> str:
    """The five fields that `expression` stands for. ValueError names what is wrong with it."""
    text = " ".join(expression.split())
    if text.startswith("@"):
        if text.lower() not in _MACROS:
            raise ValueError(f"{text} is not a schedule. Use five fields, or one of {', '.join(_MACROS)}")
        return _MACROS[text.lower()]
    fields = text.split()
    if len(fields) != 5 or "?" in text or "(" in text:
        trouble, same = foreign_cron.explain(text, _FIELDS)
        if same and not _fault(same):
            prefix = f"CRON_TZ={zone_name} " if zone_name else ""
            trouble += f". Did you mean {prefix + same!r}?"
        raise ValueError(trouble)
    if fault := _fault(text):
        if not _fault(" ".join([*fields[:3], "*", fields[4]])) and "day-of-month" in fault:
            raise ValueError("never fires: that month has no such day. The last day of a month is written L")
        raise ValueError(f"{fault.lower()}. The fields are {_FIELDS}")
    return text


def has_both_days(expression: str) -> bool:
    _, _, day, _, weekday = parse(expression).split()
    return not day.startswith("*") and not weekday.startswith("*")


def passes_over_months(expression: str) -> bool:
    parsed = CronSim(parse(expression), EPOCH)
    return min(parsed.days) > 0 and not has_both_days(expression) and lacks_a_day(parsed.days, parsed.months)


def _fault(text: str) -> str | None:
    try:
        CronSim(text, EPOCH)
    except CronSimError as error:
        return str(error)
    except ValueError:
        return "bad number"
    return None


def explain(expression: str) -> str:
    return CronSim(parse(expression), EPOCH).explain()


def occurrences(expression: str, zone: ZoneInfo, on_gap: str, since: datetime) -> Iterator[datetime]:
    """Strictly after `since`, strictly rising."""
    last = since
    for at in _instants(parse(expression), zone, on_gap, since):
        if at > last:
            yield at
            last = at


def _instants(fields: str, zone: ZoneInfo, on_gap: str, since: datetime) -> Iterator[datetime]:
    fixed = not any(field.startswith("*") for field in fields.split()[:2])
    # If the clock is about to go back, wall times that are behind us come round again.
    offset = min(at.astimezone(zone).utcoffset() or timedelta() for at in (since, since + timedelta(days=1)))
    second_passes: list[datetime] = []
    for wall in CronSim(fields, (since + offset).replace(tzinfo=None)):
        if wall.year >= END_OF_TIME.year:  # a schedule can fall in a gap every time
            return
        first, second = (wall.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1))
        if first > second:  # the clock skips this time
            if fixed and on_gap == "run":
                yield first_with_offset(second, first, zone)
            continue
        while second_passes and second_passes[0] < first:
            yield heapq.heappop(second_passes)
        yield first
        if second > first and not fixed:
            heapq.heappush(second_passes, second)
