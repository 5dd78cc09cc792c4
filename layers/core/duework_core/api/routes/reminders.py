import re
from collections.abc import Callable
from typing import Any, Literal

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.api_gateway import Router
from pydantic import ValidationError

from duework_core import claims, reconcile
from duework_core.api import creation, fields, paging, requests, responses, views
from duework_core.api.call import (
    Call,
    Cursor,
    Limit,
    PathName,
    QueryName,
    QueryText,
    current,
    problem_of,
    replies,
    reply,
)
from duework_core.api.responses import Page
from duework_core.domain import content, keys, states
from duework_core.domain.problems import Problem, invalid
from duework_core.domain.times import after
from duework_core.store import lanes, reminders
from duework_core.store.items import MAIN, Record, Reminder
from duework_core.store.lanes import Lanes

router = Router()

# "open" is a filter only: pending, queued or sending.
State = Literal["open", "pending", "queued", "sending", "delivered", "failed", "unknown", "cancelled", "suppressed"]


def _create(call: Call, body: requests.NewReminder, known: Lanes) -> tuple[Reminder, bool]:
    fingerprint = body.fingerprint()

    def create() -> Reminder:
        now = call.now()
        lane = creation.destination(known, body.destination)
        due_at = body.due_at or after(now, body.delay_seconds or 0)
        if body.deliver_by and body.deliver_by <= due_at:
            raise invalid("deliver_by: must be later than the due time.")
        reminder = reminders.new(
            body.key,
            type=states.DUE,
            destination=lane.name,
            shards=lane.shards,
            due_at=due_at,
            deliver_by=body.deliver_by,
            subject=body.subject,
            content=content.encode(body.content(), lane.channel, due_at=due_at),
            fingerprint=fingerprint,
            now=now,
        )
        return call.table.commit(reminder)

    return creation.once(call.table, Reminder, keys.reminder_id(body.key), fingerprint, create)


@router.post("/v1/reminders", responses=replies(responses.Reminder, {200: "Created before", 201: "Created"}))
def create_reminder(body: requests.NewReminder) -> Response[responses.Reminder]:
    """Create a reminder. The same request again is safe."""
    call = current.get()
    known = lanes.read([body.destination])
    reminder, created = _create(call, body, known)
    view = views.reminder(call, reminder, known)
    claims.hand_off(call.runtime, [reminder], known)
    return reply(201 if created else 200, view)


@router.post("/v1/reminders/batch")
def create_reminders(body: requests.Batch) -> responses.BatchResults:
    """Create up to 100 reminders, with a result for each, in order."""
    call = current.get()
    items: list[Any] = body.items
    named = (item.get("destination") for item in items if isinstance(item, dict))
    known = lanes.read(name for name in named if isinstance(name, str) and re.fullmatch(keys.NAME, name))
    stored: dict[str, Reminder] = {}
    results: dict[int, dict[str, Any]] = {}

    def create_in_order(positions: list[int]) -> None:
        for position in positions:
            try:
                reminder, created = _create(call, requests.NewReminder.model_validate(items[position]), known)
                view = views.reminder(call, reminder, known).model_dump(mode="json")
                results[position], stored[reminder.id] = {"status": 201 if created else 200, **view}, reminder
            except ValidationError as error:
                results[position] = problem_of(call, invalid(fields.explain(error.errors())))
            except Exception as error:
                results[position] = problem_of(call, error)

    # Items that share a key must not race: the first one wins.
    by_key: dict[str, list[int]] = {}
    for position, item in enumerate(items):
        by_key.setdefault(str(item.get("key") if isinstance(item, dict) else ""), []).append(position)
    call.runtime.clock.each(create_in_order, list(by_key.values()))
    claims.hand_off(call.runtime, list(stored.values()), known)
    return responses.BatchResults(items=[responses.BatchResult(**results[n]) for n in range(len(items))])


@router.get("/v1/reminders")
def list_reminders(
    key: QueryText = None,
    subject: QueryText = None,
    state: State | None = None,
    destination: QueryName = None,
    limit: Limit = 100,
    cursor: Cursor = None,
) -> Page[responses.Reminder]:
    """List reminders. A page may be short, or empty, and still have a next one."""
    call, known = current.get(), lanes.read()

    def matches(row: Record) -> bool:
        is_reminder = row.sk == MAIN and row.pk.startswith(Reminder.pk_of(""))
        in_state = row.state in states.OPEN if state == "open" else state in (None, row.state)
        return is_reminder and in_state and destination in (None, row.destination)

    keep: Callable[[Record], bool] | None = None
    if subject:
        sources = paging.of_subject(subject, Reminder.pk_of(""))
    elif state in ("open", *states.UNRESOLVED, states.FAILED):
        names = [name for name in known.destinations if destination in (None, name)]
        sources = paging.of_group(reconcile.shards_of(known, names), "open" if state in states.OPEN else state)
    else:
        sources, keep = paging.whole_table(), matches
    if key:
        ids, next_cursor = [keys.reminder_id(key)], None
    else:
        nominees, next_cursor = paging.page(sources, limit, cursor, keep)
        ids = [row.id for row in nominees]
    rows = [row for row in call.table.get_many(Reminder, ids) if matches(row) and subject in (None, row.subject)]
    return Page[responses.Reminder](items=[views.reminder(call, row, known) for row in rows], next_cursor=next_cursor)


@router.get("/v1/reminders/<id>")
def get_reminder(id: PathName) -> responses.Reminder:
    """Get a reminder by its id."""
    call = current.get()
    return views.reminder(call, reminders.require(call.table, id))


@router.post(
    "/v1/reminders/cancel",
    responses=replies(responses.Reminder, {200: "Cancelled", 202: "An attempt is in flight; none follows it"}),
)
def cancel_reminder(body: requests.Target) -> Response[responses.Reminder]:
    """Cancel a reminder."""
    call = current.get()
    reminder = reminders.cancel(call.table, body.reminder_id(), call.actor, now=call.now())
    return reply(200 if reminder.state == states.CANCELLED else 202, views.reminder(call, reminder))


@router.post("/v1/reminders/retry")
def retry_reminder(body: requests.Retry) -> responses.Reminder:
    """Send a failed or unknown reminder again, under the same id."""
    call = current.get()
    id = body.reminder_id()
    reminder = reminders.retry(call.table, id, call.actor, allow_duplicate=body.allow_duplicate, now=call.now())
    claims.hand_off(call.runtime, [reminder])
    return views.reminder(call, reminder)


@router.post("/v1/reminders/retry-all")
def retry_all(body: requests.RetryAll) -> Page[str]:
    """Retry a page of a destination's failed or unknown reminders. Those that cannot be retried are passed over."""
    call, known, now = current.get(), lanes.read([body.destination]), current.get().now()
    creation.destination(known, body.destination)
    if body.state == states.UNKNOWN and not body.allow_duplicate:
        raise reminders.may_have_been_sent()
    # One that fails again at once re-enters the index, and must not be met again on a later page.
    _, (began_at, cursor) = paging.decode(body.cursor, "retry") if body.cursor else ("", (now.timestamp(), None))
    sources = paging.of_group(reconcile.shards_of(known, [body.destination]), body.state)
    nominees, cursor = paging.page(sources, body.limit, cursor)

    def retry(row: Reminder) -> Reminder | None:
        try:
            reminders.check_retry(call.table, row, allow_duplicate=body.allow_duplicate, now=now)
            if body.dry_run:
                return row
            return reminders.retry(call.table, row.id, call.actor, allow_duplicate=body.allow_duplicate, now=now)
        except Problem:
            return None

    rows = call.table.get_many(Reminder, (row.id for row in nominees))
    rows = [row for row in rows if row.state == body.state]
    if body.cursor:
        rows = [row for row in rows if not row.attempts_before_retry or row.opened_at.timestamp() < began_at]
    retried = [row for row in call.runtime.clock.each(retry, rows) if row]
    claims.hand_off(call.runtime, retried, known)
    return Page[str](
        items=[row.key for row in retried],
        next_cursor=cursor and paging.encode(["retry", [began_at, cursor]]),
    )


@router.post("/v1/reminders/resolve")
def resolve_reminder(body: requests.Resolve) -> responses.Reminder:
    """Settle an unknown reminder as delivered or failed."""
    call = current.get()
    reminder = reminders.resolve(call.table, body.reminder_id(), call.actor, body.state, body.note, now=call.now())
    return views.reminder(call, reminder)
