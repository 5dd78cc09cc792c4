"""Showing and listing reminders."""

from dataclasses import dataclass
from datetime import datetime
from functools import partial

from duework_core.actions import cursors, history, reminder_effects, responses, views
from duework_core.actions.call import Call
from duework_core.actions.cursors import Millis, Paging
from duework_core.actions.history import Period
from duework_core.actions.responses import Page
from duework_core.actions.why import why
from duework_core.domain import states, traces
from duework_core.domain.decision import Wait
from duework_core.domain.errors import IndexNotReady, Invalid, NotFound
from duework_core.domain.times import END_OF_TIME, from_millis, to_millis
from duework_core.sending import decisions
from duework_core.store import destinations, indexes, lookups, owner_kinds, table
from duework_core.store.destinations import EVERY_LANE
from duework_core.store.items import MAIN, IndexRow, Shard
from duework_core.store.lanes import Lanes, read_lanes
from duework_core.store.reminders import Reminder, StoredAttempt

MAX_SORTED = 1000
_InSubject = tuple[tuple[Millis, str] | None, str | None]
DESTINATIONS_PER_PAGE = 102  # so that a hundred, with EVERY_LANE's row, need no second page
INDEX_NOT_READY = (
    "DynamoDB is still building the history index, as it does once after an upgrade. Until then this list walks the "
    "table, so it is in no order, and reminders may be missing until its last page."
)
TOO_MANY_TO_SORT = "This subject has too many reminders to sort, so they are in no order."


@dataclass(frozen=True)
class Filters:
    """Which reminders to list. The state "open" stands for pending, queued and sending; with `due`, for the backlog."""

    key: str | None
    subject: str | None
    state: str | None
    destination: str | None
    due: bool
    period: Period
    order: str | None

    @property
    def asks_for_history(self) -> bool:
        return self.period != Period() or self.order is not None

    @property
    def listing(self) -> tuple[object, ...]:
        """Return what a cursor is bound to. Those of earlier releases, which had no history, stay good."""
        released = ("reminders", self.key, self.subject, self.state, self.destination, self.due)
        return (*released, self.period, self.order) if self.asks_for_history else released

    def check(self) -> None:
        if self.due and self.state not in ("open", *states.OPEN):
            raise Invalid("due: is for open reminders, so pass state=open with it.")
        if self.asks_for_history and not (self.destination or self.subject):
            raise Invalid("destination: is required with since, until and order, unless there is a subject.")
        self.period.check()

    def may_match(self, row: IndexRow | Reminder) -> bool:
        in_state = row.state in states.OPEN if self.state == "open" else self.state in (None, row.state)
        return (row.kind, row.sk) == (Reminder.KIND, MAIN) and in_state and self.destination in (None, row.destination)

    def matches(self, row: Reminder, lanes: Lanes, now: datetime) -> bool:
        if self.destination and lanes.was_replaced(self.destination, row):
            return False
        is_named = self.key in (None, row.key) and self.subject in (None, row.subject)
        return self.may_match(row) and is_named and row.due_at in self.period and (not self.due or row.opened_at <= now)


def require(call: Call, id: str) -> Reminder:
    reminder = table.get(call.runtime, Reminder, id)
    if reminder is None:
        raise NotFound("reminder with that key or id")
    return reminder


def view(call: Call, row: Reminder, lanes: Lanes | None = None) -> responses.Reminder:
    settings = call.runtime.settings
    now = call.now()
    lanes = lanes or read_lanes(call.runtime, [row.destination])
    if not settings.retention.keeps_transport(row.ended_at, now):
        row = row.copy()
        row.remove_transport_details()
    actions = reminder_effects.of(call, row, lanes, now)
    can_retry = "retry" in actions
    # Fallbacks, and the reminders of a rule, are suppressed only when they would start.
    may_be_refused = row.is_waiting and (row.fallback_for or row.rule_id)
    refusals = owner_kinds.refusals(call.runtime, [row], now) if may_be_refused else {}
    return responses.Reminder(
        **views.record_fields(row, views.content_of(call, row)),
        destination=row.destination,
        key=row.key,
        type=row.type,
        event_type=row.event_type,
        reservation_id=row.reservation_id,
        rule_id=row.rule_id,
        timer_name=row.timer_name,
        trace_id=traces.trace_id(row.traceparent),
        timer_step=row.timer_step,
        timer_at=row.timer_at,
        window_in_force=decisions.window_in_force(row, lanes) if row.state in states.OPEN else None,
        actions=actions,
        earlier_resolutions=[
            responses.Resolution(at=from_millis(at), by=by, state=state, note=note)
            for at, by, state, note in row.earlier_resolutions or []
        ],
        report_keys=row.report_keys or [],
        reason=row.reason,
        due_at=row.due_at,
        deliver_by=row.deliver_by,
        next_attempt_at=_next_attempt_at(call, row, lanes, now),
        attempt_count=row.attempt_count,
        attempts=[_attempt_view(each) for each in row.attempts or []],
        retries=[responses.Retry(at=from_millis(at), by=by) for at, by in row.retries or []],
        possible_duplicate=bool(row.possible_duplicate),
        maybe_sent=bool(row.maybe_sent),
        cancel_requested=bool(row.cancel_asked),
        can_retry=can_retry,
        ended_by=row.ended_by if row.ended_at else None,
        note=row.note,
        fallback_key=row.fallback_key,
        fallback_for=views.as_dict(row.fallback_for),
        replay_of=views.as_dict(row.replay_of),
        report_of=views.as_dict(row.report_of),
        receipt=views.receipt_of(row),
        why=why(settings, row, lanes, can_retry=can_retry, refusal=refusals.get(row.id), now=now),
    )


def _attempt_view(attempt: StoredAttempt) -> responses.Attempt:
    return responses.Attempt(
        number=attempt["n"],
        started_at=from_millis(attempt["at"]),
        outcome=attempt.get("o"),
        reason=attempt.get("r"),
        detail=attempt.get("d"),
    )


def _next_attempt_at(call: Call, row: Reminder, lanes: Lanes, now: datetime) -> datetime | None:
    if row.attempt_open or row.state not in states.OPEN:
        return None
    decision = decisions.decide(call.runtime.settings, row, lanes, now=now)
    was_throttled = row.last_outcome == "throttled"
    if isinstance(decision, Wait) and (
        decision.reason == "window" or (was_throttled and decision.reason == "throttled")
    ):
        return decision.until or row.next_attempt_at
    return row.next_attempt_at


def get(call: Call, id: str) -> responses.Reminder:
    return view(call, require(call, id))


def find(call: Call, paging: Paging, filters: Filters) -> Page[responses.Reminder]:
    filters.check()
    now = call.now()
    warnings = []
    try:
        found, next_cursor = _read_page(call, paging, filters, now)
    except IndexNotReady:
        found, next_cursor = _of_table(call, paging, filters)
        warnings = [INDEX_NOT_READY]
    if filters.order and not filters.destination and _is_unsorted(filters.listing, next_cursor or paging.cursor):
        warnings = [TOO_MANY_TO_SORT]
    lanes = read_lanes(call.runtime, (row.destination for row in found))
    rows = [row for row in found if filters.matches(row, lanes, now)]
    items = views.each(call, lambda row: view(call, row, lanes), rows)
    return Page[responses.Reminder](items=items, next_cursor=next_cursor, warnings=warnings)


def _read_page(call: Call, paging: Paging, filters: Filters, now: datetime) -> tuple[list[Reminder], str | None]:
    """Read a page of candidates, from whatever narrows them down the most."""
    listing = filters.listing
    state = filters.state
    name = filters.destination
    if filters.key and not paging.cursor:
        return lookups.reminders_by_key(call.runtime, [filters.key]), None
    if filters.subject and not (filters.asks_for_history and name):
        return _of_subject(call, listing, paging, filters.subject, newest_first=filters.order == "desc")
    if not filters.asks_for_history and state and state in ("open", *states.UNRESOLVED, states.FAILED):
        group = "open" if state in states.OPEN else state
        return of_group(call, listing, paging, name, group, now if filters.due else None)
    has_begun_a_walk = paging.cursor is not None and cursors.is_for(listing, paging.cursor)
    if not name or has_begun_a_walk:
        return _of_table(call, paging, filters)
    keep = partial(filters.matches, lanes=read_lanes(call.runtime, [name]), now=now)
    newest_first = filters.order == "desc"
    return history.read_page(
        call, ("history", listing), paging, name, filters.period, newest_first=newest_first, keep=keep
    )


def _of_table(call: Call, paging: Paging, filters: Filters) -> tuple[list[Reminder], str | None]:
    candidates, next_cursor = cursors.page(filters.listing, indexes.whole_table(), paging, filters.may_match)
    return table.get_many(call.runtime, Reminder, (row.id for row in candidates)), next_cursor


def _of_subject(
    call: Call, listing: object, paging: Paging, subject: str, *, newest_first: bool
) -> tuple[list[Reminder], str | None]:
    """Read a page of a subject's reminders, by due time.

    The index has no such order, so each page reads them all. If there are more than MAX_SORTED, they come by id.
    """
    sources = indexes.of_subject(subject, Reminder.pk_of(""))
    past, inner = cursors.decode(listing, paging.cursor, _InSubject) if paging.cursor else (None, None)
    limit = 2 * MAX_SORTED if past else MAX_SORTED  # it may have grown since the first page
    candidates, more = cursors.page(listing, sources, Paging(limit)) if not inner else ([], inner)
    if more and past:
        raise Invalid("cursor: the subject has grown too much since the first page. List it again from the start.")
    if more:
        candidates, inner = cursors.page(listing, sources, Paging(paging.limit, inner))
        rows = table.get_many(call.runtime, Reminder, (row.id for row in candidates))
        return rows, inner and cursors.encode(listing, [None, inner])

    def position(row: Reminder) -> tuple[int, str]:
        return to_millis(END_OF_TIME) - to_millis(row.due_at) if newest_first else to_millis(row.due_at), row.id

    rows = sorted(table.get_many(call.runtime, Reminder, (row.id for row in candidates)), key=position)
    rows = [row for row in rows if not past or position(row) > past]
    shown = rows[: paging.limit]
    return shown, cursors.encode(listing, [position(shown[-1]), None]) if rows[paging.limit :] else None


def _is_unsorted(listing: object, cursor: str | None) -> bool:
    """Say whether a cursor of `_of_subject` is one of those that go by id."""
    return cursor is not None and cursors.decode(listing, cursor, _InSubject)[1] is not None


def of_group(
    call: Call, listing: object, paging: Paging, name: str | None, group: str, until: datetime | None
) -> tuple[list[Reminder], str | None]:
    """Read a page of open, unknown or failed reminders. One page looks at no more than a hundred destinations."""
    if name:
        return cursors.in_order(
            call, listing, Reminder, read_lanes(call.runtime, [name]).shards_of([name]), group, paging, until
        )
    after_name, inner = cursors.decode(listing, paging.cursor, tuple[str, str | None]) if paging.cursor else ("", None)
    rows = destinations.rows_after(after_name, DESTINATIONS_PER_PAGE)
    shards = [Shard(row.name, shard) for row in rows if row.name != EVERY_LANE for shard in range(row.shards)]
    found, inner = cursors.in_order(call, listing, Reminder, shards, group, Paging(paging.limit, inner), until)
    if inner:
        return found, cursors.encode(listing, [after_name, inner])
    return found, cursors.encode(listing, [rows[-1].name, None]) if len(rows) == DESTINATIONS_PER_PAGE else None
