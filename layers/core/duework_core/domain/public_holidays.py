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


@lru_cache(maxsize=1024)
def working_weekend_days(code: str, year: int) -> frozenset[date]:
    """Return the days of weekends on which a country works, in exchange for a longer holiday."""
    return frozenset(_load(code, [year - 1, year, year + 1]).weekend_workdays)  # one may pay for another year's


def why_too_broad(code: str, year: int, categories: tuple[str, ...] = PUBLIC) -> str | None:
    """Say why a whole country will not do: it lacks a holiday that three in four of its subdivisions keep."""
    country = _load(code, [year], categories)
    parts = [] if "-" in code else [f"{code}-{each}" for each in country.subdivisions if len(each) <= 3]
    local = [holidays_in(part, year) for part in parts]
    kept_in = Counter(day for days in local for day in days if day not in country)
    missed = sorted(day for day, count in kept_in.items() if 4 * count >= 3 * len(parts))
    if not missed:
        return None
    names = ", ".join(dict.fromkeys(next(days[day] for days in local if day in days) for day in missed))
    return f"{code} alone would be open on {names}. Name one of its subdivisions: {', '.join(parts)}"
