"""A calendar's row, and its earlier versions. The row is never removed, since what names it goes on using it."""

from dataclasses import replace
from datetime import datetime
from typing import Any, Self

from pynamodb.attributes import BooleanAttribute

from duework_core.domain.business_days import CalendarVersion
from duework_core.domain.calendars import Calendar
from duework_core.domain.times import from_millis, zone
from duework_core.store import entries, table
from duework_core.store.attributes import Instant, Json
from duework_core.store.items import MAIN, Damaged, Item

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
    """Read the versions of a calendar that were replaced after a time, oldest first, and then its present one."""
    earlier = entries.since(stored.pk, VERSION, replaced_since) if stored.updated_at > replaced_since else []
    facts = [entry.facts for entry in earlier if entry.ended_at > replaced_since]
    return [
        *(CalendarVersion(Calendar.of(each["terms"]), from_millis(each["until"])) for each in facts),
        CalendarVersion(stored.calendar()),
    ]
