"""Removing content and transport details, early by erasure or on time by the purge."""

from datetime import datetime
from typing import TypeVar

from duework_core.runtime.services import Runtime
from duework_core.store import table
from duework_core.store.items import Kept, Record
from duework_core.store.reminder import Reminder

K = TypeVar("K", bound=Kept)


def stripped(item: K, *, content: bool, transport: bool) -> K:
    if content and isinstance(item, Record):
        item = item.changed(content=None, content_apart=None)
    if transport and isinstance(item, Reminder):
        item = item.changed(attempts=None, retries=None)
    return item


def erase(runtime: Runtime, record: Record, *, now: datetime) -> Record:
    if record.erased_at:
        return record
    erased = stripped(record, content=True, transport=True).changed(erased_at=now, updated_at=now)
    return table.commit(runtime, erased)
