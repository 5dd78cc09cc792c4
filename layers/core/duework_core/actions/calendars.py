"""Putting, showing and deleting calendars."""

from datetime import date
from typing import Any

from duework_core.actions import cursors, responses
from duework_core.actions.call import Call
from duework_core.actions.cursors import Paging
from duework_core.actions.responses import Page
from duework_core.domain import public_holidays
from duework_core.domain.calendars import DAY, MAX_SEARCH_DAYS, Calendar
from duework_core.domain.errors import Invalid, NotFound, unreadable
from duework_core.domain.times import after, to_millis
from duework_core.runtime.settings import SKEW_SECONDS
from duework_core.store import calendars, entries, indexes, table
from duework_core.store.calendars import StoredCalendar
from duework_core.store.writes import retry_lost_race, save

DAYS_SHOWN = 366


def view(
    call: Call, stored: StoredCalendar, since: date | None = None, until: date | None = None
) -> responses.Calendar:
    now = call.now()
    calendar = stored.calendar()
    terms = stored.terms
    today = now.astimezone(calendar.zone).date()
    next_open_at = calendar.next_open(now)
    days = _days_shown(today, since, until)
    return responses.Calendar(
        name=stored.id,
        timezone=terms["timezone"],
        hours=terms.get("hours"),
        holidays=terms.get("holidays"),
        closed=terms.get("closed", []),
        open=terms.get("open", []),
        special_hours=terms.get("special_hours", []),
        holiday_categories=list(calendar.holiday_categories),
        created_at=stored.created_at,
        updated_at=stored.updated_at,
        is_open=next_open_at == now,
        next_open_at=next_open_at,
        closed_days=[responses.ClosedDay(date=day, name=name) for day in days if (name := calendar.closure(day))],
    )


def _days_shown(today: date, since: date | None, until: date | None) -> list[date]:
    """Return the days from `since` to `until`, both included. By default that is the coming year."""
    year = (DAYS_SHOWN - 1) * DAY
    first = since or (until - year if until and until < today else today)
    count = ((until or first + year) - first).days + 1
    if not 0 < count <= MAX_SEARCH_DAYS:
        raise Invalid(f"until: must not be earlier than since, or more than {MAX_SEARCH_DAYS} days after it.")
    return [first + n * DAY for n in range(count)]


def _require(name: str) -> StoredCalendar:
    stored = calendars.read(name)
    if stored and not stored.readable:
        raise unreadable("calendar")
    if stored is None or stored.deleted:
        raise NotFound(f"calendar {name}")
    return stored


@retry_lost_race
def put(call: Call, name: str, terms: dict[str, Any]) -> tuple[responses.Calendar, bool]:
    if Calendar.of(terms).next_open(call.now()) is None:
        raise Invalid("hours: the calendar never opens. Leave hours out to have it open all day.")
    stored = calendars.read(name)
    created = stored is None or bool(stored.deleted)
    if stored is None or created or not stored.readable or stored.terms != terms:
        stored = _save(call, stored or StoredCalendar.new(name), terms)
    return view(call, stored).model_copy(update={"warnings": _warnings(stored.calendar(), call.now().year)}), created


def _warnings(calendar: Calendar, year: int) -> list[str]:
    if not calendar.holidays:
        return []
    return public_holidays.warnings_for(calendar.holidays, year, calendar.holiday_categories, calendar.closed)


def _save(call: Call, stored: StoredCalendar, terms: dict[str, Any]) -> StoredCalendar:
    runtime = call.runtime
    now = call.now()
    history = [call.audit("calendar.put", calendar=stored.id)]
    if stored.version and stored.readable and stored.terms != terms:
        # Rules have made what is within the look-ahead already, so for them the old version lasts that long.
        until = to_millis(after(now, runtime.settings.look_ahead_seconds + SKEW_SECONDS))
        history.append(entries.new(runtime, stored.pk, calendars.VERSION, now=now, terms=stored.terms, until=until))
    return save(runtime, stored.with_terms(terms, now), *history)


def get(call: Call, name: str, since: date | None, until: date | None) -> responses.Calendar:
    return view(call, _require(name), since, until)


def find(call: Call, paging: Paging) -> Page[responses.Calendar]:
    candidates, next_cursor = cursors.page("calendars", indexes.of_list(calendars.LIST), paging)
    found = filter(None, call.runtime.threads.each(calendars.read, [row.id for row in candidates]))
    shown = [stored for stored in table.readable(call.runtime, found) if not stored.deleted]
    return Page[responses.Calendar](items=[view(call, stored) for stored in shown], next_cursor=next_cursor)


@retry_lost_race
def delete(call: Call, name: str) -> None:
    save(call.runtime, _require(name).as_deleted(call.now()), call.audit("calendar.delete", calendar=name))
