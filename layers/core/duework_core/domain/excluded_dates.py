"""The EXDATE lines of a recurrence rule, which calendar programs write before or after its RRULE line."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import lru_cache
from zoneinfo import ZoneInfo

from duework_core.domain.times import END_OF_TIME, EPOCH, zone

MAX_EXCLUDED = 400
# A long line goes on in the next, after a space. An indented line that has a name of its own is a new one.
_FOLD = re.compile(r"\r?\n[ \t](?!\s*(EXDATE|RRULE|FREQ=))", re.IGNORECASE)
_LINE = re.compile(r'EXDATE((?:;[A-Z-]+=(?:"[^"]*"|[^";:]*))*):([0-9TZ, ]*)', re.IGNORECASE)
_VALUE = re.compile(r"[0-9]{8}(T[0-9]{6}Z?)?")


@dataclass(frozen=True)
class Excluded:
    days: frozenset[date]  # each excludes all of that local day
    instants: frozenset[datetime]

    def has(self, at: datetime, where: ZoneInfo) -> bool:
        return at.replace(microsecond=0) in self.instants or at.astimezone(where).date() in self.days

    def __len__(self) -> int:
        return len(self.days) + len(self.instants)


def _unfolded(text: str) -> str:
    return _FOLD.sub("", text.replace("\\n", "\n"))  # a shell leaves \n as it was typed


def without_lines(text: str) -> str:
    """Return the rule itself. Raise a ValueError if a line is left that is neither that nor an EXDATE."""
    rule = _LINE.sub("", _unfolded(text))
    if "EXDATE" in rule.upper():
        raise ValueError("EXDATE is written as EXDATE;TZID=America/New_York:20261103T090000, or as EXDATE:20261103")
    if other := re.search("RDATE|EXRULE", rule.upper()):
        raise ValueError(f"{other[0]} is not supported. Give one RRULE line, and any EXDATE lines")
    return rule


def zones_named(text: str) -> list[str]:
    return [name for parameters, _ in _LINE.findall(_unfolded(text)) if (name := _zone_name(parameters))]


def _zone_name(parameters: str) -> str | None:
    found = re.search(r'TZID="?([^";]*)', parameters, re.IGNORECASE)
    return zone(found[1]).key if found else None


@lru_cache(maxsize=256)
def parse(text: str, where: ZoneInfo) -> Excluded:
    """Return what a rule excludes. A time with no Z and no TZID is in the rule's own zone."""
    days = set()
    instants = set()
    for parameters, values in _LINE.findall(_unfolded(text)):
        own_zone = zone(_zone_name(parameters) or where.key)
        for value in values.upper().replace(" ", "").split(","):
            at = _time_of(value)
            if "T" in value:
                instants.add(at.replace(tzinfo=at.tzinfo or own_zone).astimezone(UTC))
            else:
                days.add(at.date())
    if len(days) + len(instants) > MAX_EXCLUDED:
        raise ValueError(f"EXDATE takes at most {MAX_EXCLUDED} dates. Leave out those that have passed")
    return Excluded(frozenset(days), frozenset(instants))


def _time_of(value: str) -> datetime:
    with suppress(ValueError):
        if _VALUE.fullmatch(value) and EPOCH.year <= int(value[:4]) < END_OF_TIME.year:
            return datetime.fromisoformat(value)
    raise ValueError(f"EXDATE has {value[:32]!r}, which is no date. Write it as 20261103T090000 or 20261103")
