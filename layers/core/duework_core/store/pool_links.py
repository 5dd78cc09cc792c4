"""The list of each pool's reservations. A hold may have twenty pools, so no index can be that list.

A link is written before its hold, and stays when the hold changes. So it only names a candidate, as an index does.
"""

from datetime import datetime
from functools import partial

from duework_core.domain.stock import Share
from duework_core.domain.times import END_OF_TIME, EPOCH, to_millis
from duework_core.store.indexes import Sources
from duework_core.store.items import Item


class PoolLink(Item):
    """Its sort key is the pool's generation, the hold's end and the hold's id."""

    KIND = "in-pool"

    @classmethod
    def of(cls, share: Share, hold_id: str, expires_at: datetime, ttl: datetime | None) -> "PoolLink":
        return cls(f"{cls.KIND}#{share.pool}", _position(share.generation, expires_at) + hold_id, ttl=ttl)

    @property
    def hold_id(self) -> str:
        return self.sk.split("/", 2)[2]


def _position(generation: str, at: datetime) -> str:
    return f"{generation}/{to_millis(at):013}/"


def of_pool(name: str, generation: str | None, *, ending_from: datetime = EPOCH) -> Sources[PoolLink]:
    """Return the query for a pool's links, by their holds' ends. With no generation, it reads those of any."""
    span = None
    if generation:
        span = PoolLink.sk.between(_position(generation, ending_from), _position(generation, END_OF_TIME))
    return {"links": partial(PoolLink.query, f"{PoolLink.KIND}#{name}", span, consistent_read=True)}
