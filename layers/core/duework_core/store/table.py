"""Consistent reads of rows by their keys."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from pynamodb.exceptions import DoesNotExist

from duework_core.domain.errors import unreadable
from duework_core.runtime.services import Runtime
from duework_core.store.items import MAIN, ContentItem, Item
from duework_core.store.record import Record

T = TypeVar("T", bound=Item)
R = TypeVar("R", bound=Record)


def read(kind: type[T], pk: str, sk: str) -> T | None:
    """Read one row as it is, even if it is unreadable or past its TTL."""
    try:
        return kind.get(pk, sk, consistent_read=True)
    except DoesNotExist:
        return None


def get(runtime: Runtime, kind: type[R], id: str) -> R | None:
    """Read one record, or return None if there is none. Raise if it is unreadable."""
    record = read(kind, kind.pk_of(id), MAIN)
    if record and not readable(runtime, [record]):
        raise unreadable(kind.KIND)
    return record if record and is_live(runtime, record) else None


def get_many(runtime: Runtime, kind: type[R], ids: Iterable[str]) -> list[R]:
    """Read the records that exist and are readable, once each, in the order asked."""
    found = records(runtime, [kind.pk_of(id) for id in ids])
    return [record for record in readable(runtime, found) if isinstance(record, kind)]


def records(runtime: Runtime, pks: Sequence[str]) -> list[Record]:
    """Read the records that exist, of any kind, whether or not they are readable."""
    wanted = [(pk, MAIN) for pk in dict.fromkeys(pks)]
    found = {row.pk: row for row in Item.batch_get(wanted, consistent_read=True) if isinstance(row, Record)}
    return [found[pk] for pk, _ in wanted if pk in found and is_live(runtime, found[pk])]


def readable(runtime: Runtime, items: Iterable[T]) -> list[T]:
    """Return the rows that are readable, and log each of the others."""
    kept = []
    for item in items:
        if item.readable:
            kept.append(item)
        else:
            runtime.meter.count("Errors")
            runtime.log.error("unreadable row", extra={"error": "Unreadable", "id": item.id or item.sk, "pk": item.pk})
    return kept


def is_live(runtime: Runtime, item: Item) -> bool:
    """Say whether a row counts as stored. TTL can run days late, so one that is past its time does not."""
    return item.ttl is None or runtime.now() < item.ttl


def content(record: Record) -> str | None:
    """Return a record's content as text, reading it if it is stored apart."""
    if record.content is None and record.content_apart:
        item = read(ContentItem, record.pk, ContentItem.SK)
        if item and not item.readable:
            raise unreadable(record.KIND)
        return item.text if item else None
    return record.content
