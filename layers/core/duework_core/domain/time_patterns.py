"""Shows a time in a message as a CLDR pattern says. Babel is slow to load, so import this module only on use."""

import re
from datetime import datetime

from babel import Locale, UnknownLocaleError, dates

from duework_core.domain import zone_labels

PRESETS = ("short", "medium", "long", "full")
_QUOTED = re.compile(r"'[^']*'")
_QUOTED_OR_ZONE_NAME = re.compile(r"('[^']*')|z+|v+|(?<!V)V(?!V)")
_FIELD = re.compile(r"([A-Za-z])\1*")
# Small letters with none doubled, such as `um` or `de`, are far more often a word than fields. `ha` is 3PM.
_WORD = re.compile(r"(?<![A-Za-z])(?!ha|ah)(?:([a-z])(?!\1)){2,}(?![A-Za-z])")
_MONTH_FOR_MINUTE = re.compile(r"[Hh][:.]M")
_MINUTE_FOR_MONTH = re.compile(r"[dy][ ./-]m|(?<![Hh][:.])(?<!m)m+[./-][dy]|mmm")
# Babel would take these. They are mostly another library's spelling of something else, or it shows them wrongly.
_LIKELY_MEANT = {
    "D": "d",
    "DD": "dd",
    "ddd": "EEE",
    "dddd": "EEEE",
    "YY": "yy",
    "YYYY": "yyyy",
    "A": "a",
    "b": "a",
    "O": "xxx",
}


def locale_of(tag: str) -> Locale:
    try:
        return Locale.parse(tag.replace("_", "-"), sep="-")
    except (ValueError, UnknownLocaleError):
        raise ValueError("is not a known language tag. Write it as de, de-DE or pt-BR") from None


def format_time(local: datetime, pattern: str, locale: str) -> str:
    """Return a local time as text. Raise a ValueError that says what is wrong with the pattern."""
    if pattern not in PRESETS:
        _check(pattern)
    if pattern in PRESETS or zone_labels.has_name(local):
        local = zone_labels.with_true_label(local)
    else:
        pattern = _QUOTED_OR_ZONE_NAME.sub(lambda found: found[1] or "ZZZZ", pattern)
    # CLDR puts a narrow space before PM. The GSM alphabet has none, so an SMS would take twice as many parts.
    return dates.format_datetime(local, pattern, locale=locale_of(locale)).replace("\u202f", " ")


def _check(pattern: str) -> None:
    """Refuse what Babel would print as it stands, since a person would then get "PMt" for "at"."""
    unquoted = _QUOTED.sub(" ", pattern)
    fields = [found[0] for found in _FIELD.finditer(unquoted)]
    if "'" in unquoted:
        raise ValueError("has a quote that is not closed. Write an apostrophe as two")
    if not fields or re.search("%[A-Za-z-]", unquoted):
        raise ValueError(f"needs a CLDR pattern, as in EEEE d MMMM HH:mm, or one of {', '.join(PRESETS)}")
    if word := _WORD.search(unquoted):
        raise ValueError(f"has {word[0][:9]}, which would be read as fields. Put words in quotes, as in 'at'")
    if _MONTH_FOR_MINUTE.search(unquoted):
        raise ValueError("has M after the hour, which is the month. The minute is mm")
    if _MINUTE_FOR_MONTH.search(unquoted):
        raise ValueError("has m in a date, which is the minute. The month is MM")
    for field in fields:
        is_week_year = field[0] == "Y" and "w" in unquoted
        if field in _LIKELY_MEANT and not is_week_year:
            raise ValueError(f"has {field}, where a CLDR pattern has {_LIKELY_MEANT[field]}")
        if len(field) not in (dates.PATTERN_CHARS.get(field[0], [0]) or range(1, 10)):
            raise ValueError(f"has {field[:9]}, which is no field of a CLDR pattern. Put words in quotes, as in 'at'")
