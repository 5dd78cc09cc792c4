"""Answers the SQS calls that duework makes on the stack's own queues."""

import hashlib
import threading
import uuid
from collections.abc import Callable
from datetime import datetime
from typing import Any

from duework.local.persistence import Persistence, SavedMessage
from duework.local.queue import Queue
from duework_core.domain.times import after
from duework_core.runtime.settings import BATCH_SIZE

Json = dict[str, Any]

MAX_DELAY_SECONDS = 900


class Sqs:
    """The SQS API over in-memory queues. It is not thread-safe, so call it with the emulator's lock held."""

    def __init__(self, queues: dict[str, Queue], persistence: Persistence, changed: threading.Event) -> None:
        self._queues = queues
        self._persistence = persistence
        self._changed = changed

    def enqueue(self, url: str, body: str, visible_at: datetime) -> str:
        """Add a message to a queue, and return its id."""
        # A queue numbers its messages from 1 in each run, so a message that is saved needs a random id.
        id = str(uuid.uuid4()) if self._persistence.is_enabled else None
        message = self._queues[url].send(body, visible_at, id)
        self._persistence.save_message(SavedMessage(message.id, url, body, visible_at))
        self._changed.set()
        return message.id

    def answer(
        self, operation: str, request: Json, now: datetime, batch_size: Callable[[int], int]
    ) -> tuple[int, Json]:
        """Return the reply's status and body. `batch_size` picks how many messages to receive, given the limit."""
        queue = self._queues[request["QueueUrl"]]
        if operation == "ReceiveMessage":
            batch = queue.poll(now, limit=batch_size(request["MaxNumberOfMessages"]))
            return 200, {"Messages": [{"MessageId": m.id, "ReceiptHandle": m.id, "Body": m.body} for m in batch]}
        if operation == "DeleteMessageBatch":
            return self._delete_batch(queue, request["Entries"])
        return self._send_batch(request["QueueUrl"], request["Entries"], now)

    def _delete_batch(self, queue: Queue, entries: list[Json]) -> tuple[int, Json]:
        ids = [entry["ReceiptHandle"] for entry in entries]
        for id in ids:
            queue.delete(id)
        self._persistence.delete_messages(ids)
        return 200, {"Successful": [{"Id": entry["Id"]} for entry in entries], "Failed": []}

    def _send_batch(self, url: str, entries: list[Json], now: datetime) -> tuple[int, Json]:
        has_valid_size = 0 < len(entries) <= BATCH_SIZE
        if not has_valid_size or not all(0 <= entry["DelaySeconds"] <= MAX_DELAY_SECONDS for entry in entries):
            return 400, {"__type": "InvalidParameterValue", "message": "past a limit of SQS"}
        sent = []
        for entry in entries:
            body = entry["MessageBody"]
            id = self.enqueue(url, body, after(now, entry["DelaySeconds"]))
            digest = hashlib.md5(body.encode(), usedforsecurity=False).hexdigest()
            sent.append({"Id": entry["Id"], "MessageId": id, "MD5OfMessageBody": digest})
        return 200, {"Successful": sent, "Failed": []}
