from typing import Literal

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.api_gateway import Router

from duework_core.actions import timers
from duework_core.actions.cursors import Paging
from duework_core.actions.responses import Page, SavedTimer, Timer, TimerRevision
from duework_core.api.call import Cursor, Limit, PathName, QueryText, current, replies, saved
from duework_core.api.requests.timers import MoveTimer, PutTimer, Sequenced
from duework_core.domain.timers import Numbered

router = Router()


@router.put("/v1/timers/<name>", responses=replies(SavedTimer, {200: "Saved", 201: "Created"}))
def put_timer(name: PathName, body: PutTimer) -> Response[SavedTimer]:
    """Say what a timer should be. A change is a new revision, and sets a cancelled or finished timer again."""
    steps = [step.outline() for step in body.steps]
    wanted = timers.Wanted(
        body.envelope(), body.at, body.delay_seconds, steps, body.max_lateness_seconds, body.calendar
    )
    return saved(SavedTimer, timers.put(current.get(), name, wanted, body.sequence))


@router.post("/v1/timers/<name>/move")
def move_timer(name: PathName, body: MoveTimer) -> SavedTimer:
    """Change only a timer's time. This is snooze."""
    return SavedTimer(**timers.move(current.get(), name, body.at, Numbered(body.sequence, body.fingerprint())))


@router.post("/v1/timers/<name>/cancel")
def cancel_timer(name: PathName, body: Sequenced) -> SavedTimer:
    """Cancel a timer. With a sequence, the cancel is kept even if there is no such timer yet."""
    return SavedTimer(**timers.cancel(current.get(), name, body.sequence))


@router.get("/v1/timers")
def list_timers(
    subject: QueryText = None,
    state: Literal["set", "done", "cancelled"] | None = None,
    limit: Limit = 100,
    cursor: Cursor = None,
) -> Page[Timer]:
    """List timers. A page may be short, or empty, and still have a next one."""
    return Page[Timer](**timers.find(current.get(), Paging(limit, cursor), subject=subject, state=state))


@router.get("/v1/timers/<name>")
def get_timer(name: PathName) -> Timer:
    """Get a timer, with the state of each step."""
    return Timer(**timers.get(current.get(), name))


@router.get("/v1/timers/<name>/revisions")
def list_timer_revisions(name: PathName, limit: Limit = 100, cursor: Cursor = None) -> Page[TimerRevision]:
    """List a timer's changes and cancels, oldest first. They hold no content."""
    return Page[TimerRevision](**timers.revisions(current.get(), name, Paging(limit, cursor)))
