"""A reservation's row and its transitions. The code calls a reservation a hold."""

from datetime import datetime
from typing import Self

from pynamodb.attributes import UnicodeAttribute, UnicodeSetAttribute
from pynamodb.expressions.condition import And, Condition

from duework_core.domain import holds, keys, states
from duework_core.domain.retention import Retention
from duework_core.domain.stock import Share
from duework_core.domain.times import stamp
from duework_core.store.attributes import Instant, Integer, Json
from duework_core.store.items import MAIN
from duework_core.store.lanes import Lanes
from duework_core.store.owner import TimedOwner
from duework_core.store.reminders import HeldItem, Reminder


class Reservation(TimedOwner):
    KIND = "reservation"
    LANE = "_expiries"
    RUNS_AHEAD = False

    expires_at = Instant(attr_name="xa")
    public_version = Integer(attr_name="hv")  # the one that callers see, which a lease does not raise
    expiry_destination = UnicodeAttribute(attr_name="xd")
    remind_before_seconds = Json[list[int]](attr_name="rb")
    reminder_count = Integer(attr_name="n")  # of the warnings that it has ever made
    # After each restore: how many warnings it had made, and what is added to the numbers of those that follow.
    number_floors = Json[list[tuple[int, int]] | None](attr_name="nf", null=True)
    stored_shares = Json[list[Share] | None](attr_name="it", null=True)
    notify_on = Json[list[str] | None](attr_name="no", null=True)
    notice_key = UnicodeAttribute(attr_name="nk", null=True)  # of a confirm or a cancel
    allowed_ids = UnicodeSetAttribute(attr_name="li", null=True)  # of the warnings that may start

    @classmethod
    def new(cls, id: str, lanes: Lanes, *, expires_at: datetime, now: datetime) -> "Reservation":
        hold = cls(cls.pk_of(id), MAIN)
        hold.state = states.HELD
        hold.shard = lanes.shard_for(cls.LANE, id)
        hold.expires_at = hold.wake_at = expires_at
        hold.public_version = 1
        hold.reminder_count = 0
        hold.created_at = hold.updated_at = now
        return hold

    @classmethod
    def list_key_of(cls, shard: int) -> str:
        return f"_shares#{shard}"

    @classmethod
    def id_in(cls, reminder: Reminder) -> str | None:
        return reminder.reservation_id

    @classmethod
    def start_condition(cls, reminder: Reminder, now: datetime) -> Condition | None:
        if reminder.is_notice:
            return None
        return And(cls.state == states.HELD, cls.allowed_ids.contains(reminder.first_id) & (cls.expires_at > now))

    @classmethod
    def refusal(cls, owner: Self | None, reminder: Reminder, now: datetime) -> str | None:
        if owner is None or owner.state not in (states.HELD, states.EXPIRED):
            return "reservation_not_held"
        if reminder.first_id not in (owner.allowed_ids or ()):
            return "reservation_changed"
        return "too_late" if owner.state == states.EXPIRED or owner.expires_at <= now else None

    @classmethod
    def event_fields(cls, reminder: Reminder) -> dict[str, object]:
        return {
            "id": reminder.reservation_id,
            "expires_at": stamp(reminder.expires_at),
            "version": reminder.reservation_version,
            "items": reminder.reservation_items or [],
        }

    @property
    def shares(self) -> list[Share]:
        return [Share(*each) for each in self.stored_shares or []]

    @property
    def items(self) -> list[HeldItem]:
        return [HeldItem(pool=share.pool, quantity=share.quantity) for share in self.shares]

    @property
    def is_open(self) -> bool:
        return self.state == states.HELD

    @property
    def due_at(self) -> datetime | None:
        return self.expires_at if self.is_open else None

    @property
    def overdue_key(self) -> str:
        return keys.notice_key(self.id)

    @property
    def reminder_keys(self) -> list[str]:
        warnings = [self.warning_key(n + 1) for n in range(self.reminder_count)]
        notice_key = keys.notice_key(self.id) if self.state == states.EXPIRED else self.notice_key
        return [*warnings, notice_key] if notice_key else warnings

    def warning_key(self, position: int) -> str:
        return holds.warning_key(self.id, position, self.number_floors or [])

    def take_next_warning_key(self, number_floor: int) -> str:
        """Count one more warning, and return its key. A restore raises `number_floor`, so that no key is reused."""
        if number_floor > max((floor for _, floor in self.number_floors or []), default=0):
            self.number_floors = [*(self.number_floors or []), (self.reminder_count, number_floor)]
        self.reminder_count += 1
        return self.warning_key(self.reminder_count)

    def new_reminder(self, key: str, lanes: Lanes, *, type: str, due_at: datetime, now: datetime) -> Reminder:
        """Return a warning or a notice of this hold, as yet with no content."""
        is_warning = type == states.EXPIRING
        destination = self.destination if is_warning else self.expiry_destination
        reminder = Reminder.new(key, lanes, type=type, destination=destination, due_at=due_at, now=now)
        reminder.subject = self.subject
        reminder.generation = self.generation
        reminder.traceparent = self.traceparent
        if is_warning:
            reminder.inherit_envelope(self)
        reminder.reservation_id = self.id
        reminder.reservation_version = self.public_version
        reminder.reservation_items = self.items or None
        reminder.expires_at = self.expires_at
        return reminder

    def revised(self, expires_at: datetime, now: datetime) -> Self:
        """Return its next version, which ends at `expires_at`."""
        hold = self.copy()
        hold.public_version += 1
        hold.updated_at = now
        if expires_at != self.expires_at:
            hold.expires_at = hold.wake_at = expires_at
            hold.leased_until = None
        return hold

    def ended(self, state: str, actor: str | None, now: datetime) -> Self:
        hold = self.revised(self.expires_at, now)
        hold.state = state
        hold.ended_at = now
        hold.ended_by = actor
        return hold

    def released(self, actor: str, retention: Retention, now: datetime) -> Self:
        """Mark the hold released, and restart its retention. The purge then archives it again."""
        hold = self.ended(states.RELEASED, actor, now)
        hold.ttl = None
        if not self.keeps_content(retention, now):  # the purge may be late, and the new end would show it again
            hold.set_content(None)
        return hold

    def is_valid(self) -> bool:
        return super().is_valid() and all(share.quantity > 0 for share in self.shares)

    def derive(self) -> None:
        super().derive()
        counts_in_pools = self.shares and self.state in (states.HELD, states.CONFIRMED) and self.ttl is None
        self.list_key = self.list_key_of(self.shard) if counts_in_pools else None

    def archive_fields(self) -> dict[str, object]:
        facts = {"facts": keys.compact_json({"items": self.items})} if self.items else {}
        return {**super().archive_fields(), "expires_at": self.expires_at, **facts}
