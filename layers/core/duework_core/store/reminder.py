"""A reminder's row. Its transitions are in reminders.py."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from pynamodb.attributes import BooleanAttribute, UnicodeAttribute

from duework_core.domain import keys, receipts, states
from duework_core.domain.timers import Standing
from duework_core.domain.times import after, from_millis
from duework_core.store.attributes import Count, Instant, Json
from duework_core.store.items import MAIN, Record, open_key
from duework_core.store.lanes import Lanes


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
    excused_seconds = Count(attr_name="ws", null=True)  # since then, waiting for its window
    cancel_asked = BooleanAttribute(attr_name="cq", null=True)
    maybe_sent = BooleanAttribute(attr_name="ms", null=True)
    possible_duplicate = BooleanAttribute(attr_name="pd", null=True)
    note = UnicodeAttribute(attr_name="nt", null=True)  # of the operator who resolved it
    fallback_key = UnicodeAttribute(attr_name="fk", null=True)  # once its fallback is made
    fallback_for = Json(attr_name="ff", null=True)  # id and key, if it is one
    report_of = Json(attr_name="ro", null=True)  # the ending that it tells of, if it is a report
    receipts = Json(attr_name="rc", null=True)  # when, by status

    # What its owner was when it made this.
    reservation_id = UnicodeAttribute(attr_name="hi", null=True)
    reservation_version = Count(attr_name="hv", null=True)
    reservation_items = Json(attr_name="it", null=True)
    expires_at = Instant(attr_name="xa", null=True)
    rule_id = UnicodeAttribute(attr_name="ri", null=True)
    rule_revision = Count(attr_name="rv", null=True)
    timer_name = UnicodeAttribute(attr_name="ti", null=True)
    timer_revision = Count(attr_name="tv", null=True)
    timer_step = UnicodeAttribute(attr_name="ts", null=True)
    timer_at = Instant(attr_name="ta", null=True)
    OF_ITS_OWNER = (
        *("reservation_id", "reservation_version", "reservation_items", "expires_at"),
        *("rule_id", "rule_revision"),
        *("timer_name", "timer_revision", "timer_step", "timer_at"),
    )

    # What its last commit made beside it, for whoever hands work off. Not stored.
    followers: Sequence["Reminder"] = ()

    @classmethod
    def new(
        cls, key: str, known: Lanes, *, destination: str, due_at: datetime, now: datetime, **fields: Any
    ) -> "Reminder":
        id = keys.reminder_id(key)
        opened_at = max(due_at, now)  # a due time in the past is not the service running late
        return cls(
            cls.pk_of(id),
            MAIN,
            key=key,
            state=states.PENDING,
            destination=destination,
            due_at=due_at,
            next_attempt_at=opened_at,
            wake_at=opened_at,
            opened_at=opened_at,
            created_at=now,
            updated_at=now,
            shard=known.shard_for(destination, id),
            **fields,
        )

    @classmethod
    def pk_of_key(cls, key: str) -> str:
        return cls.pk_of(keys.reminder_id(key))

    def is_whole(self) -> bool:
        needs = [
            (self.state in states.OPEN, self.next_attempt_at and self.wake_at),
            (self.state in states.RESOLVED, self.ended_at),
            (self.attempt_open, self.first_attempt_at),
            (self.type in (states.EXPIRING, *states.NOTICES), self.reservation_id and self.expires_at),
            (self.timer_name, self.timer_at),
            (self.fallback_for, self.first_id),
            (self.receipts, self.receipt),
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
    def is_waiting(self) -> bool:
        return self.state in states.OPEN and not self.attempt_open

    @property
    def is_pending(self) -> bool:
        return self.state == states.PENDING

    def is_due_by(self, at: datetime) -> bool:
        return self.state in states.OPEN and self.next_attempt_at <= at

    def is_leased(self, now: datetime) -> bool:
        return self.state in states.LEASED and now < self.lease_ends_at

    @property
    def standing(self) -> Standing:
        return Standing(self.state, self.reason, started=bool(self.attempt_count), maybe_sent=bool(self.maybe_sent))

    @property
    def next_attempt_name(self) -> str:
        return f"{self.id}/{self.attempt_count + 1}"

    def ceiling_at(self, retry_max_seconds: int) -> datetime | None:
        """Return when its retries run out. A notice has no such time, and nor has a reminder that was never tried."""
        if self.is_notice or not self.first_attempt_at:
            return None
        return after(self.first_attempt_at, retry_max_seconds + (self.excused_seconds or 0))

    @property
    def is_notice(self) -> bool:
        """A notice tells a program what became of its work. It is never cancelled, and never given up."""
        return self.type in states.NOTICES

    @property
    def is_report(self) -> bool:
        return self.report_of is not None

    @property
    def receipt(self) -> dict[str, Any] | None:
        heard = [status for status in receipts.GRAVEST_FIRST if status in (self.receipts or {})]
        return {"status": heard[0], "at": from_millis(self.receipts[heard[0]])} if heard else None

    @property
    def first_id(self) -> str:
        """The id that its owner knows it by."""
        return str(self.fallback_for["id"]) if self.fallback_for else self.id

    @property
    def warns_of_timer(self) -> bool:
        return self.timer_at is not None and self.due_at < self.timer_at

    @property
    def needs_format_2(self) -> bool:
        is_new_notice = self.is_notice and self.type != states.NOTICE
        new = (self.timer_name, self.fallback_for, self.report_of, self.reservation_items, is_new_notice)
        # That release would take a live attempt's lease for lapsed. Taking back one that is only queued does no harm.
        hides_its_lease = self.state == states.SENDING and self.leased_until is not None
        return super().needs_format_2 or any(new) or hides_its_lease

    def derived(self) -> dict[str, Any]:
        if self.state in states.OPEN:
            places = self.indexed(self.destination, self.opened_at, postponed=self.wake_at > self.next_attempt_at)
        elif self.state in (states.UNKNOWN, states.FAILED):
            group = open_key(self.destination, self.shard, self.state)
            places = {"due_key": None, "open_key": group, "open_at": self.opened_at}
        else:
            places = dict.fromkeys(("due_key", "open_key", "open_at"))
        of_rule = f"rule#{self.rule_id}" if self.rule_id and self.state in states.UNRESOLVED else None
        return super().derived() | places | {"list_key": of_rule}

    def archived(self) -> dict[str, Any]:
        names = ("type", "due_at", "attempt_count", "first_attempt_at", "reservation_id", "rule_id")
        doubts = {"possible_duplicate": bool(self.possible_duplicate), "maybe_sent": bool(self.maybe_sent)}
        heard = {"receipt": self.receipt and self.receipt["status"]}
        return super().archived() | self.values(*names, "timer_name", "ended_by", "fallback_key") | doubts | heard
