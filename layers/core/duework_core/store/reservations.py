"""A reservation's row and its transitions. The code calls a reservation a hold."""

from collections.abc import Sequence
from datetime import datetime
from typing import Self

from pynamodb.attributes import UnicodeAttribute, UnicodeSetAttribute
from pynamodb.expressions.condition import And, Condition

from duework_core.domain import holds, keys, states
from duework_core.domain.calendars import DAY
from duework_core.domain.retention import Retention
from duework_core.domain.stock import Share
from duework_core.domain.times import EPOCH, stamp
from duework_core.store.attributes import Instant, Integer, Json
from duework_core.store.items import MAIN, Item
from duework_core.store.lanes import Lanes
from duework_core.store.owner import TimedOwner
from duework_core.store.pool_links import PoolLink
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
    later_notice_keys = Json[list[str] | None](attr_name="nl", null=True)  # of a booking's changes and its release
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
        return [*warnings, *filter(None, [notice_key]), *(self.later_notice_keys or [])]

    def quantity_of(self, pool: str, generation: str | None) -> int:
        return sum(each.quantity for each in self.shares if each.pool == pool and generation in (None, each.generation))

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

    def rebooked(self, state: str, actor: str, retention: Retention, now: datetime) -> Self:
        """Return a booking as released, or as about to change. If it has been archived, it must be again."""
        if state == self.state and self.ttl is None:
            return self.revised(self.expires_at, now)
        hold = self.ended(state, self.ended_by if state == self.state else actor, now)
        hold.ttl = None
        if not self.keeps_content(retention, now):  # the purge may be late, and the new end would show it again
            hold.set_content(None)
        return hold

    def is_valid(self) -> bool:
        return super().is_valid() and all(share.quantity > 0 for share in self.shares)

    def links(self, retention: Retention) -> list[PoolLink]:
        """Return its entries in its pools' lists. Until it has a TTL, they must outlast any that it may get."""
        ttl = self.ttl or retention.removal_at(max(self.expires_at, self.ended_at or EPOCH)) + 3 * DAY
        return [PoolLink.of(share, self.id, self.expires_at, ttl) for share in self.shares]

    def announcements(self, retention: Retention) -> Sequence[Item]:
        changed = self.changed_fields
        has_ended_late = "ended_at" in changed and self.ended_at > self.expires_at + DAY
        needs_links = self.version == 1 or has_ended_late or changed & {"stored_shares", "expires_at", "ttl", "format"}
        return self.links(retention) if needs_links else []

    def archive_fields(self) -> dict[str, object]:
        facts = {"facts": keys.compact_json({"items": self.items})} if self.items else {}
        return {**super().archive_fields(), "expires_at": self.expires_at, **facts}
