"""What the views of all records share. TTL can run days late, so what is past its retention is hidden here."""

from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any, TypedDict, TypeVar

from duework_core.actions import responses
from duework_core.actions.call import Call, is_transient
from duework_core.domain import content
from duework_core.domain.content import Content
from duework_core.domain.errors import unreadable
from duework_core.store import table
from duework_core.store.items import Entry
from duework_core.store.record import Record
from duework_core.store.reminders import Reminder

R = TypeVar("R", bound=Record)
V = TypeVar("V")


class RecordFields(TypedDict):
    """The fields of `responses.Stored`."""

    id: str
    state: str
    subject: str | None
    recipient: str | None
    message: dict[str, str | None] | None
    payload: dict[str, Any] | None
    fallback: dict[str, Any] | None
    window: dict[str, str] | None
    created_at: datetime
    updated_at: datetime
    ended_at: datetime | None
    erased_at: datetime | None


def has_content(call: Call, row: Record) -> bool:
    return row.keeps_content(call.runtime.settings.retention, call.now())


def content_of(call: Call, row: Record) -> Content:
    try:
        return content.decode(table.content(row) if has_content(call, row) else None)
    except (ValueError, TypeError):
        raise unreadable(row.KIND) from None


def record_fields(row: Record, parts: Content) -> RecordFields:
    return RecordFields(
        id=row.id,
        state=row.state,
        subject=row.subject,
        recipient=parts.get("recipient"),
        message=parts.get("message"),
        payload=parts.get("payload"),
        fallback=parts.get("fallback"),
        window=row.window,
        created_at=row.created_at,
        updated_at=row.updated_at,
        ended_at=row.ended_at,
        erased_at=row.erased_at,
    )


def receipt_of(reminder: Reminder) -> responses.EmailReceipt | None:
    return responses.EmailReceipt(status=reminder.receipt[0], at=reminder.receipt[1]) if reminder.receipt else None


def as_dict(stored: Mapping[str, Any] | None) -> dict[str, Any] | None:
    """Return a typed structure as the plain dict that the released response models have."""
    return None if stored is None else dict(stored)


def facts(call: Call, found: list[Entry]) -> list[dict[str, Any]]:
    return [entry.facts for entry in table.readable(call.runtime, found) if table.is_live(call.runtime, entry)]


def each(call: Call, view: Callable[[R], V], rows: list[R]) -> list[V]:
    """Return the views for a list. A row that cannot be shown is logged and left out, and spoils no other."""

    def guarded(row: R) -> V | None:
        try:
            return view(row)
        except Exception as error:
            if is_transient(error):
                raise
            call.runtime.report("showing a row failed", error, id=row.id)
            return None

    return [shown for shown in call.runtime.threads.each(guarded, rows) if shown]
