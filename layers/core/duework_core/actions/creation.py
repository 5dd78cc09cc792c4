"""What creating a reminder and creating an owner have in common."""

from collections.abc import Callable
from typing import Any, TypeVar

from duework_core.actions.call import Call
from duework_core.channels import CHANNELS
from duework_core.channels.channel import Channel
from duework_core.domain import content
from duework_core.domain.calendars import Calendar
from duework_core.domain.content import Content, Envelope, Times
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


def calendar(known: Lanes, name: str, field: str, *, even_deleted: bool = False) -> Calendar:
    found = known.calendar(name)
    if found and not found.readable:
        raise unreadable("calendar")
    if found is None or (found.deleted and not even_deleted):
        raise Invalid(f"{field}: there is no calendar {name}. Check the name, or create the calendar first.")
    return found.calendar()


def check_window(known: Lanes, window: dict[str, str] | None) -> None:
    if window:
        calendar(known, window["calendar"], "window.calendar")


def check(known: Lanes, name: str, given: Content, times: Times) -> None:
    """That the content can be sent to that destination, and its fallback to its own."""
    try:
        channel(known, name).check_content(given, times)
    except ValueError as error:
        raise Invalid(f"{error}.") from None
    if "fallback" in given:
        try:
            check(known, given["fallback"]["destination"], content.for_fallback(given), times)
        except Invalid as error:
            raise Invalid(f"fallback.{error.detail}") from None


def fields(envelope: Envelope) -> dict[str, Any]:
    """What every record stores of its envelope."""
    names = ("destination", "subject", "fingerprint", "fallback_to", "window")
    return {name: getattr(envelope, name) for name in names} | {"content": content.encode(envelope.content)}


def checked(known: Lanes, envelope: Envelope, times: Times) -> dict[str, Any]:
    destination(known, envelope.destination)
    check_window(known, envelope.window)
    stored = fields(envelope)  # first, since it refuses what is too large to be worth checking
    check(known, envelope.destination, envelope.content, times)
    return stored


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
