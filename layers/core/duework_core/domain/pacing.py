"""Spreads a lane's work over the coming seconds. Only a plan: the permit counter is the limit."""

from collections.abc import Iterable

RATE_PER_SHARD = 100
# Each ending is a write to its shard's partition of the due index, which takes 1,000 a second, and they bunch.
MOST_FROM_A_SHARD = 500


def shards_for(rate: int) -> int:
    return -(-rate // RATE_PER_SHARD)


def book(wanted: Iterable[int], booked: dict[int, int], *, rate: int, last_second: int) -> list[int]:
    """Give each wanted second, in rising order, the first one with room. Adds to `booked`.

    The list stops where the room up to `last_second` runs out.
    """
    slots: list[int] = []
    second = 0
    for want in wanted:
        second = max(second, want)
        while booked.get(second, 0) >= rate:
            second += 1
        if second > last_second:
            break
        booked[second] = booked.get(second, 0) + 1
        slots.append(second)
    return slots
