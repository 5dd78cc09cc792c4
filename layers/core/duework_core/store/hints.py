"""Writing what workers learn, and the counters that pace a destination."""

from datetime import datetime
from typing import Any

from pynamodb.exceptions import UpdateError
from pynamodb.expressions.condition import Condition
from pynamodb.expressions.update import Action

from duework_core.domain.times import after, second_of, start_of
from duework_core.store import table
from duework_core.store.attributes import Count
from duework_core.store.items import Item
from duework_core.store.lanes import EVERY_LANE, Destination, Learned

_TALLY_SECONDS = 600


class Tally(Item):
    """A short-lived counter: a destination's permits in one second, or its refusals in ten minutes."""

    permits = Count(attr_name="n", default=0)
    throttled = Count(attr_name="th", default=0)
    rejected = Count(attr_name="rj", default=0)


def _note(name: str, *actions: Action, condition: Condition | None = None) -> bool:
    """False if the condition failed."""
    try:
        Item(Learned.of(name).pk, Learned.SK).update([*actions, Item.format.set(1)], condition)
    except UpdateError as error:
        if table.failed_its_condition(error):
            return False
        raise
    return True


def save_bookings(learned: Learned, plan: list[Any]) -> bool:
    """False if someone else booked first. Either way, `learned` then has what is stored."""
    unchanged = Learned.booked == learned.booked if learned.booked else Learned.booked.does_not_exist()
    if _note(learned.id, Learned.booked.set(plan), condition=unchanged):
        learned.booked = plan
        return True
    stored = table.read(Learned, learned.pk, learned.sk)
    if stored and not stored.readable:
        clear_bookings(learned.id)
    learned.booked = stored.booked if stored and stored.readable else None
    return bool(learned.booked == plan)  # our own write, resent


def clear_bookings(name: str) -> None:
    _note(name, Learned.booked.remove(), condition=Learned.pk.exists())


def throttle(name: str, until: datetime) -> None:
    later = Learned.throttled_until.does_not_exist() | (Learned.throttled_until < until)
    _note(name, Learned.throttled_until.set(until), condition=later)


def mark_slow(name: str, until: datetime) -> None:
    _note(name, Learned.slow_until.set(until))


def record_pass(heartbeat: Learned) -> None:
    fields = (Learned.last_pass_at, Learned.passes_since, Learned.deep_queues)
    values = (heartbeat.last_pass_at, heartbeat.passes_since, heartbeat.deep_queues)
    _note(EVERY_LANE, *(field.set(value) for field, value in zip(fields, values, strict=True)))


def take_permits(destination: Destination, wanted: int, *, second: int) -> int:
    """How many of `wanted` attempts may start in that second. A resend wastes permits; it never adds any."""
    tally = Tally(f"permits#{destination.name}#{second}", "count")
    tally.update([Tally.permits.add(wanted), *_tally_upkeep(start_of(second))])
    taken_before = tally.permits - wanted
    return max(0, min(wanted, destination.rate_per_second - taken_before))


def tally_refusals(name: str, *, throttled: int, rejected: int, now: datetime) -> None:
    tally = Tally(f"refusals#{name}", str(second_of(now) // _TALLY_SECONDS))
    tally.update([Tally.throttled.add(throttled), Tally.rejected.add(rejected), *_tally_upkeep(now)])


def recent_refusals(name: str, *, now: datetime) -> tuple[int, int]:
    """Attempts throttled, and attempts rejected, in about the last hour."""
    since = str(second_of(after(now, -3600)) // _TALLY_SECONDS)
    tallies = list(Tally.query(f"refusals#{name}", Tally.sk > since))
    return sum(tally.throttled for tally in tallies), sum(tally.rejected for tally in tallies)


def _tally_upkeep(now: datetime) -> list[Action]:
    return [Tally.ttl.set(after(now, 7200)), Tally.format.set(1)]
