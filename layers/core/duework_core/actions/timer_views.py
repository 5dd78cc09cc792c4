"""Reading timers, and showing each with the state of its steps."""

from datetime import datetime
from functools import partial
from typing import NamedTuple

from duework_core.actions import cursors, responses, views
from duework_core.actions.call import Call
from duework_core.actions.cursors import Paging
from duework_core.actions.responses import Page
from duework_core.domain import states
from duework_core.domain.deadlines import RunningTime
from duework_core.domain.errors import Invalid, NotFound
from duework_core.domain.timers import Step
from duework_core.store import calendars, entries, indexes, lookups, table
from duework_core.store.lookups import TimerWithSteps
from duework_core.store.timers import CHANGE, Timer


def read(call: Call, name: str) -> TimerWithSteps | None:
    timer = table.get(call.runtime, Timer, name)
    return lookups.timer_with_steps(call.runtime, timer) if timer else None


def require(call: Call, name: str) -> TimerWithSteps:
    found = read(call, name)
    if found is None:
        raise NotFound(f"timer {name}")
    return found


def view(call: Call, found: TimerWithSteps) -> responses.Timer:
    timer, parts = found.timer, views.content_of(call, found.timer)
    present = _present_times(timer, call.now())

    def step_view(step: Step) -> responses.Step:
        own, reminder = parts.get("steps", {}).get(step.spec.name, {}), found.reminders.get(step.key or "")
        due_at = present.of_steps.get(step.spec.name, step.due_at) if step.is_withdrawn else step.due_at
        return responses.Step(
            name=step.spec.name,
            offset_seconds=step.spec.offset_seconds,
            if_past=step.spec.if_past,
            key=step.key,
            recipient=own.get("recipient"),
            message=own.get("message"),
            destination=step.spec.destination or timer.destination,
            due_at=reminder.due_at if reminder and reminder.readable else due_at,
            state=reminder.state if reminder else _state_without_reminder(timer, step),
        )

    return responses.Timer(
        **views.record_fields(timer, parts),
        name=timer.id,
        destination=timer.destination,
        at=present.at,
        started_at=timer.countdown.started_at,
        pauses=[{"from": since, "to": until} for since, until in timer.countdown.pauses],
        remaining_seconds=present.remaining_seconds,
        revision=timer.revision,
        sequence=timer.sequence,
        max_lateness_seconds=timer.max_lateness_seconds,
        calendar=timer.calendar,
        steps=[step_view(step) for step in timer.steps],
        ended_by=timer.ended_by if timer.state == states.CANCELLED else None,
    )


class _Times(NamedTuple):
    at: datetime | None
    of_steps: dict[str, datetime]  # by name, while it is paused
    remaining_seconds: float | None


def _present_times(timer: Timer, now: datetime) -> _Times:
    """Return a timer's times as they stand now. Those of a paused one are as if it were resumed."""
    stored = calendars.read(timer.calendar) if timer.calendar else None
    if timer.state == states.CANCELLED or (timer.calendar and not (stored and stored.readable)):
        return _Times(timer.at, {}, None)
    calendar, countdown = stored.calendar() if stored else None, timer.countdown.as_if_resumed(now)
    try:
        at, of_steps = countdown.times(calendar, timer.offsets) if timer.state == states.PAUSED else (timer.at, {})
        return _Times(at, of_steps, RunningTime(calendar, countdown.pauses).seconds_between(now, at))
    except (Invalid, ValueError):  # it is further away than the calendar counts
        return _Times(timer.at, {}, None)


def _state_without_reminder(timer: Timer, step: Step) -> str:
    if step.key:
        return "purged"
    if step.is_withdrawn:
        return states.PAUSED if timer.state == states.PAUSED else states.SUPPRESSED
    return "skipped"


def view_of(call: Call, timer: Timer) -> responses.Timer:
    """Read a timer's reminders, and show it."""
    return view(call, lookups.timer_with_steps(call.runtime, timer))


def get(call: Call, name: str) -> responses.Timer:
    return view(call, require(call, name))


def find(call: Call, paging: Paging, *, subject: str | None, state: str | None) -> Page[responses.Timer]:
    if subject:
        sources = indexes.of_subject(subject, Timer.pk_of(""))
    elif state == states.DONE:  # it is stored as set until the purge comes to it
        sources = indexes.of_list(Timer.list_key_of(states.SET), Timer.list_key_of(states.DONE))
    else:
        sources = indexes.of_list(*map(Timer.list_key_of, [state] if state else states.OF_A_TIMER))
    candidates, next_cursor = cursors.page(("timers", subject, state), sources, paging)
    rows = table.get_many(call.runtime, Timer, (each.id for each in candidates))
    items = views.each(call, partial(view_of, call), [row for row in rows if subject in (None, row.subject)])
    return Page[responses.Timer](items=[item for item in items if state in (None, item.state)], next_cursor=next_cursor)


def revisions(call: Call, name: str, paging: Paging) -> Page[responses.TimerRevision]:
    timer = require(call, name).timer
    found, next_cursor = cursors.page(("timer", name), entries.of_kind(timer.pk, CHANGE), paging)
    items = [responses.TimerRevision.model_validate(facts) for facts in views.facts(call, found)]
    return Page[responses.TimerRevision](items=items, next_cursor=next_cursor)
