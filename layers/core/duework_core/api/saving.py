"""Turning a request into a row."""

from collections.abc import Callable
from typing import TypeVar

from pydantic import BaseModel

from duework_core.api.call import Call
from duework_core.domain import content
from duework_core.domain.errors import Conflict, Refusal
from duework_core.models.common import Request, WithContent
from duework_core.store import table
from duework_core.store.items import Item
from duework_core.store.lanes import Lanes
from duework_core.store.record import Record
from duework_core.store.writes import LostRace

R = TypeVar("R", bound=Record)


def shared_fields(model: type[Request], kind: type[Item], *but: str) -> list[str]:
    """Return the names that are both a field of a request and an attribute of a row."""
    return sorted((model.model_fields.keys() & kind.get_attributes().keys()) - set(but))


def fill(row: Item, body: Request, *but: str) -> None:
    """Give a row each field of a request that it has an attribute for, except those that need working out."""
    for name in shared_fields(type(body), type(row), *but):
        value = getattr(body, name)
        setattr(row, name, value.model_dump(mode="json", exclude_none=True) if isinstance(value, BaseModel) else value)


def fill_record(call: Call, lanes: Lanes, row: Record, body: WithContent, *but: str) -> None:
    fill(row, body, *but)
    row.set_content(content.encode(body.content()))
    row.fallback_to = body.fallback.destination if body.fallback else None
    row.fallback_after_seconds = body.fallback.after_seconds if body.fallback else None
    row.timezone = body.zone
    row.fingerprint = body.fingerprint()
    row.generation = lanes.generation
    row.traceparent = call.traceparent or row.traceparent


def create_once(
    call: Call, kind: type[R], id: str, fingerprint: str, create: Callable[[], R], *, id_field: str
) -> tuple[R, bool]:
    """Return the record, and whether it is new. A repeat succeeds even if it could not be created today."""
    try:
        return create(), True
    except (LostRace, Refusal) as error:
        existing = table.get(call.runtime, kind, id)
        if existing and (existing.erased_at or existing.fingerprint == fingerprint):  # or a 409 would refute a guess
            return existing, False
        if existing and isinstance(error, LostRace):
            detail = f"A different {kind.KIND} has this {id_field}. Repeat that request, or use a new {id_field}."
            raise Conflict("key_conflict", detail) from None
        raise
