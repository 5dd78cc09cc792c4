"""Validates and sends the two kinds of row that `duework import` accepts: reminders and timers."""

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
MAX_CONCURRENT_PUTS = 8


@dataclass(frozen=True)
class CheckedRow:
    name: str
    request: WithContent
    at: datetime | None
    sends: dict[str, tuple[str, Content, Times]]  # destination, content and times, by an error's prefix


@dataclass(frozen=True)
class RowResult:
    result: str
    warning: str | None = None


class Reminders:
    noun, name, time = "reminder", "key", "due_at"
    columns: tuple[str, ...] = ("key", "due_at", "deliver_by")
    aliases: dict[str, str] = {}  # noqa: RUF012
    results: tuple[str, ...] = ("created", "already_there", "refused")

    def check(self, row: Row) -> CheckedRow:
        request = NewReminder.model_validate(row)
        send = (request.destination, request.content(), {"due_at": request.due_at or EPOCH})
        return CheckedRow(request.key, request, request.due_at, {"": send})

    def send(self, client: Client, rows: list[Row]) -> Iterator[RowResult]:
        for result in client.create_reminders(rows):
            if result.status > 201:
                yield RowResult("refused", f"{result.detail} [{result.code}]")
            elif getattr(result, "state", None) == "cancelled":
                yield RowResult("already_there", f"NOTHING WILL BE SENT: {result.key} was cancelled. {USE_A_TIMER}")
            else:
                yield RowResult("created" if result.status == 201 else "already_there")


class _Named(BaseModel):
    name: Name


class Timers:
    noun, name, time = "timer", "name", "at"
    columns: tuple[str, ...] = ("name", "at", "sequence")
    aliases = {"key": "name", "due_at": "at"}  # noqa: RUF012
    results: tuple[str, ...] = ("created", "moved", "changed", "unchanged", "refused")

    def check(self, row: Row) -> CheckedRow:
        name = _Named.model_validate(row).name
        request = PutTimer.model_validate({field: value for field, value in row.items() if field != "name"})
        times = dict.fromkeys(("due_at", "at"), request.at or EPOCH)
        sends: dict[str, tuple[str, Content, Times]] = {}
        for step in request.steps:
            parts = content.for_step(request.content(), step.name)
            sends[f"step {step.name}: "] = (step.destination or request.destination, parts, times)
        return CheckedRow(name, request, request.at, sends)

    def send(self, client: Client, rows: list[Row]) -> Iterator[RowResult]:
        def put(row: Row) -> RowResult:
            try:
                return RowResult(client.put_timer(**row).result)
            except (Conflict, Invalid, TooLarge) as error:
                return RowResult("refused", str(error))

        with ThreadPoolExecutor(MAX_CONCURRENT_PUTS) as pool:
            yield from pool.map(put, rows)


Kind = Reminders | Timers
KINDS: dict[str, Kind] = {"reminders": Reminders(), "timers": Timers()}
