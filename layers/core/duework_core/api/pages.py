"""Paging. A list reads from a position, and returns the next one. Only a reply turns that into a cursor."""

import base64
import json
import zlib
from collections.abc import Callable
from datetime import datetime
from itertools import islice
from typing import Annotated, Any, Literal, TypeVar

from pydantic import Field, TypeAdapter
from pynamodb.exceptions import PynamoDBException

from duework_core.api.call import current
from duework_core.domain import keys
from duework_core.domain.errors import IndexNotReady, Invalid
from duework_core.domain.times import END_OF_TIME, to_millis
from duework_core.runtime.telemetry import aws_code
from duework_core.store import indexes, table
from duework_core.store.indexes import IndexPosition, Sources
from duework_core.store.items import IndexRow, Item, Shard
from duework_core.store.record import Record

T = TypeVar("T", bound=Item)
R = TypeVar("R", bound=Record)
P = TypeVar("P")
V = TypeVar("V")

LIMIT = 100
MAX_EXAMINED = 2000
MAX_READS = 10

Millis = Annotated[int, Field(ge=0, le=to_millis(END_OF_TIME))]
InSource = tuple[str, dict[str, dict[Literal["S", "N"], str]] | None]  # its name, and DynamoDB's own key
InOrder = tuple[Millis, str, Annotated[str, Field(min_length=1, max_length=500)]]  # an IndexPosition


def cursor(position: object) -> str | None:
    """Return the cursor for a position, which is None after the last page."""
    if position is None:
        return None
    data = keys.compact_json(position).encode()
    return base64.urlsafe_b64encode(_checksum(data) + data).decode().rstrip("=")


def start(cursor: str | None, shape: Any = InSource) -> Any:
    """Return the position in a caller's cursor, which is None for the first page."""
    if not cursor:
        return None
    try:
        raw = base64.urlsafe_b64decode(cursor + "==")
        if raw[:4] == _checksum(raw[4:]):
            return TypeAdapter(shape).validate_json(raw[4:], strict=True)
    except ValueError:
        pass
    raise _bad_cursor()


def _checksum(data: bytes) -> bytes:
    """Bind a cursor to the request's path and filters, so that it is good for no other list."""
    event = current.get().event
    given = (event.get("queryStringParameters") or {}) | json.loads(event["body"])
    filters = {name: value for name, value in given.items() if value and name not in ("limit", "cursor")}
    return zlib.crc32(keys.fingerprint([event["rawPath"], filters]).encode() + data).to_bytes(4)


def _bad_cursor() -> Invalid:
    return Invalid("cursor: is not one that this list gave out. Pass next_cursor as it came, with the same filters.")


def read(
    sources: Sources[T], position: InSource | None, limit: int, keep: Callable[[T], bool] | None = None
) -> tuple[list[T], InSource | None]:
    """Read rows from one source after another."""
    names = list(sources)
    first, key = position or (names[0], None)
    if first not in names:
        raise _bad_cursor()
    rows: list[T] = []
    examined = 0
    try:
        for name in names[names.index(first) :]:
            found = sources[name](last_evaluated_key=key, page_size=500 if keep else limit + 1)
            for row in found:
                if len(rows) == limit or examined == MAX_EXAMINED:
                    return rows, (name, key)
                examined += 1
                key = found.last_evaluated_key  # type: ignore[assignment]
                if keep is None or keep(row):
                    rows.append(row)
            key = None
    except PynamoDBException as error:
        if indexes.is_being_built(error):
            raise IndexNotReady from None
        if position and aws_code(error) == "ValidationException":
            raise _bad_cursor() from None
        raise
    return rows, None


def read_records(
    kind: type[R],
    sources: Sources[IndexRow],
    position: InSource | None,
    limit: int,
    keep: Callable[[IndexRow], bool] | None = None,
) -> tuple[list[R], InSource | None]:
    """Read the records that an index or a scan names."""
    candidates, position = read(sources, position, limit, keep)
    return table.get_many(current.get().runtime, kind, (row.id for row in candidates)), position


def read_in_order(
    kind: type[R], shards: list[Shard], group: str, position: InOrder | None, limit: int, until: datetime | None = None
) -> tuple[list[R], InOrder | None]:
    """Read the shards' records, longest due first. `group` is "open", "unknown" or "failed"."""
    runtime = current.get().runtime
    page_size = max(20, limit // max(1, len(shards))) + 1
    start_after = IndexPosition(*position) if position else None
    found = indexes.in_order(runtime, shards, group, page_size=page_size, until=until, start_after=start_after)
    candidates = list(islice(found, limit))
    records = {row.pk: row for row in table.get_many(runtime, kind, (each.id for each in candidates))}
    pks = [each.pk for each in candidates if each.pk in records and _is_listed_here(each, records[each.pk])]
    has_more = next(found, None) is not None
    return [records[pk] for pk in dict.fromkeys(pks)], IndexPosition.of(candidates[-1]) if has_more else None


def _is_listed_here(candidate: IndexRow, record: Record) -> bool:
    """Say whether the candidate comes from the index that tells the record's age. One in both must be listed once."""
    is_from_due_index = not candidate.open_key
    return is_from_due_index == record.is_aged_by_due_index


def filtered(
    read: Callable[[P | None, int], tuple[list[V], P | None]], keep: Callable[[V], bool], position: P | None, limit: int
) -> tuple[list[V], P | None]:
    """Read until a page is full, where a filter that no index knows may leave few of the rows."""
    kept: list[V] = []
    for _ in range(MAX_READS):
        found, position = read(position, limit - len(kept))
        kept += filter(keep, found)
        if position is None or len(kept) == limit:
            break
    return kept, position
