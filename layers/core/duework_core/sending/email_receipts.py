"""Storing what SES reports of an email after it has taken it. A bounce can still cause a fallback."""

from datetime import datetime

from duework_core.domain import states
from duework_core.runtime.services import Runtime
from duework_core.sending import endings
from duework_core.store import reminder_transitions as transitions
from duework_core.store import table
from duework_core.store.lanes import read_lanes
from duework_core.store.record import Change
from duework_core.store.reminders import Reminder
from duework_core.store.writes import retry_lost_race, save_change


@retry_lost_race
def store(runtime: Runtime, id: str, status: str, at: datetime, *, now: datetime) -> Change[Reminder] | None:
    """Store a receipt. Return None if it is a repeat, or is about a reminder that is gone."""
    reminder = table.get(runtime, Reminder, id)
    if reminder is None or not reminder.attempt_count or status in (reminder.receipts or {}):
        return None
    change = Change(transitions.add_receipt(reminder, status, at, now=now))
    lanes = read_lanes(runtime, [reminder.destination])
    if change.row.state == states.DELIVERED:  # otherwise it takes effect when the attempt finishes
        events = [status] if reminder.state == states.DELIVERED else None
        change = endings.with_report_and_fallback(runtime, change.row, lanes, events=events, now=now)
    return save_change(runtime, change)
