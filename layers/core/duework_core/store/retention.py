"""Removing content and transport details, early by erasure or on time by the purge."""

from datetime import datetime
from typing import TypeVar

from duework_core.store.items import Kept, Record, Reminder
from duework_core.store.table import Table

K = TypeVar("K", bound=Kept)


def stripped(item: K, *, content: bool, transport: bool) -> K:
    if content and isinstance(item, Record):
        item = item.changed(content=None, content_apart=None)
    if transport and isinstance(item, Reminder):
        item = item.changed(attempts=None)
    return item


def erase(table: Table, record: Record, *, now: datetime) -> Record:
    if record.erased_at:
        return record
    return table.commit(stripped(record, content=True, transport=True).changed(erased_at=now, updated_at=now))
