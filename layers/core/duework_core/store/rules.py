"""A rule's row and its transitions."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import Self, TypeGuard

from pynamodb.attributes import BooleanAttribute, UnicodeAttribute
from pynamodb.expressions.condition import And, Condition

from duework_core.domain import keys, states
from duework_core.domain.recurrence import Recurrence, Schedule
from duework_core.domain.rules import MAX_PER_WRITE, SkippedSpan, span_of
from duework_core.domain.times import after, from_millis, stamp, to_millis
from duework_core.store.attributes import Instant, Integer, Json
from duework_core.store.items import MAIN, Damaged
from duework_core.store.lanes import Lanes
from duework_core.store.owner import TimedOwner
from duework_core.store.reminders import Reminder

# The kinds of its entries.
REVISION = "revision"
SKIP = "skip"
INACTIVE = "rule_inactive"  # the reason of a reminder that a pause or a deletion has dropped
_SENDING = (states.ACTIVE, states.RUN_OUT)


class _Schedule(Json[Schedule]):
    """A damaged schedule is read as empty. The rest of its rule then stays readable, so that a put can mend it."""

    def deserialize(self, value: str) -> Schedule:
        with suppress(ValueError):
            if isinstance(schedule := super().deserialize(value), dict):
                return schedule
        return {}


class Rule(TimedOwner):
    KIND = "rule"
    OUTLIVES_REMINDERS = False  # its keys hold their time, so a later rule of that id makes others
    LANE = "_rules"
    RUNS_AHEAD = True

    schedule = _Schedule(attr_name="sc", default=Schedule)
    catch_up = UnicodeAttribute(attr_name="cu")
    revision = Integer(attr_name="rv")
    first_revision = Integer(attr_name="r1", null=True)  # if its id was used before, by a rule that was deleted
    revised_at = Instant(attr_name="ra")
    revised_by = UnicodeAttribute(attr_name="by")
    next_at = Instant(attr_name="na", null=True)  # every occurrence before this is made or skipped
    max_lateness_seconds = Integer(attr_name="ml", null=True)
    skip_millis = Json[list[int] | None](attr_name="sp", null=True)
    last_skip_at = Instant(attr_name="sl", null=True)  # the latest of `skips` that `skipped_count` includes
    skipped_count = Integer(attr_name="sn", default=0)
    skipped_capped = BooleanAttribute(attr_name="sx", null=True)  # a pause passed over more than were counted
    last_skipped = Json[SkippedSpan | None](attr_name="ls", null=True)
    recent_millis = Json[list[int]](attr_name="rc", default=list)  # the times of the last occurrences made

    @classmethod
    def new(cls, id: str, lanes: Lanes, now: datetime) -> "Rule":
        rule = cls(cls.pk_of(id), MAIN)
        rule.revision = 0
        rule.created_at = now
        rule.shard = lanes.shard_for(cls.LANE, id)
        return rule

    @classmethod
    def id_in(cls, reminder: Reminder) -> str | None:
        return reminder.rule_id

    @classmethod
    def start_condition(cls, reminder: Reminder, now: datetime) -> Condition:
        is_its_own = cls.first_revision.does_not_exist() | (cls.first_revision <= reminder.rule_revision)
        return And(cls.state.is_in(*_SENDING), is_its_own)

    @classmethod
    def refusal(cls, owner: Self | None, reminder: Reminder, now: datetime) -> str | None:
        is_wanted = owner and owner.state in _SENDING and reminder.rule_revision >= (owner.first_revision or 0)
        return None if is_wanted else INACTIVE

    @classmethod
    def event_fields(cls, reminder: Reminder) -> dict[str, object]:
        return {"id": reminder.rule_id, "revision": reminder.rule_revision}

    @property
    def is_open(self) -> bool:
        return self.state in (states.ACTIVE, states.PAUSED)

    @property
    def due_at(self) -> datetime | None:
        return self.next_at if self.state == states.ACTIVE else None

    @property
    def overdue_key(self) -> str:
        return keys.occurrence_key(self.id, self.next_at) if self.next_at else self.id

    @property
    def reminder_keys(self) -> list[str]:
        return [keys.occurrence_key(self.id, from_millis(millis)) for millis in self.recent_millis]

    @property
    def skips(self) -> list[datetime]:
        """Return the occurrences that a caller has asked to drop. The first run after each one removes it."""
        return [from_millis(millis) for millis in self.skip_millis or []]

    @skips.setter
    def skips(self, times: list[datetime]) -> None:
        self.skip_millis = [to_millis(at) for at in times] or None

    @property
    def has_readable_schedule(self) -> bool:
        try:
            Recurrence.of(self.schedule)
        except ValueError:
            return False
        return True

    def has_idled(self, now: datetime) -> bool:
        """Say whether it has let its next time pass while it was paused or deleted."""
        return self.state in (states.PAUSED, states.DELETED) and self.next_at is not None and self.next_at <= now

    def has_dropped(self, reminder: Reminder | Damaged, now: datetime) -> TypeGuard[Reminder]:
        """Say whether a pause or a deletion has stopped an occurrence's reminder, so that it can be made again."""
        if not (isinstance(reminder, Reminder) and reminder.rule_id == self.id):
            return False
        return (self.refusal(self, reminder, now) if reminder.is_waiting else reminder.reason) == INACTIVE

    def new_reminder(self, key: str, at: datetime, text: str | None, lanes: Lanes, now: datetime) -> Reminder:
        reminder = Reminder.new(key, lanes, type=states.DUE, destination=self.destination, due_at=at, now=now)
        reminder.inherit_envelope(self)
        reminder.set_content(text)
        reminder.deliver_by = after(at, self.max_lateness_seconds) if self.max_lateness_seconds else None
        reminder.rule_id = self.id
        reminder.rule_revision = self.revision
        return reminder

    def scheduled(self, next_at: datetime | None, now: datetime) -> Self:
        """Return it active and next due at `next_at`, or run out if there is no such time."""
        rule = self.copy()
        rule.next_at = next_at
        rule.updated_at = now
        if next_at is None:
            rule.state = states.RUN_OUT
            rule.ended_at = self.ended_at or now
        else:
            rule.state = states.ACTIVE
            rule.ended_at = None
            rule.wake_at = next_at
        return rule

    def with_made(self, reminders: Sequence[Reminder]) -> Self:
        rule = self.copy()
        rule.recent_millis = [*self.recent_millis, *(to_millis(each.due_at) for each in reminders)][-MAX_PER_WRITE:]
        return rule

    def with_skipped(self, times: list[datetime], has_more: bool) -> Self:
        """Return it with these occurrences, and perhaps more, among its skipped ones."""
        rule = self.copy()
        if times:
            rule.skipped_count += len(times)
            rule.last_skipped = span_of(times)
            rule.skipped_capped = self.skipped_capped or has_more or None
        return rule

    def paused(self, now: datetime, waiting: Sequence[Reminder] = ()) -> Self:
        """Return it paused. It remembers the reminders that are waiting, to count those that the pause drops."""
        rule = self.copy()
        older = sorted({to_millis(each.due_at) for each in waiting} - set(self.recent_millis))
        rule.recent_millis = [*older, *self.recent_millis]
        rule.state = states.PAUSED
        rule.updated_at = now
        return rule

    def deleted(self, next_at: datetime | None, now: datetime, by: str | None = None) -> Self:
        rule = self.copy()
        rule.ended_by = by
        rule.state = states.DELETED
        rule.traceparent = None  # or a later rule of this id would join its trace
        rule.next_at = next_at
        rule.ended_at = self.ended_at or now
        rule.updated_at = now
        return rule

    def revision_facts(self) -> dict[str, object]:
        """Describe its present revision. This has no content, so it can be kept and archived as an outcome."""
        return {
            "revision": self.revision,
            "revised_by": self.revised_by,
            "destination": self.destination,
            "subject": self.subject,
            "event_type": self.event_type,
            "schedule": self.schedule,
            "catch_up": self.catch_up,
            "revised_at": stamp(self.revised_at),
        }

    def passed_span_facts(self, until: datetime) -> dict[str, object]:
        """Describe the time from its next run up to `until`, in which it makes nothing."""
        on_request = [stamp(at) for at in self.skips if at <= until] or None  # or a backfill would send them
        return {"first_at": stamp(self.next_at), "last_at": stamp(until), "skipped": on_request}

    def is_valid(self) -> bool:
        return super().is_valid() and (self.state != states.ACTIVE or self.next_at is not None)

    def derive(self) -> None:
        super().derive()
        self.list_key = None if self.state == states.DELETED else self.LANE

    def age_counts_from(self, due_at: datetime) -> datetime:
        return max(due_at, self.revised_at)

    def archive_fields(self) -> dict[str, object]:
        facts = self.revision_facts() | {"skipped_count": self.skipped_count}
        return super().archive_fields() | {"facts": keys.compact_json(facts)}
