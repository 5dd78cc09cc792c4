"""Consistent reads of rows by their keys. Damage is dealt with here: one row raises, and a list leaves it out."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from pynamodb.exceptions import DoesNotExist

from duework_core.domain.errors import unreadable
from duework_core.runtime.services import Runtime
from duework_core.store.items import MAIN, ContentItem, Damaged, Item
from duework_core.store.record import Record

T = TypeVar("T", bound=Item)
R = TypeVar("R", bound=Record)


def read_even_damaged(kind: type[T], pk: str, sk: str) -> T | Damaged | None:
    try:
        return kind.get(pk, sk, consistent_read=True)
    except DoesNotExist:
        return None


def read(kind: type[T], pk: str, sk: str) -> T | None:
    """Read one row, even if it is past its TTL. Raise if it is damaged."""
    return checked(read_even_damaged(kind, pk, sk))


def checked(row: T | Damaged | None) -> T | None:
    if isinstance(row, Damaged):
        raise unreadable(row.kind)
    return row


def to_mend(row: Damaged, kind: type[T]) -> T:
    """Return what is left of a damaged row, for a put to complete. Raise if it is a later release's."""
    if row.is_of_later_release:
        raise unreadable(row.kind)
    return row.salvaged(kind)


def intact(runtime: Runtime, rows: Iterable[T | Damaged]) -> list[T]:
    """Return the rows that are not damaged, and log each of the others."""
    kept = []
    for row in rows:
        if isinstance(row, Damaged):
            runtime.meter.count("Errors")
            runtime.log.error("unreadable row", extra={"error": "Unreadable", "id": row.id or row.sk, "pk": row.pk})
        else:
            kept.append(row)
    return kept


def get(runtime: Runtime, kind: type[R], id: str) -> R | None:
    """Read one record, or return None if there is none. Raise if it is damaged."""
    rehearsed: R | None = runtime.rehearsal.records.get(kind.pk_of(id)) if runtime.rehearsal else None
    record = rehearsed or read_even_damaged(kind, kind.pk_of(id), MAIN)
    if record is None or not is_live(runtime, record):
        return None
    intact(runtime, [record])  # for the log
    return checked(record)


def get_many(runtime: Runtime, kind: type[R], ids: Iterable[str]) -> list[R]:
    """Read the records that exist and are intact, once each, in the order asked."""
    return [record for record in records(runtime, [kind.pk_of(id) for id in ids]) if isinstance(record, kind)]


def records(runtime: Runtime, pks: Sequence[str]) -> list[Record]:
    return intact(runtime, records_even_damaged(runtime, pks))


def records_even_damaged(runtime: Runtime, pks: Sequence[str]) -> list[Record | Damaged]:
    """Read the records that exist, of any kind."""
    wanted = [(pk, MAIN) for pk in dict.fromkeys(pks)]
    found = {row.pk: row for row in Item.batch_get(wanted, consistent_read=True) if isinstance(row, Record | Damaged)}
    found |= runtime.rehearsal.records if runtime.rehearsal else {}
    return [found[pk] for pk, _ in wanted if pk in found and is_live(runtime, found[pk])]


def is_live(runtime: Runtime, item: Item) -> bool:
    """Say whether a row counts as stored. TTL can run days late, so one that is past its time does not."""
    return item.ttl is None or runtime.now() < item.ttl


def content(record: Record) -> str | None:
    """Return a record's content as text, reading it if it is stored apart."""
    if record.content is None and record.content_apart:
        item = read(ContentItem, record.pk, ContentItem.SK)
        return item.text if item else None
    return record.content
