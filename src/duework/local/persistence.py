"""Saves the emulator's state to the folder of `duework dev --data`, and loads it again.

The kinds, keys and values here are a stored format: see docs/internals/stored-format.md.
"""

import base64
import json
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from duework.local.disk import Change, Disk, UnusableFolder
from duework_core.domain.times import stamp
from duework_core.runtime.clock import Clock

Json = dict[str, Any]


@dataclass(frozen=True)
class SavedMessage:
    id: str
    queue_url: str
    body: str
    visible_at: datetime


@dataclass(frozen=True)
class Snapshot:
    """Everything that a folder holds, in the order in which it was written."""

    saved_at: datetime | None
    items: list[tuple[str, Json]]  # each a table's name and a DynamoDB item
    parameters: dict[str, str]
    objects: dict[str, bytes]
    messages: list[SavedMessage]
    stream: list[Json]
    outbox: list[Json]
    scripts: dict[str, list[Any]]  # the scripted outcomes, by recipient


class Persistence:
    """Writes each change through to the disk, together with the clock's time. Without a disk, it does nothing.

    A change that cannot be written stays in memory, and raises no error. So call `flush` before telling anyone of it.
    """

    def __init__(self, disk: Disk | None, clock: Clock, lock: AbstractContextManager[Any]) -> None:
        self._disk = disk
        self._clock = clock
        self._lock = lock

    @property
    def is_enabled(self) -> bool:
        return self._disk is not None

    def _write(self, changes: Iterable[Change]) -> None:
        with self._lock, suppress(UnusableFolder):
            if self._disk:
                self._disk.write([*changes, ("clock", "", stamp(self._clock.now()))])

    def flush(self) -> None:
        """Write any changes that could not be written before, or raise UnusableFolder."""
        with self._lock:
            if self._disk:
                self._disk.write([])

    def save_clock(self) -> None:
        self._write([])

    def save_items(self, items: Iterable[tuple[str, list[str], Json | None]]) -> None:
        """Save items atomically. Each is a table's name, the key's values, and the item, or None to delete it."""
        self._write(("item", json.dumps([table, *key]), item) for table, key, item in items)

    def save_parameter(self, name: str, value: str) -> None:
        self._write([("parameter", name, value)])

    def save_object(self, name: str, body: bytes) -> None:
        self._write([("object", name, base64.b64encode(body).decode())])

    def save_message(self, message: SavedMessage) -> None:
        self._write([("message", message.id, [message.queue_url, message.body, stamp(message.visible_at)])])

    def delete_messages(self, ids: Iterable[str]) -> None:
        self._write(("message", id, None) for id in ids)

    def save_stream_record(self, record: Json) -> None:
        self._write([("removal", _stream_key(record), record)])

    def delete_stream_records(self, records: list[Json]) -> None:
        self._write(("removal", _stream_key(record), None) for record in records)

    def save_outbox_entry(self, number: int, entry: Json) -> None:
        self._write([("sent", str(number), entry)])

    def save_script(self, recipient: str, outcomes: Iterable[str]) -> None:
        self._write([("script", recipient, list(outcomes) or None)])

    def load(self) -> Snapshot | None:
        """Return what earlier runs saved, or None if there is no disk."""
        if self._disk is None:
            return None
        read = self._disk.read
        saved_at = dict(read("clock")).get("")
        return Snapshot(
            saved_at=datetime.fromisoformat(saved_at) if saved_at else None,
            items=[(json.loads(key)[0], item) for key, item in read("item")],
            parameters=dict(read("parameter")),
            objects={name: base64.b64decode(body) for name, body in read("object")},
            messages=[
                SavedMessage(id, url, body, datetime.fromisoformat(visible_at))
                for id, (url, body, visible_at) in read("message")
            ],
            stream=[record for _, record in read("removal")],
            outbox=[entry for _, entry in read("sent")],
            scripts=dict(read("script")),
        )

    def clear(self) -> None:
        if self._disk:
            self._disk.clear()

    def close(self) -> None:
        """Close the disk. A thread that is still running afterwards changes only the state in memory."""
        with self._lock:
            if self._disk:
                self._disk.close()
            self._disk = None


def _stream_key(record: Json) -> str:
    return json.dumps(record["dynamodb"]["Keys"])
