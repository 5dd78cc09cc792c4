"""Putting, moving, pausing, resuming and cancelling timers."""

from dataclasses import fields, replace
from datetime import datetime

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.api_gateway import Router

from duework_core.api import batches, checks, saving
from duework_core.api.call import Call, PathName, current, replies, saved
from duework_core.api.dry_runs import takes_dry_run
from duework_core.api.timers import views
from duework_core.api.views import content_of, has_content
from duework_core.domain import content, keys, states
from duework_core.domain.calendar_history import CalendarHistory
from duework_core.domain.deadlines import Countdown, Pause, RunningTime, naming, seconds_in_days, within_range
from duework_core.domain.errors import Conflict, Invalid
from duework_core.domain.timers import RequestOrder, StepSpec, is_repeat
from duework_core.domain.times import EPOCH, after, stamp, zone
from duework_core.models import timers as models
from duework_core.models.common import BatchResults
from duework_core.sending import timer_edits
from duework_core.sending.timer_edits import TimerEdit, destinations_of
from duework_core.store import lookups
from duework_core.store.lanes import Lanes, read_lanes
from duework_core.store.lookups import TimerWithSteps
from duework_core.store.record import Change
from duework_core.store.timers import Timer
from duework_core.store.writes import retry_lost_race, save

router = Router()

# How far a caller's clock may be ahead of ours, when it says at what time something happened.
MAX_AHEAD_SECONDS = 60
_WORKED_OUT = ("at", "steps", "sequence")  # the fields of a put that are not stored as they come
_STORED_AS_GIVEN = saving.shared_fields(models.PutTimer, Timer, *_WORKED_OUT)
_NEEDS_A_ZONE = (
    "timezone: the timer needs one to count days, unless it has a calendar. Put it with one such as Europe/Berlin."
)


@router.put("/v1/timers/<name>", responses=replies(models.SavedTimer, {200: "Saved", 201: "Created"}))
@takes_dry_run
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
    if body.counts_days and not (body.calendar or body.zone):
        raise Invalid(_NEEDS_A_ZONE)
    lanes = read_lanes(call.runtime, [*body.destinations, *destinations_of(found)])
    now = call.now()
    if body.calendar:
        checks.calendar(lanes, body.calendar, "calendar", even_deleted=body.calendar == timer.calendar)
    wanted = timer.with_sequence(order, call.runtime.settings.retention, now)
    saving.fill_record(call, lanes, wanted, body, *_WORKED_OUT)
    if is_same_put and not timer.timezone:  # a repeat changes nothing, though it may name a zone that was not stored
        wanted.timezone = None
    wanted.restarted_at = now if body.restart else None if body.started_at else timer.restarted_at
    asked = timer.asked if is_same_put and counts_from_now else _asked(body, now)
    is_other_time = asked != timer.asked or wanted.calendar != timer.calendar
    countdown = _countdown(timer, body, asked, is_other_time, lanes, now)
    wanted = wanted.timed(countdown, asked, _specs(body), lanes, now)
    changed = [*timer_edits.changed_times(timer, wanted), *_changed_fields(call, timer, wanted, lanes)]
    if changed and not is_same_put:  # what is stored is never refused
        _check(timer, wanted, lanes)
        if body.pauses and countdown.paused_at and countdown.paused_at > after(now, MAX_AHEAD_SECONDS):
            raise Invalid("pauses: the last has no end, and has not begun. Give it a `to`, or pause the timer then.")
    may_move = is_other_time or "timezone" in changed or timer.state == states.CANCELLED  # that drops a snooze
    edit = TimerEdit(call.runtime, call.actor, found, wanted, may_move, lanes, now, restarts or "started_at" in changed)
    return saved(_save(call, edit, list(dict.fromkeys(changed)), order), timer.version is None)


def _specs(body: models.PutTimer) -> list[StepSpec]:
    return [StepSpec(**{each.name: getattr(step, each.name) for each in fields(StepSpec)}) for step in body.steps]


def _asked(body: models.PutTimer, now: datetime) -> Countdown:
    """Return the time that a put asks for, apart from any pause."""
    since = body.at or body.started_at or now
    if body.delay_days and not body.calendar:
        return Countdown(
            since, seconds_in_days(since, body.delay_days, None, zone(body.zone or "")), (), body.started_at
        )
    return Countdown(since, body.delay_seconds or 0, (), body.started_at, body.delay_days or 0)


def _countdown(
    timer: Timer, body: models.PutTimer, asked: Countdown, is_other_time: bool, lanes: Lanes, now: datetime
) -> Countdown:
    """Return the countdown after a put, which leaves a pause and a snooze alone unless it starts the timer afresh."""
    stored = timer.countdown
    pauses = None if body.pauses is None else tuple(Pause(each.since, each.to) for each in body.pauses)
    has_new_start = body.started_at not in (None, stored.started_at)
    if body.restart or has_new_start or timer.state == states.CANCELLED:
        return replace(asked, pauses=pauses or ())
    now = lanes.earliest(now) if body.at else now  # a span counts from the real now
    earliest = min(stored.since, asked.since, now, *(each.since for each in pauses or ()))
    calendar = lanes.calendar_history(body.calendar, earliest)
    if not is_other_time:
        return stored if pauses is None else stored.with_pauses(pauses, calendar)
    if body.started_at:
        return replace(asked, pauses=stored.pauses if pauses is None else pauses)
    if stored.paused_at:
        return replace(asked, pauses=stored.pauses[-1:]).moved(asked.at(calendar), calendar, now, is_fixed=True)
    return asked


def _is_erased_copy(timer: Timer, body: models.PutTimer) -> bool:
    """Say whether a put matches all that an erasure has left of a finished timer, which has no fingerprint."""
    return (
        bool(timer.erased_at and timer.state == states.DONE)
        and (timer.destination, timer.subject, timer.specs) == (body.destination, body.subject, _specs(body))
        and (bool(body.calendar or body.zone) or not body.counts_days)
        and timer.asked == _asked(body, timer.asked.since)
    )


def _changed_fields(call: Call, old: Timer, new: Timer, lanes: Lanes) -> list[str]:
    """Return the names of a put's fields in which two timers differ, apart from their times."""
    contents = (content_of(call, old), content.decode(new.content))
    changed = [name for name in _STORED_AS_GIVEN if getattr(old, name) != getattr(new, name)]
    # Compared as text, since to Python 1 and true are equal.
    changed += [
        part for part in ("steps", *content.PARTS) if len({keys.fingerprint(each.get(part)) for each in contents}) > 1
    ]
    return [*changed, "destination"] if any(lanes.was_replaced(name, old) for name in new.destinations) else changed


def _check(old: Timer, new: Timer, lanes: Lanes) -> None:
    checks.destination(lanes, new.destination)
    if new.window and new.window != old.window:  # the calendar of an unchanged one may have been deleted
        checks.calendar(lanes, new.window["calendar"], "window.calendar")
    whole = content.decode(new.content)
    for step in new.steps:
        spec = step.spec
        parts = content.for_step(whole, spec.name)
        times = {"due_at": step.due_at, "at": new.at}
        try:
            checks.check_content(lanes, spec.destination or new.destination, parts, times, new.timezone)
        except Invalid as error:
            raise (
                error if error.detail.startswith("timezone:") else Invalid(f"step {spec.name}: {error.detail}")
            ) from None


@router.post("/v1/timers/batch")
def put_timers(body: models.TimerBatch) -> BatchResults:
    """Put up to 100 timers, with a result for each, in order."""
    items = batches.parse(body.items, models.NamedTimer)
    return batches.run(items, lambda item: put_timer(item.name, item), key=lambda item: item.name)


@router.post("/v1/timers/<name>/move")
@takes_dry_run
@retry_lost_race
def move_timer(name: PathName, body: models.MoveTimer) -> models.SavedTimer:
    """Change only a timer's time. This is snooze. Seconds and days count on the timer's calendar."""
    call = current.get()
    order = RequestOrder(body.sequence, body.fingerprint())
    found = views.require(call, name)
    timer = found.timer
    # The same move must still succeed once the timer is done and its content has been purged.
    is_same_move = timer.state == states.DONE and timer.at == body.at
    if is_repeat(timer.order, order) or (is_same_move and not has_content(call, timer)):
        return _unchanged(call, found, order)
    lanes = _lanes_for_new_time(call, found)
    checks.destination(lanes, timer.destination)
    now = call.now()
    since = lanes.earliest(now) if body.at else now  # a span counts from the real now
    goes_back = (body.by_seconds or body.by_days or 0) < 0
    earliest = EPOCH if goes_back else min(timer.countdown.since, timer.at, body.at or now, since)
    calendar = lanes.calendar_history(timer.calendar, earliest)
    to = body.at or _moved_to(timer, body, calendar, now)
    countdown = timer.countdown.moved(to, calendar, since, is_fixed=body.at is not None)
    return _save_time(call, found, countdown, order, lanes, now, is_move=True)


def _moved_to(timer: Timer, body: models.MoveTimer, calendar: CalendarHistory | None, now: datetime) -> datetime:
    [(field, amount)] = body.model_dump(exclude={"sequence", "dry_run"}, exclude_none=True).items()
    resumed = timer.countdown.as_if_resumed(now)
    since = now if field.startswith("delay") else resumed.at(calendar) if timer.countdown.paused_at else timer.at
    if field.endswith("days") and not (calendar or timer.timezone):
        raise Invalid(_NEEDS_A_ZONE)
    with naming(field):
        if field.endswith("days"):
            amount = seconds_in_days(since, amount, calendar, zone(timer.timezone or "UTC"))
        return within_range(RunningTime(calendar, resumed.pauses).add(since, amount))


@router.post("/v1/timers/<name>/pause")
@takes_dry_run
def pause_timer(name: PathName, body: models.Happened) -> models.SavedTimer:
    """Stop a timer's clock. No step starts until it is resumed."""
    return _set_paused(name, body, paused=True)


@router.post("/v1/timers/<name>/resume")
@takes_dry_run
def resume_timer(name: PathName, body: models.Happened) -> models.SavedTimer:
    """Let a paused timer go on, with the time that it had left."""
    return _set_paused(name, body, paused=False)


@retry_lost_race
def _set_paused(name: str, body: models.Happened, *, paused: bool) -> models.SavedTimer:
    call = current.get()
    order = RequestOrder(body.sequence, f"{'pause' if paused else 'resume'} {body.fingerprint()}")
    found = views.require(call, name)
    timer = found.timer
    if is_repeat(timer.order, order):
        return _unchanged(call, found, order)
    if timer.state == states.CANCELLED:
        raise Conflict("timer_cancelled", "The timer is cancelled. A put sets it again.")
    _check_has_happened(call, body)
    if paused == (timer.state == states.PAUSED):
        return _unchanged(call, found, order)
    lanes = _lanes_for_new_time(call, found)
    now = call.now()
    countdown = timer.countdown
    if paused:
        at = body.at or now
        countdown = countdown.paused(at, lanes.calendar_history(timer.calendar, min(countdown.since, at)))
    else:
        countdown = countdown.resumed(body.at) if body.at else countdown.as_if_resumed(now)
    return _save_time(call, found, countdown, order, lanes, now, is_move=False)


@router.post("/v1/timers/<name>/cancel")
@takes_dry_run
@retry_lost_race
def cancel_timer(name: PathName, body: models.Happened) -> models.SavedTimer:
    """Cancel a timer. With a sequence, the cancel is kept even if there is no such timer yet."""
    call = current.get()
    # A numbered cancel is kept even of a name that is not known, or the create that it overtook would send.
    found = views.require(call, name) if body.sequence is None else _read_or_new(call, name)
    timer = found.timer
    order = RequestOrder(body.sequence, f"cancel {body.fingerprint()}" if body.at else "cancel")
    if is_repeat(timer.order, order) or (timer.version is not None and timer.state == states.CANCELLED):
        return _unchanged(call, found, order)
    _check_has_happened(call, body)
    sequenced = timer.with_sequence(order, call.runtime.settings.retention, call.now())
    return _reply(call, save_cancelled(call, replace(found, timer=sequenced), body.at or call.now()).row, "cancelled")


def save_cancelled(call: Call, found: TimerWithSteps, at: datetime) -> Change[Timer]:
    """Cancel a timer, which keeps the time that it had left at `at`."""
    lanes = read_lanes(call.runtime, destinations_of(found))
    timer = found.timer.copy()
    _, seconds = views.standing(timer, lanes, at)
    timer.millis_left = None if seconds is None else round(1000 * seconds)
    return timer_edits.save_cancelled(call.runtime, call.actor, replace(found, timer=timer), lanes, now=call.now())


def _check_has_happened(call: Call, body: models.Happened) -> None:
    if body.at and body.at > after(call.now(), MAX_AHEAD_SECONDS):
        raise Invalid(f"at: says when it happened, so it cannot be later than now, {stamp(call.now())}.")


def _read_or_new(call: Call, name: str) -> TimerWithSteps:
    return views.read(call, name) or TimerWithSteps(Timer.new(name, call.now()), {})


def _lanes_for_new_time(call: Call, found: TimerWithSteps) -> Lanes:
    if not has_content(call, found.timer):
        raise Conflict("content_purged", "The timer has no content any more. Put it again, whole.")
    return read_lanes(call.runtime, [*found.timer.destinations, *destinations_of(found)])


def _save_time(
    call: Call,
    found: TimerWithSteps,
    countdown: Countdown,
    order: RequestOrder,
    lanes: Lanes,
    now: datetime,
    *,
    is_move: bool,
) -> models.SavedTimer:
    """Save a move, a pause or a resume, which leaves all else as it is stored."""
    timer = found.timer
    wanted = timer.with_sequence(order, call.runtime.settings.retention, now)
    wanted.traceparent = call.traceparent or timer.traceparent
    wanted = wanted.timed(countdown, timer.asked, timer.specs, lanes, now)
    edit = TimerEdit(call.runtime, call.actor, found, wanted, is_move, lanes, now)
    return _save(call, edit, timer_edits.changed_times(timer, wanted), order)


def _save(call: Call, edit: TimerEdit, changed: list[str], order: RequestOrder) -> models.SavedTimer:
    if not changed:
        return _unchanged(call, edit.found, order)
    timer = edit.save(changed).row
    return _reply(call, timer, _result(edit.found.timer, timer), edit.lanes)


def _result(before: Timer, revised: Timer) -> str:
    if before.revision == 0:
        return "created"
    if (before.state == states.PAUSED) != (revised.state == states.PAUSED):
        return "paused" if revised.state == states.PAUSED else "resumed"
    return "moved" if before.at != revised.at else "changed"


def _reply(call: Call, timer: Timer, result: str, lanes: Lanes | None = None) -> models.SavedTimer:
    shown = views.view(call, lookups.timer_with_steps(call.runtime, timer), lanes)
    return models.SavedTimer(**dict(shown), result=result, warnings=[])


def _unchanged(call: Call, found: TimerWithSteps, order: RequestOrder) -> models.SavedTimer:
    """Answer that nothing has changed. A higher sequence is still stored, or a request between the two would win."""
    if order.sequence in (None, found.timer.sequence):
        return models.SavedTimer(**dict(views.view(call, found)), result="unchanged", warnings=[])
    sequenced = found.timer.with_sequence(order, call.runtime.settings.retention, call.now())
    return _reply(call, save(call.runtime, sequenced), "unchanged")
