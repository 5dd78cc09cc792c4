"""Parses, formats and rounds times, and loads time zones. Every instant is in UTC, to the millisecond."""

import re
from datetime import UTC, datetime, timedelta
from functools import cache, lru_cache
from importlib.resources import files
from zoneinfo import ZoneInfo

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MILLISECOND = timedelta(milliseconds=1)
# Far enough from year 9999 that no later arithmetic overflows.
END_OF_TIME = datetime(2200, 1, 1, tzinfo=UTC)

# RFC 3339, with ISO 8601's basic form, PostgreSQL's short offset, and RFC 9557's zone and tags.
_STAMP = re.compile(
    r"(?P<time>(\d{4}-\d\d-\d\d|\d{8})[Tt ](\d\d:\d\d(:\d\d([.,]\d+)?)?|\d{4}(\d\d([.,]\d+)?)?)"
    r"(?P<offset>[Zz]|[+-]\d\d(:?\d\d)?)?)"
    r"(\[!?(?P<zone>[A-Za-z][\w/+-]*)\])?(\[[a-z_][\w-]*=[\w-]+\])*",
    re.ASCII,
)


def after(at: datetime, seconds: float) -> datetime:
    return at + timedelta(milliseconds=round(seconds * 1000))


def seconds_between(earlier: datetime, later: datetime) -> float:
    return (later - earlier).total_seconds()


def to_millis(at: datetime) -> int:
    """Return milliseconds since the epoch, rounded up so that a stored time is never earlier than the one asked for."""
    return -((EPOCH - at) // MILLISECOND)


def from_millis(millis: int) -> datetime:
    return EPOCH + millis * MILLISECOND


def second_of(at: datetime) -> int:
    """Return seconds since the epoch, rounded down."""
    return (at - EPOCH) // timedelta(seconds=1)


def second_from(at: datetime) -> int:
    """Return seconds since the epoch, rounded up."""
    return -((EPOCH - at) // timedelta(seconds=1))


def start_of(second: int) -> datetime:
    return from_millis(second * 1000)


def stamp(at: datetime) -> str:
    """Format an instant as RFC 3339 in UTC, with milliseconds only if it has any."""
    text = at.astimezone(UTC).isoformat(timespec="milliseconds" if at.microsecond else "seconds")
    return text.replace("+00:00", "Z")


def is_stamp(text: str) -> bool:
    """Return whether the text has the form of an RFC 3339 time with an offset."""
    match = _STAMP.fullmatch(text)
    return bool(match and match["offset"])


def read(text: str) -> datetime:
    """Parse an RFC 3339 time, which must have an offset. Raise a ValueError that says what is wrong with it."""
    match = _STAMP.fullmatch(text)
    if match is None:
        raise ValueError("must be an RFC 3339 time, as in 2026-10-24T14:30:00Z")
    if not match["offset"]:
        raise ValueError("has no UTC offset, so it could mean any time zone. Add Z, or an offset such as +02:00")
    at = datetime.fromisoformat(match["time"].upper())
    if not EPOCH <= at < END_OF_TIME:
        raise ValueError(f"must be between {EPOCH.year} and {END_OF_TIME.year}")
    if match["zone"] and match["offset"] not in ("Z", "z", "-00:00"):  # those offsets imply no local time
        there = at.astimezone(zone(match["zone"]))
        if there.utcoffset() != at.utcoffset():
            raise ValueError(f"has the offset {match['offset']}, but {match['zone']} is at {there:%z} then")
    return from_millis(to_millis(at))


def offset_of(text: str) -> timedelta | None:
    """Return the UTC offset with which a valid time was written."""
    match = _STAMP.fullmatch(text)
    return datetime.fromisoformat(match["time"].upper()).utcoffset() if match else None


def zone_of(text: str) -> str | None:
    """Return the zone that a valid time names in brackets, if it names one."""
    match = _STAMP.fullmatch(text)
    return zone(match["zone"]).key if match and match["zone"] else None


@cache
def zone_names() -> frozenset[str]:
    return frozenset(files("tzdata").joinpath("zones").read_text().split())


@lru_cache(maxsize=1024)
def zone(name: str) -> ZoneInfo:
    """Load a zone by its IANA or Windows name, in any letter case.

    It reads the bundled tzdata. ZoneInfo(name) would prefer the system's copy, which differs between machines.
    """
    key = name if name in zone_names() else _spellings().get(name.strip().lower())
    if key is None:
        raise ValueError(f"unknown time zone {name!r}: {_zone_hint(name.strip().lower())}")
    with files("tzdata.zoneinfo").joinpath(key).open("rb") as data:
        return ZoneInfo.from_file(data, key=key)


@cache
def _spellings() -> dict[str, str]:
    """Map each IANA and Windows zone name, in lower case, to its IANA name."""
    from tzlocal.windows_tz import win_tz

    return {name.lower(): key for name, key in (win_tz | {key: key for key in zone_names()}).items()}


def _zone_hint(name: str) -> str:
    """Return advice on an unknown zone. It suggests only a sure equivalent, since a near miss can be hours away."""
    if offset := re.fullmatch(r"(?:gmt|utc)? ?([+-])(\d\d?)(?::?00)?", name):
        fixed = f"Etc/GMT{'-' if offset[1] == '+' else '+'}{int(offset[2])}"
        if fixed in zone_names():
            return f"that offset, with no summer time, is {fixed!r}: the sign is reversed. A city's zone is safer"
    cities = [key for key in zone_names() if key.lower().endswith("/" + name.replace(" ", "_"))]
    is_city = len(cities) == 1 and not cities[0].startswith("Etc/")
    return f"did you mean {cities[0]!r}?" if is_city else "use an IANA name such as 'Europe/Berlin'"
