"""A destination's rate: bookings, which are a plan, and permits, which are the limit."""

from collections.abc import Callable
from datetime import datetime
from functools import partial

from duework_core.domain import pacing
from duework_core.domain.times import second_of, start_of
from duework_core.runtime.services import Runtime
from duework_core.sending.attempt import Attempted
from duework_core.store import hints
from duework_core.store.lanes import Destination, Learned
from duework_core.store.reminder import Reminder

_BOOKING_TRIES = 4


def book(
    runtime: Runtime, destination: Destination, learned: Learned, wanted: list[int], *, crowded: bool, now: datetime
) -> list[int]:
    """Seconds in which to send, for as many of `wanted` as fit in the look-ahead."""
    first, rate = second_of(now), destination.rate_per_second
    for _ in range(_BOOKING_TRIES):
        since, counts = learned.booked or (first, [])
        booked = {since + n: count for n, count in enumerate(counts) if since + n >= first}
        slots = pacing.book(wanted, booked, rate=rate, last_second=first + runtime.settings.look_ahead_seconds)
        # Remembering costs a write, which one reminder with room to spare is not worth.
        if not slots or (slots == wanted[:1] and not crowded and booked[slots[0]] < rate):
            break
        plan = [min(booked), [booked.get(second, 0) for second in range(min(booked), max(booked) + 1)]]
        saved = runtime.tried("booking", partial(hints.save_bookings, learned, plan), destination=destination.name)
        if saved is not False:  # a plan that could not be stored is still a plan
            break
    return slots


def within_rate(
    runtime: Runtime, destination: Destination, rows: list[Reminder], attempt: Callable[[int, Reminder], Attempted]
) -> tuple[list[Attempted], list[Reminder]]:
    """Attempts each row in a second for which it has a permit. Returns the attempts, and the rows that got none."""
    ready = [row for row in rows if row.attempt_open or destination.deleted]  # these send nothing
    waiting = sorted((row for row in rows if row not in ready), key=lambda row: row.next_attempt_at)
    done: list[Attempted] = []
    last_second = second_of(runtime.now()) + 1  # what gets no permit now has one more second to get one
    while True:
        second = second_of(runtime.now())
        granted = hints.take_permits(destination, len(waiting), second=second) if waiting else 0
        done += runtime.threads.each(partial(attempt, second), ready + waiting[:granted])
        ready, waiting = [], waiting[granted:]
        throttled = any(each.result and each.result.outcome == "throttled" for each in done)
        if not waiting or throttled or max(second + 1, second_of(runtime.now())) > last_second:
            return done, waiting
        runtime.clock.sleep_until(start_of(second + 1))
