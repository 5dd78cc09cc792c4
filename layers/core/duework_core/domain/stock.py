"""The arithmetic of pools: what a hold takes or gives back, and when that is refused."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from duework_core.domain.errors import Conflict
from duework_core.domain.states import MAX_STOCK


class Share(NamedTuple):
    """What a reservation has of one pool."""

    pool: str
    quantity: int
    generation: str  # tells the pool from an earlier one of its name


def amounts_to_take(had: Mapping[str, int], wanted: Mapping[str, int], available: Mapping[str, int]) -> dict[str, int]:
    """Return how much more a hold must take from each pool, which may be negative. Raise if one is sold out."""
    more = Counter(wanted)
    more.subtract(had)
    for name, quantity in more.items():
        if quantity > max(0, available[name]):
            detail = f"{name} has {available[name]} available, and this needs {quantity}. Nothing was taken."
            raise Conflict("sold_out", detail, pool=name, available=available[name])
    return {name: quantity for name, quantity in more.items() if quantity}


def check_capacity(capacity: int, *, was: int, held: int, confirmed: int, allow_overbooked: bool) -> None:
    if capacity < 0 or (capacity < min(was, held + confirmed) and not allow_overbooked):
        way_out = " Pass allow_overbooked to sell nothing more." if capacity >= 0 else ""
        detail = f"{held} are held and {confirmed} confirmed, so the capacity cannot be {capacity}.{way_out}"
        raise Conflict("over_committed", detail, held=held, confirmed=confirmed)
    if capacity > MAX_STOCK:
        raise Conflict("limit_reached", f"A pool's capacity is at most {MAX_STOCK}.")
