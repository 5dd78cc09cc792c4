"""What a receiver is told. It depends on the reminder alone, which an erasure or a timer's change can alter."""

from typing import Any

from duework_core.channels.channel import Channel
from duework_core.domain import numbers
from duework_core.domain.content import Content, in_zone
from duework_core.domain.times import stamp
from duework_core.store import owner_kinds
from duework_core.store.reminders import Reference, Reminder


def of(reminder: Reminder, channel: Channel, stored: Content) -> tuple[Content, str]:
    """Return the content as the channel sends it, and the whole event. Raise ValueError if it does not suit."""
    if "body" in stored:
        if not channel.reaches_a_program:
            raise ValueError("a replay is only for a program")
        return {}, stored["body"]
    times = {"due_at": reminder.due_at, "expires_at": reminder.expires_at, "at": reminder.timer_at}
    rendered = channel.render(stored, in_zone(times, reminder.timezone))
    return rendered, _body(reminder, rendered)


def type_of(reminder: Reminder) -> str:
    return reminder.event_type or reminder.type


def _body(reminder: Reminder, content: Content) -> str:
    data: dict[str, Any] = {
        **(reminder.repeats or Reference(id=reminder.id, key=reminder.key)),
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
    return numbers.dumps({"type": type_of(reminder), "timestamp": stamp(reminder.due_at), "data": data})
