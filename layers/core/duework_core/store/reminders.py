"""A reminder's row. Its transitions are in reminder_transitions.py."""

from datetime import datetime
from typing import Self, TypedDict

from pynamodb.attributes import BooleanAttribute, UnicodeAttribute

from duework_core.domain import content, keys, receipts, states, steps
from duework_core.domain.times import END_OF_TIME, EPOCH, after, from_millis
from duework_core.store.attributes import Instant, Integer, Json
from duework_core.store.items import MAIN, open_key
from duework_core.store.lanes import Lanes
from duework_core.store.record import Record


class StoredAttempt(TypedDict, total=False):
    n: int  # its number
    at: int  # when it started, in milliseconds
    o: str  # its outcome, once it has one
    r: str  # the reason
    d: str  # the provider's own words


class Reference(TypedDict):
    id: str
    key: str


class Ending(Reference):
    """What a report tells of the reminder that ended."""

    destination: str
    state: str
    reason: str | None
    attempt_count: int


class HeldItem(TypedDict):
    pool: str
    quantity: int


class Reminder(Record):
    KIND = "reminder"

    key = UnicodeAttribute(attr_name="k")
    type = UnicodeAttribute(attr_name="t")
    due_at = Instant(attr_name="da")
    is_to_person = BooleanAttribute(attr_name="pe", null=True)  # it has a recipient
    deliver_by = Instant(attr_name="db", null=True)
    next_attempt_at = Instant(attr_name="na", null=True)
    turn_at = Instant(attr_name="sa", null=True)  # while queued, if the rate makes that later than next_attempt_at
    opened_at = Instant(attr_name="op")  # its age counts from here
    token = UnicodeAttribute(attr_name="tk", null=True)  # the fencing token of the worker that is sending it
    attempt_count = Integer(attr_name="n", default=0)
    attempt_open = BooleanAttribute(attr_name="ao", null=True)  # one has started, and has no outcome yet
    attempts = Json[list[StoredAttempt] | None](attr_name="at", null=True)
    retries = Json[list[tuple[int, str]] | None](attr_name="rs", null=True)  # by operators: when, and who
    attempts_before_retry = Integer(attr_name="nb", null=True)
    first_attempt_at = Instant(attr_name="fa", null=True)
    window_wait_seconds = Integer(attr_name="ws", null=True)  # since its first attempt
    failing_since = Instant(attr_name="fs", null=True)  # the wait for its fallback counts from here
    superseded_at = Instant(attr_name="xs", null=True)  # when a later message to the same person is due
    cancel_asked = BooleanAttribute(attr_name="cq", null=True)
    maybe_sent = BooleanAttribute(attr_name="ms", null=True)
    from_restore = BooleanAttribute(attr_name="fr", null=True)  # the old stack may have had it too, until it is settled
    possible_duplicate = BooleanAttribute(attr_name="pd", null=True)
    note = UnicodeAttribute(attr_name="nt", null=True)  # of the operator who resolved it
    # Those that a retry has undone: when, who, as what, and the note.
    earlier_resolutions = Json[list[tuple[int, str | None, str, str | None]] | None](attr_name="nr", null=True)
    report_keys = Json[list[str] | None](attr_name="rk", null=True)
    fallback_key = UnicodeAttribute(attr_name="fk", null=True)  # once its fallback is made
    fallback_for = Json[Reference | None](attr_name="ff", null=True)  # if it is a fallback
    report_of = Json[Ending | None](attr_name="ro", null=True)  # if it is a report
    replay_of = Json[Reference | None](attr_name="rp", null=True)  # if it is a replay
    replay_key = UnicodeAttribute(attr_name="rl", null=True)  # of its latest replay; on a replay, of the one before
    remade_key = UnicodeAttribute(attr_name="nx", null=True)  # if its rule dropped it, and has made it again
    repeats = Json[Reference | None](attr_name="ev", null=True)  # the earlier reminder whose event it carries
    event_tried_at = Instant(attr_name="ft", null=True)  # the first attempt of that event, or of an undone try
    receipts = Json[dict[str, int] | None](attr_name="rc", null=True)  # the time of each status, in milliseconds

    # What its owner was when it made this reminder.
    reservation_id = UnicodeAttribute(attr_name="hi", null=True)
    reservation_version = Integer(attr_name="hv", null=True)
    reservation_items = Json[list[HeldItem] | None](attr_name="it", null=True)
    expires_at = Instant(attr_name="xa", null=True)
    rule_id = UnicodeAttribute(attr_name="ri", null=True)
    rule_revision = Integer(attr_name="rv", null=True)
    timer_name = UnicodeAttribute(attr_name="ti", null=True)
    timer_revision = Integer(attr_name="tv", null=True)
    timer_step = UnicodeAttribute(attr_name="ts", null=True)
    timer_at = Instant(attr_name="ta", null=True)
    timer_calendar = UnicodeAttribute(attr_name="cl", null=True)
    revised_too_late_at = Instant(attr_name="la", null=True)  # if it has outlived a change of its owner's time

    @classmethod
    def new(cls, key: str, lanes: Lanes, *, type: str, destination: str, due_at: datetime, now: datetime) -> "Reminder":
        id = keys.reminder_id(key)
        row = cls(cls.pk_of(id), MAIN)
        row.key = key
        row.type = type
        row.state = states.PENDING
        row.destination = destination
        row.shard = lanes.shard_for(destination, id)
        row.generation = lanes.generation
        row.due_at = due_at
        # A due time in the past is not the service running late.
        row.next_attempt_at = row.wake_at = row.opened_at = max(due_at, now)
        row.created_at = row.updated_at = now
        row.from_restore = lanes.overlaps_old_stack(due_at, now=now) or None
        return row

    @classmethod
    def pk_of_key(cls, key: str) -> str:
        return cls.pk_of(keys.reminder_id(key))

    def set_content(self, text: str | None) -> None:
        super().set_content(text)
        if text is not None:
            self.is_to_person = content.decode(text).get("recipient") is not None or None

    def repeat(self, earlier: "Reminder") -> None:
        """Carry an earlier reminder's event, whose receiver may have acted on an attempt that failed."""
        self.repeats = earlier.repeats or Reference(id=earlier.id, key=earlier.key)
        self.event_tried_at = earlier.tried_at
        self.maybe_sent = earlier.maybe_sent

    def inherit_envelope(self, owner: Record) -> None:
        """Take on what the owner that makes this reminder says of how it is sent."""
        self.subject = owner.subject
        self.window = owner.window
        self.timezone = owner.timezone
        self.generation = owner.generation
        self.fallback_to = owner.fallback_to
        self.fallback_after_seconds = owner.fallback_after_seconds
        self.event_type = owner.event_type
        self.traceparent = owner.traceparent

    def inherit_owner(self, first: "Reminder") -> None:
        """Take on the owner of the reminder that this one stands in for, so that the owner can stop both."""
        self.reservation_id = first.reservation_id
        self.reservation_version = first.reservation_version
        self.reservation_items = first.reservation_items
        self.expires_at = first.expires_at
        self.rule_id = first.rule_id
        self.rule_revision = first.rule_revision
        self.timer_name = first.timer_name
        self.timer_revision = first.timer_revision
        self.timer_step = first.timer_step
        self.timer_at = first.timer_at
        self.timer_calendar = first.timer_calendar
        self.revised_too_late_at = first.revised_too_late_at
        self.superseded_at = first.superseded_at
        self.generation = first.generation

    def is_valid(self) -> bool:
        # Each pair is a case, and what a reminder must then have.
        needs = [
            (self.state in states.OPEN, self.next_attempt_at and self.wake_at),
            (self.state in states.RESOLVED, self.ended_at),
            (self.attempt_open, self.first_attempt_at),
            (self.type in (states.EXPIRING, *states.NOTICES), self.reservation_id and self.expires_at),
            (self.timer_name, self.timer_at),
            (self.fallback_for, self.first_id),
            (set(self.receipts or ()) - {receipts.TAKEN}, self.receipt),
            (self.attempts, all(each["n"] and each["at"] for each in self.attempts or [])),
        ]
        return super().is_valid() and all(present for applies, present in needs if applies)

    @property
    def handle(self) -> str:
        return self.key or self.id

    @property
    def send_at(self) -> datetime:
        return max(self.next_attempt_at, self.turn_at or self.next_attempt_at)

    @property
    def is_waiting(self) -> bool:
        return self.state in states.OPEN and not self.attempt_open

    @property
    def is_pending(self) -> bool:
        return self.state == states.PENDING

    @property
    def is_postponed(self) -> bool:
        return self.is_pending and self.wake_at > self.next_attempt_at

    def is_due_by(self, at: datetime) -> bool:
        return self.state in states.OPEN and self.next_attempt_at <= at

    def is_leased(self, now: datetime) -> bool:
        return self.state in states.LEASED and now < self.lease_ends_at

    def needs_doubt(self, ran_until: datetime | None) -> bool:
        """Say whether it was due in an old stack that ran until then, and has not been settled since (G17)."""
        return bool(self.from_restore and ran_until and self.was_due_in_old_stack(ran_until))

    def was_due_in_old_stack(self, until: datetime) -> bool:
        """Say whether it was due by `until`. One that was due at once may repeat a request of any earlier time."""
        is_at_once = self.from_restore and self.due_at == self.created_at and not self.is_report
        return until > EPOCH and (self.due_at <= until or bool(is_at_once))

    @property
    def tried_at(self) -> datetime | None:
        """Return when the first attempt of its event began. One that an old stack may have sent counts as tried."""
        return self.event_tried_at or self.first_attempt_at or (self.due_at if self.maybe_sent else None)

    @property
    def is_untried_step(self) -> bool:
        return bool(self.timer_name) and not self.fallback_for and self.is_waiting and not self.tried_at

    @property
    def progress(self) -> steps.Progress:
        """Say how far it has served the step of a timer or hold that it was made for."""
        status = steps.status_of(self.state, self.reason, attempt_open=bool(self.attempt_open))
        return steps.Progress(self.key, status, self.tried_at, self.ended_at, self.timer_at)

    def was_deferred_to(self, at: datetime) -> bool:
        """Say whether it waits until `at` because its window opens then."""
        return at == self.opened_at and at > self.due_at

    @property
    def last_outcome(self) -> str | None:
        return self.attempts[-1].get("o") if self.attempts else None

    @property
    def last_reason(self) -> str | None:
        return self.attempts[-1].get("r") if self.attempts else None

    @property
    def next_attempt_name(self) -> str:
        return f"{self.id}/{self.attempt_count + 1}"

    def ceiling_at(self, retry_max_seconds: int) -> datetime | None:
        """Return when its retries run out. A notice has no such time, and nor has a reminder that was never tried."""
        if self.is_notice or not self.first_attempt_at:
            return None
        return after(self.first_attempt_at, retry_max_seconds + (self.window_wait_seconds or 0))

    @property
    def is_notice(self) -> bool:
        """Say whether it tells a program how its hold ended. A notice is never cancelled, and never given up."""
        return self.type in states.NOTICES

    @property
    def is_report(self) -> bool:
        return self.report_of is not None

    @property
    def receipt(self) -> tuple[str, datetime] | None:
        """Return the most severe status that a provider has reported for it, and when."""
        times = self.receipts or {}
        return next(((each, from_millis(times[each])) for each in receipts.MOST_SEVERE_FIRST if each in times), None)

    @property
    def event_id(self) -> str:
        """Return the id that its receiver knows it by."""
        first = self.repeats or self.replay_of
        return first["id"] if first else self.id

    @property
    def follower_keys(self) -> list[str]:
        """Return the keys of the reminders that were made from it, which an index may not show yet."""
        return [key for key in (self.fallback_key, self.replay_key, self.remade_key, *(self.report_keys or [])) if key]

    @property
    def first_id(self) -> str:
        """Return the id that its owner knows it by. For a fallback, that is the first reminder's."""
        return self.fallback_for["id"] if self.fallback_for else self.id

    @property
    def too_late_at(self) -> datetime | None:
        """Return the end of the hold or the time of the timer that it warns of. From then on it is too late."""
        if self.revised_too_late_at:
            return self.revised_too_late_at if self.revised_too_late_at < END_OF_TIME else None
        if self.type == states.EXPIRING:
            return self.expires_at
        return self.timer_at if self.timer_at and self.due_at < self.timer_at else None

    def with_too_late_at(self, at: datetime | None) -> Self:
        """Set the cutoff from which it is too late. None removes it. What its receiver is told stays the same."""
        row = self.copy()
        row.revised_too_late_at = at or END_OF_TIME
        return row

    def with_superseded_at(self, at: datetime | None) -> Self:
        row = self.copy()
        row.superseded_at = at
        return row

    @property
    def warns_of_timer(self) -> bool:
        return self.timer_name is not None and self.too_late_at is not None

    def remove_transport_details(self) -> None:
        self.attempts = self.retries = None

    def derive(self) -> None:
        if self.state in states.OPEN:
            self.index_as_open(self.destination, self.opened_at, postponed=self.wake_at > self.next_attempt_at)
        else:
            needs_a_person = self.state in (states.UNKNOWN, states.FAILED)
            self.due_key = None
            self.open_key = open_key(self.destination, self.shard, self.state) if needs_a_person else None
            self.open_at = self.opened_at if needs_a_person else None
        self.list_key = f"rule#{self.rule_id}" if self.rule_id and self.state in states.UNRESOLVED else None

    def archive_fields(self) -> dict[str, object]:
        return super().archive_fields() | {
            "type": self.type,
            "due_at": self.due_at,
            "attempt_count": self.attempt_count,
            "first_attempt_at": self.first_attempt_at,
            "reservation_id": self.reservation_id,
            "rule_id": self.rule_id,
            "timer_name": self.timer_name,
            "ended_by": self.ended_by,
            "fallback_key": self.fallback_key,
            "replay_of": self.replay_of["id"] if self.replay_of else None,
            "possible_duplicate": bool(self.possible_duplicate),
            "maybe_sent": bool(self.maybe_sent),
            "receipt": self.receipt[0] if self.receipt else None,
        }
