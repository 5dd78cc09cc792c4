"""The routes for timers."""

from typing import Literal

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.api_gateway import Router

from duework_core.actions import timer_views, timers
from duework_core.actions.batches import run_each
from duework_core.actions.call import Call
from duework_core.actions.cursors import Paging
from duework_core.actions.responses import BatchResults, Page, Reminder, SavedTimer, Timer, TimerRevision
from duework_core.actions.timer_revisions import TimerSpec
from duework_core.actions.timers import Move, Timing
from duework_core.api import batches
from duework_core.api.call import Cursor, Limit, Order, PathName, QueryText, current, replies, saved
from duework_core.api.requests.timers import MoveTimer, NamedTimer, PauseOrResume, PutTimer, Sequenced, TimerBatch
from duework_core.domain.deadlines import Pause
from duework_core.domain.timers import RequestOrder, StepSpec

router = Router()


def _put(call: Call, name: str, body: PutTimer) -> tuple[SavedTimer, bool]:
    steps = [StepSpec(step.name, step.offset_seconds, step.destination, step.if_past) for step in body.steps]
    spec = TimerSpec(body.envelope(), steps, body.max_lateness_seconds, body.calendar)
    pauses = None if body.pauses is None else tuple(Pause(each.since, each.to) for each in body.pauses)
    timing = Timing(body.at, body.delay_seconds, body.started_at, pauses, body.restart)
    return timers.put(call, name, spec, timing, body.sequence)


@router.put("/v1/timers/<name>", responses=replies(SavedTimer, {200: "Saved", 201: "Created"}))
def put_timer(name: PathName, body: PutTimer) -> Response[SavedTimer]:
    """Say what a timer should be. A change is a new revision, and sets a cancelled or finished timer again."""
    return saved(_put(current.get(), name, body))


@router.post("/v1/timers/batch")
def put_timers(body: TimerBatch) -> BatchResults:
    """Put up to 100 timers, with a result for each, in order."""
    call = current.get()

    def put_each(items: list[NamedTimer]) -> list[tuple[SavedTimer, bool] | Exception]:
        return run_each(call, items, lambda item: _put(call, item.name, item), key=lambda item: item.name)

    return batches.save_each(body.items, NamedTimer, put_each)


@router.post("/v1/timers/<name>/move")
def move_timer(name: PathName, body: MoveTimer) -> SavedTimer:
    """Change only a timer's time. This is snooze. Seconds count on the timer's calendar."""
    to = Move(body.at, body.delay_seconds, body.by_seconds)
    return timers.move(current.get(), name, to, RequestOrder(body.sequence, body.fingerprint()))


@router.post("/v1/timers/<name>/pause")
def pause_timer(name: PathName, body: PauseOrResume) -> SavedTimer:
    """Stop a timer's clock. No step starts until it is resumed."""
    order = RequestOrder(body.sequence, f"pause {body.fingerprint()}")
    return timers.set_paused(current.get(), name, True, body.at, order)


@router.post("/v1/timers/<name>/resume")
def resume_timer(name: PathName, body: PauseOrResume) -> SavedTimer:
    """Let a paused timer go on, with the time that it had left."""
    order = RequestOrder(body.sequence, f"resume {body.fingerprint()}")
    return timers.set_paused(current.get(), name, False, body.at, order)


@router.post("/v1/timers/<name>/cancel")
def cancel_timer(name: PathName, body: Sequenced) -> SavedTimer:
    """Cancel a timer. With a sequence, the cancel is kept even if there is no such timer yet."""
    return timers.cancel(current.get(), name, body.sequence)


@router.get("/v1/timers")
def list_timers(
    subject: QueryText = None,
    state: Literal["set", "paused", "done", "cancelled"] | None = None,
    limit: Limit = 100,
    cursor: Cursor = None,
) -> Page[Timer]:
    """List timers. A page may be short, or empty, and still have a next one."""
    return timer_views.find(current.get(), Paging(limit, cursor), subject=subject, state=state)


@router.get("/v1/timers/<name>")
def get_timer(name: PathName) -> Timer:
    """Get a timer, with the state of each step."""
    return timer_views.get(current.get(), name)


@router.get("/v1/timers/<name>/revisions")
def list_timer_revisions(
    name: PathName, order: Order = None, limit: Limit = 100, cursor: Cursor = None
) -> Page[TimerRevision]:
    """List a timer's changes and cancels, by default oldest first. They hold no content."""
    return timer_views.revisions(current.get(), name, Paging(limit, cursor), newest_first=order == "desc")


@router.get("/v1/timers/<name>/sent")
def list_timer_sent(name: PathName, limit: Limit = 100, cursor: Cursor = None) -> Page[Reminder]:
    """List what a timer has tried to send under any revision, newest first. An empty page may have a next one."""
    return timer_views.sent(current.get(), name, Paging(limit, cursor))
