"""Reading timers, and showing each with the state of its steps."""

from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import Literal

from aws_lambda_powertools.event_handler.api_gateway import Router

from duework_core.api import pages
from duework_core.api.call import Call, Cursor, Limit, Order, PathName, QueryText, current
from duework_core.api.reminders import effects
from duework_core.api.reminders import views as reminder_views
from duework_core.api.views import content_of, facts_of, has_content, show, show_each, show_facts, show_record
from duework_core.domain import keys, states
from duework_core.domain.content import Content
from duework_core.domain.deadlines import RunningTime
from duework_core.domain.errors import NotFound, Refusal
from duework_core.domain.timers import Step
from duework_core.models import timers as models
from duework_core.models.common import Page
from duework_core.models.reminders import Reminder as ShownReminder
from duework_core.sending import decisions
from duework_core.sending.timer_edits import destinations_of
from duework_core.store import entries, indexes, lookups, table
from duework_core.store.lanes import Lanes, read_lanes
from duework_core.store.lookups import TimerWithSteps
from duework_core.store.timers import CHANGE, Timer
from duework_core.store.writes import LostRace, save

router = Router()

_WHY_NO_REMINDER = {
    "skipped": "Not sent because its time had already passed when the timer was set.",
    "paused": "Not sent yet; its timer is paused, so it waits for a resume.",
    "suppressed": "Not sent because its timer was cancelled.",
    "purged": "Its outcome has left the table. Look its key up in the archive.",
    "unreadable": "Its reminder is damaged, or in the format of a later release.",
}


@router.get("/v1/timers")
def list_timers(
    subject: QueryText = None,
    state: Literal["set", "paused", "done", "cancelled"] | None = None,
    limit: Limit = 100,
    cursor: Cursor = None,
) -> Page[models.Timer]:
    """List timers. A page may be short, or empty, and still have a next one."""
    call = current.get()
    if subject:
        sources = indexes.of_subject(subject, Timer.pk_of(""))
    elif state == states.DONE:  # it is stored as set until the purge comes to it
        sources = indexes.of_list(Timer.list_key_of(states.SET), Timer.list_key_of(states.DONE))
    else:
        sources = indexes.of_list(*map(Timer.list_key_of, [state] if state else states.OF_A_TIMER))

    def read_shown(position: pages.InSource | None, most: int) -> tuple[list[models.Timer], pages.InSource | None]:
        rows, position = pages.read_records(Timer, sources, position, most)
        found = {each.timer.id: each for each in show_each(call, partial(_read_and_store_if_done, call), rows)}
        lanes = read_lanes(call.runtime, (name for each in found.values() for name in destinations_of(each)))
        timers = [each.timer for each in found.values()]
        return show_each(call, lambda timer: view(call, found[timer.id], lanes), timers), position

    def matches(timer: models.Timer) -> bool:
        return subject in (None, timer.subject) and state in (None, timer.state)

    items, position = pages.filtered(read_shown, matches, pages.start(cursor), limit)
    return Page[models.Timer](items=items, next_cursor=pages.cursor(position))


def _read_and_store_if_done(call: Call, timer: Timer) -> TimerWithSteps:
    """Read a timer's steps. One that is done is stored as such, so that it is not in the way of the next list."""
    found = lookups.timer_with_steps(call.runtime, timer)
    if found.timer.changed_fields:
        with suppress(LostRace):
            save(call.runtime, found.timer)
    return found


@router.get("/v1/timers/<name>")
def get_timer(name: PathName) -> models.Timer:
    """Get a timer, with the state of each step."""
    call = current.get()
    return view(call, require(call, name))


@router.get("/v1/timers/<name>/revisions")
def list_timer_revisions(
    name: PathName, order: Order = None, limit: Limit = 100, cursor: Cursor = None
) -> Page[models.TimerRevision]:
    """List a timer's changes and cancels, by default oldest first. They hold no content."""
    call = current.get()
    sources = entries.of_kind(require(call, name).timer.pk, CHANGE, newest_first=order == "desc")
    found, position = pages.read(sources, pages.start(cursor), limit)
    items = [show_facts(models.TimerRevision, facts) for facts in facts_of(call, found)]
    return Page[models.TimerRevision](items=items, next_cursor=pages.cursor(position))


@router.get("/v1/timers/<name>/sent")
def list_timer_sent(name: PathName, limit: Limit = 100, cursor: Cursor = None) -> Page[ShownReminder]:
    """List what a timer has tried to send under any revision, newest first. An empty page may have a next one."""
    call = current.get()
    page = list_timer_revisions(name, "desc", max(1, limit // 2), cursor)  # a step may have a fallback too
    own_keys = [
        step.key
        for revision in page.items
        for step in sorted(revision.steps, key=lambda step: step.due_at, reverse=True)
        if revision.state != states.CANCELLED and step.key == keys.step_key(name, revision.revision, step.name)
    ]
    tried = [row for row in lookups.reminders_by_key(call.runtime, own_keys) if row.attempt_count or row.maybe_sent]
    rows = lookups.reminders_by_key(call.runtime, (key for row in tried for key in (row.fallback_key, row.key) if key))
    lanes = read_lanes(call.runtime, (row.destination for row in rows))
    items = show_each(call, lambda row: reminder_views.view(call, row, lanes), rows)
    return Page[ShownReminder](items=items, next_cursor=page.next_cursor)


def read(call: Call, name: str) -> TimerWithSteps | None:
    timer = table.get(call.runtime, Timer, name)
    return lookups.timer_with_steps(call.runtime, timer) if timer else None


def require(call: Call, name: str) -> TimerWithSteps:
    found = read(call, name)
    if found is None:
        raise NotFound(f"timer {name}")
    return found


def view(call: Call, found: TimerWithSteps, lanes: Lanes | None = None) -> models.Timer:
    timer = found.timer
    parts = content_of(call, timer)
    lanes = lanes or read_lanes(call.runtime, destinations_of(found))
    present, remaining_seconds = standing(timer, lanes, call.now())
    return show_record(
        models.Timer,
        timer,
        parts,
        name=timer.id,
        at=present.at,
        started_at=timer.countdown.started_at,
        pauses=[{"from": since, "to": until} for since, until in timer.countdown.pauses],
        remaining_seconds=remaining_seconds,
        steps=[
            _step_view(call, found, step, now_due.due_at, parts.get("steps", {}).get(step.spec.name, {}), lanes)
            for step, now_due in zip(timer.steps, present.steps, strict=True)
        ],
        ended_by=timer.ended_by if timer.state == states.CANCELLED else None,
        actions=_actions(timer, can_move=has_content(call, timer)),
    )


def _step_view(
    call: Call, found: TimerWithSteps, step: Step, due_at: datetime, own: Content, lanes: Lanes
) -> models.Step:
    settings = call.runtime.settings
    now = call.now()
    latest = found.reminders.get(step.key or "")
    key = step.live_key if found.timer.state == states.PAUSED else step.key
    reminder = latest if key else None
    state = reminder.state if reminder else _state_without_reminder(found, step, key)
    will_go = reminder and reminder.is_waiting and effects.withheld(call, reminder, lanes) != states.OPTED_OUT
    return show(
        models.Step,
        step.spec,
        key=key,
        recipient=own.get("recipient"),
        message=own.get("message"),
        destination=step.spec.destination or found.timer.destination,
        due_at=reminder.due_at if reminder else due_at if step.is_withdrawn else step.due_at,
        state=state,
        reason=reminder.reason if reminder else "already_past" if state == "skipped" else None,
        receipt=reminder_views.receipt_of(reminder) if reminder else None,
        fallback_key=reminder.fallback_key if reminder else None,
        sends_at=decisions.expected_at(settings, reminder, lanes, now=now) if reminder and will_go else None,
        sent_at=latest.tried_at if latest else None,
        why=reminder_views.why_of(call, reminder, lanes) if reminder else _WHY_NO_REMINDER[state],
    )


def _actions(timer: Timer, *, can_move: bool) -> dict[str, str]:
    """Return a sentence for each of an operator's actions that applies, by its name."""
    actions = {}
    if can_move and timer.state != states.CANCELLED:
        actions["move"] = "The timer gets another time."
    if timer.state == states.SET:
        actions["pause"] = "Its clock stops until it is resumed."
    if timer.state == states.PAUSED:
        actions["resume"] = "It goes on with the time that it had left."
    if timer.is_open:
        actions["cancel"] = "The timer ends now. A put sets it again."
    return actions


def standing(timer: Timer, lanes: Lanes, at: datetime) -> tuple[Timer, float | None]:
    """Return a timer with its times as they stand at a moment, and what it has left. A pause counts as ending then."""
    if timer.state == states.CANCELLED:
        return timer, None if timer.millis_left is None else timer.millis_left / 1000
    countdown = timer.countdown.as_if_resumed(at)
    try:
        present = timer.timed(countdown, timer.asked, timer.specs, lanes, at) if timer.state == states.PAUSED else timer
        calendar = lanes.calendar_history(timer.calendar, min(at, present.at))
        return present, RunningTime(calendar, countdown.pauses).seconds_between(at, present.at)
    except (Refusal, ValueError):  # its calendar is damaged, or does not count so far
        return timer, None


def _state_without_reminder(found: TimerWithSteps, step: Step, key: str | None) -> str:
    if key:
        return states.UNREADABLE if key in found.damaged_keys else "purged"
    if step.is_withdrawn:
        return states.PAUSED if found.timer.state == states.PAUSED else states.SUPPRESSED
    return "skipped"
