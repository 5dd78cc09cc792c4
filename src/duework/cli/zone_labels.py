"""Translates the labels that booking tools show for time zones, which mostly follow Rails, into IANA names."""

import re
from contextlib import suppress
from functools import cache, lru_cache
from importlib.resources import files

from duework_core.domain.times import zone

_OFFSET_BEFORE = re.compile(r"^\((?:gmt|utc)[^)]*\) ")
_TIME_AFTER = re.compile(r" time(?:[ (-]+(?:us (?:&|and) )?canada\)?)?$")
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
    places = _TIME_AFTER.sub("", _OFFSET_BEFORE.sub("", " ".join(label.lower().split())))
    for place in places.split(", "):
        with suppress(ValueError):
            return zone(_places().get(place, f"{place} standard time")).key
    return None


@cache
def _places() -> dict[str, str]:
    """Map each place, in lower case, to its zone. zone.tab lists no two cities of the same name."""
    table = files("tzdata.zoneinfo").joinpath("zone.tab").read_text(encoding="utf-8")
    keys = ["UTC", *(line.split("\t")[2] for line in table.splitlines() if not line.startswith("#"))]
    cities = {key.rpartition("/")[2].replace("_", " ").lower(): key for key in keys}
    return cities | {place: key for key, places in _OTHER_PLACES.items() for place in places.lower().split(", ")}
