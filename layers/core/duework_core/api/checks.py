"""Checks of what a request names. Each raises an error that names the field."""

import re
from collections.abc import Iterable
from datetime import datetime

from duework_core.channels import CHANNELS
from duework_core.channels.channel import Channel, HumanChannel
from duework_core.channels.recipients import normal_form
from duework_core.domain import content
from duework_core.domain.calendars import Calendar
from duework_core.domain.content import Content, Times
from duework_core.domain.errors import Invalid, unreadable
from duework_core.models.common import Window, WithContent
from duework_core.store import table
from duework_core.store.destinations import Destination
from duework_core.store.lanes import Lanes


def destination_in_use(lanes: Lanes, name: str) -> Destination | None:
    """Return the destination, or None if there is none or it was deleted. Raise if it is damaged."""
    if name in lanes.damaged:
        raise unreadable("destination")
    found = lanes.destinations.get(name)
    return None if found is None or found.deleted else found


def destination(lanes: Lanes, name: str, field: str = "destination") -> Destination:
    found = destination_in_use(lanes, name)
    if found is None:
        raise Invalid(f"{field}: there is no destination {name}. Check the name, or create the destination first.")
    return found


def channel(lanes: Lanes, name: str, field: str = "destination") -> Channel:
    found = CHANNELS.get(destination(lanes, name, field).channel)
    if found is None:
        raise unreadable("destination")
    return found


def calendar(lanes: Lanes, name: str, field: str, *, even_deleted: bool = False) -> Calendar:
    found = table.checked(lanes.calendar(name))
    if found is None or (found.deleted and not even_deleted):
        raise Invalid(f"{field}: there is no calendar {name}. Check the name, or create the calendar first.")
    return found.calendar()


def normal_recipient(recipient: str, channel: Channel | None, field: str) -> str:
    """Return the form in which a recipient is compared. Refuse one that would silently match nobody."""
    address = normal_form(recipient)
    is_like_a_number = address.startswith("+") or re.fullmatch(r"(?:[\s().-]*\d){7,}", address)
    reader = channel or (CHANNELS["sms"] if is_like_a_number and "@" not in address else None)
    try:
        if isinstance(reader, HumanChannel):
            reader.stored_address(recipient)
    except ValueError as error:
        other = "" if channel else ". If it is no phone number, name its destination"
        raise Invalid(f"{field}: {error}{other}.") from None
    return address


def check_window(lanes: Lanes, window: Window | None) -> None:
    if window:
        calendar(lanes, window.calendar, "window.calendar")


def check_period(since: datetime | None, until: datetime | None) -> None:
    if since and until and until <= since:
        raise Invalid("until: must be later than since.")


def check_content(lanes: Lanes, name: str, given: Content, times: Times, timezone: str | None) -> None:
    """Check that new content can be sent to a destination, and its fallback to its own."""
    if content.has_time_pattern(given) and not (timezone or "timezone" in given["message"]):
        raise Invalid("timezone: is required, since the message shows a local time. Give one such as Europe/Berlin.")
    try:
        channel(lanes, name).check_content(given, content.in_zone(times, timezone))
    except ValueError as error:
        raise Invalid(f"{error}.") from None
    if "fallback" in given:
        try:
            check_content(lanes, given["fallback"]["destination"], content.for_fallback(given), times, timezone)
        except Invalid as error:
            raise Invalid(f"fallback.{error.detail}".replace("fallback.timezone:", "timezone:")) from None


def check_request(lanes: Lanes, body: WithContent, times: Times, other_times: Iterable[Times] = ()) -> None:
    """Check what a request names and says. A time in words is checked at `other_times` too, as its length varies."""
    destination(lanes, body.destination)
    check_window(lanes, body.window)
    parts = body.content()
    content.encode(parts)  # first, since it refuses what is too large to be worth checking
    is_in_words = content.has_time_pattern(parts) or content.has_time_pattern(parts.get("fallback", {}))
    for each in (times, *(other_times if is_in_words else ())):
        check_content(lanes, body.destination, parts, each, body.zone)
