"""Stored items as callers see them. TTL can run days late, so what is past its class is hidden here."""

from typing import Any

from duework_core.api import responses
from duework_core.api.call import Call
from duework_core.api.why import why
from duework_core.domain import content, states
from duework_core.domain.recurrence import Recurrence
from duework_core.domain.times import from_millis
from duework_core.store import lanes, rules
from duework_core.store.items import Lane, Record, Reminder, Reservation, Rule
from duework_core.store.lanes import Lanes


def _copied(item: object, *names: str) -> dict[str, Any]:
    return {name: getattr(item, name) for name in names}


def _has_content(call: Call, record: Record) -> bool:
    return record.has_content and call.runtime.settings.retention.keeps_content(record.ended_at, call.now())


def _record(call: Call, record: Record) -> dict[str, Any]:
    parts = content.decode(call.table.content(record) if _has_content(call, record) else None)
    names = ("id", "destination", "state", "subject", "created_at", "updated_at", "ended_at", "erased_at")
    return _copied(record, *names) | {name: parts.get(name) for name in ("recipient", "message", "payload")}


def destination(lane: Lane, known: Lanes) -> dict[str, Any]:
    names = ("name", "channel", "url", "sender", "rate_per_second", "on_unknown", "created_at", "updated_at")
    return _copied(lane, *names) | {"paused": known.is_paused(lane.name)}


def reminder(call: Call, row: Reminder, known: Lanes | None = None) -> responses.Reminder:
    now = call.now()
    if not call.runtime.settings.retention.keeps_transport(row.ended_at, now):
        row = row.changed(attempts=None)
    attempts = [
        responses.Attempt(
            number=each["n"],
            started_at=from_millis(each["at"]),
            outcome=each.get("o"),
            reason=each.get("r"),
            detail=each.get("d"),
        )
        for each in row.attempts or []
    ]
    can_retry = _has_content(call, row) and not row.cancel_asked
    return responses.Reminder(
        **_record(call, row),
        **_copied(row, "key", "type", "reservation_id", "rule_id", "reason", "due_at", "deliver_by", "attempt_count"),
        next_attempt_at=None if row.attempt_open else row.next_attempt_at,
        attempts=attempts,
        possible_duplicate=bool(row.possible_duplicate),
        maybe_sent=bool(row.maybe_sent),
        cancel_requested=bool(row.cancel_asked),
        why=why(row, known or lanes.read([row.destination]), can_retry=can_retry, now=now),
    )


def reservation(call: Call, hold: Reservation) -> responses.Reservation:
    return responses.Reservation(
        **_record(call, hold),
        **_copied(hold, "expires_at", "expiry_destination", "remind_before_seconds"),
        version=hold.public_version,
        reminders=hold.reminder_keys,
    )


def rule(call: Call, row: Rule) -> responses.Rule:
    recurrence = Recurrence.of(row.schedule)
    # The stored next_at is past what the look-ahead has made. Callers mean the next time that it fires.
    coming = filter(None, (row.next_at, recurrence.first_after(call.now())))
    return responses.Rule(
        **_record(call, row),
        **_copied(
            row,
            "schedule",
            "catch_up",
            "revision",
            "revised_at",
            "revised_by",
            "skipped_count",
            "last_skipped",
        ),
        description=recurrence.describe(),
        next_at=min(coming, default=None) if row.state in (states.ACTIVE, states.FINISHED) else None,
        open_reminders=[each.key for each in rules.open_reminders(call.table, row, most=100)],
    )
