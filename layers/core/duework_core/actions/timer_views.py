"""Reading timers, and showing each with the state of its steps."""

from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import NamedTuple

from duework_core.actions import cursors, reminder_views, responses, views
from duework_core.actions.call import Call
from duework_core.actions.cursors import Paging
from duework_core.actions.responses import Page
from duework_core.domain import keys, states
from duework_core.domain.deadlines import RunningTime
from duework_core.domain.errors import Invalid, NotFound
from duework_core.domain.timers import Step
from duework_core.store import calendars, entries, indexes, lookups, table
from duework_core.store.lanes import read_lanes
from duework_core.store.lookups import TimerWithSteps
from duework_core.store.timers import CHANGE, Timer
from duework_core.store.writes import LostRace, save

# Timers that are done stand among those that are set, so an empty page is followed by further reads.
MAX_READS = 10


def read(call: Call, name: str) -> TimerWithSteps | None:
    timer = table.get(call.runtime, Timer, name)
    return lookups.timer_with_steps(call.runtime, timer) if timer else None


def require(call: Call, name: str) -> TimerWithSteps:
    found = read(call, name)
    if found is None:
        raise NotFound(f"timer {name}")
    return found


def view(call: Call, found: TimerWithSteps) -> responses.Timer:
    timer = found.timer
    parts = views.content_of(call, found.timer)
    present = _present_times(timer, call.now())

    def step_view(step: Step) -> responses.Step:
        own = parts.get("steps", {}).get(step.spec.name, {})
        reminder = found.reminders.get(step.key or "")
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
            reason=reminder.reason if reminder else None if step.key or step.is_withdrawn else "already_past",
            receipt=views.receipt_of(reminder) if reminder else None,
            fallback_key=reminder.fallback_key if reminder else None,
        )

    return responses.Timer(
        **views.record_fields(timer, parts),
        name=timer.id,
        event_type=timer.event_type,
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
        actions=_actions(timer, has_content=views.has_content(call, timer)),
    )


def _actions(timer: Timer, *, has_content: bool) -> dict[str, str]:
    """Return a sentence for each of an operator's actions that applies, by its name."""
    actions = {}
    if has_content and timer.state != states.CANCELLED:
        actions["move"] = (
            "Steps that were sent go again at their new times, if those are ahead. "
            "Its caller's next put undoes the move."
            if timer.countdown.has_start
            else "Steps that were sent go again at their new times."
        )
    if timer.state == states.SET:
        actions["pause"] = "Its clock stops, and no step starts until it is resumed."
    if timer.state == states.PAUSED:
        actions["resume"] = "It goes on with the time that it had left. No step that was sent goes again."
    if timer.is_open:
        actions["cancel"] = "Its steps that have not started are dropped."
    return actions


class _Times(NamedTuple):
    at: datetime | None
    of_steps: dict[str, datetime]  # by name, while it is paused
    remaining_seconds: float | None


def _present_times(timer: Timer, now: datetime) -> _Times:
    """Return a timer's times as they stand now. Those of a paused one are as if it were resumed."""
    stored = calendars.read(timer.calendar) if timer.calendar else None
    if timer.state == states.CANCELLED or (timer.calendar and not (stored and stored.readable)):
        return _Times(timer.at, {}, None)
    calendar = stored.calendar() if stored else None
    countdown = timer.countdown.as_if_resumed(now)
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
    items: list[responses.Timer] = []
    cursor = paging.cursor
    for _ in range(MAX_READS):
        candidates, cursor = cursors.page(
            ("timers", subject, state), sources, Paging(paging.limit - len(items), cursor)
        )
        rows = table.get_many(call.runtime, Timer, (each.id for each in candidates))
        shown = views.each(
            call, partial(_view_and_store_if_done, call), [row for row in rows if subject in (None, row.subject)]
        )
        items += [item for item in shown if state in (None, item.state)]
        if cursor is None or items:
            break
    return Page[responses.Timer](items=items, next_cursor=cursor)


def _view_and_store_if_done(call: Call, timer: Timer) -> responses.Timer:
    """Show a timer. One that is done is stored as such, so that it is not in the way of the next list of those set."""
    found = lookups.timer_with_steps(call.runtime, timer)
    if found.timer.changed_fields:
        with suppress(LostRace):
            save(call.runtime, found.timer)
    return view(call, found)


def revisions(call: Call, name: str, paging: Paging, *, newest_first: bool) -> Page[responses.TimerRevision]:
    timer = require(call, name).timer
    listing = ("timer", name, "desc") if newest_first else ("timer", name)
    found, next_cursor = cursors.page(listing, entries.of_kind(timer.pk, CHANGE, newest_first=newest_first), paging)
    items = [responses.TimerRevision.model_validate(facts) for facts in views.facts(call, found)]
    return Page[responses.TimerRevision](items=items, next_cursor=next_cursor)


def sent(call: Call, name: str, paging: Paging) -> Page[responses.Reminder]:
    """List the reminders of a page of its revisions that have had an attempt, with their fallbacks, newest first."""
    page = revisions(call, name, Paging(max(1, paging.limit // 2), paging.cursor), newest_first=True)
    own_keys = [
        step.key
        for revision in page.items
        for step in sorted(revision.steps, key=lambda step: step.due_at, reverse=True)
        if revision.state != states.CANCELLED and step.key == keys.step_key(name, revision.revision, step.name)
    ]
    tried = [row for row in lookups.reminders_by_key(call.runtime, own_keys) if row.attempt_count or row.maybe_sent]
    rows = lookups.reminders_by_key(call.runtime, (key for row in tried for key in (row.fallback_key, row.key) if key))
    lanes = read_lanes(call.runtime, (row.destination for row in rows))
    items = views.each(call, lambda row: reminder_views.view(call, row, lanes), rows)
    return Page[responses.Reminder](items=items, next_cursor=page.next_cursor)
