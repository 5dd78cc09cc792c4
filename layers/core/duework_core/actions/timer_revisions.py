"""Editing a timer: working out its times, finding what differs, and replacing its reminders in one transaction."""

from dataclasses import dataclass, replace
from datetime import datetime
from itertools import count

from duework_core.actions import checks, views
from duework_core.actions.call import Call
from duework_core.actions.replacement import save_and_replace
from duework_core.domain import content, keys, states, steps
from duework_core.domain.calendars import Calendar
from duework_core.domain.content import Content, Envelope
from duework_core.domain.deadlines import Countdown
from duework_core.domain.errors import Invalid
from duework_core.domain.timers import MAX_STEPS, RequestOrder, Step, StepSpec, TimerChange, last_sent_key, plan_step
from duework_core.domain.times import stamp
from duework_core.store import entries, lookups
from duework_core.store.items import Entry, Marker
from duework_core.store.lanes import Lanes, read_lanes
from duework_core.store.lookups import TimerWithSteps
from duework_core.store.record import Change
from duework_core.store.timers import CHANGE, Timer

Plan = list[tuple[Step, steps.Fate]]


@dataclass(frozen=True)
class TimerSpec:
    """What a caller wants a timer to be, apart from its time."""

    envelope: Envelope
    steps: list[StepSpec]
    max_lateness_seconds: int | None
    calendar: str | None

    @property
    def destinations(self) -> list[str]:
        return [*self.envelope.destinations, *(step.destination for step in self.steps if step.destination)]


@dataclass(frozen=True)
class TimerEdit:
    """One request's change of one timer."""

    call: Call
    found: TimerWithSteps
    spec: TimerSpec
    order: RequestOrder
    lanes: Lanes
    calendar: Calendar | None  # as it is now
    now: datetime

    @classmethod
    def begin(cls, call: Call, found: TimerWithSteps, spec: TimerSpec, order: RequestOrder) -> "TimerEdit":
        """Read the destinations and the calendar that the change needs."""
        lanes = read_lanes(call.runtime, [*spec.destinations, *_destinations_of(found)])
        calendar = None
        if spec.calendar:
            is_its_own = spec.calendar == found.timer.calendar
            calendar = checks.calendar(lanes, spec.calendar, "calendar", even_deleted=is_its_own)
        return cls(call, found, spec, order, lanes, calendar, call.now())

    def save(self, countdown: Countdown, *, only_pauses: bool = False, is_put: bool = False) -> Change[Timer] | None:
        """Save the timer with this countdown as a new revision. Return None if that would change nothing."""
        timer = self.found.timer
        spec = self.spec
        wanted = timer.with_sequence(self.order, self.call.runtime.settings.retention, self.now)
        wanted.set_envelope(spec.envelope, self.call.traceparent)
        wanted.max_lateness_seconds = spec.max_lateness_seconds
        wanted.calendar = spec.calendar
        wanted.at, times = countdown.times(self.calendar, {step.name: step.offset_seconds for step in spec.steps})
        plan = self._plan(wanted.at, times, countdown, only_pauses=only_pauses)
        wanted.steps = [step for step, _ in plan]
        wanted.removed_steps = (self._removed_after_sending() if countdown.has_start else []) or None
        # This number is only for the comparison. Finding a free one costs a read, so that waits for a real change.
        wanted = wanted.revised(timer.revision + 1, countdown, self.now)
        changed = _differences(timer, views.content_of(self.call, timer), wanted, spec.envelope.content)
        if is_put:  # only its caller can say that the timer is for a new destination of the same name
            wanted.generation = self.lanes.generation
            if "destination" not in changed and any(self.lanes.was_replaced(name, timer) for name in spec.destinations):
                changed.append("destination")
        if not changed:
            return None
        if not only_pauses:  # a pause that was refused, say for a deleted fallback, would let the steps fire
            self._check(wanted)
        return self._save_revision(wanted.revised(self._free_revision(), countdown, self.now), plan, changed)

    def _plan(self, at: datetime, times: dict[str, datetime], countdown: Countdown, *, only_pauses: bool) -> Plan:
        timer = self.found.timer
        stored = timer.countdown
        has_same_start_and_length = countdown.since == stored.since and countdown.seconds == stored.seconds
        asks_for_same = self.spec.calendar == timer.calendar and (has_same_start_and_length or at == timer.at)
        change = TimerChange(
            at=at,
            now=min(self.now, countdown.paused_at or self.now),  # a paused timer's clock has stopped
            is_same_deadline=only_pauses or asks_for_same,
            has_start=countdown.has_start,
            has_other_start=stored.started_at not in (None, countdown.started_at),
            is_paused=countdown.paused_at is not None,
        )
        earlier_by_name = {step.spec.name: step for step in timer.known_steps}
        plan = []
        for spec in self.spec.steps:
            wanted = Step(spec, times[spec.name])
            earlier = self.found.without_failed_sent_key(earlier_by_name.get(spec.name, wanted))
            status = self.found.status_of(earlier)
            is_in_flight = self.found.is_in_flight(earlier)
            plan.append(plan_step(wanted, earlier, status, change, is_in_flight=is_in_flight))
        return plan

    def _removed_after_sending(self) -> list[Step]:
        """Return the steps that were sent and are no longer in the timer, so that adding one back repeats nothing."""
        names = {step.name for step in self.spec.steps}
        removed = []
        for step in map(self.found.without_failed_sent_key, self.found.timer.known_steps):
            sent_key = last_sent_key(step, self.found.status_of(step), is_in_flight=self.found.is_in_flight(step))
            if sent_key and step.spec.name not in names:
                removed.append(Step(step.spec, step.due_at, sent_key=sent_key))
        return removed[-MAX_STEPS:]

    def _check(self, wanted: Timer) -> None:
        envelope = self.spec.envelope
        checks.destination(self.lanes, envelope.destination)
        # An unchanged window is not checked, because its calendar may have been deleted.
        if envelope.window != self.found.timer.window:
            checks.check_window(self.lanes, envelope.window)
        for step in wanted.steps:
            parts = content.for_step(envelope.content, step.spec.name)
            times = {"due_at": step.due_at, "at": wanted.at}
            try:
                checks.check_content(self.lanes, step.spec.destination or envelope.destination, parts, times)
            except Invalid as error:
                raise Invalid(f"step {step.spec.name}: {error.detail}") from None

    def _free_revision(self) -> int:
        """Return the next revision whose reminder keys are unused.

        A caller's own reminder may use such a key, and so may an earlier timer of this name.
        """
        timer = self.found.timer

        def is_free(number: int) -> bool:
            wanted = (keys.step_key(timer.id, number, step.name) for step in self.spec.steps)
            return not lookups.rows_by_key(self.call.runtime, wanted)

        highest_used = max(timer.revision, self.lanes.number_floor)  # after a restore, the old stack's count too
        return next(filter(is_free, count(highest_used + 1)))

    def _save_revision(self, revised: Timer, plan: Plan, changed: list[str]) -> Change[Timer]:
        call = self.call
        now = self.now
        revised.steps = []
        new = []
        for step, fate in plan:
            if fate == "make":
                new.append(revised.new_reminder(step, self.lanes, now))
                step = replace(step, key=new[-1].key)
            revised.steps.append(step)
        revised.allowed_ids = set(revised.too_late_at_by_id.keys()) or None
        # Nothing is written when a timer finishes, so the purge's first look at it is scheduled now.
        marker = Marker.of(revised, max(revised.could_end_at or now, now) + call.runtime.settings.retention.shortest)
        return save_and_replace(
            call,
            revised,
            _history_entry(call, revised, changed, now),
            marker,
            earlier=self.found.reminders.values(),
            new=new,
            too_late_at_by_id=revised.too_late_at_by_id,
            was_allowed=self.found.timer.allowed_ids or set(),
            reason="timer_paused" if revised.state == states.PAUSED else "timer_changed",
            lanes=self.lanes,
            now=now,
        )


def save_cancelled(call: Call, found: TimerWithSteps) -> Change[Timer]:
    now = call.now()
    timer = found.timer
    withdrawn_keys = {key for key, reminder in found.reminders.items() if reminder.step_status != "spent"}
    cancelled = timer.cancelled(call.actor, withdrawn_keys, now)
    # A cancel sets `ended_at` anew, which would make content that is past its retention readable again.
    if not call.runtime.settings.retention.keeps_content(timer.ended_at, now):
        cancelled.set_content(None)
    return save_and_replace(
        call,
        cancelled,
        _history_entry(call, cancelled, ["state"], now),
        earlier=found.reminders.values(),
        too_late_at_by_id={},
        was_allowed=timer.allowed_ids or set(),
        reason="timer_cancelled",
        lanes=read_lanes(call.runtime, _destinations_of(found)),
        now=now,
    )


def _destinations_of(found: TimerWithSteps) -> list[str]:
    return [each.destination for each in found.reminders.values() if each.readable]


def _history_entry(call: Call, timer: Timer, changed: list[str], now: datetime) -> Entry:
    facts = timer.revision_facts() | {"changed": changed, "revised_at": stamp(now), "revised_by": call.actor}
    return entries.new(call.runtime, timer.pk, CHANGE, now=now, **facts)


def _differences(old: Timer, old_content: Content, new: Timer, new_content: Content) -> list[str]:
    """Return the names of the request's fields in which two timers differ."""

    def content_differs(part: str) -> bool:  # compared as text, since to Python 1 and true are equal
        return keys.fingerprint(old_content.get(part)) != keys.fingerprint(new_content.get(part))

    has_other_steps = [step.spec for step in old.steps] != [step.spec for step in new.steps]
    has_other_times = [step.due_at for step in old.steps] != [step.due_at for step in new.steps]
    steps_moved_alone = has_other_times and old.at == new.at  # steps that move with `at` are reported as `at`
    is_set_again = old.state == states.CANCELLED
    is_paused_or_resumed = (old.state == states.PAUSED) != (new.state == states.PAUSED)
    differs = {
        "state": is_set_again or is_paused_or_resumed,
        "at": old.at != new.at,
        "started_at": old.countdown.started_at != new.countdown.started_at,
        "pauses": old.countdown.pauses != new.countdown.pauses,
        "calendar": old.calendar != new.calendar,
        "destination": old.destination != new.destination,
        "event_type": old.event_type != new.event_type,
        "max_lateness_seconds": old.max_lateness_seconds != new.max_lateness_seconds,
        "subject": old.subject != new.subject,
        "window": old.window != new.window,
        "steps": has_other_steps or content_differs("steps") or steps_moved_alone,
        **{part: content_differs(part) for part in ("recipient", "message", "payload", "fallback")},
    }
    return [name for name, does in differs.items() if does]
