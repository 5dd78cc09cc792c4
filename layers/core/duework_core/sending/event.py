"""What a receiver is told. It is the same on every attempt: nothing in it depends on the attempt or the time."""

from typing import Any

from duework_core.domain import numbers
from duework_core.domain.content import Content
from duework_core.domain.times import stamp
from duework_core.store import owner_kinds
from duework_core.store.reminders import Reminder


def body(reminder: Reminder, content: Content) -> str:
    data: dict[str, Any] = {
        "id": reminder.id,
        "key": reminder.key,
        "subject": reminder.subject,
        "destination": reminder.destination,
        **content,
        "reservation": None,
    }
    if kind := owner_kinds.kind_of(reminder):
        data[kind.KIND] = kind.event_fields(reminder)
    if reminder.fallback_for:
        data["fallback_for"] = reminder.fallback_for
    if reminder.report_of:
        data["reminder"] = reminder.report_of
    return numbers.dumps({"type": reminder.type, "timestamp": stamp(reminder.due_at), "data": data})
