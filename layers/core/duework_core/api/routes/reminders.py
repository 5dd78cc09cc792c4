"""The routes for reminders."""

from typing import Literal

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.api_gateway import Router

from duework_core.actions import reminder_views, reminders, replays
from duework_core.actions.cursors import Paging
from duework_core.actions.history import Period
from duework_core.actions.reminder_views import Filters
from duework_core.actions.reminders import ReminderSpec
from duework_core.actions.responses import BatchResults, Page, Reminder, Replay
from duework_core.api import batches
from duework_core.api.call import (
    Cursor,
    Limit,
    Order,
    PathName,
    QueryName,
    QueryText,
    QueryTime,
    current,
    replies,
    reply,
    saved,
)
from duework_core.api.requests.reminders import Batch, NewReminder, NewReplay, Resolve, Retry, RetryAll, Target
from duework_core.domain import states

router = Router()

# "open" is a filter only: pending, queued or sending.
State = Literal["open", "pending", "queued", "sending", "delivered", "failed", "unknown", "cancelled", "suppressed"]


def _spec(body: NewReminder) -> ReminderSpec:
    return ReminderSpec(body.key, body.envelope(), body.due_at, body.delay_seconds, body.deliver_by)


@router.post("/v1/reminders", responses=replies(Reminder, {200: "Created before", 201: "Created"}))
def create_reminder(body: NewReminder) -> Response[Reminder]:
    """Create a reminder. The same request again is safe."""
    return saved(reminders.create(current.get(), _spec(body)))


@router.post("/v1/reminders/batch")
def create_reminders(body: Batch) -> BatchResults:
    """Create up to 100 reminders, with a result for each, in order."""
    return batches.save_each(
        body.items, NewReminder, lambda valid: reminders.create_each(current.get(), [_spec(item) for item in valid])
    )


@router.get("/v1/reminders")
def list_reminders(
    key: QueryText = None,
    subject: QueryText = None,
    state: State | None = None,
    destination: QueryName = None,
    due: bool = False,
    since: QueryTime = None,
    until: QueryTime = None,
    order: Order = None,
    limit: Limit = 100,
    cursor: Cursor = None,
) -> Page[Reminder]:
    """List reminders, or with since, until or order a destination's history. An empty page may have a next one."""
    filters = Filters(key, subject, state, destination, due, Period(since, until), order)
    return reminder_views.find(current.get(), Paging(limit, cursor), filters)


@router.get("/v1/reminders/<id>")
def get_reminder(id: PathName) -> Reminder:
    """Get a reminder by its id."""
    return reminder_views.get(current.get(), id)


@router.post(
    "/v1/reminders/cancel",
    responses=replies(Reminder, {200: "Cancelled", 202: "An attempt is in flight; none follows it"}),
)
def cancel_reminder(body: Target) -> Response[Reminder]:
    """Cancel a reminder."""
    reminder = reminders.cancel(current.get(), body.reminder_id())
    return reply(200 if reminder.state == states.CANCELLED else 202, reminder)


@router.post("/v1/reminders/retry")
def retry_reminder(body: Retry) -> Reminder:
    """Send a failed or unknown reminder again, under the same id."""
    return reminders.retry(
        current.get(),
        body.reminder_id(),
        allow_duplicate=body.allow_duplicate,
        expected_attempts=body.expected_attempt_count,
    )


@router.post("/v1/reminders/retry-all")
def retry_all(body: RetryAll) -> Page[str]:
    """Retry a page of a destination's failed or unknown reminders. Those that cannot be retried are passed over."""
    paging = Paging(body.limit, body.cursor)
    return reminders.retry_all(
        current.get(),
        body.destination,
        body.state,
        paging,
        only=body.keys,
        unchanged_since=body.unchanged_since,
        allow_duplicate=body.allow_duplicate,
        dry_run=body.dry_run,
    )


@router.post("/v1/reminders/replay")
def replay_reminders(body: NewReplay) -> Replay:
    """Send a page of a destination's delivered reminders again, each with its first body and id."""
    period = Period(body.since, body.until)
    paging = Paging(body.limit, body.cursor)
    return replays.replay(current.get(), body.key, body.destination, period, paging, dry_run=body.dry_run)


@router.post("/v1/reminders/resolve")
def resolve_reminder(body: Resolve) -> Reminder:
    """Settle an unknown reminder as delivered or failed."""
    return reminders.resolve(current.get(), body.reminder_id(), body.state, body.note, body.expected_attempt_count)
