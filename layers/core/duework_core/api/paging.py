"""Cursors, and bounded pages over one or more partitions."""

import base64
import json
import zlib
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from pynamodb.pagination import ResultIterator

from duework_core.domain.keys import compact
from duework_core.domain.problems import invalid
from duework_core.store.items import Item, Record, open_key

T = TypeVar("T", bound=Item)
Sources = dict[str, Callable[..., ResultIterator[T]]]

MOST_EXAMINED = 2000


def encode(position: Any) -> str:
    data = compact(position).encode()
    return base64.urlsafe_b64encode(zlib.crc32(data).to_bytes(4) + data).decode().rstrip("=")


def decode(cursor: str, *names: str) -> tuple[str, Any]:
    """A cursor is one of the list's `names`, and a place in it."""
    try:
        raw = base64.urlsafe_b64decode(cursor + "==")
        name, place = json.loads(raw[4:])
        if raw[:4] == zlib.crc32(raw[4:]).to_bytes(4) and name in names:
            return name, place
    except (ValueError, TypeError, RecursionError):
        pass
    raise invalid("cursor: is not one that this list gave out. Pass next_cursor as it came, with the same filters.")


def page(
    sources: Sources[T], limit: int, cursor: str | None, keep: Callable[[T], bool] | None = None
) -> tuple[list[T], str | None]:
    names = list(sources)
    first, start = decode(cursor, *names) if cursor else (None, None)
    rows: list[T] = []
    examined = 0
    for name in names[names.index(first) if first else 0 :]:
        found = sources[name](last_evaluated_key=start, page_size=500 if keep else limit + 1)
        for row in found:
            if len(rows) == limit or examined == MOST_EXAMINED:
                return rows, encode([name, start])
            examined, start = examined + 1, found.last_evaluated_key
            if keep is None or keep(row):
                rows.append(row)
        start = None
    return rows, None


def of_subject(subject: str, prefix: str | None = None) -> Sources[Record]:
    """Rules, then reservations, then reminders."""
    condition = Record.pk.startswith(prefix) if prefix else None
    return {f"subject#{subject}": partial(Record.by_subject.query, subject, condition, scan_index_forward=False)}


def of_group(shards: list[tuple[str, int]], group: str) -> Sources[Record]:
    return {key: partial(Record.by_age.query, key) for key in (open_key(*shard, group) for shard in shards)}


def whole_table() -> Sources[Record]:
    """Finished rows are in no index, since each index costs every reminder a write."""
    return {"table": partial(Record.scan, attributes_to_get=["pk", "sk", "f", "s", "d", "ea", "ttl"])}
