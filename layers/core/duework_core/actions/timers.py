"""Putting, moving, pausing, resuming and cancelling timers."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from duework_core.actions import responses, timer_views, views
from duework_core.actions.call import Call
from duework_core.actions.timer_revisions import TimerEdit, TimerSpec, save_cancelled
from duework_core.domain import states
from duework_core.domain.content import Envelope
from duework_core.domain.deadlines import Countdown, Pause, RunningTime, counted, whole_day_warnings
from duework_core.domain.errors import Conflict, Invalid
from duework_core.domain.timers import RequestOrder, is_repeat
from duework_core.domain.times import after, stamp
from duework_core.sending import claims
from duework_core.store.lookups import TimerWithSteps
from duework_core.store.record import Change
from duework_core.store.timers import Timer
from duework_core.store.writes import retry_lost_race, save

# How far a caller's clock may be ahead of ours, when it says at what time a pause or a resume happened.
MAX_AHEAD_SECONDS = 60


@dataclass(frozen=True)
class Timing:
    """When a put says that a timer's time comes."""

    at: datetime | None
    delay_seconds: float | None
    started_at: datetime | None
    pauses: tuple[Pause, ...] | None
    restart: bool


@dataclass(frozen=True)
class Move:
    """Where a timer's time should go. It has one of these three."""

    at: datetime | None
    delay_seconds: float | None
    by_seconds: float | None


@retry_lost_race
def put(
    call: Call, name: str, spec: TimerSpec, timing: Timing, sequence: int | None
) -> tuple[responses.SavedTimer, bool]:
    """Set a timer. Return it, and whether it is new."""
    found = _read_or_new(call, name)
    timer = found.timer
    order = RequestOrder(sequence, spec.envelope.fingerprint)
    counts_from_now = timing.at is None and timing.started_at is None
    restarts = timing.restart or (counts_from_now and sequence is not None)
    is_same_put = not restarts and (timer.fingerprint == order.fingerprint or _is_erased_copy(timer, spec, timing))
    # The same put must not bring back content that was purged or erased.
    if is_repeat(timer.order, order) or (is_same_put and not views.has_content(call, timer)):
        return _unchanged(call, found, order), False
    edit = TimerEdit.begin(call, found, spec, order)
    if timing.started_at:
        kept = timer.countdown.pauses if timing.started_at == timer.countdown.started_at else ()
        pauses = kept if timing.pauses is None else timing.pauses
        countdown = Countdown(timing.started_at, timing.delay_seconds or 0, pauses, timing.started_at)
    elif is_same_put and sequence is None:
        countdown = timer.countdown
    else:
        countdown = Countdown(timing.at or edit.now, timing.delay_seconds or 0)
    offsets = {f"step {step.name}: offset_seconds": step.offset_seconds for step in spec.steps}
    warnings = whole_day_warnings(edit.calendar, {"delay_seconds": timing.delay_seconds, **offsets})
    warnings += _pause_warnings(timer, timing, countdown, edit.now)
    return _reply(edit, edit.save(countdown, is_put=True), warnings), timer.version is None


def _is_erased_copy(timer: Timer, spec: TimerSpec, timing: Timing) -> bool:
    """Say whether a put matches all that an erasure has left of a finished timer, which has no fingerprint."""
    countdown = timer.countdown
    asked = Countdown(timing.at or timing.started_at or countdown.since, timing.delay_seconds or 0)
    return (
        bool(timer.erased_at and timer.state == states.DONE)
        and (timer.destination, timer.subject) == (spec.envelope.destination, spec.envelope.subject)
        and [step.spec for step in timer.steps] == spec.steps
        and (countdown.since, countdown.seconds) == (asked.since, asked.seconds)
    )


def _pause_warnings(timer: Timer, timing: Timing, countdown: Countdown, now: datetime) -> list[str]:
    if timer.state == states.PAUSED and timing.pauses is None and not countdown.paused_at:
        return ["The timer was paused, and this put has set it running. To keep pauses, give the same started_at."]
    if countdown.paused_at and countdown.paused_at > after(now, MAX_AHEAD_SECONDS):
        return [
            f"The last pause has no end, so the timer is paused from now, and not from {stamp(countdown.paused_at)}."
        ]
    return []


@retry_lost_race
def move(call: Call, name: str, to: Move, order: RequestOrder) -> responses.SavedTimer:
    found = timer_views.require(call, name)
    timer = found.timer
    # The same move must still succeed once the timer is done and its content has been purged.
    is_same_move = timer.state == states.DONE and timer.at == to.at
    if is_repeat(timer.order, order) or (is_same_move and not views.has_content(call, timer)):
        return _unchanged(call, found, order)
    edit = TimerEdit.begin(call, found, _stored_spec(call, timer, order.fingerprint), order)
    countdown = timer.countdown
    calendar = edit.calendar
    now = edit.now
    resumed = countdown.as_if_resumed(now)
    running = RunningTime(calendar, resumed.pauses)
    if to.by_seconds is not None:
        present_at = resumed.times(calendar, {})[0] if countdown.paused_at else timer.at
        at = counted(running, present_at, to.by_seconds, "by_seconds")
    else:
        at = to.at or counted(running, now, to.delay_seconds or 0, "delay_seconds")
    warnings = whole_day_warnings(calendar, {"delay_seconds": to.delay_seconds, "by_seconds": to.by_seconds})
    return _reply(edit, edit.save(countdown.moved(at, calendar, now)), warnings)


@retry_lost_race
def set_paused(call: Call, name: str, paused: bool, at: datetime | None, order: RequestOrder) -> responses.SavedTimer:
    """Pause or resume a timer. `at` is when that happened, which by default is now."""
    found = timer_views.require(call, name)
    timer = found.timer
    countdown = found.timer.countdown
    if is_repeat(timer.order, order):
        return _unchanged(call, found, order)
    if timer.state == states.CANCELLED:
        raise Conflict("timer_cancelled", "The timer is cancelled. A put sets it again.")
    if at and at > after(call.now(), MAX_AHEAD_SECONDS):
        raise Invalid(f"at: says when it happened, so it cannot be later than now, {stamp(call.now())}.")
    if paused == (timer.state == states.PAUSED):
        return _unchanged(call, found, order)
    edit = TimerEdit.begin(call, found, _stored_spec(call, timer, timer.fingerprint), order)
    if paused:
        changed = countdown.paused(at or edit.now, edit.calendar)
    else:
        changed = countdown.resumed(at) if at else countdown.as_if_resumed(edit.now)
    return _reply(edit, edit.save(changed, only_pauses=True))


@retry_lost_race
def cancel(call: Call, name: str, sequence: int | None) -> responses.SavedTimer:
    # A numbered cancel is kept even of a name that is not known, or the create that it overtook would send.
    found = timer_views.require(call, name) if sequence is None else _read_or_new(call, name)
    timer = found.timer
    order = RequestOrder(sequence, "cancel")
    if is_repeat(timer.order, order) or (timer.version is not None and timer.state == states.CANCELLED):
        return _unchanged(call, found, order)
    sequenced = timer.with_sequence(order, call.runtime.settings.retention, call.now())
    return _saved(call, save_cancelled(call, TimerWithSteps(sequenced, found.reminders)), "cancelled")


def _read_or_new(call: Call, name: str) -> TimerWithSteps:
    return timer_views.read(call, name) or TimerWithSteps(Timer.new(name, call.now()), {})


def _stored_spec(call: Call, timer: Timer, fingerprint: str | None) -> TimerSpec:
    if not views.has_content(call, timer):
        raise Conflict("content_purged", "The timer has no content any more. Put it again, whole.")
    parts = views.content_of(call, timer)
    envelope = Envelope(timer.destination, timer.subject, parts, fingerprint or "", timer.window, timer.event_type)
    return TimerSpec(envelope, [step.spec for step in timer.steps], timer.max_lateness_seconds, timer.calendar)


def _reply(edit: TimerEdit, change: Change[Timer] | None, warnings: Sequence[str] = ()) -> responses.SavedTimer:
    if change is None:
        reply = _unchanged(edit.call, edit.found, edit.order)
    else:
        reply = _saved(edit.call, change, _result(edit.found.timer, change.row))
    return reply.model_copy(update={"warnings": list(warnings)})


def _result(before: Timer, revised: Timer) -> str:
    if before.revision == 0:
        return "created"
    if (before.state == states.PAUSED) != (revised.state == states.PAUSED):
        return "paused" if revised.state == states.PAUSED else "resumed"
    return "moved" if before.at != revised.at else "changed"


def _saved(call: Call, change: Change[Timer], result: str) -> responses.SavedTimer:
    claims.hand_off(call.runtime, change.made)
    return responses.SavedTimer(**dict(timer_views.view_of(call, change.row)), result=result)


def _unchanged(call: Call, found: TimerWithSteps, order: RequestOrder) -> responses.SavedTimer:
    """Answer that nothing has changed. A higher sequence is still stored, or a request between the two would win."""
    if order.sequence in (None, found.timer.sequence):
        return responses.SavedTimer(**dict(timer_views.view(call, found)), result="unchanged")
    sequenced = found.timer.with_sequence(order, call.runtime.settings.retention, call.now())
    return _saved(call, Change(save(call.runtime, sequenced)), "unchanged")
