"""Short-lived counters of a destination's permits and refusals."""

from datetime import datetime

from pynamodb.expressions.update import Action

from duework_core.domain.times import after, second_of, start_of
from duework_core.store.attributes import Count
from duework_core.store.items import Item
from duework_core.store.lanes import Destination

_TALLY_SECONDS = 600


class Tally(Item):
    """A short-lived counter: a destination's permits in one second, or its refusals in ten minutes."""

    permits = Count(attr_name="n", default=0)
    throttled = Count(attr_name="th", default=0)
    rejected = Count(attr_name="rj", default=0)


def take_permits(destination: Destination, wanted: int, *, second: int) -> int:
    """Asks for `wanted`, and returns how many were left. Below 0, that many had already been refused.

    A resend wastes permits; it never adds any.
    """
    tally = Tally(f"permits#{destination.name}#{second}", "count")
    tally.update([Tally.permits.add(wanted), *_tally_upkeep(start_of(second))])
    return destination.rate_per_second - (tally.permits - wanted)


def count_refusals(name: str, *, throttled: int, rejected: int, now: datetime) -> None:
    tally = Tally(f"refusals#{name}", str(second_of(now) // _TALLY_SECONDS))
    tally.update([Tally.throttled.add(throttled), Tally.rejected.add(rejected), *_tally_upkeep(now)])


def recent_refusals(name: str, *, now: datetime) -> tuple[int, int]:
    """Attempts throttled, and attempts rejected, in about the last hour."""
    since = str(second_of(after(now, -3600)) // _TALLY_SECONDS)
    tallies = list(Tally.query(f"refusals#{name}", Tally.sk > since))
    return sum(tally.throttled for tally in tallies), sum(tally.rejected for tally in tallies)


def _tally_upkeep(now: datetime) -> list[Action]:
    return [Tally.ttl.set(after(now, 7200)), Tally.format.set(1)]
