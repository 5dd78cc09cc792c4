"""Reading lanes, and the counters and hints that pace them."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pynamodb.exceptions import UpdateError

from duework_core.domain import pacing
from duework_core.domain.times import after, second_of, start_of
from duework_core.store.items import EVERY_LANE, EXPIRIES, FORMAT, RULES, Lane, Tally
from duework_core.store.table import Table, lost_race

_TALLY_SECONDS = 600


@dataclass(frozen=True)
class Lanes:
    every: Lane
    destinations: dict[str, Lane]  # deleted ones too: their rows must still be seen

    def is_paused(self, name: str) -> bool:
        lane = self.destinations.get(name)
        return bool(self.every.paused or (lane and lane.paused))

    def shards(self, name: str) -> int:
        if name in (EXPIRIES, RULES):
            return self.every.shards
        # A destination made since these were read surely has a first shard, and perhaps no other.
        return self.destinations[name].shards if name in self.destinations else 1

    def names(self) -> list[str]:
        return [EXPIRIES, RULES, *self.destinations]

    def in_use(self) -> list[Lane]:
        return [lane for lane in self.destinations.values() if not lane.deleted]


def read(names: Iterable[str] | None = None) -> Lanes:
    """The named destinations, or all of them."""
    if names is None:
        rows = list(Lane.query(Lane.PK, consistent_read=True))
    else:
        rows = list(Lane.batch_get({(Lane.PK, name) for name in (EVERY_LANE, *names)}, consistent_read=True))
    by_name = {lane.name: lane for lane in rows}
    return Lanes(by_name.pop(EVERY_LANE, Lane(Lane.PK, EVERY_LANE)), by_name)


def take_permits(lane: Lane, wanted: int, *, second: int) -> int:
    """How many of `wanted` attempts may start in that second. A resend wastes permits; it never adds any."""
    tally = Tally(f"permits#{lane.name}#{second}", "count")
    tally.update([Tally.permits.add(wanted), *_tally_upkeep(start_of(second))])
    return max(0, min(wanted, lane.rate_per_second - (tally.permits - wanted)))


def book(table: Table, lane: Lane, wanted: list[int], *, crowded: bool, now: datetime) -> list[int]:
    """Seconds in which to send, for as many of `wanted` as fit in the look-ahead."""
    first = second_of(now)
    last = first + table.settings.look_ahead_seconds
    for _ in range(4):
        since, counts = lane.booked or (first, [])
        booked = {since + n: count for n, count in enumerate(counts) if since + n >= first}
        slots = pacing.book(wanted, booked, rate=lane.rate_per_second, last_second=last)
        # Remembering costs a write, which one reminder with room to spare is not worth.
        if not slots or (slots == wanted[:1] and not crowded and booked[slots[0]] < lane.rate_per_second):
            break
        seen = Lane.booked == lane.booked if lane.booked else Lane.booked.does_not_exist()
        plan = [min(booked), [booked.get(second, 0) for second in range(min(booked), max(booked) + 1)]]
        try:
            lane.update([Lane.booked.set(plan)], condition=Lane.pk.exists() & seen)
            break
        except UpdateError as error:
            if not lost_race(error):
                raise
            lane.refresh(consistent_read=True)
            if lane.booked == plan:  # our own write, resent
                break
    return slots


def _key_of(lane: Lane) -> Lane:
    """Model.update empties and refills its object, which other threads of the batch are reading."""
    return Lane(Lane.PK, lane.name)


def throttle(lane: Lane, until: datetime) -> None:
    later = Lane.throttled_until.does_not_exist() | (Lane.throttled_until < until)
    try:
        _key_of(lane).update([Lane.throttled_until.set(until)], condition=Lane.pk.exists() & later)
    except UpdateError as error:
        if not lost_race(error):
            raise


def mark_slow(lane: Lane, until: datetime) -> None:
    _key_of(lane).update([Lane.slow_until.set(until)], condition=Lane.pk.exists())


def record_pass(every: Lane, deep_queues: list[str], *, now: datetime) -> None:
    """The first pass creates the item, so it fills in what a commit expects."""
    defaults = [Lane.version.set(Lane.version | 1), Lane.format.set(Lane.format | FORMAT)]
    every.update([Lane.last_pass_at.set(now), Lane.deep_queues.set(deep_queues), *defaults])


def tally_refusals(lane: Lane, *, throttled: int, rejected: int, now: datetime) -> None:
    tally = Tally(f"refusals#{lane.name}", str(second_of(now) // _TALLY_SECONDS))
    tally.update([Tally.throttled.add(throttled), Tally.rejected.add(rejected), *_tally_upkeep(now)])


def recent_refusals(lane: Lane, *, now: datetime) -> tuple[int, int]:
    """Attempts throttled, and attempts rejected, in about the last hour."""
    since = str(second_of(after(now, -3600)) // _TALLY_SECONDS)
    tallies = list(Tally.query(f"refusals#{lane.name}", Tally.sk > since))
    return sum(tally.throttled for tally in tallies), sum(tally.rejected for tally in tallies)


def _tally_upkeep(now: datetime) -> list[Any]:
    return [Tally.ttl.set(after(now, 7200)), Tally.format.set(FORMAT)]
