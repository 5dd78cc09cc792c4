"""Cursors, and bounded pages over one or more partitions."""

import base64
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Annotated, Any, Literal, TypeVar

from pydantic import Field, TypeAdapter
from pynamodb.exceptions import PynamoDBException

from duework_core.actions.call import Call
from duework_core.domain.errors import IndexNotReady, Invalid
from duework_core.domain.keys import compact_json
from duework_core.domain.times import END_OF_TIME, to_millis
from duework_core.runtime.telemetry import aws_code
from duework_core.store import indexes, table
from duework_core.store.indexes import IndexPosition, Sources
from duework_core.store.items import IndexRow, Item, Shard
from duework_core.store.record import Record

T = TypeVar("T", bound=Item)
R = TypeVar("R", bound=Record)

MAX_EXAMINED = 2000

Millis = Annotated[int, Field(ge=0, le=to_millis(END_OF_TIME))]
_Key = Annotated[str, Field(min_length=1, max_length=500)]
_Start = dict[str, dict[Literal["S", "N"], str]] | None  # DynamoDB's own key


@dataclass(frozen=True)
class Paging:
    """What a caller asks of any list."""

    limit: int = 100
    cursor: str | None = None


def _checksum(listing: object, data: bytes) -> bytes:
    return zlib.crc32(repr(listing).encode() + data).to_bytes(4)


def encode(listing: object, position: object) -> str:
    """Return a cursor. `listing` names the list and its filters, and the cursor is good for no other."""
    data = compact_json(position).encode()
    return base64.urlsafe_b64encode(_checksum(listing, data) + data).decode().rstrip("=")


def decode(listing: object, cursor: str, shape: Any) -> Any:
    try:
        raw = base64.urlsafe_b64decode(cursor + "==")
        if raw[:4] == _checksum(listing, raw[4:]):
            return TypeAdapter(shape).validate_json(raw[4:], strict=True)
    except ValueError:
        pass
    raise _bad_cursor()


def is_for(listing: object, cursor: str) -> bool:
    try:
        decode(listing, cursor, Any)
    except Invalid:
        return False
    return True


def _bad_cursor() -> Invalid:
    return Invalid("cursor: is not one that this list gave out. Pass next_cursor as it came, with the same filters.")


def page(
    listing: object, sources: Sources[T], paging: Paging, keep: Callable[[T], bool] | None = None
) -> tuple[list[T], str | None]:
    """Read a page of rows from one source after another, and return it with the next cursor."""
    names = list(sources)
    start = None
    if paging.cursor:
        first, start = decode(listing, paging.cursor, tuple[str, _Start])
        if first not in names:
            raise _bad_cursor()
        names = names[names.index(first) :]
    rows: list[T] = []
    examined = 0
    try:
        for name in names:
            found = sources[name](last_evaluated_key=start, page_size=500 if keep else paging.limit + 1)
            for row in found:
                if len(rows) == paging.limit or examined == MAX_EXAMINED:
                    return rows, encode(listing, [name, start])
                examined = examined + 1
                start = found.last_evaluated_key
                if keep is None or keep(row):
                    rows.append(row)
            start = None
    except PynamoDBException as error:
        if indexes.is_being_built(error):
            raise IndexNotReady from None
        if paging.cursor and aws_code(error) == "ValidationException":
            raise _bad_cursor() from None
        raise
    return rows, None


def in_order(
    call: Call,
    listing: object,
    kind: type[R],
    shards: list[Shard],
    state_group: str,
    paging: Paging,
    until: datetime | None = None,
) -> tuple[list[R], str | None]:
    """Read a page of the shards' records, longest due first. `state_group` is "open", "unknown" or "failed"."""
    start_after = None
    if paging.cursor:
        start_after = IndexPosition(*decode(listing, paging.cursor, tuple[Millis, str, _Key]))
    page_size = max(20, paging.limit // max(1, len(shards))) + 1
    found = indexes.in_order(
        call.runtime, shards, state_group, page_size=page_size, until=until, start_after=start_after
    )
    candidates = list(islice(found, paging.limit))
    records = {row.pk: row for row in table.get_many(call.runtime, kind, (each.id for each in candidates))}
    pks = [each.pk for each in candidates if each.pk in records and _is_listed_here(each, records[each.pk])]
    has_more = next(found, None) is not None
    next_cursor = encode(listing, IndexPosition.of(candidates[-1])) if has_more else None
    return [records[pk] for pk in dict.fromkeys(pks)], next_cursor


def _is_listed_here(candidate: IndexRow, record: Record) -> bool:
    """Say whether the candidate comes from the index that tells the record's age. One in both must be listed once."""
    is_from_due_index = not candidate.open_key
    return is_from_due_index == record.is_aged_by_due_index
