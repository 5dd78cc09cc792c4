"""What `duework import` can make of a row: how it is checked, and how it is sent."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pydantic import BaseModel

from duework.cli.reminders import USE_A_TIMER
from duework.client import Client
from duework.errors import Conflict, Invalid, TooLarge
from duework_core.api.fields import Name
from duework_core.api.requests.common import WithContent
from duework_core.api.requests.reminders import NewReminder
from duework_core.api.requests.timers import PutTimer
from duework_core.domain import content
from duework_core.domain.content import Content, Times
from duework_core.domain.times import EPOCH

Row = dict[str, Any]
AT_ONCE = 8


@dataclass(frozen=True)
class Checked:
    name: str
    request: WithContent
    at: datetime | None
    sends: dict[str, tuple[str, Content, Times]]  # by how an error names it: destination, content and times


@dataclass(frozen=True)
class Sent:
    result: str
    trouble: str | None = None


class Reminders:
    noun, name, time = "reminder", "key", "due_at"
    columns: tuple[str, ...] = ("key", "due_at", "deliver_by")
    also_called: dict[str, str] = {}  # noqa: RUF012
    results: tuple[str, ...] = ("created", "already_there", "refused")

    def checked(self, row: Row) -> Checked:
        request = NewReminder.model_validate(row)
        send = (request.destination, request.content(), {"due_at": request.due_at or EPOCH})
        return Checked(request.key, request, request.due_at, {"": send})

    def send(self, client: Client, rows: list[Row]) -> Iterator[Sent]:
        for result in client.create_reminders(rows):
            if result.status > 201:
                yield Sent("refused", f"{result.detail} [{result.code}]")
            elif getattr(result, "state", None) == "cancelled":
                yield Sent("already_there", f"NOTHING WILL BE SENT: {result.key} was cancelled. {USE_A_TIMER}")
            else:
                yield Sent("created" if result.status == 201 else "already_there")


class _Named(BaseModel):
    name: Name


class Timers:
    noun, name, time = "timer", "name", "at"
    columns: tuple[str, ...] = ("name", "at", "sequence")
    also_called = {"key": "name", "due_at": "at"}  # noqa: RUF012
    results: tuple[str, ...] = ("created", "moved", "changed", "unchanged", "refused")

    def checked(self, row: Row) -> Checked:
        name = _Named.model_validate(row).name
        request = PutTimer.model_validate({field: value for field, value in row.items() if field != "name"})
        times = dict.fromkeys(("due_at", "at"), request.at or EPOCH)
        sends: dict[str, tuple[str, Content, Times]] = {}
        for step in request.steps:
            parts = content.for_step(request.content(), step.name)
            sends[f"step {step.name}: "] = (step.destination or request.destination, parts, times)
        return Checked(name, request, request.at, sends)

    def send(self, client: Client, rows: list[Row]) -> Iterator[Sent]:
        def put(row: Row) -> Sent:
            try:
                return Sent(client.put_timer(**row).result)
            except (Conflict, Invalid, TooLarge) as error:
                return Sent("refused", str(error))

        with ThreadPoolExecutor(AT_ONCE) as pool:
            yield from pool.map(put, rows)


Kind = Reminders | Timers
KINDS: dict[str, Kind] = {"reminders": Reminders(), "timers": Timers()}
