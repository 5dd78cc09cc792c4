"""A country's holidays. The `holidays` package is slow to import, so only a calendar that names a country loads it."""

import warnings
from collections import Counter
from datetime import date
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from holidays import HolidayBase

PUBLIC = ("public",)


def _load(code: str, years: list[int], categories: tuple[str, ...] = PUBLIC) -> "HolidayBase":
    import holidays

    country, _, subdivision = code.partition("-")
    try:
        with warnings.catch_warnings(action="ignore"):  # it warns of years whose lunar holidays are not known yet
            return holidays.country_holidays(
                country, subdivision or None, years, language="en_US", categories=categories
            )
    except NotImplementedError:
        known = holidays.list_supported_countries().get(country)
        parts = f"Its subdivisions are {', '.join(known) or 'none'}" if known is not None else "Write it as DE or DE-BY"
        raise ValueError(f"no holidays are known for {code}. {parts}") from None


@lru_cache(maxsize=1024)
def holidays_in(code: str, year: int, categories: tuple[str, ...] = PUBLIC) -> dict[date, str]:
    """Return the names of a year's holidays by date, for a country such as DE or a subdivision such as DE-BY."""
    return dict(_load(code, [year], categories))


def categories_of(code: str) -> tuple[str, ...]:
    """Return the kinds of holiday that a country has. Raise a ValueError if there is no such country or subdivision."""
    return _load(code, []).supported_categories


def warnings_for(code: str, year: int, categories: tuple[str, ...], closed: frozenset[date]) -> list[str]:
    """Warn if a whole country is named, and most of its subdivisions close on days on which that stays open."""
    parts = [] if "-" in code else [f"{code}-{each}" for each in _load(code, []).subdivisions if len(each) <= 3]
    national = holidays_in(code, year, categories).keys() | closed
    local = {part: holidays_in(part, year) for part in parts}
    kept_in = Counter(day for days in local.values() for day in days if day not in national)
    missed = sorted(day for day, count in kept_in.items() if 3 * count >= 2 * len(parts))
    if not missed:
        return []
    example = max(parts, key=lambda part: sum(day in local[part] for day in missed))
    names = ", ".join(dict.fromkeys(local[example][day] for day in missed if day in local[example]))
    cause = f"{code} has only the holidays of the whole country, so it is open on {names}."
    return [f"{cause} Name a subdivision, such as {example}."]
