"""Checks of what a request names, and idempotent checks. Each check raises an error that names the field."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from duework_core.actions.call import Call
from duework_core.channels import CHANNELS
from duework_core.channels.channel import Channel
from duework_core.domain import content
from duework_core.domain.calendars import Calendar
from duework_core.domain.content import Content, Envelope, Times
from duework_core.domain.errors import Conflict, Invalid, Refusal, unreadable
from duework_core.store import table
from duework_core.store.destinations import Destination
from duework_core.store.lanes import Lanes
from duework_core.store.record import Record
from duework_core.store.writes import LostRace

R = TypeVar("R", bound=Record)


def destination(lanes: Lanes, name: str, field: str = "destination") -> Destination:
    if name in lanes.damaged:
        raise unreadable("destination")
    found = lanes.destinations.get(name)
    if found is None or found.deleted:
        raise Invalid(f"{field}: there is no destination {name}. Check the name, or create the destination first.")
    return found


def channel(lanes: Lanes, name: str, field: str = "destination") -> Channel:
    found = CHANNELS.get(destination(lanes, name, field).channel)
    if found is None:
        raise unreadable("destination")
    return found


def calendar(lanes: Lanes, name: str, field: str, *, even_deleted: bool = False) -> Calendar:
    found = lanes.calendar(name)
    if found and not found.readable:
        raise unreadable("calendar")
    if found is None or (found.deleted and not even_deleted):
        raise Invalid(f"{field}: there is no calendar {name}. Check the name, or create the calendar first.")
    return found.calendar()


def check_window(lanes: Lanes, window: dict[str, str] | None) -> None:
    if window:
        calendar(lanes, window["calendar"], "window.calendar")


def check_content(lanes: Lanes, name: str, given: Content, times: Times) -> None:
    """Check that the content can be sent to a destination, and its fallback to its own."""
    try:
        channel(lanes, name).check_content(given, times)
    except ValueError as error:
        raise Invalid(f"{error}.") from None
    if "fallback" in given:
        try:
            check_content(lanes, given["fallback"]["destination"], content.for_fallback(given), times)
        except Invalid as error:
            raise Invalid(f"fallback.{error.detail}") from None


def check_envelope(lanes: Lanes, envelope: Envelope, times: Times) -> None:
    destination(lanes, envelope.destination)
    check_window(lanes, envelope.window)
    content.encode(envelope.content)  # first, since it refuses what is too large to be worth checking
    check_content(lanes, envelope.destination, envelope.content, times)


def check_times_in_words(lanes: Lanes, envelope: Envelope, times: Iterable[Times]) -> None:
    """Check content that shows a time in words at each of these times, since the length of its text depends on them."""
    if content.has_time_pattern(content.encode(envelope.content)):
        for each in times:
            check_content(lanes, envelope.destination, envelope.content, each)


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
