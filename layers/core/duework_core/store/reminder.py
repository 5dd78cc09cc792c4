"""A reminder's row. Its transitions are in reminders.py."""

from datetime import datetime
from typing import Any

from pynamodb.attributes import BooleanAttribute, UnicodeAttribute

from duework_core.domain import keys, states
from duework_core.store.attributes import Count, Instant, Json
from duework_core.store.items import MAIN, Record, due_key, open_key


class Reminder(Record):
    KIND = "reminder"

    key = UnicodeAttribute(attr_name="k")
    type = UnicodeAttribute(attr_name="t")
    due_at = Instant(attr_name="da")
    deliver_by = Instant(attr_name="db", null=True)
    next_attempt_at = Instant(attr_name="na", null=True)
    booked_at = Instant(attr_name="sa", null=True)  # while queued, if that is later than next_attempt_at
    opened_at = Instant(attr_name="op")
    token = UnicodeAttribute(attr_name="tk", null=True)
    attempt_count = Count(attr_name="n", default=0)
    attempt_open = BooleanAttribute(attr_name="ao", null=True)
    attempts = Json(attr_name="at", null=True)
    retries = Json(attr_name="rs", null=True)  # an operator's: [when, who]
    attempts_before_retry = Count(attr_name="nb", null=True)
    first_attempt_at = Instant(attr_name="fa", null=True)
    cancel_asked = BooleanAttribute(attr_name="cq", null=True)
    maybe_sent = BooleanAttribute(attr_name="ms", null=True)
    possible_duplicate = BooleanAttribute(attr_name="pd", null=True)

    # What its owner was when it made this.
    reservation_id = UnicodeAttribute(attr_name="hi", null=True)
    reservation_version = Count(attr_name="hv", null=True)
    expires_at = Instant(attr_name="xa", null=True)
    rule_id = UnicodeAttribute(attr_name="ri", null=True)
    rule_revision = Count(attr_name="rv", null=True)

    @classmethod
    def new(cls, key: str, *, due_at: datetime, shards: int, now: datetime, **fields: Any) -> "Reminder":
        id = keys.reminder_id(key)
        opened_at = max(due_at, now)  # a due time in the past is not the service running late
        return cls(
            cls.pk_of(id),
            MAIN,
            key=key,
            state=states.PENDING,
            shard=keys.shard_of(id, shards),
            due_at=due_at,
            next_attempt_at=opened_at,
            wake_at=opened_at,
            opened_at=opened_at,
            created_at=now,
            updated_at=now,
            **fields,
        )

    def is_whole(self) -> bool:
        needs = [
            (self.state in states.OPEN, self.next_attempt_at and self.wake_at),
            (self.state in states.RESOLVED, self.ended_at),
            (self.attempt_open, self.first_attempt_at),
            (self.type in (states.EXPIRING, states.NOTICE), self.reservation_id and self.expires_at),
            (self.attempts, all(each["n"] and each["at"] for each in self.attempts or [])),
        ]
        return super().is_whole() and all(present for applies, present in needs if applies)

    @property
    def handle(self) -> str:
        return self.key or self.id

    @property
    def send_at(self) -> datetime:
        return max(self.next_attempt_at, self.booked_at or self.next_attempt_at)

    @property
    def is_notice(self) -> bool:
        """A notice tells a program what became of its work. It is never cancelled, and never given up."""
        return self.type == states.NOTICE

    def derived(self) -> dict[str, Any]:
        group = "open" if self.state in states.OPEN else self.state
        listed = group in ("open", states.UNKNOWN, states.FAILED)
        leased = self.state in states.LEASED
        return {
            "due_key": due_key(self.destination, self.shard, leased=leased) if group == "open" else None,
            "open_key": open_key(self.destination, self.shard, group) if listed else None,
            "open_at": self.opened_at if listed else None,
            "list_key": f"rule#{self.rule_id}" if self.rule_id and self.state in states.UNRESOLVED else None,
        }

    def archived(self) -> dict[str, Any]:
        names = ("type", "due_at", "attempt_count", "first_attempt_at", "reservation_id", "rule_id")
        doubts = {"possible_duplicate": bool(self.possible_duplicate), "maybe_sent": bool(self.maybe_sent)}
        return super().archived() | self.values(*names) | doubts
