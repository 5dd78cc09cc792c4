"""Small pieces of English, for the descriptions of schedules."""

from collections.abc import Iterable
from datetime import date, datetime


def listed(words: Iterable[str], conjunction: str = "and") -> str:
    *others, last = words
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def ordinal(number: int) -> str:
    suffix = "th" if 11 <= number % 100 <= 13 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{suffix}"


def day_in_words(day: date) -> str:
    return f"{day:%A} {day.day} {day:%B %Y}"


def time_in_words(at: datetime) -> str:
    return f"{day_in_words(at)} at {at:%H:%M:%S}".removesuffix(":00")
