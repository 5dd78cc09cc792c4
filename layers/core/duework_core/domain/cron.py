"""Five-field cron, as Debian reads it across clock changes.

cronsim only lists the wall-clock times that match. Mapping them to instants happens here, because its own
handling of repeated hours and half-hour shifts loses and reorders occurrences.
"""

import heapq
import re
from bisect import bisect_left
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

from duework_core.domain.times import END_OF_TIME, EPOCH, after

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


def parse(expression: str) -> str:
    """The five fields that `expression` stands for. ValueError names what is wrong with it."""
    text = " ".join(expression.split())
    if text.startswith("@"):
        if text.lower() not in _MACROS:
            raise ValueError(f"{text} is not a schedule. Use five fields, or one of {', '.join(_MACROS)}")
        return _MACROS[text.lower()]
    if text.lower().startswith("rate("):
        raise ValueError("rate(...) is EventBridge's syntax. Use every_seconds with starts_at")
    fields = text.split()
    if text.lower().startswith("cron(") or "?" in fields:
        raise ValueError("this is EventBridge's or Quartz's syntax, not crontab's" + _hint(_from_aws(text)))
    if len(fields) != 5:
        guesses = [fields[1:], fields[:5]] if len(fields) == 6 else []
        raise ValueError(f"needs five fields ({_FIELDS}), not {len(fields)}" + _hint(*guesses))
    if fault := _fault(text):
        if not _fault(" ".join([*fields[:3], "*", fields[4]])) and "day-of-month" in fault:
            raise ValueError("never fires: that month has no such day" + _hint([*fields[:2], "L", *fields[3:]]))
        raise ValueError(f"{fault.lower()}. The fields are {_FIELDS}")
    return text


def _fault(text: str) -> str | None:
    try:
        CronSim(text, EPOCH)
    except CronSimError as error:
        return str(error)
    except ValueError:
        return "bad number"
    return None


def _hint(*guesses: list[str]) -> str:
    valid = [" ".join(fields) for fields in guesses if len(fields) == 5 and not _fault(" ".join(fields))]
    return f". Did you mean {valid[0]!r}?" if valid else ""


def _from_aws(text: str) -> list[str]:
    fields = re.sub(r"(?i)^cron\(|\)$", "", text).split()
    # Quartz puts seconds first; EventBridge puts a year last.
    quartz = len(fields) == 7 or (len(fields) == 6 and "?" not in (fields[2], fields[4]))
    numbered_from_one = len(fields) > 5
    fields = [field.replace("?", "*") for field in (fields[1:6] if quartz else fields[:5])]
    if numbered_from_one:  # both call Sunday 1, where crontab calls it 0
        fields[4] = re.sub(r"(?<![#/0-9])[1-7](?![0-9])", lambda day: str(int(day[0]) - 1), fields[4])
    return fields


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
                yield _end_of_gap(second, first, zone)
            continue
        while second_passes and second_passes[0] < first:
            yield heapq.heappop(second_passes)
        yield first
        if second > first and not fixed:
            heapq.heappush(second_passes, second)


def _end_of_gap(before: datetime, beyond: datetime, zone: ZoneInfo) -> datetime:
    offset = beyond.astimezone(zone).utcoffset()
    seconds = range(int((beyond - before).total_seconds()) + 1)
    moved = bisect_left(seconds, True, key=lambda s: after(before, s).astimezone(zone).utcoffset() == offset)
    return after(before, moved)
