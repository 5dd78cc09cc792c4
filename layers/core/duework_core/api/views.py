"""What the views of all rows share. TTL can run days late, so what is past its retention is hidden here."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, get_origin

from duework_core.api.call import Call, is_transient
from duework_core.domain import content
from duework_core.domain.content import Content
from duework_core.domain.errors import unreadable
from duework_core.models.common import Shape, Stored
from duework_core.store import table
from duework_core.store.items import Entry
from duework_core.store.record import Record

M = TypeVar("M", bound=Shape)
S = TypeVar("S", bound=Stored)
R = TypeVar("R", bound=Record)
V = TypeVar("V")


def show(model: type[M], row: object, **given: object) -> M:
    """Return a reply, which takes each field that is not given from the row's attribute of the same name."""
    fields = _empty_values(model)
    assert given.keys() <= fields.keys(), "a reply shows only the fields that its model lists"
    taken = {name: getattr(row, name) for name in fields.keys() - given.keys() if hasattr(row, name)}
    return model(**{name: fields[name] if value is None else value for name, value in taken.items()}, **given)


@cache
def _empty_values(model: type[Shape]) -> dict[str, object]:
    """Return what each field shows for an attribute that is absent. A row stores no false flag and no empty list."""
    empty: dict[object, object] = {bool: False, list: []}
    return {
        name: empty.get(get_origin(each.annotation) or each.annotation) for name, each in model.model_fields.items()
    }


def show_record(model: type[S], row: Record, parts: Content, **given: object) -> S:
    return show(model, row, **{name: parts.get(name) for name in content.PARTS}, **given)


def show_facts(model: type[M], facts: dict[str, Any]) -> M:
    """Return a reply from an entry's facts, which leave out whatever is null."""
    return model(**_empty_values(model) | facts)


def has_content(call: Call, row: Record) -> bool:
    return row.keeps_content(call.runtime.settings.retention, call.now())


def content_of(call: Call, row: Record) -> Content:
    try:
        return content.decode(table.content(row) if has_content(call, row) else None)
    except (ValueError, TypeError):
        raise unreadable(row.KIND) from None


def facts_of(call: Call, found: list[Entry]) -> list[dict[str, Any]]:
    return [entry.facts for entry in table.intact(call.runtime, found) if table.is_live(call.runtime, entry)]


def show_each(call: Call, view: Callable[[R], V], rows: list[R]) -> list[V]:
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
