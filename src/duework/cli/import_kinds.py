"""Validates and sends the kinds of row that `duework import` accepts: reminders, timers and pools."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Protocol

from duework.cli import output
from duework.cli.reminders import USE_A_TIMER
from duework.client import Client
from duework_core.domain import content, states
from duework_core.domain.content import Content, Times
from duework_core.domain.times import EPOCH
from duework_core.models.common import BatchResult, Request
from duework_core.models.fields import Name, Text
from duework_core.models.pools import NamedPool
from duework_core.models.reminders import NewReminder
from duework_core.models.timers import NamedTimer, Sequenced

Row = dict[str, Any]
_SENDING_COLUMNS = ("destination", "delay_seconds", "event_type", "subject", "recipient", "timezone", "payload")


@dataclass(frozen=True)
class CheckedRow:
    name: str
    fingerprint: str
    at: datetime | None = None
    content: Content = field(default_factory=dict)
    sends: dict[str, tuple[str, Content, Times]] = field(default_factory=dict)  # by the prefix of their errors


class Cancel(dict[str, Any]):
    """A row that matches --cancel-if. It has only the fields that a cancel takes, so its others may be anything."""

    @staticmethod
    def fields(kind: "Kind") -> set[str]:
        return {kind.name, "sequence"}

    @classmethod
    def of(cls, row: Row, kind: "Kind") -> "Cancel":
        return cls({name: value for name, value in row.items() if name in cls.fields(kind)})


class _CancelReminder(Request):
    key: Text


class _CancelTimer(Sequenced):
    name: Name


class Kind(Protocol):
    """What the import needs to know about one kind of row."""

    noun: str
    name: str  # the column that identifies a row
    time: str | None  # the column that --lead counts back from
    columns: tuple[str, ...]  # the first two are those that a header is expected to have
    aliases: Mapping[str, str] = {}
    outcomes: tuple[str, ...]  # the words of `outcome` that the summary shows even with a count of 0

    def check(self, row: Row) -> CheckedRow: ...

    def send(self, client: Client, rows: list[Row]) -> list[BatchResult]: ...

    def outcome(self, saved: BatchResult, prefix: str) -> str:
        """Return the word under which a saved row is counted. Anything printed about the row starts with `prefix`."""

    def check_cancel(self, row: Cancel) -> str:
        """Validate a cancel, and return the name of what it cancels."""
        raise TypeError(f"a {self.noun} cannot be cancelled")

    def cancel(self, client: Client, row: Row, prefix: str) -> bool:
        """Cancel what the row names, and return whether that changed anything. Raise NotFound if there is none."""
        raise TypeError(f"a {self.noun} cannot be cancelled")


class Reminders(Kind):
    noun = "reminder"
    name = "key"
    time = "due_at"
    columns = ("key", "due_at", "deliver_by", *_SENDING_COLUMNS)
    outcomes = ("created", "already_there")

    def check(self, row: Row) -> CheckedRow:
        request = NewReminder.model_validate(row)
        send = (request.destination, request.content(), {"due_at": request.due_at or EPOCH})
        return CheckedRow(request.key, request.fingerprint(), request.due_at, request.content(), {"": send})

    def send(self, client: Client, rows: list[Row]) -> list[BatchResult]:
        return client.create_reminders(rows)

    def outcome(self, saved: BatchResult, prefix: str) -> str:
        if getattr(saved, "state", None) == "cancelled":
            output.warn(f"{prefix}NOTHING WILL BE SENT: {saved.key} was cancelled. {USE_A_TIMER}")
        return "created" if saved.status == 201 else "already_there"

    def check_cancel(self, row: Cancel) -> str:
        return _CancelReminder.model_validate(row).key

    def cancel(self, client: Client, row: Row, prefix: str) -> bool:
        reminder = client.get_reminder(str(row["key"]))
        if reminder.state not in states.UNRESOLVED:  # each day's export has the earlier days' cancels too
            return False
        if client.cancel_reminder(id=reminder.id).state != states.CANCELLED:
            output.warn(f"{prefix}{reminder.key} is being sent now, so it may still arrive.")
        return True


class Timers(Kind):
    noun = "timer"
    name = "name"
    time = "at"
    columns = ("name", "at", "sequence", "started_at", "calendar", *_SENDING_COLUMNS)
    aliases: Mapping[str, str] = {"key": "name", "due_at": "at"}
    outcomes = ("created", "moved", "changed", "unchanged")

    def check(self, row: Row) -> CheckedRow:
        request = NamedTimer.model_validate(row)
        times = dict.fromkeys(("due_at", "at"), request.at or EPOCH)
        sends: dict[str, tuple[str, Content, Times]] = {}
        for step in request.steps:
            parts = content.for_step(request.content(), step.name)
            sends[f"step {step.name}: "] = (step.destination or request.destination, parts, times)
        return CheckedRow(request.name, request.fingerprint(), request.at, request.content(), sends)

    def send(self, client: Client, rows: list[Row]) -> list[BatchResult]:
        return client.put_timers(rows)

    def outcome(self, saved: BatchResult, prefix: str) -> str:
        return str(saved.model_dump()["result"])

    def check_cancel(self, row: Cancel) -> str:
        return _CancelTimer.model_validate(row).name

    def cancel(self, client: Client, row: Row, prefix: str) -> bool:
        return client.cancel_timer(str(row["name"]), sequence=row.get("sequence")).result == "cancelled"


class Pools(Kind):
    noun = "pool"
    name = "name"
    time = None
    columns = ("name", "capacity")
    outcomes = ("created", "set")

    def check(self, row: Row) -> CheckedRow:
        request = NamedPool.model_validate(row)
        return CheckedRow(request.name, str(request.capacity))

    def send(self, client: Client, rows: list[Row]) -> list[BatchResult]:
        return client.put_pools(rows)

    def outcome(self, saved: BatchResult, prefix: str) -> str:
        return "created" if saved.status == 201 else "set"


KINDS: dict[str, Kind] = {"reminders": Reminders(), "timers": Timers(), "pools": Pools()}
