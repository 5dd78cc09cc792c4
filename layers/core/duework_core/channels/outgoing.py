from dataclasses import dataclass
from typing import Any

from duework_core.domain.content import Content
from duework_core.domain.keys import compact
from duework_core.domain.outcomes import Result
from duework_core.domain.times import stamp
from duework_core.store.items import Lane, Reminder

EXCERPT_CHARACTERS = 200


@dataclass(frozen=True)
class Outgoing:
    lane: Lane
    reminder: Reminder
    content: Content

    def body(self) -> str:
        """The same on every attempt: nothing in it depends on the attempt or the time."""
        reminder = self.reminder
        data: dict[str, Any] = {"id": reminder.id, "key": reminder.key, "subject": reminder.subject}
        data |= self.content | {"reservation": None}
        if reminder.reservation_id:
            data["reservation"] = {
                "id": reminder.reservation_id,
                "expires_at": stamp(reminder.expires_at),
                "version": reminder.reservation_version,
            }
        if reminder.rule_id:
            data["rule"] = {"id": reminder.rule_id, "revision": reminder.rule_revision}
        return compact({"type": reminder.type, "timestamp": stamp(reminder.due_at), "data": data})

    def server_error(self, status: int, reason: str, detail: str | None) -> Result:
        """A gateway can answer 500, 502 or 504 after the service behind it has accepted."""
        doubtful = self.lane.on_unknown == "hold" and status in (500, 502, 504)
        return Result("unknown" if doubtful else "retryable", reason, detail)
