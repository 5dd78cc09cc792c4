"""Saving a timer's new revision, and replacing its reminders in the same transaction.

Callers' requests come here, and so do a calendar's edit and a step that has outlived a change of its timer.
"""

from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from itertools import count

from duework_core.domain import content, keys, numbers, states, steps
from duework_core.domain.steps import Progress, StepChange
from duework_core.domain.timers import MAX_STEPS, Step
from duework_core.domain.times import after, stamp
from duework_core.runtime.services import Runtime
from duework_core.runtime.settings import SKEW_SECONDS
from duework_core.sending import claims, superseding
from duework_core.sending.replacement import save_and_replace
from duework_core.store import entries, lookups, table
from duework_core.store.items import Entry, Marker
from duework_core.store.lanes import Lanes, read_lanes
from duework_core.store.lookups import TimerWithSteps
from duework_core.store.record import Change
from duework_core.store.reminders import Reminder
from duework_core.store.timers import CHANGE, Timer
from duework_core.store.writes import LostRace, retry_lost_race, save

_ACTOR = "duework"
_API_TIMEOUT_SECONDS = 29
_SENT_KEYS_KEPT = 2  # an attempt in flight may yet fail, so the send before it must not be forgotten


@dataclass(frozen=True)
class TimerEdit:
    """One change of one timer."""

    runtime: Runtime
    actor: str
    found: TimerWithSteps
    wanted: Timer  # with its times worked out
    asks_for_other_time: bool  # as a put or a move can, and a pause or a calendar's edit cannot
    lanes: Lanes
    now: datetime
    starts_afresh: bool = False  # as a heartbeat does

    @property
    def earliest(self) -> datetime:
        return self.lanes.earliest(self.now)

    def save(self, changed: list[str]) -> Change[Timer]:
        runtime = self.runtime
        now = self.now
        timer = self.wanted.revised(self._free_revision(), now)
        whole = content.decode(table.content(timer))
        planned = [self._plan(timer, step, content.for_step(whole, step.spec.name)) for step in timer.steps]
        timer.steps = [step for step, _ in planned]
        timer.removed_steps = self._removed_after_sending() or None
        timer.allowed_ids = set(timer.too_late_at_by_id.keys()) or None
        new = [reminder for step, reminder in sorted(planned, key=lambda each: each[0].due_at) if reminder]
        superseding.chain_warnings(runtime, new, self.lanes, now=now)
        if self._is_heartbeat(changed, new):
            return Change(save(runtime, self._put_off(timer)))
        # Nothing is written when a timer finishes, so the purge's first look at it is scheduled now.
        marker = Marker.of(timer, max(timer.could_end_at or now, now) + runtime.settings.retention.shortest)
        change = save_and_replace(
            runtime,
            self.actor,
            timer,
            _history_entry(runtime, self.actor, timer, changed, now),
            marker,
            earlier=self.found.reminders.values(),
            new=new,
            too_late_at_by_id=timer.too_late_at_by_id,
            was_allowed=self.found.timer.allowed_ids or set(),
            refreshed=partial(_with_present_content, timer, whole),
            reason="timer_paused" if timer.state == states.PAUSED else "timer_changed",
            lanes=self.lanes,
            now=now,
        )
        claims.hand_off(runtime, change.made, self.lanes)
        return change

    def _is_heartbeat(self, changed: list[str], new: list[Reminder]) -> bool:
        """Say whether the change only puts off every step, so that their stored reminders can follow it later."""
        before = self.found.timer
        if not (self.starts_afresh and set(changed) <= {"at", "started_at"} and len(new) == len(before.steps)):
            return False
        # The timer is saved alone, so none of them may be near enough to start before that write has landed.
        safe_from = after(self.now, _API_TIMEOUT_SECONDS + SKEW_SECONDS)
        stored = {row.timer_step: row for key, row in self.found.reminders.items() if key in before.reminder_keys}

        def can_follow(old: Reminder | None, each: Reminder) -> bool:
            if not (old and old.is_untried_step and old.timer_revision == before.revision and not old.earlier_row):
                return False
            is_plain = not any((old.superseded_at, old.from_restore, each.superseded_at, each.from_restore))
            return is_plain and safe_from < old.due_at <= each.due_at

        return all(can_follow(stored.get(each.timer_step), each) for each in new)

    def _put_off(self, planned: Timer) -> Timer:
        before = self.found.timer
        timer = self.wanted.revised(before.revision, self.now)
        timer.steps = [replace(old, due_at=step.due_at) for old, step in zip(before.steps, planned.steps, strict=True)]
        return timer

    def _plan(self, timer: Timer, step: Step, parts: content.Content) -> tuple[Step, Reminder | None]:
        """Return a step as the new revision has it, and its new reminder if it needs one."""
        before = self.found.timer
        old = next((each for each in before.known_steps if each.spec.name == step.spec.name), step)
        present, earlier = self.found.progress(old)
        was_removed = old not in before.steps  # so it has missed the moves since
        is_asked_to_move = self.asks_for_other_time or was_removed or old.spec.offset != step.spec.offset
        has_moved = is_asked_to_move and (before.at, old.due_at) != (timer.at, step.due_at)
        was_dropped = old.is_withdrawn and before.state != states.PAUSED  # by a cancel, or as too late
        was_live = before.state != states.CANCELLED and not (was_removed or was_dropped)
        change = StepChange(
            *self._as_if_resumed(timer, step),
            has_moved=has_moved,
            was_wanted=was_live and (not has_moved or self._as_if_resumed(before, old)[1] <= self.earliest),
            start_at=timer.countdown.started_at or timer.restarted_at,
            has_started_at=timer.countdown.has_start,
            goes_if_past=step.spec.if_past == "send" or self._has_open_fallback(old),
            is_to_person="recipient" in parts,
        )
        fate = steps.fate(change, present, earlier, self.earliest)
        others = [each.key for each in (present, *earlier) if each and each.key and each.may_be_sent and each != fate]
        step = replace(step, sent_keys=tuple(others[:_SENT_KEYS_KEPT]))
        if isinstance(fate, Progress):
            return replace(step, key=fate.key), None
        if fate == "skip":  # the receiver of one that was tried may have acted, so that keeps its id
            tried_at = present.tried_at if present and not present.may_be_sent else None
            is_too_late = present and present.status == "waiting" and before.at <= self.earliest  # a failure to show
            happened_at = tried_at or (before.at if is_too_late else None)
            keeps_key = bool(happened_at and happened_at >= (change.start_at or happened_at))
            return replace(step, key=old.key if keeps_key else None, is_withdrawn=keeps_key), None
        if timer.state == states.PAUSED:
            return replace(step, key=old.key if fate == "same_event" else None, is_withdrawn=True), None
        # A late warning is due now, or `max_lateness_seconds` would drop it. One that was only waiting keeps its time.
        is_late = step.due_at < self.earliest < timer.at and (step.spec.if_past == "send" or old.due_at != step.due_at)
        reminder = timer.new_reminder(step, self.earliest if is_late else step.due_at, parts, self.lanes, self.now)
        if fate == "same_event" and (tried := self.found.reminders.get(old.key or "")):
            reminder.repeat(tried)
            if tried.is_waiting and tried.destination == reminder.destination:  # or puts could put off its fallback
                reminder.failing_since = tried.failing_since
        return replace(step, key=reminder.key), reminder

    def _as_if_resumed(self, timer: Timer, step: Step) -> tuple[datetime, datetime]:
        """Return a timer's time and a step's, as a reply shows them. The stored ones leave out a pause that lasts."""
        if timer.state != states.PAUSED:
            return timer.at, step.due_at
        countdown = timer.countdown.as_if_resumed(self.earliest)
        resumed = timer.timed(countdown, timer.asked, [step.spec], self.lanes, self.earliest)
        return resumed.at, resumed.steps[0].due_at

    def _has_open_fallback(self, step: Step) -> bool:
        reminder = self.found.reminders.get(step.key or "")
        fallback_keys = [reminder.fallback_key] if reminder and reminder.fallback_key else []
        return any(each.state in states.OPEN for each in lookups.reminders_by_key(self.runtime, fallback_keys))

    def _removed_after_sending(self) -> list[Step]:
        """Return the steps that were tried and are no longer in the timer, so that adding one back repeats nothing."""
        names = {spec.name for spec in self.wanted.specs}
        removed = (step for step in self.found.timer.known_steps if step.spec.name not in names)
        kept = []
        for step in removed:
            present, earlier = self.found.progress(step)
            if earlier or (present and (present.may_be_sent or present.tried_at)):
                kept.append(step)
        return kept[-MAX_STEPS:]

    def _free_revision(self) -> int:
        """Return the next revision whose reminder keys are unused.

        A caller's own reminder may use such a key, and so may an earlier timer of this name.
        """
        timer = self.found.timer

        def is_free(number: int) -> bool:
            wanted = (keys.step_key(timer.id, number, spec.name) for spec in self.wanted.specs)
            return not lookups.rows_by_key(self.runtime, wanted)

        highest_used = max(timer.revision, self.lanes.number_floor)  # after a restore, the old stack's count too
        return next(filter(is_free, count(highest_used + 1)))


def _with_present_content(timer: Timer, whole: content.Content, kept: Reminder) -> Reminder:
    """Return a step's waiting fallback with its timer's present content, or it could go to a mistaken address."""
    if not (kept.fallback_for and kept.is_waiting and kept.destination == timer.fallback_to):
        return kept
    text = numbers.dumps(content.for_fallback(content.for_step(whole, kept.timer_step)))
    if (text, timer.at) == (table.content(kept), kept.timer_at):
        return kept
    fallback = kept.copy()
    fallback.set_content(text)
    fallback.timer_at = timer.at
    return fallback


def changed_times(old: Timer, new: Timer) -> list[str]:
    """Return the names of the request's fields in whose times two timers differ."""
    has_other_times = [step.due_at for step in old.steps] != [step.due_at for step in new.steps]
    is_set_again = old.state == states.CANCELLED
    differs = {
        "state": is_set_again or (old.state == states.PAUSED) != (new.state == states.PAUSED),
        "at": old.at != new.at or (old.revision > 0 and old.asked != new.asked),
        "started_at": old.countdown.started_at != new.countdown.started_at,
        "pauses": old.countdown.pauses != new.countdown.pauses,
        "steps": old.specs != new.specs or (has_other_times and old.at == new.at),  # else they have moved with `at`
    }
    return [name for name, does in differs.items() if does]


def recount(runtime: Runtime, timer: Timer, lanes: Lanes) -> bool:
    """Give a timer the times that its calendar now gives it. Return whether that moved anything."""

    def attempt(timer: Timer | None) -> bool:
        now = runtime.now()
        if not (timer and timer.state == states.SET and timer.has_content):
            return False
        wanted = timer.timed(timer.countdown, timer.asked, timer.specs, lanes, now)
        if not (changed := changed_times(timer, wanted)):
            return False
        found = lookups.timer_with_steps(runtime, timer)
        if found.timer.state == states.SET:
            TimerEdit(runtime, _ACTOR, found, wanted, False, lanes, now).save([*changed, "calendar"])
        return found.timer.state == states.SET

    try:
        return attempt(timer)
    except LostRace:  # perhaps to a put that has seen a later edit than `lanes` has
        lanes = read_lanes(runtime, timer.destinations)
        return retry_lost_race(lambda: attempt(table.get(runtime, Timer, timer.id)))()


@retry_lost_race
def catch_up(runtime: Runtime, reminder: Reminder) -> None:
    """Replace a step's reminder that is about to start, if its timer has changed since it was made.

    A change leaves alone one that is in flight or has ended, which may then fail, or be retried by an operator.
    """
    timer = (
        table.get(runtime, Timer, reminder.timer_name) if reminder.timer_name and not reminder.fallback_for else None
    )
    if timer is None or timer.revision == reminder.timer_revision or not timer.has_content:
        return
    found = lookups.timer_with_steps(runtime, timer)
    if not (reminder.id in (timer.allowed_ids or ()) and found.reminders[reminder.key].is_waiting):
        return
    wanted = timer.copy()
    wanted.state = states.PAUSED if timer.countdown.paused_at else states.SET
    wanted.steps = [Step(step.spec, step.due_at) for step in timer.steps]
    lanes = read_lanes(runtime, [*timer.destinations, *destinations_of(found)])
    TimerEdit(runtime, _ACTOR, found, wanted, False, lanes, runtime.now()).save(["steps"])


def save_cancelled(
    runtime: Runtime, actor: str, found: TimerWithSteps, lanes: Lanes, *, now: datetime
) -> Change[Timer]:
    timer = found.timer
    withdrawn_keys = {key for key, reminder in found.reminders.items() if not reminder.progress.may_be_sent}
    cancelled = timer.cancelled(actor, withdrawn_keys, now)
    # A cancel sets `ended_at` anew, which would make content that is past its retention readable again.
    if not runtime.settings.retention.keeps_content(timer.ended_at, now):
        cancelled.set_content(None)
    change = save_and_replace(
        runtime,
        actor,
        cancelled,
        _history_entry(runtime, actor, cancelled, ["state"], now),
        earlier=found.reminders.values(),
        too_late_at_by_id={},
        was_allowed=timer.allowed_ids or set(),
        reason="timer_cancelled",
        lanes=lanes,
        now=now,
    )
    claims.hand_off(runtime, change.made)
    return change


def destinations_of(found: TimerWithSteps) -> list[str]:
    return [each.destination for each in found.reminders.values()]


def _history_entry(runtime: Runtime, actor: str, timer: Timer, changed: list[str], now: datetime) -> Entry:
    facts = timer.revision_facts() | {"changed": changed, "revised_at": stamp(now), "revised_by": actor}
    return entries.new(runtime, timer.pk, CHANGE, now=now, **facts)
