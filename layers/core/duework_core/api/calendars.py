"""Putting, showing and deleting calendars."""

from datetime import date
from typing import Annotated, Any

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.api_gateway import Router
from aws_lambda_powertools.event_handler.openapi.params import Query

from duework_core.api import pages
from duework_core.api.call import Call, Cursor, Limit, PathName, current, replies, saved
from duework_core.api.views import show
from duework_core.domain import public_holidays
from duework_core.domain.calendars import DAY, MAX_SEARCH_DAYS, Calendar
from duework_core.domain.errors import Invalid, NotFound
from duework_core.domain.times import after, to_millis
from duework_core.models import calendars as models
from duework_core.models.common import Page
from duework_core.runtime.settings import SKEW_SECONDS
from duework_core.sending import calendar_edits
from duework_core.store import calendars, entries, indexes, table
from duework_core.store.calendars import StoredCalendar
from duework_core.store.items import Damaged, Item
from duework_core.store.lanes import read_lanes
from duework_core.store.writes import retry_lost_race, save

router = Router()

DAYS_SHOWN = 366
QueryDate = Annotated[models.Date | None, Query()]


@router.put("/v1/calendars/<name>", responses=replies(models.Calendar, {200: "Saved", 201: "Created"}))
@retry_lost_race
def put_calendar(name: PathName, body: models.PutCalendar) -> Response[models.Calendar]:
    """Create or replace a calendar."""
    call = current.get()
    terms = body.terms()
    calendar = Calendar.of(terms)
    if calendar.next_open(call.now()) is None:
        raise Invalid("hours: the calendar never opens. Leave hours out to have it open all day.")
    stored = calendars.read(name)
    created = stored is None or (isinstance(stored, StoredCalendar) and bool(stored.deleted))
    # An earlier release stored the categories as they were given, and a repeat of its request changes nothing.
    if created or not isinstance(stored, StoredCalendar) or stored.terms not in (terms, body.as_given()):
        categories = calendar.holiday_categories
        if body.holidays and (cause := public_holidays.why_too_broad(body.holidays, call.now().year, categories)):
            raise Invalid(f"holidays: {cause}.")
        stored = _save(call, stored or StoredCalendar.new(name), terms)
    return saved(_view(call, stored), created)


def _save(call: Call, stored: StoredCalendar | Damaged, terms: dict[str, Any]) -> StoredCalendar:
    runtime = call.runtime
    now = call.now()
    others: list[Item] = [call.audit("calendar.put", calendar=stored.id)]
    if isinstance(stored, Damaged):
        stored = table.to_mend(stored, StoredCalendar)
        others.append(calendar_edits.begin(stored.with_terms(terms, now), now=now))
    elif stored.version and stored.terms != terms:
        since = read_lanes(runtime, []).earliest(now)
        # Rules have made what is within the look-ahead already, so for them the old version lasts that long.
        until = to_millis(after(since, runtime.settings.look_ahead_seconds + SKEW_SECONDS))
        replaced = entries.new(runtime, stored.pk, calendars.VERSION, now=now, terms=stored.terms, until=until)
        replaced.ended_at = since
        others += [replaced, calendar_edits.begin(stored, now=now)]
    stored = save(runtime, stored.with_terms(terms, now), *others)
    calendar_edits.ask_for_pass(runtime, now)
    return stored


@router.get("/v1/calendars")
def list_calendars(limit: Limit = 100, cursor: Cursor = None) -> Page[models.Calendar]:
    """List calendars by name."""
    call = current.get()
    candidates, position = pages.read(indexes.of_list(calendars.LIST), pages.start(cursor), limit)
    found = filter(None, call.runtime.threads.each(calendars.read, [row.id for row in candidates]))
    items = [_view(call, stored) for stored in table.intact(call.runtime, found) if not stored.deleted]
    return Page[models.Calendar](items=items, next_cursor=pages.cursor(position))


@router.get("/v1/calendars/<name>")
def get_calendar(name: PathName, since: QueryDate = None, until: QueryDate = None) -> models.Calendar:
    """Get a calendar, with its closed days from `since` to `until`, both included, or else in the coming year."""
    return _view(current.get(), _require(name), since, until)


@router.delete("/v1/calendars/<name>", responses=replies(None, {204: "Deleted"}))
@retry_lost_race
def delete_calendar(name: PathName) -> Response[None]:
    """Delete a calendar. What still names it goes on using its last form."""
    call = current.get()
    save(call.runtime, _require(name).as_deleted(call.now()), call.audit("calendar.delete", calendar=name))
    return Response(204)


def _require(name: str) -> StoredCalendar:
    stored = table.checked(calendars.read(name))
    if stored is None or stored.deleted:
        raise NotFound(f"calendar {name}")
    return stored


def _view(call: Call, stored: StoredCalendar, since: date | None = None, until: date | None = None) -> models.Calendar:
    now = call.now()
    calendar = stored.calendar()
    next_open_at = calendar.next_open(now)
    days = _days_shown(now.astimezone(calendar.zone).date(), since, until)
    return show(
        models.Calendar,
        stored,
        **{name: stored.terms.get(name, each.default) for name, each in models.PutCalendar.model_fields.items()},
        name=stored.id,
        is_open=next_open_at == now,
        next_open_at=next_open_at,
        closed_days=[models.ClosedDay(date=day, name=name) for day in days if (name := calendar.closure(day))],
    )


def _days_shown(today: date, since: date | None, until: date | None) -> list[date]:
    """Return the days from `since` to `until`, both included. By default that is the coming year."""
    year = (DAYS_SHOWN - 1) * DAY
    first = since or (until - year if until and until < today else today)
    count = ((until or first + year) - first).days + 1
    if not 0 < count <= MAX_SEARCH_DAYS:
        raise Invalid(f"until: must not be earlier than since, or more than {MAX_SEARCH_DAYS} days after it.")
    return [first + n * DAY for n in range(count)]
