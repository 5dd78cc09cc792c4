"""What the views of all records share. TTL can run days late, so what is past its class is hidden here."""

from collections.abc import Callable
from typing import TypeVar

from duework_core.actions.call import Call, View, is_transient
from duework_core.domain import content
from duework_core.domain.content import Content
from duework_core.domain.errors import unreadable
from duework_core.store import table
from duework_core.store.items import Entry, Record

R = TypeVar("R", bound=Record)


def has_content(call: Call, row: Record) -> bool:
    return row.keeps_content(call.runtime.settings.retention, call.now())


def content_of(call: Call, row: Record) -> Content:
    try:
        return content.decode(table.content(row) if has_content(call, row) else None)
    except (ValueError, TypeError):
        raise unreadable(row.KIND) from None


def record(call: Call, row: Record, parts: Content | None = None) -> View:
    parts = content_of(call, row) if parts is None else parts
    names = ("id", "destination", "state", "subject", "window", "created_at", "updated_at", "ended_at", "erased_at")
    return row.values(*names) | {name: parts.get(name) for name in ("recipient", "message", "payload", "fallback")}


def facts(call: Call, found: list[Entry]) -> list[View]:
    return [entry.facts for entry in table.readable(call.runtime, found) if table.is_live(call.runtime, entry)]


def each(call: Call, view: Callable[[R], View], rows: list[R]) -> list[View]:
    """For a list. A row that cannot be shown is logged and left out, and spoils no other."""

    def guarded(row: R) -> View | None:
        try:
            return view(row)
        except Exception as error:
            if is_transient(error):
                raise
            call.runtime.report("showing a row failed", error, id=row.id)
            return None

    return [shown for shown in call.runtime.threads.each(guarded, rows) if shown]
