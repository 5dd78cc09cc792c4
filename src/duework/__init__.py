"""The Python client of duework. `duework.testing` has a pytest fixture."""

from duework.client import Client
from duework.errors import Conflict, DueworkError, Forbidden, Invalid, NotFound, TooLarge, Unavailable
from duework_core.api.responses import Destination, Reminder, Reservation, Rule, Status

__all__ = [
    "Client",
    "Conflict",
    "Destination",
    "DueworkError",
    "Forbidden",
    "Invalid",
    "NotFound",
    "Reminder",
    "Reservation",
    "Rule",
    "Status",
    "TooLarge",
    "Unavailable",
]
