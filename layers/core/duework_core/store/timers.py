"""A timer's row and its transitions."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Self

from pynamodb.attributes import UnicodeAttribute, UnicodeSetAttribute
from pynamodb.expressions.condition import And, Condition

from duework_core.domain import keys, numbers, states
from duework_core.domain.content import Content
from duework_core.domain.deadlines import Countdown
from duework_core.domain.retention import Retention
from duework_core.domain.timers import RequestOrder, Step, StepSpec, times_of
from duework_core.domain.times import END_OF_TIME, after, stamp
from duework_core.store import reminder_transitions as transitions
from duework_core.store.attributes import Instant, Integer
from duework_core.store.items import MAIN
from duework_core.store.lanes import Lanes
from duework_core.store.owner import Owner
from duework_core.store.reminders import Reminder
from duework_core.store.timer_attributes import CountdownAttribute, StepsAttribute

CHANGE = "change"  # the kind of its entries


class Timer(Owner):
    KIND = "timer"

    # A cancel that overtook its create has neither of these.
    destination = UnicodeAttribute(attr_name="d", null=True)
    at = Instant(attr_name="ta", null=True)
    steps = StepsAttribute(attr_name="st", default=list)
    # Steps that were sent and then removed, so that adding one back does not repeat it.
    removed_steps = StepsAttribute(attr_name="sr", null=True)
    stored_countdown = CountdownAttribute(attr_name="cd", null=True)
    stored_asked = CountdownAttribute(attr_name="ak", null=True)  # if a move or a pause has since changed that
    restarted_at = Instant(attr_name="rt", null=True)
    millis_left = Integer(attr_name="ms", null=True)  # when it was cancelled
    allowed_ids = UnicodeSetAttribute(attr_name="li", null=True)  # of the reminders that may start
    max_lateness_seconds = Integer(attr_name="ml", null=True)
    calendar = UnicodeAttribute(attr_name="cl", null=True)
    revision = Integer(attr_name="rv")
    sequence = Integer(attr_name="sq", null=True)
    sequence_fingerprint = UnicodeAttribute(attr_name="sf", null=True)  # of the request that had that sequence
    sequence_at = Instant(attr_name="sa", null=True)  # when that sequence was stored

    @classmethod
    def new(cls, name: str, now: datetime) -> "Timer":
        """Return a timer that has never been set."""
        timer = cls(cls.pk_of(name), MAIN)
        timer.state = states.CANCELLED
        timer.shard = 0
        timer.revision = 0
        timer.created_at = timer.updated_at = now
        return timer

    @classmethod
    def list_key_of(cls, state: str) -> str:
        return f"_timers#{state}"

    @classmethod
    def id_in(cls, reminder: Reminder) -> str | None:
        return reminder.timer_name

    @classmethod
    def start_condition(cls, reminder: Reminder, now: datetime) -> Condition:
        condition: Condition = cls.allowed_ids.contains(reminder.first_id)
        if not reminder.fallback_for:  # one that outlived a change must first get the new content or time
            condition &= And(cls.revision == reminder.timer_revision, cls.at == reminder.timer_at)
        return And(condition, cls.at > now) if reminder.warns_of_timer else condition

    @classmethod
    def refusal(cls, owner: Self | None, reminder: Reminder, now: datetime) -> str | None:
        if owner is None or owner.state == states.CANCELLED:
            return "timer_cancelled"
        cannot_catch_up = not (reminder.fallback_for or owner.revision == reminder.timer_revision or owner.has_content)
        if reminder.first_id not in (owner.allowed_ids or ()) or cannot_catch_up:
            return "timer_changed"
        return "too_late" if reminder.warns_of_timer and owner.at <= now else None

    @classmethod
    def event_fields(cls, reminder: Reminder) -> dict[str, object]:
        return {
            "name": reminder.timer_name,
            "revision": reminder.timer_revision,
            "step": reminder.timer_step,
            "at": stamp(reminder.timer_at),
        }

    @property
    def is_open(self) -> bool:
        return self.state in (states.SET, states.PAUSED)

    @property
    def countdown(self) -> Countdown:
        return self.stored_countdown or Countdown(self.at)

    @property
    def asked(self) -> Countdown:
        """Return the time that the last put asked for."""
        return self.stored_asked or self.countdown.without_pauses

    @property
    def known_steps(self) -> list[Step]:
        return [*(self.removed_steps or []), *self.steps]

    @property
    def specs(self) -> list[StepSpec]:
        return [step.spec for step in self.steps]

    @property
    def destinations(self) -> list[str]:
        return list(filter(None, [self.destination, self.fallback_to, *(spec.destination for spec in self.specs)]))

    @property
    def reminder_keys(self) -> list[str]:
        return [step.key for step in self.steps if step.key]

    @property
    def order(self) -> RequestOrder:
        return RequestOrder(self.sequence, self.sequence_fingerprint)

    @property
    def could_end_at(self) -> datetime | None:
        return max(step.due_at for step in self.steps) if self.state == states.SET else None

    @property
    def retained_from(self) -> datetime:
        return max(self.ended_at, self.sequence_at or self.ended_at)

    @property
    def too_late_at_by_id(self) -> dict[str, datetime | None]:
        """Return, by id, when each of its reminders is too late. Only a warning ever is, and not during a pause."""
        at = self.at if self.state == states.SET else None
        return {
            keys.reminder_id(key): at if step.due_at < self.at else None
            for step in self.steps
            if (key := step.live_key)
        }

    def erased(self, now: datetime) -> Self:
        timer = super().erased(now)
        timer.sequence_fingerprint = None
        return timer

    def with_derived_state(self, reminders: Sequence[Reminder]) -> Self:
        """Return it as done, if all of its reminders have ended. No write says so at the time, to keep steps cheap."""
        if self.state != states.SET or any(each.state not in states.RESOLVED for each in reminders):
            return self
        timer = self.copy()
        timer.state = states.DONE
        timer.ended_at = max([self.updated_at, *(each.ended_at for each in reminders)])
        return timer

    def with_sequence(self, order: RequestOrder, retention: Retention, now: datetime) -> Self:
        """Return it with the request's sequence stored, if there is one. It is kept for the outcome period."""
        timer = self.copy()
        if order.sequence is not None:
            timer.sequence = order.sequence
            timer.sequence_fingerprint = order.fingerprint
            timer.sequence_at = now
            if self.ttl:
                timer.ttl = max(self.ttl, retention.removal_at(now))
        return timer

    def timed(self, countdown: Countdown, asked: Countdown, specs: list[StepSpec], lanes: Lanes, now: datetime) -> Self:
        """Return it set or paused, with its times worked out. Its steps have no reminders yet."""
        timer = self.copy()
        since, earliest = END_OF_TIME, min(countdown.since, now)
        while earliest < since:  # a count that runs backwards may reach earlier forms of the calendar
            since = earliest
            calendar = lanes.calendar_history(self.calendar, since)
            timer.at, timer.steps = times_of(countdown, specs, calendar, self.timezone)
            earliest = min(timer.at, *(step.due_at for step in timer.steps))
        timer.state = states.PAUSED if countdown.paused_at else states.SET
        timer.stored_countdown = None if countdown == Countdown(timer.at) else countdown
        timer.stored_asked = None if asked == countdown.without_pauses else asked
        return timer

    def revised(self, revision: int, now: datetime) -> Self:
        timer = self.copy()
        timer.revision = revision
        timer.updated_at = now
        timer.ended_at = timer.erased_at = timer.ttl = timer.millis_left = None
        return timer

    def cancelled(self, actor: str, withdrawn_keys: set[str], now: datetime) -> Self:
        """Return it cancelled. It keeps its steps, so that setting it for the same time repeats none that was sent."""
        timer = self.copy()
        timer.state = states.CANCELLED
        timer.ended_by = actor
        timer.ended_at = timer.updated_at = now
        timer.allowed_ids = timer.fingerprint = timer.ttl = None
        timer.steps = [replace(step, is_withdrawn=True) if step.key in withdrawn_keys else step for step in self.steps]
        return timer

    def new_reminder(self, step: Step, due_at: datetime, parts: Content, lanes: Lanes, now: datetime) -> Reminder:
        """Return the reminder for one step of this revision."""
        spec = step.spec
        key = keys.step_key(self.id, self.revision, spec.name)
        destination = spec.destination or self.destination
        reminder = Reminder.new(key, lanes, type=states.TIMER_DUE, destination=destination, due_at=due_at, now=now)
        # A late warning is due now, but an old stack would have sent it at the step's own time.
        reminder.from_restore = lanes.overlaps_old_stack(step.due_at, now=now) or None
        reminder.inherit_envelope(self)
        reminder.set_content(numbers.dumps(parts))
        reminder.timezone = spec.timezone or self.timezone
        reminder.deliver_by = after(due_at, self.max_lateness_seconds) if self.max_lateness_seconds else None
        reminder.timer_name = self.id
        reminder.timer_revision = self.revision
        reminder.timer_step = spec.name
        reminder.timer_at = self.at
        reminder.timer_calendar = self.calendar
        return reminder

    def with_present_time(self, reminder: Reminder) -> Reminder:
        """Return a step's reminder with the time that heartbeats have given it since it was stored."""
        step = next((each for each in self.steps if each.live_key == reminder.key), None)
        is_behind = reminder.timer_revision == self.revision and reminder.timer_at != self.at
        return (
            transitions.put_off(reminder, step.due_at, self.at)
            if step and is_behind and reminder.is_untried_step
            else reminder
        )

    def revision_facts(self) -> dict[str, object]:
        """Describe its present revision. This has no content, so it can be kept and archived as an outcome."""
        return {
            "revision": self.revision,
            "state": self.state,
            "sequence": self.sequence,
            "at": stamp(self.at) if self.at else None,
            "steps": [
                {"name": step.spec.name, "due_at": stamp(step.due_at), "key": step.live_key} for step in self.steps
            ],
        }

    def is_valid(self) -> bool:
        was_never_set = self.state == states.CANCELLED and self.revision == 0
        return super().is_valid() and (was_never_set or bool(self.at and self.destination and self.steps))

    def derive(self) -> None:
        self.list_key = self.list_key_of(self.state)

    def archive_fields(self) -> dict[str, object]:
        return super().archive_fields() | {"facts": keys.compact_json(self.revision_facts())}
