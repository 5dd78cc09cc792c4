"""The rate limit: an attempt needs a permit for its second, from a counter that all workers share."""

from dataclasses import dataclass, replace
from functools import partial

from duework_core.domain.times import second_of
from duework_core.runtime.services import Runtime
from duework_core.store.counters import Permits
from duework_core.store.destinations import Destination
from duework_core.store.reminders import Reminder


@dataclass(frozen=True)
class Grant:
    permits: Permits
    granted: list[Reminder]
    refused: list[Reminder]
    next_second_is_full: bool  # of reminders that were refused before these


def take(runtime: Runtime, destination: Destination, rows: list[Reminder]) -> Grant:
    """Take this second's permits for as many of a destination's reminders as its rate allows."""
    permits = Permits(destination.name, destination.rate_per_second, second_of(runtime.now()))
    exempt = [row for row in rows if row.attempt_open or destination.deleted]  # these send nothing
    wanted = [row for row in rows if row not in exempt]
    left = (runtime.try_or_none("taking permits", partial(permits.take, len(wanted))) or 0) if wanted else 0
    count = max(0, left)
    return Grant(permits, exempt + wanted[:count], wanted[count:], next_second_is_full=-left >= permits.rate)


def renew(runtime: Runtime, permits: Permits) -> bool:
    """Say whether a send may begin now. If its permit's second has passed, it needs a new one."""
    for _ in range(2):  # if each write takes over a second, no permit ever comes in time
        if (second := second_of(runtime.now())) == permits.second:
            return True
        permits = replace(permits, second=second)
        if (runtime.try_or_none("taking a permit", partial(permits.take, 1)) or 0) < 1:
            return False
    return second_of(runtime.now()) == permits.second
