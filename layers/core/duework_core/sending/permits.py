"""The limit on a destination's rate: an attempt needs a permit for its second."""

from collections.abc import Callable
from functools import partial

from duework_core.domain.times import second_of, start_of
from duework_core.runtime.services import Runtime
from duework_core.sending.attempt import Attempted
from duework_core.sending.watch import Watch
from duework_core.store.lanes import Lanes
from duework_core.store.reminder import Reminder
from duework_core.store.tallies import Permits


def within_rate(
    runtime: Runtime,
    watch: Watch,
    known: Lanes,
    name: str,
    rows: list[Reminder],
    attempt: Callable[[Permits, Reminder], Attempted],
) -> tuple[list[Attempted], list[Reminder]]:
    """Attempts each row in a second for which it has a permit. Returns the attempts, and the rows that got none."""
    rate, is_deleted = known.rate_for(name, rows), known.destinations[name].deleted
    ready = [row for row in rows if row.attempt_open or is_deleted]  # these send nothing
    waiting = [row for row in rows if row not in ready]
    done: list[Attempted] = []
    last_second = second_of(runtime.now()) + 1  # what gets no permit now has one more second to get one
    while True:
        second = second_of(runtime.now())
        permits = Permits(name, rate, second)
        left = (runtime.tried("taking permits", partial(permits.take, len(waiting))) or 0) if waiting else 0
        granted = max(0, left)
        ready, waiting = ready + waiting[:granted], waiting[granted:]
        with watch.resting([row.id for row in waiting]):
            done += runtime.threads.each(partial(attempt, permits), ready)
            is_throttled = any(each.was_asked and each.result.outcome == "throttled" for each in done)
            next_is_full = -left >= rate  # of those that found no permit before these
            if not waiting or is_throttled or next_is_full or max(second + 1, second_of(runtime.now())) > last_second:
                return done, waiting
            runtime.clock.sleep_until(start_of(second + 1))
        ready = []
