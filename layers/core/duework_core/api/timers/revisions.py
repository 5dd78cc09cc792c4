"""Editing a timer: working out its times, finding what differs, and replacing its reminders in one transaction."""

from dataclasses import dataclass, fields, replace
from datetime import datetime
from itertools import count

from duework_core.api import checks, saving
from duework_core.api.call import Call
from duework_core.api.replacement import save_and_replace
from duework_core.api.views import content_of, has_content
from duework_core.domain import content, keys, states, steps
from duework_core.domain.calendars import Calendar
from duework_core.domain.content import Content
from duework_core.domain.deadlines import Countdown
from duework_core.domain.errors import Conflict, Invalid
from duework_core.domain.timers import MAX_STEPS, RequestOrder, Step, StepSpec, TimerChange, last_sent_key, plan_step
from duework_core.domain.times import stamp
from duework_core.models import timers as models
from duework_core.store import entries, lookups
from duework_core.store.items import Entry, Marker
from duework_core.store.lanes import Lanes, read_lanes
from duework_core.store.lookups import TimerWithSteps
from duework_core.store.record import Change
from duework_core.store.timers import CHANGE, Timer

Plan = list[tuple[Step, steps.Fate]]
_WORKED_OUT = ("at", "steps", "sequence")  # the fields of a put that are not stored as they come
_STORED_AS_GIVEN = saving.shared_fields(models.PutTimer, Timer, *_WORKED_OUT)


@dataclass(frozen=True)
class TimerEdit:
    """One request's change of one timer."""

    call: Call
    found: TimerWithSteps
    wanted: Timer  # with all that the request asks for, apart from its times
    specs: list[StepSpec]
    order: RequestOrder
    lanes: Lanes
    now: datetime

    @classmethod
    def of_put(cls, call: Call, found: TimerWithSteps, body: models.PutTimer, order: RequestOrder) -> "TimerEdit":
        lanes = read_lanes(call.runtime, [*body.destinations, *_destinations_of(found)])
        wanted = found.timer.copy()
        saving.fill_record(call, lanes, wanted, body, *_WORKED_OUT)
        return cls(call, found, wanted, specs_of(body), order, lanes, call.now())

    @classmethod
    def of_time(cls, call: Call, found: TimerWithSteps, order: RequestOrder) -> "TimerEdit":
        """Begin a move, a pause or a resume, which leaves all else as it is stored."""
        wanted = found.timer.copy()
        if not has_content(call, wanted):
            raise Conflict("content_purged", "The timer has no content any more. Put it again, whole.")
        wanted.set_content(content.encode(content_of(call, wanted)))
        wanted.traceparent = call.traceparent or wanted.traceparent
        specs = [step.spec for step in wanted.steps]
        lanes = read_lanes(call.runtime, [*_named_by(wanted, specs), *_destinations_of(found)])
        return cls(call, found, wanted, specs, order, lanes, call.now())

    @property
    def calendar(self) -> Calendar | None:
        name = self.wanted.calendar
        is_its_own = name == self.found.timer.calendar
        return checks.calendar(self.lanes, name, "calendar", even_deleted=is_its_own) if name else None

    def save(self, countdown: Countdown, *, only_pauses: bool = False) -> Change[Timer] | None:
        """Save the timer with this countdown as a new revision. Return None if that would change nothing."""
        timer = self.found.timer
        wanted = self.wanted.with_sequence(self.order, self.call.runtime.settings.retention, self.now)
        wanted.at, times = countdown.times(self.calendar, {step.name: step.offset_seconds for step in self.specs})
        plan = self._plan(wanted.at, times, countdown, only_pauses=only_pauses)
        wanted.steps = [step for step, _ in plan]
        wanted.removed_steps = (self._removed_after_sending() if countdown.has_start else []) or None
        # This number is only for the comparison. Finding a free one costs a read, so that waits for a real change.
        wanted = wanted.revised(timer.revision + 1, countdown, self.now)
        changed = _differences(timer, content_of(self.call, timer), wanted)
        if "destination" not in changed and self._is_for_a_new_destination():
            changed.append("destination")
        if not changed:
            return None
        if not only_pauses:  # a pause that was refused, say for a deleted fallback, would let the steps fire
            self._check(wanted)
        return self._save_revision(wanted.revised(self._free_revision(), countdown, self.now), plan, changed)

    def _is_for_a_new_destination(self) -> bool:
        """Say whether this is a put that names a destination which was deleted and made again since the last one."""
        timer = self.found.timer
        named = _named_by(self.wanted, self.specs)
        return self.wanted.generation != timer.generation and any(
            self.lanes.was_replaced(each, timer) for each in named
        )

    def _plan(self, at: datetime, times: dict[str, datetime], countdown: Countdown, *, only_pauses: bool) -> Plan:
        timer = self.found.timer
        stored = timer.countdown
        has_same_start_and_length = countdown.since == stored.since and countdown.seconds == stored.seconds
        asks_for_same = self.wanted.calendar == timer.calendar and (has_same_start_and_length or at == timer.at)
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
        for spec in self.specs:
            wanted = Step(spec, times[spec.name])
            earlier = self.found.without_failed_sent_key(earlier_by_name.get(spec.name, wanted))
            status = self.found.status_of(earlier)
            is_in_flight = self.found.is_in_flight(earlier)
            plan.append(plan_step(wanted, earlier, status, change, is_in_flight=is_in_flight))
        return plan

    def _removed_after_sending(self) -> list[Step]:
        """Return the steps that were sent and are no longer in the timer, so that adding one back repeats nothing."""
        names = {step.name for step in self.specs}
        removed = []
        for step in map(self.found.without_failed_sent_key, self.found.timer.known_steps):
            sent_key = last_sent_key(step, self.found.status_of(step), is_in_flight=self.found.is_in_flight(step))
            if sent_key and step.spec.name not in names:
                removed.append(Step(step.spec, step.due_at, sent_key=sent_key))
        return removed[-MAX_STEPS:]

    def _check(self, wanted: Timer) -> None:
        checks.destination(self.lanes, wanted.destination)
        # An unchanged window is not checked, because its calendar may have been deleted.
        if wanted.window and wanted.window != self.found.timer.window:
            checks.calendar(self.lanes, wanted.window["calendar"], "window.calendar")
        whole = content.decode(wanted.content)
        for step in wanted.steps:
            parts = content.for_step(whole, step.spec.name)
            times = {"due_at": step.due_at, "at": wanted.at}
            try:
                checks.check_content(self.lanes, step.spec.destination or wanted.destination, parts, times)
            except Invalid as error:
                raise Invalid(f"step {step.spec.name}: {error.detail}") from None

    def _free_revision(self) -> int:
        """Return the next revision whose reminder keys are unused.

        A caller's own reminder may use such a key, and so may an earlier timer of this name.
        """
        timer = self.found.timer

        def is_free(number: int) -> bool:
            wanted = (keys.step_key(timer.id, number, step.name) for step in self.specs)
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


def specs_of(body: models.PutTimer) -> list[StepSpec]:
    return [StepSpec(**{each.name: getattr(step, each.name) for each in fields(StepSpec)}) for step in body.steps]


def _named_by(timer: Timer, specs: list[StepSpec]) -> list[str]:
    return list(filter(None, [timer.destination, timer.fallback_to, *(step.destination for step in specs)]))


def _destinations_of(found: TimerWithSteps) -> list[str]:
    return [each.destination for each in found.reminders.values()]


def _history_entry(call: Call, timer: Timer, changed: list[str], now: datetime) -> Entry:
    facts = timer.revision_facts() | {"changed": changed, "revised_at": stamp(now), "revised_by": call.actor}
    return entries.new(call.runtime, timer.pk, CHANGE, now=now, **facts)


def _differences(old: Timer, old_content: Content, new: Timer) -> list[str]:
    """Return the names of the request's fields in which two timers differ."""
    new_content = content.decode(new.content)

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
        **{name: getattr(old, name) != getattr(new, name) for name in _STORED_AS_GIVEN},
        "steps": has_other_steps or content_differs("steps") or steps_moved_alone,
        **{part: content_differs(part) for part in content.PARTS},
    }
    return [name for name, does in differs.items() if does]
