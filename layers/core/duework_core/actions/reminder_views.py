"""Showing and listing reminders."""

from datetime import datetime

from duework_core.actions import cursors, responses, views
from duework_core.actions.call import Call
from duework_core.actions.cursors import Millis, Paging
from duework_core.actions.responses import Page
from duework_core.actions.why import why
from duework_core.domain import states
from duework_core.domain.decision import Wait
from duework_core.domain.errors import Invalid, NotFound
from duework_core.domain.times import from_millis, to_millis
from duework_core.sending import decisions
from duework_core.store import destinations, indexes, lookups, table
from duework_core.store.destinations import EVERY_LANE
from duework_core.store.items import MAIN, IndexRow, Shard
from duework_core.store.lanes import Lanes, read_lanes
from duework_core.store.reminders import Reminder, StoredAttempt

MAX_SORTED = 1000
_InSubject = tuple[tuple[Millis, str] | None, str | None]
DESTINATIONS_PER_PAGE = 102  # so that a hundred, with EVERY_LANE's row, need no second page


def require(call: Call, id: str) -> Reminder:
    reminder = table.get(call.runtime, Reminder, id)
    if reminder is None:
        raise NotFound("reminder with that key or id")
    return reminder


def view(call: Call, row: Reminder, lanes: Lanes | None = None) -> responses.Reminder:
    settings, now = call.runtime.settings, call.now()
    lanes = lanes or read_lanes(call.runtime, [row.destination])
    if not settings.retention.keeps_transport(row.ended_at, now):
        row = row.copy()
        row.remove_transport_details()
    can_retry = row.state in (states.FAILED, states.UNKNOWN) and views.has_content(call, row) and not row.cancel_asked
    return responses.Reminder(
        **views.record_fields(row, views.content_of(call, row)),
        destination=row.destination,
        key=row.key,
        type=row.type,
        reservation_id=row.reservation_id,
        rule_id=row.rule_id,
        timer_name=row.timer_name,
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
        report_of=views.as_dict(row.report_of),
        receipt=responses.EmailReceipt(status=row.receipt[0], at=row.receipt[1]) if row.receipt else None,
        why=why(settings, row, lanes, can_retry=can_retry, now=now),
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


def find(
    call: Call,
    paging: Paging,
    *,
    key: str | None,
    subject: str | None,
    state: str | None,
    destination: str | None,
    due: bool,
) -> Page[responses.Reminder]:
    """List reminders. The state "open" stands for pending, queued and sending; with `due`, for the backlog."""
    listing, now = ("reminders", key, subject, state, destination, due), call.now()
    if due and state not in ("open", *states.OPEN):
        raise Invalid("due: is for open reminders, so pass state=open with it.")

    def matches(row: IndexRow | Reminder) -> bool:
        in_state = row.state in states.OPEN if state == "open" else state in (None, row.state)
        return (row.kind, row.sk) == (Reminder.KIND, MAIN) and in_state and destination in (None, row.destination)

    if key and not paging.cursor:
        found, next_cursor = lookups.reminders_by_key(call.runtime, [key]), None
    elif subject:
        found, next_cursor = _of_subject(call, listing, paging, subject)
    elif state and state in ("open", *states.UNRESOLVED, states.FAILED):
        group = "open" if state in states.OPEN else state
        found, next_cursor = _of_group(call, listing, paging, destination, group, now if due else None)
    else:
        candidates, next_cursor = cursors.page(listing, indexes.whole_table(), paging, matches)
        found = table.get_many(call.runtime, Reminder, (row.id for row in candidates))
    rows = [row for row in found if matches(row) and subject in (None, row.subject)]
    rows = [row for row in rows if not due or row.opened_at <= now]
    lanes = read_lanes(call.runtime, (row.destination for row in rows))
    items = views.each(call, lambda row: view(call, row, lanes), rows)
    return Page[responses.Reminder](items=items, next_cursor=next_cursor)


def _of_subject(call: Call, listing: object, paging: Paging, subject: str) -> tuple[list[Reminder], str | None]:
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
        return to_millis(row.due_at), row.id

    rows = sorted(table.get_many(call.runtime, Reminder, (row.id for row in candidates)), key=position)
    rows = [row for row in rows if not past or position(row) > past]
    shown = rows[: paging.limit]
    return shown, cursors.encode(listing, [position(shown[-1]), None]) if rows[paging.limit :] else None


def _of_group(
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
