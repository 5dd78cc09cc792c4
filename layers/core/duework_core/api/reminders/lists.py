"""Listing reminders, from whichever index narrows them down the most."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Literal

from aws_lambda_powertools.event_handler.api_gateway import Router

from duework_core.api import checks, pages
from duework_core.api.call import Call, Cursor, Limit, Order, QueryName, QueryText, QueryTime, current
from duework_core.api.pages import Millis
from duework_core.api.reminders.views import view
from duework_core.api.views import show_each
from duework_core.domain import states
from duework_core.domain.errors import IndexNotReady, Invalid
from duework_core.domain.times import END_OF_TIME, to_millis
from duework_core.models import reminders as models
from duework_core.models.common import Page
from duework_core.store import destinations, indexes, lookups, table
from duework_core.store.destinations import EVERY_LANE
from duework_core.store.items import MAIN, IndexRow, Shard
from duework_core.store.lanes import Lanes, read_lanes
from duework_core.store.reminders import Reminder

router = Router()

MAX_SORTED = 1000
DESTINATIONS_PER_PAGE = 102  # so that a hundred, with EVERY_LANE's row, need no second page
INDEX_NOT_READY = (
    "DynamoDB is still building the history index, as it does once after an upgrade. Until then this list walks the "
    "table, so it is in no order, and reminders may be missing until its last page."
)
TOO_MANY_TO_SORT = "This subject has too many reminders to sort, so they are in no order."

# "open" is a filter only: pending, queued or sending.
State = Literal["open", "pending", "queued", "sending", "delivered", "failed", "unknown", "cancelled", "suppressed"]
InGroup = tuple[str, pages.InOrder | None]  # the last destination of the pages before, and a place among the next
_InSubject = tuple[tuple[Millis, str] | None, pages.InSource | None]  # if they are sorted, and if they are too many


@dataclass(frozen=True)
class _Filters:
    key: str | None
    subject: str | None
    state: str | None
    destination: str | None
    due: bool  # with the state "open", it gives the backlog
    maybe_sent: bool
    since: datetime | None
    until: datetime | None  # not included
    order: str | None
    ended_since: datetime | None
    ended_until: datetime | None  # not included

    @property
    def asks_for_history(self) -> bool:
        return any((self.since, self.until, self.order))

    def check(self) -> None:
        if self.due and self.state not in ("open", *states.OPEN):
            raise Invalid("due: is for open reminders, so pass state=open with it.")
        if self.maybe_sent and not self.destination:
            raise Invalid("destination: is required with maybe_sent.")
        if self.asks_for_history and not (self.destination or self.subject):
            raise Invalid("destination: is required with since, until and order, unless there is a subject.")
        checks.check_period(self.since, self.until)

    def may_match(self, row: IndexRow | Reminder) -> bool:
        in_state = row.state in states.OPEN if self.state == "open" else self.state in (None, row.state)
        return (row.kind, row.sk) == (Reminder.KIND, MAIN) and in_state and self.destination in (None, row.destination)

    def _ended_in_period(self, row: Reminder) -> bool:
        if row.ended_at is None:
            return not (self.ended_since or self.ended_until)
        return (self.ended_since or row.ended_at) <= row.ended_at < (self.ended_until or END_OF_TIME)

    def matches(self, row: Reminder, lanes: Lanes, now: datetime) -> bool:
        if self.maybe_sent and not row.maybe_sent:
            return False
        if self.destination and lanes.was_replaced(self.destination, row):
            return False
        if not self._ended_in_period(row):
            return False
        is_named = self.key in (None, row.key) and self.subject in (None, row.subject)
        is_in_period = (self.since or row.due_at) <= row.due_at < (self.until or END_OF_TIME)
        return self.may_match(row) and is_named and is_in_period and (not self.due or row.opened_at <= now)


@dataclass(frozen=True)
class _Found:
    rows: list[Reminder]
    position: object = None
    warning: str | None = None


@router.get("/v1/reminders")
def list_reminders(
    key: QueryText = None,
    subject: QueryText = None,
    state: State | None = None,
    destination: QueryName = None,
    due: bool = False,
    maybe_sent: bool = False,
    since: QueryTime = None,
    until: QueryTime = None,
    order: Order = None,
    ended_since: QueryTime = None,
    ended_until: QueryTime = None,
    limit: Limit = 100,
    cursor: Cursor = None,
) -> Page[models.Reminder]:
    """List reminders, or with since, until or order a destination's history. An empty page may have a next one."""
    call = current.get()
    now = call.now()
    filters = _Filters(key, subject, state, destination, due, maybe_sent, since, until, order, ended_since, ended_until)
    filters.check()
    found = _find(call, filters, cursor, limit, now)
    lanes = read_lanes(call.runtime, (row.destination for row in found.rows))
    rows = [row for row in found.rows if filters.matches(row, lanes, now)]
    return Page[models.Reminder](
        items=show_each(call, lambda row: view(call, row, lanes), rows),
        next_cursor=pages.cursor(found.position),
        warnings=[found.warning] if found.warning else [],
    )


def _find(call: Call, filters: _Filters, cursor: str | None, limit: int, now: datetime) -> _Found:
    state = filters.state
    name = filters.destination
    if filters.key and not cursor:
        return _Found(lookups.reminders_by_key(call.runtime, [filters.key]))
    if filters.subject and not (filters.asks_for_history and name):
        return _of_subject(filters.subject, filters.order, pages.start(cursor, _InSubject), limit)
    if not filters.asks_for_history and state and state in ("open", *states.UNRESOLVED, states.FAILED):
        group = "open" if state in states.OPEN else state
        return _Found(*of_group(call, name, group, pages.start(cursor, InGroup), limit, now if filters.due else None))
    position = pages.start(cursor)
    whole_table = indexes.whole_table()
    if name and (position is None or position[0] not in whole_table):
        history = indexes.of_destination(name, filters.since, filters.until, newest_first=filters.order == "desc")
        keep = partial(filters.matches, lanes=read_lanes(call.runtime, [name]), now=now)
        with suppress(IndexNotReady):
            return _Found(*pages.filtered(partial(pages.read_records, Reminder, history), keep, position, limit))
    rows, position = pages.read_records(Reminder, whole_table, position, limit, filters.may_match)
    return _Found(rows, position, INDEX_NOT_READY if name else None)


def _of_subject(subject: str, order: str | None, position: _InSubject | None, limit: int) -> _Found:
    """Read a page of a subject's reminders, by due time.

    The index has no such order, so each page reads all their times. More than MAX_SORTED come by id.
    """
    sources = indexes.of_subject(subject, Reminder.pk_of(""))
    past, inner = position or (None, None)
    most = 2 * MAX_SORTED if past else MAX_SORTED  # it may have grown since the first page
    candidates, more = ([], inner) if inner else pages.read(sources, None, most)
    if more and past:
        raise Invalid("cursor: the subject has grown too much since the first page. List it again from the start.")
    if more:
        rows, inner = pages.read_records(Reminder, sources, inner, limit)
        return _Found(rows, inner and (None, inner), TOO_MANY_TO_SORT if order else None)

    runtime = current.get().runtime
    due = indexes.due_millis(runtime, candidates)
    places = sorted((to_millis(END_OF_TIME) - at if order == "desc" else at, id) for id, at in due.items())
    places = [place for place in places if not past or place > past]
    rows = table.get_many(runtime, Reminder, (id for _, id in places[:limit]))
    return _Found(rows, (places[limit - 1], None) if places[limit:] else None)


def of_group(
    call: Call, name: str | None, group: str, position: InGroup | None, limit: int, until: datetime | None
) -> tuple[list[Reminder], InGroup | None]:
    """Read a page of open, unknown or failed reminders. One page looks at no more than a hundred destinations."""
    after_name, inner = position or ("", None)
    rows = [] if name else destinations.rows_after(after_name, DESTINATIONS_PER_PAGE)
    shards = [Shard(row.name, shard) for row in rows if row.name != EVERY_LANE for shard in range(row.shards)]
    if name:
        shards = read_lanes(call.runtime, [name]).shards_of([name])
    found, inner = pages.read_in_order(Reminder, shards, group, inner, limit, until)
    if inner:
        return found, (after_name, inner)
    return found, (rows[-1].name, None) if len(rows) == DESTINATIONS_PER_PAGE else None
