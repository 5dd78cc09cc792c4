"""Showing a reminder."""

from contextlib import suppress
from datetime import datetime

from aws_lambda_powertools.event_handler.api_gateway import Router

from duework_core.api.call import Call, PathName, current
from duework_core.api.reminders import effects
from duework_core.api.reminders.why import why
from duework_core.api.views import content_of, show_record
from duework_core.channels import CHANNELS
from duework_core.domain import states, traces
from duework_core.domain.content import Content
from duework_core.domain.decision import Wait
from duework_core.domain.errors import NotFound
from duework_core.domain.times import from_millis
from duework_core.models import reminders as models
from duework_core.sending import decisions, event, heartbeats
from duework_core.store import owner_kinds, table
from duework_core.store.lanes import Lanes, read_lanes
from duework_core.store.reminders import Reminder, StoredAttempt

router = Router()


@router.get("/v1/reminders/<id>")
def get_reminder(id: PathName) -> models.Reminder:
    """Get a reminder by its id."""
    call = current.get()
    return view(call, require(call, id))


def require(call: Call, id: str) -> Reminder:
    reminder = table.get(call.runtime, Reminder, id)
    if reminder is None:
        raise NotFound("reminder with that key or id")
    return reminder


def view(call: Call, row: Reminder, lanes: Lanes | None = None) -> models.Reminder:
    settings = call.runtime.settings
    now = call.now()
    lanes = lanes or read_lanes(call.runtime, [row.destination])
    row = heartbeats.put_off(call.runtime, [row]).get(row.id, row)
    if not settings.retention.keeps_transport(row.ended_at, now):
        row = row.copy()
        row.remove_transport_details()
    actions = effects.of(call, row, lanes, now)
    parts = content_of(call, row)
    return show_record(
        models.Reminder,
        row,
        parts,
        trace_id=traces.trace_id(row.traceparent),
        window_in_force=decisions.window_in_force(row, lanes) if row.state in states.OPEN else None,
        actions=actions,
        earlier_resolutions=[
            models.Resolution(at=from_millis(at), by=by, state=state, note=note)
            for at, by, state, note in row.earlier_resolutions or []
        ],
        next_attempt_at=_next_attempt_at(call, row, lanes, now),
        attempts=[_attempt_view(each) for each in row.attempts or []],
        retries=[models.Retry(at=from_millis(at), by=by) for at, by in row.retries or []],
        cancel_requested=bool(row.cancel_asked),
        can_retry="retry" in actions,
        ended_by=row.ended_by if row.ended_at else None,
        receipt=receipt_of(row),
        would_send=_would_send(row, parts, lanes) if row.reason == states.SHADOW else None,
        why=why_of(call, row, lanes, actions),
    )


def why_of(call: Call, row: Reminder, lanes: Lanes, actions: dict[str, str] | None = None) -> str:
    now = call.now()
    can_retry = row.state == states.FAILED and "retry" in (
        effects.of(call, row, lanes, now) if actions is None else actions
    )
    # Fallbacks, and the reminders of a rule, are suppressed only when they would start.
    may_be_refused = row.is_waiting and (row.fallback_for or row.rule_id)
    refusals = owner_kinds.refusals(call.runtime, [row], now) if may_be_refused else {}
    refusal = refusals.get(row.id) or (effects.withheld(call, row, lanes) if row.is_waiting else None)
    return why(call.runtime.settings, row, lanes, can_retry=can_retry, refusal=refusal, now=now)


def _would_send(row: Reminder, parts: Content, lanes: Lanes) -> dict[str, str | None] | None:
    with suppress(KeyError, ValueError):  # its content or its destination has gone
        rendered, _ = event.of(row, CHANNELS[lanes.destinations[row.destination].channel], parts)
        message = rendered["message"] or {}
        shown = {"recipient": rendered["recipient"], "title": message.get("title"), "text": message.get("text")}
        return shown if parts else None
    return None


def receipt_of(reminder: Reminder) -> models.EmailReceipt | None:
    return models.EmailReceipt(status=reminder.receipt[0], at=reminder.receipt[1]) if reminder.receipt else None


def _attempt_view(attempt: StoredAttempt) -> models.Attempt:
    return models.Attempt(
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
