"""Putting, moving and cancelling timers. One transaction writes a timer, drops its old reminders and makes new ones."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import count

from duework_core.actions import checks, responses, timer_views, views
from duework_core.actions.call import Call
from duework_core.actions.replacement import save_and_replace
from duework_core.domain import content, keys, states
from duework_core.domain.content import Content, Envelope
from duework_core.domain.errors import Conflict, Invalid
from duework_core.domain.timers import Numbered, Step, StepSpec, is_repeat, plan_steps
from duework_core.domain.times import END_OF_TIME, after, stamp
from duework_core.sending import claims
from duework_core.store import entries, lookups
from duework_core.store.items import Entry, Marker
from duework_core.store.lanes import Lanes, read_lanes
from duework_core.store.lookups import TimerWithSteps
from duework_core.store.record import Change
from duework_core.store.timers import CHANGE, Timer
from duework_core.store.writes import retry_lost_race, save


@dataclass(frozen=True)
class TimerSpec:
    """What a caller wants a timer to be."""

    envelope: Envelope  # its fingerprint leaves out the sequence
    at: datetime | None
    delay_seconds: float | None
    steps: list[StepSpec]
    max_lateness_seconds: int | None
    calendar: str | None


@retry_lost_race
def put(call: Call, name: str, spec: TimerSpec, sequence: int | None) -> tuple[responses.SavedTimer, bool]:
    """Set a timer. Return it, and whether it is new."""
    found = _read_or_new(call, name)
    timer, request = found.timer, Numbered(sequence, spec.envelope.fingerprint)
    restarts = sequence is not None and spec.at is None
    if is_repeat(timer.numbered, request) or (timer.fingerprint == request.fingerprint and not restarts):
        return _unchanged(call, found, request), False
    return _revise(call, found, spec, request), timer.version is None


@retry_lost_race
def move(call: Call, name: str, at: datetime, request: Numbered) -> responses.SavedTimer:
    found = timer_views.require(call, name)
    timer = found.timer
    if is_repeat(timer.numbered, request) or (timer.at == at and timer.state != states.CANCELLED):
        return _unchanged(call, found, request)
    if not views.has_content(call, timer):
        raise Conflict("content_purged", "The timer has no content any more. Put it again, whole.")
    parts = views.content_of(call, timer)
    envelope = Envelope(timer.destination, timer.subject, parts, request.fingerprint or "", timer.window)
    spec = TimerSpec(
        envelope, at, None, [step.spec for step in timer.steps], timer.max_lateness_seconds, timer.calendar
    )
    return _revise(call, found, spec, request)


@retry_lost_race
def cancel(call: Call, name: str, sequence: int | None) -> responses.SavedTimer:
    # A numbered cancel is kept even of a name that is not known, or the create that it overtook would send.
    found = timer_views.require(call, name) if sequence is None else _read_or_new(call, name)
    timer, request = found.timer, Numbered(sequence, "cancel")
    was_cancelled = timer.version is not None and timer.state == states.CANCELLED
    if is_repeat(timer.numbered, request) or (was_cancelled and sequence is None):
        return _unchanged(call, found, request)
    change = save_cancelled(call, TimerWithSteps(timer.with_number(request), found.reminders))
    return _saved(call, change, "unchanged" if was_cancelled else "cancelled")


def save_cancelled(call: Call, found: TimerWithSteps) -> Change[Timer]:
    now, timer = call.now(), found.timer
    cancelled = timer.cancelled(call.actor, now)
    if not call.runtime.settings.retention.keeps_content(timer.ended_at, now):  # a new end must not bring it back
        cancelled.set_content(None)
    earlier = found.reminders.values()
    return save_and_replace(
        call,
        cancelled,
        _history_entry(call, cancelled, ["state"], now),
        earlier=earlier,
        allowed=set(),
        was_allowed=timer.allowed_ids or set(),
        reason="timer_cancelled",
        lanes=read_lanes(call.runtime, (each.destination for each in earlier if each.readable)),
        now=now,
    )


def _read_or_new(call: Call, name: str) -> TimerWithSteps:
    return timer_views.read(call, name) or TimerWithSteps(Timer.new(name, call.now()), {})


def _saved(call: Call, change: Change[Timer], result: str) -> responses.SavedTimer:
    claims.hand_off(call.runtime, change.made)
    return responses.SavedTimer(**dict(timer_views.view_of(call, change.row)), result=result)


def _unchanged(call: Call, found: TimerWithSteps, request: Numbered) -> responses.SavedTimer:
    """Answer that nothing has changed. A higher sequence is still stored, or a request between the two would win."""
    if request.sequence in (None, found.timer.sequence):
        return responses.SavedTimer(**dict(timer_views.view(call, found)), result="unchanged")
    return _saved(call, Change(save(call.runtime, found.timer.with_number(request))), "unchanged")


def _revise(call: Call, found: TimerWithSteps, spec: TimerSpec, request: Numbered) -> responses.SavedTimer:
    now, timer, envelope = call.now(), found.timer, spec.envelope
    names = [*envelope.destinations, *(step.destination for step in spec.steps if step.destination)]
    lanes = read_lanes(
        call.runtime, [*names, *(each.destination for each in found.reminders.values() if each.readable)]
    )
    checks.destination(lanes, envelope.destination)
    if envelope.window != timer.window:  # one that it has already may name a deleted calendar
        checks.check_window(lanes, envelope.window)
    add: Callable[[datetime, float], datetime] = after
    if spec.calendar:
        add = checks.calendar(lanes, spec.calendar, "calendar", even_deleted=spec.calendar == timer.calendar).add
    wanted = timer.with_number(request)
    wanted.at = spec.at or _counted(add, now, spec.delay_seconds or 0, "delay_seconds")
    wanted.set_envelope(envelope)
    wanted.max_lateness_seconds, wanted.calendar = spec.max_lateness_seconds, spec.calendar
    wanted.steps = [_checked_step(lanes, envelope, step, wanted.at, add) for step in spec.steps]
    changed = _differences(timer, views.content_of(call, timer), wanted, envelope.content)
    if not changed:
        return _unchanged(call, found, request)
    change = _save_revision(call, found, wanted, changed, lanes, now)
    if timer.revision == 0:
        return _saved(call, change, "created")
    return _saved(call, change, "moved" if "at" in changed else "changed")


def _save_revision(
    call: Call, found: TimerWithSteps, wanted: Timer, changed: list[str], lanes: Lanes, now: datetime
) -> Change[Timer]:
    revised = wanted.revised(_free_revision(call, wanted), now)
    statuses = {key: reminder.step_status for key, reminder in found.reminders.items()}
    revised.steps, new = [], []
    for step, fate in plan_steps(wanted.steps, found.timer.steps, statuses, at=wanted.at, now=now):
        if fate == "make":
            new.append(revised.new_reminder(step, lanes, now))
            step = replace(step, key=new[-1].key)
        revised.steps.append(step)
    allowed = {keys.reminder_id(key) for key in revised.reminder_keys}
    revised.allowed_ids = allowed or None
    # No write will say that it is done, so the purge is told now when to look.
    marker = Marker.of(revised, max(revised.could_end_at or now, now) + call.runtime.settings.retention.shortest)
    return save_and_replace(
        call,
        revised,
        _history_entry(call, revised, changed, now),
        marker,
        earlier=found.reminders.values(),
        new=new,
        allowed=allowed,
        was_allowed=found.timer.allowed_ids or set(),
        reason="timer_changed",
        lanes=lanes,
        now=now,
    )


def _free_revision(call: Call, timer: Timer) -> int:
    """Return the next revision whose keys are free. A caller, or an earlier timer of this name, may have taken some."""

    def is_free(number: int) -> bool:
        wanted = (keys.step_key(timer.id, number, step.spec.name) for step in timer.steps)
        return not lookups.rows_by_key(call.runtime, wanted)

    return next(filter(is_free, count(timer.revision + 1)))


def _history_entry(call: Call, timer: Timer, changed: list[str], now: datetime) -> Entry:
    facts = timer.revision_facts() | {"changed": changed, "revised_at": stamp(now), "revised_by": call.actor}
    return entries.new(call.runtime, timer.pk, CHANGE, now=now, **facts)


def _counted(add: Callable[[datetime, float], datetime], since: datetime, seconds: float, field: str) -> datetime:
    try:
        at = add(since, seconds)
    except ValueError as error:
        raise Invalid(f"{field}: {error}.") from None
    if at >= END_OF_TIME:
        raise Invalid(f"{field}: it would fall after {END_OF_TIME.year - 1}.")
    return at


def _checked_step(
    lanes: Lanes, envelope: Envelope, spec: StepSpec, at: datetime, add: Callable[[datetime, float], datetime]
) -> Step:
    try:
        due_at = _counted(add, at, spec.offset_seconds, "offset_seconds")
        parts = content.for_step(envelope.content, spec.name)
        checks.check_content(lanes, spec.destination or envelope.destination, parts, {"due_at": due_at, "at": at})
    except Invalid as error:
        raise Invalid(f"step {spec.name}: {error.detail}") from None
    return Step(spec, due_at)


def _differences(old: Timer, old_content: Content, new: Timer, new_content: Content) -> list[str]:
    """Return the names of the request's fields in which two timers differ."""

    def content_differs(part: str) -> bool:  # compared as text, since to Python 1 and true are equal
        return keys.fingerprint(old_content.get(part)) != keys.fingerprint(new_content.get(part))

    differs = {
        "state": old.state == states.CANCELLED,
        "at": old.at != new.at,
        "calendar": old.calendar != new.calendar,
        "destination": old.destination != new.destination,
        "max_lateness_seconds": old.max_lateness_seconds != new.max_lateness_seconds,
        "subject": old.subject != new.subject,
        "window": old.window != new.window,
        "steps": [step.spec for step in old.steps] != [step.spec for step in new.steps] or content_differs("steps"),
        **{part: content_differs(part) for part in ("recipient", "message", "payload", "fallback")},
    }
    return [name for name, does in differs.items() if does]
