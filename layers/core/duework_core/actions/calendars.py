from typing import Any

from duework_core.actions import cursors
from duework_core.actions.call import Call, View
from duework_core.actions.cursors import Paging
from duework_core.domain.calendars import DAY, Calendar
from duework_core.domain.errors import Invalid, NotFound, unreadable
from duework_core.store import calendars, indexes, table
from duework_core.store.calendars import StoredCalendar
from duework_core.store.table import rereading

DAYS_SHOWN = 366


def view(call: Call, stored: StoredCalendar) -> View:
    now, calendar = call.now(), stored.calendar()
    today, next_open_at = now.astimezone(calendar.zone).date(), calendar.next_open(now)
    closures = ((day, calendar.closure(day)) for day in (today + n * DAY for n in range(DAYS_SHOWN)))
    return {
        **{"hours": None, "holidays": None, "closed": [], "open": []} | stored.terms,
        "name": stored.id,
        "created_at": stored.created_at,
        "updated_at": stored.updated_at,
        "is_open": next_open_at == now,
        "next_open_at": next_open_at,
        "closed_days": [{"date": day, "name": name} for day, name in closures if name],
    }


def _require(name: str) -> StoredCalendar:
    stored = calendars.read(name)
    if stored and not stored.readable:
        raise unreadable("calendar")
    if stored is None or stored.deleted:
        raise NotFound(f"calendar {name}")
    return stored


@rereading
def put(call: Call, name: str, terms: dict[str, Any]) -> tuple[View, bool]:
    if Calendar.of(terms).next_open(call.now()) is None:
        raise Invalid("hours: the calendar never opens. Leave hours out to have it open all day.")
    stored = calendars.read(name)
    created = stored is None or bool(stored.deleted)
    if created or not (stored and stored.readable and stored.terms == terms):
        stored = calendars.put(call.runtime, name, stored, terms, call.actor, now=call.now())
    assert stored
    return view(call, stored), created


def get(call: Call, name: str) -> View:
    return view(call, _require(name))


def find(call: Call, paging: Paging) -> View:
    nominees, next_cursor = cursors.page("calendars", indexes.of_list(calendars.LIST), paging)
    found = filter(None, call.runtime.threads.each(calendars.read, [row.id for row in nominees]))
    shown = [stored for stored in table.readable(call.runtime, found) if not stored.deleted]
    return cursors.paged([view(call, stored) for stored in shown], next_cursor)


@rereading
def delete(call: Call, name: str) -> None:
    calendars.delete(call.runtime, _require(name), call.actor, now=call.now())
