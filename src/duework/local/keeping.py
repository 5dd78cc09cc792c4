"""What of the emulator goes to disk, and how it comes back. Without a folder, nothing does."""

import base64
import json
from collections.abc import Iterable
from datetime import datetime
from typing import TYPE_CHECKING, Any

from duework.local.clock import ManualClock
from duework.local.disk import Change, Disk
from duework.local.dynamo import Wire, writes_of
from duework.local.queue import Message
from duework_core.domain.times import stamp

if TYPE_CHECKING:
    from duework.local.emulator import Emulator


class Keeper:
    def __init__(self, emulator: "Emulator", disk: Disk | None) -> None:
        self._emulator = emulator
        self._disk = disk

    @property
    def has_folder(self) -> bool:
        return self._disk is not None

    def _write(self, changes: Iterable[Change]) -> None:
        if self._disk:
            with self._emulator.lock:
                self._disk.write([*changes, ("clock", "", stamp(self._emulator.clock.now()))])

    def clock(self) -> None:
        self._write([])

    def items(self, operation: str, request: Wire) -> None:
        def change(write: Wire) -> Change:
            table, given = write["TableName"], write.get("Key") or write["Item"]
            key = {name: given[name] for name in ("id", "pk", "sk") if name in given}
            stored = self._emulator.backend("dynamodb").get_item(table, key)
            name = json.dumps([table, *(value["S"] for value in key.values())])
            return (
                "item",
                name,
                stored and json.loads(json.dumps(stored.to_json(), default=lambda each: each.to_json()))["Attributes"],
            )

        if writes := writes_of(operation, request):
            self._write(map(change, writes))

    def parameter(self, request: Wire) -> None:
        self._write([("parameter", request["Name"], request["Value"])])

    def object(self, name: str) -> None:
        body = self._emulator.backend("s3").get_object(self._emulator.settings.archive_bucket, name).value
        self._write([("object", name, base64.b64encode(body).decode())])

    def message(self, url: str, message: Message) -> None:
        self._write([("message", message.id, [url, message.body, stamp(message.visible_at)])])

    def removal(self, record: dict[str, Any]) -> None:
        self._write([("removal", json.dumps(record["dynamodb"]["Keys"]), record)])

    def purged(self, records: list[dict[str, Any]]) -> None:
        self._write(("removal", json.dumps(record["dynamodb"]["Keys"]), None) for record in records)

    def acknowledged(self, ids: Iterable[str]) -> None:
        self._write(("message", id, None) for id in ids)

    def sent(self, number: int, entry: dict[str, Any]) -> None:
        self._write([("sent", str(number), entry)])

    def script(self, recipient: str) -> None:
        self._write([("script", recipient, list(self._emulator.script.coming.get(recipient, ())) or None)])

    def clear(self) -> None:
        if self._disk:
            self._disk.clear()

    def close(self) -> None:
        """A thread that is still running then writes to memory alone."""
        with self._emulator.lock:
            if self._disk:
                self._disk.close()
            self._disk = None

    def restore(self) -> None:
        emulator, disk = self._emulator, self._disk
        if disk is None:
            return
        for _, at in disk.read("clock"):
            if isinstance(emulator.clock, ManualClock):
                emulator.clock.time = max(emulator.clock.time, datetime.fromisoformat(at))
        for name, item in disk.read("item"):
            emulator.dynamo.answer("PutItem", {"TableName": json.loads(name)[0], "Item": item})
        for name, value in disk.read("parameter"):
            emulator.ask_moto_json(
                "ssm", "AmazonSSM.PutParameter", {"Name": name, "Value": value, "Type": "SecureString"}
            )
        for name, body in disk.read("object"):
            emulator.backend("s3").put_object(emulator.settings.archive_bucket, name, base64.b64decode(body))
        for id, (url, body, visible_at) in disk.read("message"):
            emulator.queues[url].send(body, datetime.fromisoformat(visible_at), id)
        emulator.stream += [record for _, record in disk.read("removal")]
        emulator.outbox += [entry for _, entry in disk.read("sent")]
        for recipient, outcomes in disk.read("script"):
            emulator.script.coming[recipient].extend(outcomes)
