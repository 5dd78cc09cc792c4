"""Storing what a provider reports of a message after it has taken it. A bounce can still cause a fallback."""

from datetime import datetime

from duework_core.channels.recipients import normal_form
from duework_core.domain import receipts, states
from duework_core.runtime.services import Runtime
from duework_core.sending import claims, endings, withholding
from duework_core.store import opt_outs, table
from duework_core.store import reminder_transitions as transitions
from duework_core.store.lanes import read_lanes
from duework_core.store.record import Change
from duework_core.store.reminders import Reminder
from duework_core.store.writes import retry_lost_race, save_change


@retry_lost_race
def take(runtime: Runtime, id: str, status: str, at: datetime) -> Reminder | None:
    """Store a receipt, unless it is a repeat or tells nothing new. Return the reminder, if it still exists."""
    now = runtime.now()
    reminder = table.get(runtime, Reminder, id)
    if reminder is None or not reminder.tried_at or status in (reminder.receipts or {}):
        return reminder
    if status == receipts.TAKEN and reminder.state in states.RESOLVED:
        return reminder
    if status == receipts.COMPLAINED and (recipient := withholding.recipient_of(reminder)):
        opt_outs.begin(runtime)
        opt_outs.change(runtime, normal_form(recipient), reminder.destination, "complaint", is_removed=False, now=now)
    change = Change(transitions.add_receipt(reminder, status, at, now=now))
    lanes = read_lanes(runtime, [reminder.destination])
    if change.row.state == states.DELIVERED:  # otherwise it takes effect when the attempt finishes
        events = [status] if reminder.state == states.DELIVERED else None
        change = endings.with_report_and_fallback(runtime, change.row, lanes, events=events, now=now)
    change = save_change(runtime, change)
    runtime.log.info("receipt", extra={"id": change.row.id, "key": change.row.key, "status": status})
    claims.hand_off(runtime, change.rows)
    return change.row
