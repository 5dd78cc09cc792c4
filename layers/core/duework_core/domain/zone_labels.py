"""Keeps the name that Babel gives a zone true to the zone's offset.

Babel takes any `dst()` but zero for summer time, and Ireland's is negative in winter. Its names also lag the law.
"""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from functools import lru_cache

from duework_core.domain.times import zone

# Babel's names are trusted to know the offsets that a zone has kept ever since this year.
_KNOWN_YEAR = 2021
# These kept their summer time for good before that year, and Babel still gives them the name of their winter time.
_MISNAMED = ("America/Punta_Arenas",)


@dataclass(frozen=True)
class _Labelled(tzinfo):
    key: str  # by which Babel finds its names. For one that it does not know, it shows the offset.
    offset: timedelta
    summer: timedelta

    def utcoffset(self, _: datetime | None) -> timedelta:
        return self.offset

    def dst(self, _: datetime | None) -> timedelta:
        return self.summer

    def tzname(self, _: datetime | None) -> str:
        return self.key


def has_name(local: datetime) -> bool:
    """Say whether the name that Babel has for this time's zone fits its offset."""
    key = str(local.tzinfo)
    known = _offsets(key, _KNOWN_YEAR)
    coming = _offsets(key, local.year + 1)
    # A zone that has only given up its summer time keeps the name of its winter time. Any other change outdates both.
    is_unchanged = known == coming or local.utcoffset() == min(known) == min(coming)
    return is_unchanged and local.utcoffset() in known and key not in _MISNAMED


def with_true_label(local: datetime) -> datetime:
    """Return the same time in a zone that Babel names rightly, or else shows as an offset."""
    key = str(local.tzinfo)
    offset = local.utcoffset() or timedelta()
    summer = offset - min(_offsets(key, _KNOWN_YEAR))
    return local.replace(tzinfo=_Labelled(key if has_name(local) else f"GMT{local:%z}", offset, summer))


@lru_cache(maxsize=1024)
def _offsets(key: str, year: int) -> frozenset[timedelta]:
    months = (datetime(year, month, 1, tzinfo=UTC).astimezone(zone(key)) for month in range(1, 13))
    return frozenset(each.utcoffset() or timedelta() for each in months)
