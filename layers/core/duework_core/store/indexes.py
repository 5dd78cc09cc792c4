"""Index queries. An index lags, so it only nominates: callers read the row before they act."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import chain, islice
from typing import TypeVar

from pynamodb.pagination import ResultIterator

from duework_core.domain.times import after
from duework_core.runtime.settings import Settings
from duework_core.store.items import Glimpse, Item, due_key, open_key

T = TypeVar("T", bound=Item)
Shard = tuple[str, int]  # a lane's name, and a number
# The partitions of a list, by name. Each is a query that can start where an earlier one stopped.
Sources = dict[str, Callable[..., ResultIterator[T]]]

MOST_COUNTED = 1000


def due_pages(
    settings: Settings, lane: str, shard: int, *, now: datetime, booked_too: bool = False
) -> Iterator[list[Glimpse]]:
    """Lapsed leases, any that are booked for later, then waiting work up to the look-ahead, each oldest first."""
    parts = [(True, Glimpse.wake_at <= now), (False, Glimpse.wake_at <= after(now, settings.look_ahead_seconds))]
    if booked_too:
        parts.insert(1, (True, Glimpse.wake_at > after(now, settings.lease_seconds + 1)))
    rows = chain.from_iterable(
        Glimpse.by_wake.query(due_key(lane, shard, leased=leased), condition, page_size=settings.page_size)
        for leased, condition in parts
    )
    while page := list(islice(rows, settings.page_size)):
        yield page


def waking(
    lane: str, shard: int, *, leased: bool, until: datetime, most: int, from_last: bool = False
) -> list[Glimpse]:
    key = due_key(lane, shard, leased=leased)
    return list(Glimpse.by_wake.query(key, Glimpse.wake_at <= until, limit=most, scan_index_forward=not from_last))


def oldest(
    lane: str, shard: int, group: str, *, until: datetime | None = None, page_size: int = 1
) -> ResultIterator[Glimpse]:
    condition = Glimpse.open_at <= until if until else None
    return Glimpse.by_age.query(open_key(lane, shard, group), condition, page_size=page_size)


@dataclass(frozen=True)
class Counted:
    number: int
    capped: bool


NOTHING = Counted(0, capped=False)


def count(shards: list[Shard], group: str, *, until: datetime | None = None) -> Counted:
    # One page each: PynamoDB's own count reads every page, whatever its limit.
    pages = (oldest(*shard, group, until=until, page_size=MOST_COUNTED).page_iter for shard in shards)
    numbers = [next(page)["Count"] for page in pages]
    return Counted(sum(numbers), max(numbers) >= MOST_COUNTED)


def of_subject(subject: str, prefix: str | None = None) -> Sources[Glimpse]:
    """Owners, then reminders."""
    condition = Glimpse.pk.startswith(prefix) if prefix else None
    return {"subject": partial(Glimpse.by_subject.query, subject, condition, scan_index_forward=False)}


def of_group(shards: list[Shard], group: str) -> Sources[Glimpse]:
    return {key: partial(Glimpse.by_age.query, key) for key in (open_key(*shard, group) for shard in shards)}


def of_list(*keys: str) -> Sources[Glimpse]:
    return {key: partial(Glimpse.by_list.query, key) for key in keys}


def whole_table() -> Sources[Glimpse]:
    """Finished rows are in no index, since each index costs every reminder a write."""
    return {"table": partial(Glimpse.scan, attributes_to_get=["pk", "sk", "s", "d", "ea", "ttl"])}
