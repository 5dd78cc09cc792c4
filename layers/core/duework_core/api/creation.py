"""What creating a reminder, a reservation and a rule have in common."""

from collections.abc import Callable
from typing import TypeVar

from duework_core.domain.problems import Problem, conflict, invalid
from duework_core.store.items import Lane, Record
from duework_core.store.lanes import Lanes
from duework_core.store.table import Conflict, Table

R = TypeVar("R", bound=Record)


def destination(known: Lanes, name: str, field: str = "destination") -> Lane:
    lane = known.destinations.get(name)
    if lane is None or lane.deleted:
        raise invalid(f"{field}: there is no destination {name}. Check the name, or create the destination first.")
    return lane


def once(table: Table, kind: type[R], id: str, fingerprint: str, create: Callable[[], R]) -> tuple[R, bool]:
    """The record, and whether it is new. A repeat succeeds even if it could not be created today."""
    try:
        return create(), True
    except (Conflict, Problem) as error:
        existing = table.get(kind, id)
        if existing and existing.fingerprint == fingerprint:
            return existing, False
        if existing and isinstance(error, Conflict):
            handle = "key" if kind.KIND == "reminder" else "id"
            detail = f"A different {kind.KIND} has this {handle}. Repeat that request, or use a new {handle}."
            raise conflict("key_conflict", detail) from None
        raise
