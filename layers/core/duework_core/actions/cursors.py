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

from duework_core.actions.call import Call, View
from duework_core.domain.errors import Invalid
from duework_core.domain.keys import compact
from duework_core.domain.times import END_OF_TIME, to_millis
from duework_core.runtime.telemetry import aws_code
from duework_core.store import indexes, table
from duework_core.store.indexes import Place, Sources
from duework_core.store.items import Item, Record, Shard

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


def _check(of: object, data: bytes) -> bytes:
    return zlib.crc32(repr(of).encode() + data).to_bytes(4)


def encode(of: object, place: object) -> str:
    """`of` names the list and its filters. The cursor is good for no other."""
    data = compact(place).encode()
    return base64.urlsafe_b64encode(_check(of, data) + data).decode().rstrip("=")


def decode(of: object, cursor: str, shape: Any) -> Any:
    try:
        raw = base64.urlsafe_b64decode(cursor + "==")
        if raw[:4] == _check(of, raw[4:]):
            return TypeAdapter(shape).validate_json(raw[4:], strict=True)
    except ValueError:
        pass
    raise _foreign()


def _foreign() -> Invalid:
    return Invalid("cursor: is not one that this list gave out. Pass next_cursor as it came, with the same filters.")


def page(
    of: object, sources: Sources[T], paging: Paging, keep: Callable[[T], bool] | None = None
) -> tuple[list[T], str | None]:
    names, start = list(sources), None
    if paging.cursor:
        first, start = decode(of, paging.cursor, tuple[str, _Start])
        if first not in names:
            raise _foreign()
        names = names[names.index(first) :]
    rows: list[T] = []
    examined = 0
    try:
        for name in names:
            found = sources[name](last_evaluated_key=start, page_size=500 if keep else paging.limit + 1)
            for row in found:
                if len(rows) == paging.limit or examined == MAX_EXAMINED:
                    return rows, encode(of, [name, start])
                examined, start = examined + 1, found.last_evaluated_key
                if keep is None or keep(row):
                    rows.append(row)
            start = None
    except PynamoDBException as error:
        if paging.cursor and aws_code(error) == "ValidationException":
            raise _foreign() from None
        raise
    return rows, None


def in_order(
    call: Call,
    of: object,
    kind: type[R],
    shards: list[Shard],
    group: str,
    paging: Paging,
    until: datetime | None = None,
) -> tuple[list[R], str | None]:
    """A page of the shards' open, unknown or failed records, longest due first."""
    past = Place(*decode(of, paging.cursor, tuple[Millis, str, _Key])) if paging.cursor else None
    page_size = max(20, paging.limit // max(1, len(shards))) + 1
    found = indexes.in_order(call.runtime, shards, group, page_size=page_size, until=until, past=past)
    nominees = list(islice(found, paging.limit))
    rows = {row.pk: row for row in table.get_many(call.runtime, kind, (each.id for each in nominees))}
    # One that is in both indexes is listed once: where the due index has it, if that tells its age.
    pks = (each.pk for each in nominees if each.pk in rows and bool(each.open_key) != rows[each.pk].wakes_at_its_age)
    return [rows[pk] for pk in dict.fromkeys(pks)], encode(of, Place.of(nominees[-1])) if next(found, None) else None


def paged(items: list[Any], next_cursor: str | None) -> View:
    return {"items": items, "next_cursor": next_cursor}
