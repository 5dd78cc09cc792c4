"""Instants are UTC, to the millisecond."""

from datetime import UTC, datetime, timedelta
from functools import cache
from importlib.resources import files
from zoneinfo import ZoneInfo

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MILLISECOND = timedelta(milliseconds=1)
# Far enough from year 9999 that no later arithmetic overflows.
END_OF_TIME = datetime(2200, 1, 1, tzinfo=UTC)


def after(at: datetime, seconds: float) -> datetime:
    return at + timedelta(milliseconds=round(seconds * 1000))


def seconds_between(earlier: datetime, later: datetime) -> float:
    return (later - earlier).total_seconds()


def to_millis(at: datetime) -> int:
    """Rounds up, so that a stored time is never earlier than the one asked for."""
    return -((EPOCH - at) // MILLISECOND)


def from_millis(millis: int) -> datetime:
    return EPOCH + millis * MILLISECOND


def second_of(at: datetime) -> int:
    return (at - EPOCH) // timedelta(seconds=1)


def second_from(at: datetime) -> int:
    """The first whole second that is not before `at`."""
    return -((EPOCH - at) // timedelta(seconds=1))


def start_of(second: int) -> datetime:
    return from_millis(second * 1000)


def stamp(at: datetime) -> str:
    text = at.astimezone(UTC).isoformat(timespec="milliseconds" if at.microsecond else "seconds")
    return text.replace("+00:00", "Z")


@cache
def zone_names() -> frozenset[str]:
    return frozenset(files("tzdata").joinpath("zones").read_text().split())


@cache
def zone(name: str) -> ZoneInfo:
    """Reads the bundled tzdata: ZoneInfo(name) prefers the machine's copy, which differs by machine."""
    if name not in zone_names():
        raise ValueError(f"unknown time zone {name!r}: {_zone_hint(name)}")
    with files("tzdata.zoneinfo").joinpath(name).open("rb") as data:
        return ZoneInfo.from_file(data, key=name)


def _zone_hint(name: str) -> str:
    from difflib import get_close_matches

    known = {part.lower(): full for full in sorted(zone_names()) for part in (full, full.split("/")[-1])}
    close = get_close_matches(name.lower().replace(" ", "_"), known, n=1, cutoff=0.8)
    return f"did you mean {known[close[0]]!r}?" if close else "use an IANA name such as 'Europe/Berlin'"
