"""Tells what a column of an export seems to hold, from its heading and its first values."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from duework.cli import human_time
from duework.cli.import_columns import is_set, normalize
from duework.cli.zone_labels import iana_name
from duework_core.channels.channel import without_invisibles
from duework_core.domain import keys

_DATE = re.compile(r"\b\d{1,4}([-/.]) ?\d\d?\1 ?\d{1,4}(?!\d)|^\d{8}T|[a-z]{3}[., -]+(\d\d?\w*,? )?\d{4}\b", re.I)
_EMAIL = re.compile(r".+@.+\..+")
_PHONE = re.compile(r"\+?[\d ()./-]{7,}")
_PHONE_WORDS = r"\w*phone|mobile?|cell|tel\w*|sms|handy|whats_?app"
_CANCELLED = re.compile(
    r"\b(cancel(l?ed)?|declined|deleted|rejected|voided|no.?show|storniert|abgesagt|annulée?|cancelad[oa])\b", re.I
)
_OFF_WORDS = (
    r"cancel(l?ed|l?ation)?(?!_(policy|terms|fee))"
    r"|deleted|declined|void(ed)?|no_?show|opt(ed)?_?out|unsubscribed?|do_not|storniert|inactive"
)
_ON_WORDS = r"active|enabled|consent|opt(ed)?_?in|subscribed"
_TRUE_FOR_FALSE = {"false": "true", "no": "yes", "0": "1", "n": "y", "f": "t"}
_TRUE_FOR_FALSE |= {"falsch": "wahr", "nein": "ja", "faux": "vrai", "non": "oui"}
_FALSE_FOR_TRUE = {true: false for false, true in _TRUE_FOR_FALSE.items()}


@dataclass(frozen=True)
class Column:
    heading: str
    values: tuple[str, ...]  # those that are not empty

    def says(self, words: str) -> bool:
        """Say whether the heading has one of these words, which are a regular expression."""
        return bool(re.search(rf"(^|_)({words})(_|$)", normalize(self.heading)))

    def _mostly(self, test: Callable[[str], object]) -> bool:
        return 2 * sum(bool(test(without_invisibles(each))) for each in self.values) > len(self.values)

    @property
    def has_dates(self) -> bool:
        return self._mostly(_DATE.search)

    @property
    def has_times(self) -> bool:
        return self._mostly(lambda value: re.search(r"(?i)\d:\d\d|\d ?[ap]\.?m\b|^\d{8}T\d{4}", value))

    @property
    def has_emails(self) -> bool:
        return self._mostly(_EMAIL.fullmatch)

    @property
    def has_phones(self) -> bool:
        is_marked = self.says(_PHONE_WORDS) or self._mostly(lambda value: value.startswith("+"))
        return is_marked and self._mostly(_PHONE.fullmatch)

    @property
    def has_names(self) -> bool:
        """Say whether each value could name a timer or a calendar."""
        return all(re.fullmatch(keys.NAME, each) for each in self.values)

    @property
    def has_ids(self) -> bool:
        if self.has_dates or self.has_times or self.has_emails or self.has_phones:
            return False
        if self.says("id|uuid|uid|guid|ref|reference|no|nr|number|code") or self.heading.endswith("#"):
            return True
        return self.has_names and self._mostly(re.compile(r"[A-Za-z].*\d|\d{4}").search)

    @property
    def has_zones(self) -> bool:
        if self.says("timezone|tz|tzid|zeitzone|(utc|gmt)_offset"):
            return not self.has_times or not self.has_dates
        # A bare city is a zone's label too, but is more likely an address.
        return self._mostly(lambda value: (self.says("zone") or re.search("/| Time", value)) and iana_name(value))

    @property
    def is_status(self) -> bool:
        return self.says(rf"status|cancel\w*|{_OFF_WORDS}|{_ON_WORDS}") or any(map(self.means_cancelled, self.values))

    def means_cancelled(self, value: str) -> bool:
        if self.says(_OFF_WORDS):
            return value.lower() in (*_FALSE_FOR_TRUE, "x") or bool(_CANCELLED.fullmatch(value))
        if self.says(_ON_WORDS):
            return value.lower() in _TRUE_FOR_FALSE
        return bool((_CANCELLED.search if self.says("status|state") else _CANCELLED.fullmatch)(value))

    @property
    def cancelling_values(self) -> list[str]:
        """Return the values for --cancel-if. Today's export may have no cancelled row, so some are inferred."""
        values = dict.fromkeys(each.lower() for each in self.values)
        opposite = _TRUE_FOR_FALSE if self.says(_OFF_WORDS) else _FALSE_FOR_TRUE if self.says(_ON_WORDS) else {}
        if found := [each for each in values if self.means_cancelled(each)]:
            return found
        if inferred := [opposite[each] for each in values if each in opposite]:
            return inferred
        is_when = re.fullmatch(
            r"(date_)?(cancel\w*ed|cancellation|deleted)(_at|_on|_date|_time)*", normalize(self.heading)
        )
        if is_when and all(map(_DATE.search, filter(is_set, self.values))):
            return ["*"]
        return ["cancelled", "canceled"] if self.says("status") else []

    @property
    def date_order(self) -> human_time.DateOrder | None:
        """Return the order of day and month, if a date such as 23/10/2026 shows it."""
        pairs = [found for each in self.values if (found := re.match(r"(\d\d?)[/-](\d\d?)[/-]", each))]
        is_day_first, is_month_first = (any(int(pair[n]) > 12 for pair in pairs) for n in (1, 2))
        if is_day_first == is_month_first:
            return None
        return "day-first" if is_day_first else "month-first"
