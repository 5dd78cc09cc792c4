"""Bookings, which spread a destination's work over the coming seconds. They are a plan; permits are the limit."""

from datetime import datetime
from functools import partial

from duework_core.domain import keys, pacing
from duework_core.domain.times import after, second_of
from duework_core.runtime.services import Runtime
from duework_core.sending import passes
from duework_core.store.lanes import Lanes
from duework_core.store.reminder import Reminder

_BOOKING_TRIES = 10
# Booking a whole plan again costs two writes for each, so a large one is given up less often.
_REBOOKED_A_SECOND = 100


def book(
    runtime: Runtime, known: Lanes, name: str, wanted: dict[str, int], *, rate: int, remember: bool, now: datetime
) -> dict[str, int]:
    """By id, the second in which to send, for as many of `wanted` as fit in the look-ahead.

    Unless told to `remember`, it does not spend a write on one reminder that has room to spare.
    """
    learned, seconds = known.learned(name), list(wanted.values())
    last_second = second_of(now) + runtime.settings.look_ahead_seconds
    for _ in range(_BOOKING_TRIES):
        booked = learned.bookings(now)
        slots = pacing.book(seconds, booked, rate=rate, last_second=last_second)
        given = dict(zip(wanted, slots, strict=False))
        if not slots or (not remember and slots == seconds == seconds[:1] and booked[slots[0]] < rate):
            break
        plan = [min(booked), [booked.get(second, 0) for second in range(min(booked), max(booked) + 1)]]
        # Named for what it books, so that two passes over the same rows do not each take seconds for them.
        save = partial(learned.save_bookings, plan, stamp=keys.fingerprint(given)[:12])
        if runtime.tried("booking", save, destination=name) is not False:
            break  # a plan that could not be stored is still a plan
    return given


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
