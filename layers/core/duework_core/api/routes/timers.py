"""The routes for timers."""

from typing import Literal

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.api_gateway import Router

from duework_core.actions import timer_views, timers
from duework_core.actions.cursors import Paging
from duework_core.actions.responses import Page, SavedTimer, Timer, TimerRevision
from duework_core.actions.timers import TimerSpec
from duework_core.api.call import Cursor, Limit, PathName, QueryText, current, replies, saved
from duework_core.api.requests.timers import MoveTimer, PutTimer, Sequenced
from duework_core.domain.timers import Numbered, StepSpec

router = Router()


@router.put("/v1/timers/<name>", responses=replies(SavedTimer, {200: "Saved", 201: "Created"}))
def put_timer(name: PathName, body: PutTimer) -> Response[SavedTimer]:
    """Say what a timer should be. A change is a new revision, and sets a cancelled or finished timer again."""
    steps = [StepSpec(step.name, step.offset_seconds, step.destination) for step in body.steps]
    spec = TimerSpec(body.envelope(), body.at, body.delay_seconds, steps, body.max_lateness_seconds, body.calendar)
    return saved(timers.put(current.get(), name, spec, body.sequence))


@router.post("/v1/timers/<name>/move")
def move_timer(name: PathName, body: MoveTimer) -> SavedTimer:
    """Change only a timer's time. This is snooze."""
    return timers.move(current.get(), name, body.at, Numbered(body.sequence, body.fingerprint()))


@router.post("/v1/timers/<name>/cancel")
def cancel_timer(name: PathName, body: Sequenced) -> SavedTimer:
    """Cancel a timer. With a sequence, the cancel is kept even if there is no such timer yet."""
    return timers.cancel(current.get(), name, body.sequence)


@router.get("/v1/timers")
def list_timers(
    subject: QueryText = None,
    state: Literal["set", "done", "cancelled"] | None = None,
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
def list_timer_revisions(name: PathName, limit: Limit = 100, cursor: Cursor = None) -> Page[TimerRevision]:
    """List a timer's changes and cancels, oldest first. They hold no content."""
    return timer_views.revisions(current.get(), name, Paging(limit, cursor))
