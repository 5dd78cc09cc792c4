"""Index queries. An index lags, so it only nominates: callers read the row before they act."""

import heapq
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import chain, islice
from typing import NamedTuple, TypeVar

from pynamodb.pagination import ResultIterator

from duework_core.domain.times import EPOCH, after, from_millis, to_millis
from duework_core.runtime.services import Runtime
from duework_core.store.items import MAIN, Glimpse, Item, due_key, is_due_key, open_key

T = TypeVar("T", bound=Item)
Shard = tuple[str, int]  # a lane's name, and a number
# The partitions of a list, by name. Each is a query that can start where an earlier one stopped.
Sources = dict[str, Callable[..., ResultIterator[T]]]

MOST_COUNTED = 1000


class Place(NamedTuple):
    """Of a row, in a partition of the due or the open index."""

    millis: int
    partition: str
    pk: str

    @classmethod
    def of(cls, row: Glimpse) -> "Place":
        return cls(to_millis(row.indexed_at), row.open_key or row.due_key, row.pk)


def _rows(
    partition: str,
    *,
    page_size: int,
    since: datetime = EPOCH,
    until: datetime | None = None,
    past: Place | None = None,
    from_last: bool = False,
) -> ResultIterator[Glimpse]:
    if is_due_key(partition):
        index, key, time = Glimpse.by_wake, Glimpse.due_key, Glimpse.wake_at
    else:
        index, key, time = Glimpse.by_age, Glimpse.open_key, Glimpse.open_at  # type: ignore[assignment]
    start = None
    if past:
        start = {"pk": {"S": past.pk}, "sk": {"S": MAIN}, key.attr_name: {"S": partition}}
        start[time.attr_name] = {"N": str(past.millis)}
        until = until and max(until, from_millis(past.millis))  # DynamoDB refuses a start that is out of range
    span = time >= since if until is None else time.between(since, max(since, until))
    return index.query(partition, span, page_size=page_size, last_evaluated_key=start, scan_index_forward=not from_last)


def due_pages(
    shard: Shard, *, page_size: int, look_ahead_seconds: int, past: Place | None, now: datetime
) -> Iterator[list[Glimpse]]:
    """What was put off, then all up to the look-ahead, each oldest first. That includes rows under a live lease."""
    ahead = _rows(due_key(*shard, leased=False), page_size=page_size, until=after(now, look_ahead_seconds), past=past)
    rows = ahead if past else chain(_rows(due_key(*shard, leased=True), page_size=page_size, until=now), ahead)
    while page := list(islice(rows, page_size)):
        yield page


def waking(shard: Shard, *, leased: bool, until: datetime, most: int, from_last: bool = False) -> list[Glimpse]:
    return list(islice(_rows(due_key(*shard, leased=leased), page_size=most, until=until, from_last=from_last), most))


def _partitions(shard: Shard, group: str) -> list[str]:
    """Open work is in one of two, or in both."""
    return [due_key(*shard, leased=False), open_key(*shard, group)] if group == "open" else [open_key(*shard, group)]


def oldest(shard: Shard, group: str, *, until: datetime | None = None, page_size: int = 1) -> Iterator[Glimpse]:
    """A row may come twice."""
    parts = (_rows(partition, page_size=page_size, until=until) for partition in _partitions(shard, group))
    return heapq.merge(*parts, key=lambda row: row.indexed_at)


def in_order(
    runtime: Runtime, shards: list[Shard], group: str, *, page_size: int, until: datetime | None, past: Place | None
) -> Iterator[Glimpse]:
    """As `oldest`, over many shards. Rows of one millisecond go by partition, so that one place marks them all."""

    def opened(partition: str) -> Iterator[Glimpse]:
        since = from_millis(past.millis + 1 if partition < past.partition else past.millis) if past else EPOCH
        own = past if past and past.partition == partition else None
        rows = _rows(partition, page_size=page_size, since=since, until=until, past=own)
        return chain(list(islice(rows, 1)), rows)

    partitions = sorted(partition for shard in shards for partition in _partitions(shard, group))
    return heapq.merge(*runtime.threads.each(opened, partitions), key=lambda row: row.indexed_at)


@dataclass(frozen=True)
class Counted:
    number: int = 0
    capped: bool = False
    oldest: Glimpse | None = None


def count(runtime: Runtime, shards: list[Shard], group: str, *, until: datetime | None = None) -> Counted:
    # One page each, left unparsed: PynamoDB's own count reads every page, whatever its limit.
    pages = runtime.threads.each(
        lambda partition: next(_rows(partition, page_size=MOST_COUNTED, until=until).page_iter)["Items"],
        [partition for shard in shards for partition in _partitions(shard, group)],
    )
    heads = (Glimpse.from_raw_data(page[0]) for page in pages if page)
    return Counted(
        len({row["pk"]["S"] for page in pages for row in page}),
        any(len(page) >= MOST_COUNTED for page in pages),
        min(heads, key=lambda row: row.indexed_at, default=None),
    )


def of_subject(subject: str, prefix: str | None = None) -> Sources[Glimpse]:
    """Owners, then reminders."""
    condition = Glimpse.pk.startswith(prefix) if prefix else None
    return {"subject": partial(Glimpse.by_subject.query, subject, condition, scan_index_forward=False)}


def of_list(*keys: str) -> Sources[Glimpse]:
    return {key: partial(Glimpse.by_list.query, key) for key in keys}


def whole_table() -> Sources[Glimpse]:
    """Finished rows are in no index, since each index costs every reminder a write."""
    return {"table": partial(Glimpse.scan, attributes_to_get=["pk", "sk", "s", "d", "ea", "ttl"])}
