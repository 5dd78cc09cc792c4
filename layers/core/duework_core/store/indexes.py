"""Index queries. An index lags, so it only nominates: callers read the row before they act."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import islice

from duework_core.domain.times import after
from duework_core.settings import Settings
from duework_core.store.items import Record, due_key, open_key

MOST_COUNTED = 1000


def due_pages(settings: Settings, lane: str, shard: int, *, now: datetime) -> Iterator[list[Record]]:
    """Lapsed leases, then waiting work up to the look-ahead, each oldest first."""

    def nominees() -> Iterator[Record]:
        for leased, until in ((True, now), (False, after(now, settings.look_ahead_seconds))):
            key = due_key(lane, shard, leased=leased)
            yield from Record.by_wake.query(key, Record.wake_at <= until, page_size=settings.page_size)

    rows = nominees()
    while page := list(islice(rows, settings.page_size)):
        yield page


def oldest(lane: str, shard: int, group: str, *, until: datetime | None = None) -> Iterator[Record]:
    condition = Record.open_at <= until if until else None
    return Record.by_age.query(open_key(lane, shard, group), condition, page_size=1)


@dataclass(frozen=True)
class Counted:
    number: int
    capped: bool


def count(lane: str, shards: int, group: str, *, until: datetime | None = None) -> Counted:
    condition = Record.open_at <= until if until else None
    # One page each: PynamoDB's own count reads every page, whatever its limit.
    query = partial(Record._get_connection().query, index_name="open", select="COUNT", limit=MOST_COUNTED)
    numbers = [query(open_key(lane, shard, group), condition)["Count"] for shard in range(shards)]
    return Counted(sum(numbers), max(numbers) >= MOST_COUNTED)
