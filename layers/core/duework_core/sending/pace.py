"""A destination's rate: bookings, which are a plan, and permits, which are the limit."""

from collections.abc import Callable
from datetime import datetime
from functools import partial

from duework_core.domain import pacing
from duework_core.domain.times import after, second_of, start_of
from duework_core.runtime.services import Runtime
from duework_core.sending import passes
from duework_core.sending.attempt import Attempted
from duework_core.sending.watch import Watch
from duework_core.store import tallies
from duework_core.store.lanes import Destination, Lanes
from duework_core.store.reminder import Reminder

_BOOKING_TRIES = 4
# Booking a whole plan again costs two writes for each, so a large one is given up less often.
_REBOOKED_A_SECOND = 100


def book(runtime: Runtime, known: Lanes, name: str, wanted: list[int], *, remember: bool, now: datetime) -> list[int]:
    """Seconds in which to send, for as many of `wanted` as fit in the look-ahead.

    Unless told to `remember`, it does not spend a write on one reminder that has room to spare.
    """
    learned, rate = known.learned(name), known.destinations[name].rate_per_second
    last_second = second_of(now) + runtime.settings.look_ahead_seconds
    for _ in range(_BOOKING_TRIES):
        booked = learned.bookings(now)
        slots = pacing.book(wanted, booked, rate=rate, last_second=last_second)
        if not slots or (not remember and slots == wanted == wanted[:1] and booked[slots[0]] < rate):
            break
        plan = [min(booked), [booked.get(second, 0) for second in range(min(booked), max(booked) + 1)]]
        if runtime.tried("booking", partial(learned.save_bookings, plan), destination=name) is not False:
            break  # a plan that could not be stored is still a plan
    return slots


def fill_vacancy(runtime: Runtime, known: Lanes, gone: Reminder, *, hops: int) -> None:
    """A second was booked for a reminder that has since ended. If others are booked behind it, they move up."""
    now, destination = runtime.now(), known.destinations.get(gone.destination)
    learned = known.learned(gone.destination)
    booked = learned.bookings(now)
    if not destination or any(booked.get(second_of(now) + n, 0) < destination.rate_per_second for n in (1, 2)):
        return
    if learned.planned_at:
        is_known = gone.ended_at < learned.planned_at
        if is_known or now < after(learned.planned_at, sum(booked.values()) / _REBOOKED_A_SECOND):
            return
    learned.replan(now=now)
    passes.ask_for(runtime, known.shards_of([destination.name]), hops=hops)


def within_rate(
    runtime: Runtime,
    watch: Watch,
    destination: Destination,
    rows: list[Reminder],
    attempt: Callable[[int, Reminder], Attempted],
) -> tuple[list[Attempted], list[Reminder]]:
    """Attempts each row in a second for which it has a permit. Returns the attempts, and the rows that got none."""
    ready = [row for row in rows if row.attempt_open or destination.deleted]  # these send nothing
    waiting = [row for row in rows if row not in ready]
    done: list[Attempted] = []
    last_second = second_of(runtime.now()) + 1  # what gets no permit now has one more second to get one
    while True:
        second = second_of(runtime.now())
        left = tallies.take_permits(destination, len(waiting), second=second) if waiting else 0
        granted = max(0, left)
        ready, waiting = ready + waiting[:granted], waiting[granted:]
        with watch.resting([row.id for row in waiting]):
            done += runtime.threads.each(partial(attempt, second), ready)
            is_throttled = any(each.was_asked and each.result.outcome == "throttled" for each in done)
            next_is_full = -left >= destination.rate_per_second  # of those that found no permit before these
            if not waiting or is_throttled or next_is_full or max(second + 1, second_of(runtime.now())) > last_second:
                return done, waiting
            runtime.clock.sleep_until(start_of(second + 1))
        ready = []
