"""Creating, cancelling, retrying and resolving reminders."""

from contextlib import suppress
from datetime import datetime

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.api_gateway import Router

from duework_core.api import batches, checks, pages, saving
from duework_core.api.call import Call, current, replies, reply, saved
from duework_core.api.pages import Millis
from duework_core.api.reminders import effects
from duework_core.api.reminders.views import require, view
from duework_core.api.views import has_content
from duework_core.domain import keys, reminders, states
from duework_core.domain.errors import Conflict, Invalid, Refusal
from duework_core.domain.times import END_OF_TIME, after, from_millis, stamp, to_millis
from duework_core.models import reminders as models
from duework_core.models.common import BatchResults
from duework_core.sending import claims, endings, superseding
from duework_core.store import entries, lookups
from duework_core.store import reminder_transitions as transitions
from duework_core.store.items import Entry
from duework_core.store.lanes import Lanes, read_lanes
from duework_core.store.record import Change
from duework_core.store.reminders import Reminder
from duework_core.store.writes import retry_lost_race, save, save_change

router = Router()


@router.post("/v1/reminders", responses=replies(models.Reminder, {200: "Created before", 201: "Created"}))
def create_reminder(body: models.NewReminder) -> Response[models.Reminder]:
    """Create a reminder. The same request again is safe."""
    call = current.get()
    lanes = read_lanes(call.runtime, body.destinations)
    reminder, created = _save_once(call, body, lanes)
    response = saved(view(call, reminder, lanes), created)
    claims.hand_off(call.runtime, [reminder], lanes)
    return response


@router.post("/v1/reminders/batch")
def create_reminders(body: models.Batch) -> BatchResults:
    """Create up to 100 reminders, with a result for each, in order."""
    call = current.get()
    items = batches.parse(body.items, models.NewReminder)
    valid = [item for item in items if not isinstance(item, Invalid)]
    lanes = read_lanes(call.runtime, (name for item in valid for name in item.destinations))
    stored: dict[str, Reminder] = {}

    def create(item: models.NewReminder) -> Response[models.Reminder]:
        stored[item.key], created = _save_once(call, item, lanes)
        return saved(view(call, stored[item.key], lanes), created)

    results = batches.run(items, create, key=lambda item: item.key)
    claims.hand_off(call.runtime, list(stored.values()), lanes)
    return results


def _save_once(call: Call, body: models.NewReminder, lanes: Lanes) -> tuple[Reminder, bool]:
    def create() -> Reminder:
        now = call.now()
        due_at = body.due_at or after(now, body.delay_seconds or 0)
        checks.check_request(lanes, body, {"due_at": due_at})
        if body.deliver_by and body.deliver_by <= due_at:
            raise Invalid("deliver_by: must be later than the due time.")
        reminder = Reminder.new(body.key, lanes, type=states.DUE, destination=body.destination, due_at=due_at, now=now)
        saving.fill_record(call, lanes, reminder, body, "due_at")
        return save(call.runtime, reminder)

    return saving.create_once(call, Reminder, keys.reminder_id(body.key), body.fingerprint(), create, id_field="key")


@router.post(
    "/v1/reminders/cancel",
    responses=replies(models.Reminder, {200: "Cancelled", 202: "An attempt is in flight; none follows it"}),
)
def cancel_reminder(body: models.Target) -> Response[models.Reminder]:
    """Cancel a reminder."""
    call = current.get()
    reminder = save_cancelled(call, body.reminder_id())
    return reply(200 if reminder.state == states.CANCELLED else 202, view(call, reminder))


@retry_lost_race
def save_cancelled(call: Call, id: str, *, even_notice: bool = False) -> Reminder:
    """Cancel a reminder, or flag it while an attempt is open."""
    reminder = require(call, id)
    if reminder.state == states.CANCELLED:
        return reminder
    is_notice = reminder.is_notice and not even_notice
    reminders.check_cancel(reminder.state, is_notice=is_notice, fallback_key=reminder.fallback_key)
    audit = [call.audit("reminder.cancel", key=reminder.key)] if reminder.state == states.UNKNOWN else []
    now = call.now()
    change = Change(
        transitions.cancel(reminder, call.actor, now=now), superseding.withdraw(call.runtime, reminder, now)
    )
    result = save_change(call.runtime, change, *audit)
    claims.hand_off_again(call.runtime, result.made)
    return result.row


@router.post("/v1/reminders/resolve")
@retry_lost_race
def resolve_reminder(body: models.Resolve) -> models.Reminder:
    """Settle an unknown reminder as delivered or failed."""
    call = current.get()
    runtime = call.runtime
    reminder = require(call, body.reminder_id())
    now = call.now()
    if (reminder.state, reminder.reason) == (body.state, "resolved"):
        return view(call, reminder)
    reminders.check_resolve(reminder.state)
    reminders.check_attempt_count(reminder.attempt_count, body.expected_attempt_count)
    audit = call.audit("reminder.resolve", key=reminder.key, state=body.state, note=body.note)
    resolved = transitions.resolve(reminder, body.state, call.actor, body.note, now=now)
    change = endings.with_report_and_fallback(runtime, resolved, read_lanes(runtime, [reminder.destination]), now=now)
    change = save_change(runtime, change, audit)
    claims.hand_off(runtime, change.made)
    return view(call, change.row)


@router.post("/v1/reminders/retry")
def retry_reminder(body: models.RetryReminder) -> models.Reminder:
    """Send a failed or unknown reminder again, under the same id."""
    call = current.get()
    id = body.reminder_id()
    reminder = _save_retried(call, id, body.expected_attempt_count, body.allow_duplicate, call.now(), is_alone=True)
    claims.hand_off(call.runtime, [reminder])
    return view(call, reminder)


def _check_retry(call: Call, reminder: Reminder, *, allow_duplicate: bool) -> None:
    reminders.check_retry(
        reminder.state,
        has_content=has_content(call, reminder),
        cancel_asked=bool(reminder.cancel_asked),
        fallback_key=reminder.fallback_key,
        allow_duplicate=allow_duplicate,
    )
    lanes = read_lanes(call.runtime, [reminder.destination])
    if cause := effects.why_no_retry(call, reminder, lanes, call.now()):
        raise Conflict("not_retryable", f"A retry would not be sent, because {cause}.", state=reminder.state)


@retry_lost_race
def _save_retried(
    call: Call, id: str, expected_attempts: int | None, allow_duplicate: bool, now: datetime, *, is_alone: bool = False
) -> Reminder:
    reminder = require(call, id)
    reminders.check_attempt_count(reminder.attempt_count, expected_attempts)
    _check_retry(call, reminder, allow_duplicate=allow_duplicate)
    audit = call.audit("reminder.retry", key=reminder.key, destination=reminder.destination, was=reminder.state)
    return save(call.runtime, transitions.retry(reminder, call.actor, now=now), *([audit] if is_alone else []))


@router.post("/v1/reminders/retry-all")
def retry_all(body: models.RetryAll) -> models.Retried:
    """Retry a page of a destination's failed or unknown reminders. Those that cannot be retried are passed over."""
    call = current.get()
    runtime = call.runtime
    now = call.now()
    lanes = read_lanes(runtime, [body.destination])
    checks.destination(lanes, body.destination)
    reminders.check_duplicate(body.state, allow_duplicate=body.allow_duplicate)
    began, position = pages.start(body.cursor, tuple[Millis, pages.InOrder]) or (to_millis(now), None)
    if body.keys is None:
        shards = lanes.shards_of([body.destination])
        found, position = pages.read_in_order(Reminder, shards, body.state, position, body.limit)
    else:
        found = [row for row in lookups.reminders_by_key(runtime, body.keys) if row.destination == body.destination]
        position = None

    def retried(row: Reminder) -> Reminder | None:
        if (superseding.with_present_cutoff(runtime, row).superseded_at or END_OF_TIME) <= now:
            return None  # the person would get a run of old messages. One can still be retried by its key.
        with suppress(Refusal):
            _check_retry(call, row, allow_duplicate=body.allow_duplicate)
            return row if body.dry_run else _save_retried(call, row.id, row.attempt_count, body.allow_duplicate, now)
        return None

    rows = [row for row in found if row.state == body.state and row.updated_at <= (body.unchanged_since or END_OF_TIME)]
    as_of = body.unchanged_since or from_millis(began)
    if body.cursor or body.unchanged_since:  # one that fails again at once must not be met by a later page or a repeat
        rows = [row for row in rows if not row.retries or row.opened_at < as_of]
    entry = _audit_of_retry_all(call, body, as_of) if rows and not body.dry_run else None
    done = [row for row in runtime.threads.each(retried, rows) if row]
    claims.hand_off(runtime, done, lanes)
    if entry and done:
        save(runtime, entries.with_more_counted(entry, len(done)))
    sentences = (
        runtime.threads.each(lambda row: effects.of_retry(call, row, lanes, now), done) if body.dry_run else None
    )
    next_cursor = pages.cursor(position and (began, position))
    return models.Retried(items=[row.key for row in done], next_cursor=next_cursor, effects=sentences)


def _audit_of_retry_all(call: Call, body: models.RetryAll, as_of: datetime) -> Entry:
    """Return the audit entry that all of its pages share. The first saves it before it retries anything."""
    new = call.audit("reminder.retry_all", destination=body.destination, was=body.state, as_of=stamp(as_of), count=0)
    return entries.audit_of_earlier_page(new) or save(call.runtime, new)
