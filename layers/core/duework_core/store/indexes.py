"""Index queries. An index lags, so it only gives candidates: callers read the row before they act."""

import heapq
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import chain, islice
from operator import itemgetter
from typing import Any, NamedTuple, TypeVar

from pynamodb.exceptions import PynamoDBException
from pynamodb.pagination import ResultIterator

from duework_core.domain.times import END_OF_TIME, EPOCH, MILLISECOND, from_millis, to_millis
from duework_core.runtime.services import Runtime
from duework_core.runtime.telemetry import aws_code
from duework_core.store import table
from duework_core.store.items import MAIN, IndexRow, Item, Shard, due_key, is_due_key, open_key

T = TypeVar("T", bound=Item)
# The partitions of a list, by name. Each is a query that can start where an earlier one stopped.
Sources = dict[str, Callable[..., ResultIterator[T]]]

MAX_COUNTED = 1000
_EARLIEST = EPOCH.replace(year=1900)  # a step can lie ten years before its timer


class IndexPosition(NamedTuple):
    """Where a row stands in a partition of the due or the open index."""

    millis: int
    partition: str
    pk: str

    @classmethod
    def of(cls, row: IndexRow) -> "IndexPosition":
        return cls(to_millis(row.indexed_at), row.open_key or row.due_key, row.pk)


def _rows(
    partition: str,
    *,
    page_size: int,
    since: datetime = EPOCH,
    until: datetime | None = None,
    start_after: IndexPosition | None = None,
    from_last: bool = False,
) -> ResultIterator[IndexRow]:
    if is_due_key(partition):
        index = IndexRow.by_wake
        key = IndexRow.due_key
        time = IndexRow.wake_at
    else:
        index = IndexRow.by_age  # type: ignore[assignment]
        key = IndexRow.open_key
        time = IndexRow.open_at
    start = None
    if start_after:
        start = {"pk": {"S": start_after.pk}, "sk": {"S": MAIN}, key.attr_name: {"S": partition}}
        start[time.attr_name] = {"N": str(start_after.millis)}
        until = until and max(until, from_millis(start_after.millis))  # DynamoDB refuses a start that is out of range
    span = time >= since if until is None else time.between(since, max(since, until))
    return index.query(partition, span, page_size=page_size, last_evaluated_key=start, scan_index_forward=not from_last)


def due_pages(
    shard: Shard, *, page_size: int, until: datetime, all_postponed: bool, now: datetime
) -> Iterator[list[str]]:
    """Return the ids of a shard's rows that wake by `until`, oldest first. That includes rows under a live lease.

    A postponed row counts as due now, if its time has come or if `all_postponed` is set.
    """
    due = _rows(due_key(*shard, postponed=False), page_size=page_size, until=until)
    postponed = _rows(due_key(*shard, postponed=True), page_size=page_size, until=None if all_postponed else now)
    timed = heapq.merge(((row.wake_at, row) for row in due), ((now, row) for row in postponed), key=itemgetter(0))
    return _in_pages((row for _, row in timed), page_size)


def postponed_pages(shard: Shard, *, page_size: int) -> Iterator[list[str]]:
    """Return the ids of a shard's postponed rows, latest first."""
    return _in_pages(_rows(due_key(*shard, postponed=True), page_size=page_size, from_last=True), page_size)


def first_postponed_at(shard: Shard, *, since: datetime, until: datetime) -> datetime | None:
    rows = _rows(due_key(*shard, postponed=True), page_size=1, since=since, until=until)
    return next((row.wake_at for row in rows), None)


def _in_pages(rows: Iterator[IndexRow], page_size: int) -> Iterator[list[str]]:
    while page := [row.id for row in islice(rows, page_size)]:
        yield page


def scan_due_shards(*, until: datetime, limit: int, cursor: Any) -> tuple[set[Shard], Any]:
    """Scan up to `limit` rows of the due index. Return the shards of those that wake by `until`, and a cursor."""
    scan = IndexRow.by_wake.scan(IndexRow.wake_at <= until, page_size=limit, last_evaluated_key=cursor)
    page = next(scan.page_iter)
    partitions = {item[IndexRow.due_key.attr_name]["S"] for item in page["Items"]}
    shards = {Shard(lane, int(number)) for lane, number, *_ in (each.split("#") for each in partitions)}
    return shards, page.get("LastEvaluatedKey")


def scan_waking(*, since: datetime, until: datetime, limit: int, cursor: Any) -> tuple[list[IndexRow], Any]:
    """Scan up to `limit` rows of the due index. Return those that wake between two times, and a cursor."""
    scan = IndexRow.by_wake.scan(IndexRow.wake_at.between(since, until), page_size=limit, last_evaluated_key=cursor)
    page = next(scan.page_iter)
    return [IndexRow.from_raw_data(item) for item in page["Items"]], page.get("LastEvaluatedKey")


def list_page(key: str, *, limit: int, cursor: Any) -> tuple[list[str], Any]:
    """Read the ids of a page of one list, and a cursor."""
    page = next(IndexRow.by_list.query(key, page_size=limit, last_evaluated_key=cursor).page_iter)
    return [item["pk"]["S"].partition("#")[2] for item in page["Items"]], page.get("LastEvaluatedKey")


def _partitions(shard: Shard, state_group: str) -> list[str]:
    """Return the index partitions of a shard's open, unknown or failed rows. An open row may be in both of its two."""
    in_open_index = open_key(*shard, state_group)
    return [due_key(*shard, postponed=False), in_open_index] if state_group == "open" else [in_open_index]


def oldest(shard: Shard, state_group: str, *, until: datetime | None = None, page_size: int = 1) -> Iterator[IndexRow]:
    """Yield a shard's open, unknown or failed rows, longest due first. A row may come twice."""
    parts = (_rows(partition, page_size=page_size, until=until) for partition in _partitions(shard, state_group))
    return heapq.merge(*parts, key=lambda row: row.indexed_at)


def in_order(
    runtime: Runtime,
    shards: list[Shard],
    state_group: str,
    *,
    page_size: int,
    until: datetime | None,
    start_after: IndexPosition | None,
) -> Iterator[IndexRow]:
    """Merge the shards' rows by due time, resuming from a position. Rows of one millisecond go by partition."""

    def opened(partition: str) -> Iterator[IndexRow]:
        since = EPOCH
        if start_after:
            has_read_that_millisecond = partition < start_after.partition
            since = from_millis(start_after.millis + 1 if has_read_that_millisecond else start_after.millis)
        own = start_after if start_after and start_after.partition == partition else None
        rows = _rows(partition, page_size=page_size, since=since, until=until, start_after=own)
        return chain(list(islice(rows, 1)), rows)  # so that the first page is read here, in parallel with the others

    partitions = sorted(partition for shard in shards for partition in _partitions(shard, state_group))
    return heapq.merge(*runtime.threads.each(opened, partitions), key=lambda row: row.indexed_at)


@dataclass(frozen=True)
class Counted:
    number: int = 0
    capped: bool = False
    oldest: IndexRow | None = None


def count(
    runtime: Runtime, shards: list[Shard], state_group: str, *, since: datetime = EPOCH, until: datetime | None = None
) -> Counted:
    # One page each, left unparsed: PynamoDB's own count reads every page, whatever its limit.
    pages = runtime.threads.each(
        lambda partition: next(_rows(partition, page_size=MAX_COUNTED, since=since, until=until).page_iter)["Items"],
        [partition for shard in shards for partition in _partitions(shard, state_group)],
    )
    heads = (IndexRow.from_raw_data(page[0]) for page in pages if page)
    return Counted(
        len({row["pk"]["S"] for page in pages for row in page}),
        any(len(page) >= MAX_COUNTED for page in pages),
        min(heads, key=lambda row: row.indexed_at, default=None),
    )


def of_subject(subject: str, prefix: str | None = None) -> Sources[IndexRow]:
    """Return the query for a subject's rows, which gives owners before reminders."""
    condition = IndexRow.pk.startswith(prefix) if prefix else None
    return {"subject": partial(IndexRow.by_subject.query, subject, condition, scan_index_forward=False)}


def due_millis(runtime: Runtime, candidates: list[IndexRow]) -> dict[str, int]:
    """Read only the reminders' due times, by id. Like an index this may lag, and so it costs half as much."""
    rows = IndexRow.batch_get([(row.pk, MAIN) for row in candidates], attributes_to_get=["pk", "sk", "da", "ttl"])
    return {row.id: to_millis(row.due_at or EPOCH) for row in rows if table.is_live(runtime, row)}


def of_list(*keys: str, prefix: str | None = None) -> Sources[IndexRow]:
    """Return the queries for these lists, in the order of pk. With `prefix`, they read only the pks that start so."""
    condition = IndexRow.pk.startswith(prefix) if prefix else None
    return {key: partial(IndexRow.by_list.query, key, condition) for key in keys}


def of_destination(
    name: str, since: datetime | None = None, until: datetime | None = None, *, newest_first: bool = False
) -> Sources[IndexRow]:
    """Return the query for a destination's reminders that are due from `since` up to, but not including, `until`."""
    span = IndexRow.due_at.between(since or _EARLIEST, (until or END_OF_TIME) - MILLISECOND)
    return {"history": partial(IndexRow.by_destination.query, name, span, scan_index_forward=not newest_first)}


def is_being_built(error: PynamoDBException) -> bool:
    """Say whether a query failed because its index is new. CloudFormation does not wait for an index to be filled."""
    return aws_code(error) == "ValidationException" and "backfilling" in (error.cause_response_message or "")


def whole_table() -> Sources[IndexRow]:
    """Return a scan. No index has all of the rows, since each index costs every reminder a write."""
    return {"table": partial(IndexRow.scan, attributes_to_get=["pk", "sk", "s", "d", "ea", "ttl"])}
