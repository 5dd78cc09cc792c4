"""The Python client of duework, whose pytest fixture is in `duework.testing`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from duework.errors import (
    BatchError,
    Conflict,
    DueworkError,
    DueworkWarning,
    Forbidden,
    Invalid,
    NotFound,
    TooLarge,
    Unavailable,
)

if TYPE_CHECKING:
    from duework.client import Client
    from duework_core.models.calendars import Calendar
    from duework_core.models.destinations import Destination
    from duework_core.models.operations import Status
    from duework_core.models.pools import Pool
    from duework_core.models.reminders import Reminder
    from duework_core.models.reservations import Reservation
    from duework_core.models.rules import Rule
    from duework_core.models.timers import Timer

__all__ = [
    "BatchError",
    "Calendar",
    "Client",
    "Conflict",
    "Destination",
    "DueworkError",
    "DueworkWarning",
    "Forbidden",
    "Invalid",
    "NotFound",
    "Pool",
    "Reminder",
    "Reservation",
    "Rule",
    "Status",
    "Timer",
    "TooLarge",
    "Unavailable",
]


def __getattr__(name: str) -> Any:
    """Import the client and models on first use, so that the command can catch a Ctrl-C before it loads boto3."""
    if name not in __all__:
        raise AttributeError(f"module 'duework' has no attribute {name!r}")
    return getattr(import_module("duework.client" if name == "Client" else "duework.generated"), name)
