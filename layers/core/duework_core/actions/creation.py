"""What creating a reminder and creating an owner have in common."""

from collections.abc import Callable
from typing import TypeVar

from duework_core.actions.call import Call
from duework_core.channels import CHANNELS
from duework_core.channels.channel import Channel
from duework_core.domain import content
from duework_core.domain.content import Content, Times
from duework_core.domain.errors import Conflict, Invalid, Refusal, unreadable
from duework_core.store import table
from duework_core.store.items import Record
from duework_core.store.lanes import Destination, Lanes
from duework_core.store.table import LostRace

R = TypeVar("R", bound=Record)


def destination(known: Lanes, name: str, field: str = "destination") -> Destination:
    if name in known.damaged:
        raise unreadable("destination")
    found = known.destinations.get(name)
    if found is None or found.deleted:
        raise Invalid(f"{field}: there is no destination {name}. Check the name, or create the destination first.")
    return found


def channel(known: Lanes, name: str, field: str = "destination") -> Channel:
    found = CHANNELS.get(destination(known, name, field).channel)
    if found is None:
        raise unreadable("destination")
    return found


def checked(known: Lanes, name: str, given: Content, times: Times) -> str:
    """The content as it is stored, once it is known that it can be sent to that destination."""
    to, text = channel(known, name), content.encode(given)
    try:
        to.render(given, times)
    except ValueError as error:
        raise Invalid(f"{error}.") from None
    return text


def once(call: Call, kind: type[R], id: str, fingerprint: str, create: Callable[[], R], handle: str) -> tuple[R, bool]:
    """The record, and whether it is new. A repeat succeeds even if it could not be created today."""
    try:
        return create(), True
    except (LostRace, Refusal) as error:
        existing = table.get(call.runtime, kind, id)
        if existing and existing.fingerprint == fingerprint:
            return existing, False
        if existing and isinstance(error, LostRace):
            detail = f"A different {kind.KIND} has this {handle}. Repeat that request, or use a new {handle}."
            raise Conflict("key_conflict", detail) from None
        raise
