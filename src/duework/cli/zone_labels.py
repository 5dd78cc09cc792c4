"""Translates the labels that booking tools show for time zones, which mostly follow Rails, into IANA names."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache, lru_cache
from importlib.resources import files
from zoneinfo import ZoneInfo

from tzlocal.windows_tz import win_tz

from duework_core.domain.times import zone

_OFFSET_BEFORE = re.compile(r"^\((?:gmt|utc) ?([+-]\d\d:\d\d)?[^)]*\) ")
_TIME_AFTER = re.compile(r" time(?:\W+(?:us (?:&|and) )?canada\)?)?$")
# The places that these labels name, and that neither the IANA database nor Windows does, or not for the same zone.
_OTHER_PLACES = {
    "Africa/Johannesburg": "Pretoria",
    "Africa/Lagos": "West Africa, West Central Africa",
    "America/Anchorage": "Alaska",
    "America/Guyana": "Georgetown",
    "America/Indiana/Indianapolis": "Indiana (East)",
    "America/Lima": "Quito",
    "America/Mexico_City": "Guadalajara",
    "America/Phoenix": "Arizona",
    "America/Regina": "Saskatchewan",
    "America/Sao_Paulo": "Brasilia",
    "Asia/Almaty": "Astana",
    "Asia/Bangkok": "Hanoi, Indochina",
    "Asia/Colombo": "Sri Jayawardenepura",
    "Asia/Dubai": "Abu Dhabi",
    "Asia/Karachi": "Islamabad",
    "Asia/Kolkata": "Chennai, Mumbai, New Delhi",
    "Asia/Shanghai": "Beijing, Chongqing",
    "Asia/Tokyo": "Osaka, Sapporo",
    "Asia/Yangon": "Rangoon",
    "Atlantic/Cape_Verde": "Cape Verde Is.",
    "Atlantic/South_Georgia": "Mid-Atlantic",
    "Australia/Sydney": "Canberra",
    "Europe/Athens": "Eastern European",
    "Europe/London": "Edinburgh, UK",
    "Europe/Moscow": "St. Petersburg",
    "Europe/Zurich": "Bern",
    "Pacific/Auckland": "Wellington",
    "Pacific/Chatham": "Chatham Is.",
    "Pacific/Fakaofo": "Tokelau Is.",
    "Pacific/Guadalcanal": "Solomon Is.",
    "Pacific/Honolulu": "Hawaii",
    "Pacific/Majuro": "Marshall Is.",
    "Pacific/Noumea": "New Caledonia",
    "Pacific/Pago_Pago": "American Samoa, Midway Island",
    "Pacific/Tongatapu": "Nuku'alofa",
}


@lru_cache(maxsize=1024)
def iana_name(label: str) -> str | None:
    """Return the zone for a label such as "Eastern Time - US & Canada" or "(GMT+01:00) Berlin", if it is known."""
    with suppress(ValueError):
        return zone(label).key
    words = " ".join(label.lower().split())
    offset = found[1] if (found := _OFFSET_BEFORE.match(words)) else None
    for place in _TIME_AFTER.sub("", _OFFSET_BEFORE.sub("", words)).split(", "):
        with suppress(ValueError):
            named = zone(_places().get(place, f"{place} standard time"))
            if offset is None or offset in _offsets_of(named):  # there is more than one La Paz
                return named.key
    return None


def zone_named(label: str, at: datetime | None) -> str:
    """Return the IANA name for a label, or raise ValueError. An abbreviation must be true of its places at `at`.

    The IANA database has EST and MST as fixed offsets, but people write them all year for places with summer time.
    """
    name = iana_name(label)
    places = _places_that_use(label.strip().upper())
    if places and not (name and _is_true_of(zone(name), places, at)):
        raise ValueError(f"{label!r} can mean more than one offset. Name the place: {', '.join(places)}")
    return name or zone(label).key


def _is_true_of(named: ZoneInfo, places: list[str], at: datetime | None) -> bool:
    if len(_offsets_of(named)) > 1:  # such as CET, which has its summer time
        return True
    if at is None:
        return False
    there = [at.astimezone(zone(each)) for each in places]
    return not any(each.dst() and each.utcoffset() != named.utcoffset(None) for each in there)


@lru_cache(maxsize=64)
def _places_that_use(abbreviation: str) -> list[str]:
    if not re.fullmatch("[A-Z]{3,4}", abbreviation) or abbreviation in ("UTC", "GMT"):
        return []
    seasons = [datetime(datetime.now(UTC).year, month, 1, tzinfo=UTC) for month in (1, 7)]
    places = sorted(set(win_tz.values()))
    return [each for each in places if abbreviation in (at.astimezone(zone(each)).tzname() for at in seasons)]


@lru_cache(maxsize=64)
def _offsets_of(named: ZoneInfo) -> set[str]:
    """Return a zone's offsets in this year's winter and summer, each written as +01:00."""
    year = datetime.now(UTC).year
    return {datetime(year, month, 1, tzinfo=named).isoformat()[-6:] for month in (1, 7)}


@cache
def _places() -> dict[str, str]:
    """Map each place, in lower case, to its zone. zone.tab lists no two cities of the same name."""
    table = files("tzdata.zoneinfo").joinpath("zone.tab").read_text(encoding="utf-8")
    keys = ["UTC", *(line.split("\t")[2] for line in table.splitlines() if not line.startswith("#"))]
    cities = {key.rpartition("/")[2].replace("_", " ").lower(): key for key in keys}
    return cities | {place: key for key, places in _OTHER_PLACES.items() for place in places.lower().split(", ")}
