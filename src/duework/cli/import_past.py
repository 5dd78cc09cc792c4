"""Finds the rows of an import whose time is long past, and that would still send something."""

from collections.abc import Callable
from datetime import datetime, timedelta

from duework_core.domain.calendar_history import CalendarHistory
from duework_core.domain.deadlines import Countdown, Pause, seconds_in_days
from duework_core.domain.timers import StepSpec, times_of
from duework_core.domain.times import after, zone
from duework_core.models.reminders import NewReminder
from duework_core.models.timers import NamedTimer

GRACE = timedelta(hours=1)


def would_send_late(
    request: NewReminder | NamedTimer, calendar_of: Callable[[str], CalendarHistory], now: datetime
) -> bool:
    """Say whether a request, before any lead, is for a time that is long past and would send all the same."""
    if isinstance(request, NewReminder):
        is_over = request.deliver_by is not None and request.deliver_by <= now
        return request.due_at is not None and request.due_at < now - GRACE and not is_over
    since = request.at or request.started_at
    if since is None or since >= now - GRACE:
        return False
    calendar = calendar_of(request.calendar) if request.calendar else None
    seconds = request.delay_seconds or 0
    if request.delay_days:
        seconds = seconds_in_days(since, request.delay_days, calendar, zone(request.zone or "UTC"))
    countdown = Countdown(since, seconds, tuple(Pause(each.since, each.to) for each in request.pauses or ()))
    specs = [StepSpec(s.name, s.offset_seconds, offset_days=s.offset_days, time=s.time) for s in request.steps]
    at, steps = times_of(countdown, specs, calendar, request.zone)
    lateness = request.max_lateness_seconds
    # A step before `at` is a warning, which is never sent once `at` has passed.
    sends = any(step.due_at >= at and (lateness is None or after(step.due_at, lateness) >= now) for step in steps)
    return at < now - GRACE and sends and not countdown.paused_at
