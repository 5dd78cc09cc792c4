"""Putting, moving, pausing, resuming and cancelling timers."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.api_gateway import Router

from duework_core.api import batches
from duework_core.api.call import Call, PathName, current, replies, saved
from duework_core.api.timers import views
from duework_core.api.timers.revisions import TimerEdit, save_cancelled, specs_of
from duework_core.api.views import has_content
from duework_core.domain import states
from duework_core.domain.deadlines import Countdown, Pause, RunningTime, counted, whole_day_warnings
from duework_core.domain.errors import Conflict, Invalid
from duework_core.domain.timers import RequestOrder, is_repeat
from duework_core.domain.times import after, stamp
from duework_core.models import timers as models
from duework_core.models.common import BatchResults
from duework_core.sending import claims
from duework_core.store import lookups
from duework_core.store.lookups import TimerWithSteps
from duework_core.store.record import Change
from duework_core.store.timers import Timer
from duework_core.store.writes import retry_lost_race, save

router = Router()

# How far a caller's clock may be ahead of ours, when it says at what time a pause or a resume happened.
MAX_AHEAD_SECONDS = 60


@router.put("/v1/timers/<name>", responses=replies(models.SavedTimer, {200: "Saved", 201: "Created"}))
@retry_lost_race
def put_timer(name: PathName, body: models.PutTimer) -> Response[models.SavedTimer]:
    """Say what a timer should be. A change is a new revision, and sets a cancelled or finished timer again."""
    call = current.get()
    found = _read_or_new(call, name)
    timer = found.timer
    order = RequestOrder(body.sequence, body.fingerprint())
    counts_from_now = body.at is None and body.started_at is None
    restarts = body.restart or (counts_from_now and body.sequence is not None)
    is_same_put = not restarts and (timer.fingerprint == order.fingerprint or _is_erased_copy(timer, body))
    # The same put must not bring back content that was purged or erased.
    if is_repeat(timer.order, order) or (is_same_put and not has_content(call, timer)):
        return saved(_unchanged(call, found, order), False)
    edit = TimerEdit.of_put(call, found, body, order)
    if body.started_at:
        kept = timer.countdown.pauses if body.started_at == timer.countdown.started_at else ()
        pauses = kept if body.pauses is None else tuple(Pause(each.since, each.to) for each in body.pauses)
        countdown = Countdown(body.started_at, body.delay_seconds or 0, pauses, body.started_at)
    elif is_same_put and body.sequence is None:
        countdown = timer.countdown
    else:
        countdown = Countdown(body.at or edit.now, body.delay_seconds or 0)
    offsets = {f"step {step.name}: offset_seconds": step.offset_seconds for step in body.steps}
    warnings = whole_day_warnings(edit.calendar, {"delay_seconds": body.delay_seconds, **offsets})
    warnings += _pause_warnings(timer, body, countdown, edit.now)
    return saved(_reply(edit, edit.save(countdown), warnings), timer.version is None)


def _is_erased_copy(timer: Timer, body: models.PutTimer) -> bool:
    """Say whether a put matches all that an erasure has left of a finished timer, which has no fingerprint."""
    countdown = timer.countdown
    asked = Countdown(body.at or body.started_at or countdown.since, body.delay_seconds or 0)
    return (
        bool(timer.erased_at and timer.state == states.DONE)
        and (timer.destination, timer.subject) == (body.destination, body.subject)
        and [step.spec for step in timer.steps] == specs_of(body)
        and (countdown.since, countdown.seconds) == (asked.since, asked.seconds)
    )


def _pause_warnings(timer: Timer, body: models.PutTimer, countdown: Countdown, now: datetime) -> list[str]:
    if timer.state == states.PAUSED and body.pauses is None and not countdown.paused_at:
        return ["The timer was paused, and this put has set it running. To keep pauses, give the same started_at."]
    if countdown.paused_at and countdown.paused_at > after(now, MAX_AHEAD_SECONDS):
        return [
            f"The last pause has no end, so the timer is paused from now, and not from {stamp(countdown.paused_at)}."
        ]
    return []


@router.post("/v1/timers/batch")
def put_timers(body: models.TimerBatch) -> BatchResults:
    """Put up to 100 timers, with a result for each, in order."""
    items = batches.parse(body.items, models.NamedTimer)
    return batches.run(items, lambda item: put_timer(item.name, item), key=lambda item: item.name)


@router.post("/v1/timers/<name>/move")
@retry_lost_race
def move_timer(name: PathName, body: models.MoveTimer) -> models.SavedTimer:
    """Change only a timer's time. This is snooze. Seconds count on the timer's calendar."""
    call = current.get()
    order = RequestOrder(body.sequence, body.fingerprint())
    found = views.require(call, name)
    timer = found.timer
    # The same move must still succeed once the timer is done and its content has been purged.
    is_same_move = timer.state == states.DONE and timer.at == body.at
    if is_repeat(timer.order, order) or (is_same_move and not has_content(call, timer)):
        return _unchanged(call, found, order)
    edit = TimerEdit.of_time(call, found, order)
    edit.wanted.fingerprint = order.fingerprint
    countdown = timer.countdown
    calendar = edit.calendar
    now = edit.now
    resumed = countdown.as_if_resumed(now)
    running = RunningTime(calendar, resumed.pauses)
    if body.by_seconds is not None:
        present_at = resumed.times(calendar, {})[0] if countdown.paused_at else timer.at
        at = counted(running, present_at, body.by_seconds, "by_seconds")
    else:
        at = body.at or counted(running, now, body.delay_seconds or 0, "delay_seconds")
    warnings = whole_day_warnings(calendar, {"delay_seconds": body.delay_seconds, "by_seconds": body.by_seconds})
    return _reply(edit, edit.save(countdown.moved(at, calendar, now)), warnings)


@router.post("/v1/timers/<name>/pause")
def pause_timer(name: PathName, body: models.PauseOrResume) -> models.SavedTimer:
    """Stop a timer's clock. No step starts until it is resumed."""
    return _set_paused(name, body, paused=True)


@router.post("/v1/timers/<name>/resume")
def resume_timer(name: PathName, body: models.PauseOrResume) -> models.SavedTimer:
    """Let a paused timer go on, with the time that it had left."""
    return _set_paused(name, body, paused=False)


@retry_lost_race
def _set_paused(name: str, body: models.PauseOrResume, *, paused: bool) -> models.SavedTimer:
    call = current.get()
    order = RequestOrder(body.sequence, f"{'pause' if paused else 'resume'} {body.fingerprint()}")
    at = body.at
    found = views.require(call, name)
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
    edit = TimerEdit.of_time(call, found, order)
    if paused:
        changed = countdown.paused(at or edit.now, edit.calendar)
    else:
        changed = countdown.resumed(at) if at else countdown.as_if_resumed(edit.now)
    return _reply(edit, edit.save(changed, only_pauses=True))


@router.post("/v1/timers/<name>/cancel")
@retry_lost_race
def cancel_timer(name: PathName, body: models.Sequenced) -> models.SavedTimer:
    """Cancel a timer. With a sequence, the cancel is kept even if there is no such timer yet."""
    call = current.get()
    # A numbered cancel is kept even of a name that is not known, or the create that it overtook would send.
    found = views.require(call, name) if body.sequence is None else _read_or_new(call, name)
    timer = found.timer
    order = RequestOrder(body.sequence, "cancel")
    if is_repeat(timer.order, order) or (timer.version is not None and timer.state == states.CANCELLED):
        return _unchanged(call, found, order)
    sequenced = timer.with_sequence(order, call.runtime.settings.retention, call.now())
    return _saved(call, save_cancelled(call, replace(found, timer=sequenced)), "cancelled")


def _read_or_new(call: Call, name: str) -> TimerWithSteps:
    return views.read(call, name) or TimerWithSteps(Timer.new(name, call.now()), {})


def _reply(edit: TimerEdit, change: Change[Timer] | None, warnings: Sequence[str] = ()) -> models.SavedTimer:
    if change is None:
        answer = _unchanged(edit.call, edit.found, edit.order)
    else:
        answer = _saved(edit.call, change, _result(edit.found.timer, change.row))
    return answer.model_copy(update={"warnings": list(warnings)})


def _result(before: Timer, revised: Timer) -> str:
    if before.revision == 0:
        return "created"
    if (before.state == states.PAUSED) != (revised.state == states.PAUSED):
        return "paused" if revised.state == states.PAUSED else "resumed"
    return "moved" if before.at != revised.at else "changed"


def _saved(call: Call, change: Change[Timer], result: str) -> models.SavedTimer:
    claims.hand_off(call.runtime, change.made)
    return models.SavedTimer(
        **dict(views.view(call, lookups.timer_with_steps(call.runtime, change.row))), result=result, warnings=[]
    )


def _unchanged(call: Call, found: TimerWithSteps, order: RequestOrder) -> models.SavedTimer:
    """Answer that nothing has changed. A higher sequence is still stored, or a request between the two would win."""
    if order.sequence in (None, found.timer.sequence):
        return models.SavedTimer(**dict(views.view(call, found)), result="unchanged", warnings=[])
    sequenced = found.timer.with_sequence(order, call.runtime.settings.retention, call.now())
    return _saved(call, Change(save(call.runtime, sequenced)), "unchanged")
