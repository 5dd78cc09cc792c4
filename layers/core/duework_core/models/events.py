"""The bodies that receivers get, described for the OpenAPI document.

sending/event.py builds the bodies, and a test checks them against these models. The classes' docstrings are published.
"""

from typing import Any, Literal

from pydantic import Field

from duework_core.domain import states
from duework_core.models.common import Shape
from duework_core.models.fields import Time
from duework_core.models.reminders import ReminderState


class EventMessage(Shape):
    """With its placeholders filled in."""

    title: str | None
    text: str | None
    html: str | None = None


class EventItem(Shape):
    pool: str
    quantity: int


class EventReservation(Shape):
    id: str
    expires_at: Time
    version: int
    items: list[EventItem]


class EventRule(Shape):
    id: str
    revision: int


class EventTimer(Shape):
    name: str
    revision: int
    step: str
    at: Time


class EventReminder(Shape):
    id: str
    key: str


class EventEnding(EventReminder):
    destination: str
    state: ReminderState
    reason: str | None
    attempt_count: int


class EventData(EventReminder):
    subject: str | None
    destination: str
    recipient: str | None
    message: EventMessage | None
    payload: dict[str, Any] | None
    reservation: EventReservation | None
    fallback_for: EventReminder | None = Field(default=None, description="Only on a fallback.")


class DueData(EventData):
    rule: EventRule | None = Field(default=None, description="Only if a rule made it.")


class TimerData(EventData):
    timer: EventTimer


class ReservationData(EventData):
    reservation: EventReservation


class ReportData(EventData):
    reminder: EventEnding


class Event(Shape):
    timestamp: Time = Field(description="When it was due.")


class DueEvent(Event):
    """A reminder's time has come, or a rule's."""

    type: Literal["reminder.due"]
    data: DueData


class TimerEvent(Event):
    """A step of a timer is due."""

    type: Literal["timer.due"]
    data: TimerData


class ReservationEvent(Event):
    """A hold is about to end, or has ended, or a booking has been changed or released."""

    type: Literal[
        "reservation.expiring",
        "reservation.expired",
        "reservation.confirmed",
        "reservation.cancelled",
        "reservation.changed",
        "reservation.released",
    ]
    data: ReservationData


class ReportEvent(Event):
    """A report of how another reminder ended."""

    type: Literal[*states.REPORTS]  # type: ignore[valid-type]
    data: ReportData


EVENTS: list[type[Event]] = [DueEvent, TimerEvent, ReservationEvent, ReportEvent]
