"""A pool's counts. They change only by adds, in the transaction that moves a hold, so buyers share no version."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime

from pynamodb.attributes import UnicodeAttribute
from pynamodb.expressions.condition import And, Condition

from duework_core.domain.states import MAX_STOCK
from duework_core.store.attributes import Instant, Integer
from duework_core.store.items import MAIN, Damaged, Item
from duework_core.store.writes import Update

LIST = "_pools"


@dataclass(frozen=True)
class StockUpdate(Update):
    available: int  # what it adds to that


class Pool(Item):
    KIND = "pool"

    generation = UnicodeAttribute(attr_name="g")  # tells it from an earlier pool of its name
    capacity = Integer(attr_name="cp")
    available = Integer(attr_name="av")  # stored, since a condition cannot subtract
    held = Integer(attr_name="hd", default=0)
    confirmed = Integer(attr_name="cf", default=0)
    archived = Integer(attr_name="ar", default=0)  # the part of `confirmed` whose reservations have been archived
    change_count = Integer(attr_name="n", default=0)
    created_at = Instant(attr_name="ca")
    put_capacity = Integer(attr_name="pc", null=True)  # of the last put, which adjustments leave alone
    put_at = Instant(attr_name="pa", null=True)

    @classmethod
    def pk_of(cls, name: str) -> str:
        return f"{cls.KIND}#{name}"

    @classmethod
    def new(cls, name: str, capacity: int, generation: str, now: datetime) -> "Pool":
        pool = cls(cls.pk_of(name), MAIN)
        pool.generation = generation
        pool.created_at = pool.put_at = now
        pool.capacity = pool.available = pool.put_capacity = capacity
        return pool

    def derive(self) -> None:
        self.list_key = LIST

    def add(
        self,
        *,
        capacity: int = 0,
        available: int = 0,
        held: int = 0,
        confirmed: int = 0,
        archived: int = 0,
        only_if: Condition | None = None,
        allow_overbooked: bool = False,
    ) -> Update:
        """Return the update that adds these amounts. It fails if less than nothing would be available.

        It leaves the format alone: during a deploy, an old worker would take the pool for gone, and return no stock.
        """
        condition: Condition = Pool.generation == self.generation
        if only_if is not None:
            condition &= only_if
        if available < 0 and not allow_overbooked:
            condition &= Pool.available >= -available
        amounts = [
            (Pool.capacity, capacity),
            (Pool.available, available),
            (Pool.held, held),
            (Pool.confirmed, confirmed),
            (Pool.archived, archived),
            (Pool.change_count, 1),
        ]
        return StockUpdate(self, condition, [field.add(amount) for field, amount in amounts if amount], available)

    def put(self, capacity: int, *, by: int, allow_overbooked: bool, now: datetime) -> Update:
        """Return the update for a put of this capacity, which changes the present one `by` so much."""
        is_as_read = Pool.capacity == self.capacity
        update = self.add(capacity=by, available=by, only_if=is_as_read, allow_overbooked=allow_overbooked)
        return replace(update, actions=[*(update.actions or []), Pool.put_capacity.set(capacity), Pool.put_at.set(now)])

    def adjust(self, by: int, *, allow_overbooked: bool) -> Update:
        stays_in_range = Pool.capacity.between(-by, MAX_STOCK - by)
        return self.add(capacity=by, available=by, only_if=stays_in_range, allow_overbooked=allow_overbooked)

    def remove(self, *, forget_bookings: bool) -> Update:
        return Update(self, Pool.held == 0 if forget_bookings else And(Pool.held == 0, Pool.confirmed == 0), None)

    @property
    def adjustment_prefix(self) -> str:
        return f"adjustment#{self.generation}#"

    def adjustment_sk(self, key: str) -> str:
        """Return the sort key of the entry that makes an adjustment count only once."""
        return self.adjustment_prefix + hashlib.sha256(key.encode()).hexdigest()[:32]


def read(names: Iterable[str]) -> dict[str, Pool | Damaged]:
    found = Pool.batch_get({(Pool.pk_of(name), MAIN) for name in names}, consistent_read=True)
    return {pool.id: pool for pool in found}
