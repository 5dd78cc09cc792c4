"""A calendar's row, and its earlier versions. None is ever removed, since what names it goes on using them."""

from dataclasses import replace
from datetime import datetime
from typing import Any, Self

from pynamodb.attributes import BooleanAttribute

from duework_core.domain.calendar_history import CalendarHistory, CalendarVersion
from duework_core.domain.calendars import Calendar
from duework_core.domain.times import from_millis, zone
from duework_core.store import entries, table
from duework_core.store.attributes import Instant, Integer, Json
from duework_core.store.items import MAIN, Damaged, Entry, Item

LIST = "_calendars"
VERSION = "form"  # the kind of its entries


class StoredCalendar(Item):
    KIND = "calendar"

    terms = Json[dict[str, Any]](attr_name="tm")  # the caller's request
    deleted = BooleanAttribute(attr_name="x", null=True)
    created_at = Instant(attr_name="ca")
    updated_at = Instant(attr_name="ua")

    _parsed: Calendar | None = None

    @classmethod
    def new(cls, name: str) -> "StoredCalendar":
        return cls(f"{cls.KIND}#{name}", MAIN)

    def calendar(self, timezone: str | None = None) -> Calendar:
        """Return the calendar, read in another zone if one is given."""
        self._parsed = self._parsed or Calendar.of(self.terms)
        return replace(self._parsed, zone=zone(timezone)) if timezone else self._parsed

    def with_terms(self, terms: dict[str, Any], now: datetime) -> Self:
        row = self.copy()
        row.terms = terms
        row.deleted = None
        row.updated_at = now
        if self.deleted or not self.created_at:
            row.created_at = now
        return row

    def as_deleted(self, now: datetime) -> Self:
        row = self.copy()
        row.deleted = True
        row.updated_at = now
        return row

    def is_valid(self) -> bool:
        return super().is_valid() and bool(self.calendar())

    def derive(self) -> None:
        self.list_key = None if self.deleted else LIST


def read(name: str) -> StoredCalendar | Damaged | None:
    return table.read_even_damaged(StoredCalendar, f"{StoredCalendar.KIND}#{name}", MAIN)


def versions(stored: StoredCalendar, replaced_since: datetime) -> list[CalendarVersion]:
    """Read a calendar's versions as rules see them, for which each lasts a little beyond its edit."""
    earlier = _replaced(stored, replaced_since)
    past = (CalendarVersion(Calendar.of(each.facts["terms"]), from_millis(each.facts["until"])) for each in earlier)
    return [*past, CalendarVersion(stored.calendar())]


def history(stored: StoredCalendar, since: datetime) -> CalendarHistory:
    """Read a calendar as it has been from `since` on."""
    past = (CalendarVersion(Calendar.of(each.facts["terms"]), each.ended_at) for each in _replaced(stored, since))
    return CalendarHistory([*past, CalendarVersion(stored.calendar())])


def _replaced(stored: StoredCalendar, since: datetime) -> list[Entry]:
    earlier = entries.since(stored.pk, VERSION, since) if stored.updated_at > since else []
    return [entry for entry in earlier if entry.ended_at > since]


class CalendarEdit(Item):
    """How far an edit of a calendar has been applied to the work that depends on it. It goes when that is done."""

    KIND = "edits"

    edited_at = Instant(attr_name="ca")
    opens_by = Instant(attr_name="ob")  # no reminder waits for a later opening of the calendar as it was
    round_at = Instant(attr_name="ra")  # when the present round began, or the next will
    is_at_reminders = BooleanAttribute(attr_name="rm", null=True)  # a round takes the timers first
    cursor = Json[Any](attr_name="sc", null=True)
    moved_count = Integer(attr_name="n", default=0)
    updated_at = Instant(attr_name="ua")

    @property
    def calendar(self) -> str:
        return self.sk


def edits() -> list[CalendarEdit]:
    """Read the edits that are being applied."""
    return [row for row in CalendarEdit.query(CalendarEdit.KIND, consistent_read=True) if isinstance(row, CalendarEdit)]
