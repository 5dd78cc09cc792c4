"""A calendar's row, and its earlier forms. It is never removed, since what names it goes on using it."""

from dataclasses import replace
from datetime import datetime
from typing import Any

from pynamodb.attributes import BooleanAttribute

from duework_core.domain.business_days import Form
from duework_core.domain.calendars import Calendar
from duework_core.domain.errors import unreadable
from duework_core.domain.times import after, from_millis, to_millis, zone
from duework_core.runtime.services import Runtime
from duework_core.runtime.settings import SKEW_SECONDS
from duework_core.store import entries, table
from duework_core.store.attributes import Instant, Json
from duework_core.store.items import MAIN, Item

LIST = "_calendars"


class StoredCalendar(Item):
    KIND = "calendar"

    terms = Json(attr_name="tm")
    deleted = BooleanAttribute(attr_name="x", null=True)
    created_at = Instant(attr_name="ca")
    updated_at = Instant(attr_name="ua")

    _parsed: Calendar | None = None

    def is_whole(self) -> bool:
        return super().is_whole() and bool(self.calendar())

    def calendar(self, timezone: str | None = None) -> Calendar:
        self._parsed = self._parsed or Calendar.of(self.terms)
        return replace(self._parsed, zone=zone(timezone)) if timezone else self._parsed

    def derived(self) -> dict[str, Any]:
        return {"format": 2, "list_key": None if self.deleted else LIST}


def read(name: str) -> StoredCalendar | None:
    return table.read(StoredCalendar, f"{StoredCalendar.KIND}#{name}", MAIN)


def forms(name: str, edited_since: datetime) -> list[Form]:
    """Those that were replaced from that time on, and then the present one."""
    stored = read(name)
    if stored is None or not stored.readable:
        raise unreadable("calendar")
    earlier = entries.since(stored.pk, "form", edited_since) if stored.updated_at > edited_since else []
    facts = [entry.facts for entry in earlier if entry.ended_at > edited_since]
    return [*(Form(Calendar.of(each["terms"]), from_millis(each["until"])) for each in facts), Form(stored.calendar())]


def put(
    runtime: Runtime, name: str, stored: StoredCalendar | None, terms: dict[str, Any], actor: str, *, now: datetime
) -> StoredCalendar:
    written = [entries.audit(runtime, actor, "calendar.put", now=now, calendar=name)]
    if stored and stored.readable and stored.terms != terms:
        # Rules have made what is within the look-ahead already, so for them the old form lasts that long.
        until = after(now, runtime.settings.look_ahead_seconds + SKEW_SECONDS)
        written.append(entries.new(runtime, stored.pk, "form", now=now, terms=stored.terms, until=to_millis(until)))
    row = stored or StoredCalendar(f"{StoredCalendar.KIND}#{name}", MAIN)
    created_at = now if row.deleted or not row.created_at else row.created_at
    return table.commit(
        runtime, row.changed(terms=terms, deleted=None, created_at=created_at, updated_at=now), *written
    )


def delete(runtime: Runtime, stored: StoredCalendar, actor: str, *, now: datetime) -> None:
    audit = entries.audit(runtime, actor, "calendar.delete", now=now, calendar=stored.id)
    table.commit(runtime, stored.changed(deleted=True, updated_at=now), audit)
