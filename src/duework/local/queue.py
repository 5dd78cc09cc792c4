"""Emulates one SQS queue on the stack's clock, because moto's queues read the real one."""

import heapq
from dataclasses import dataclass, field
from datetime import datetime
from itertools import count, islice

from duework.local.resources import MAX_RECEIVES
from duework_core.domain.times import after
from duework_core.runtime.settings import BATCH_SIZE


@dataclass(order=True)
class Message:
    visible_at: datetime
    number: int
    body: str = field(compare=False)
    id: str = field(compare=False)
    receives: int = 0


class Queue:
    def __init__(self, visibility_seconds: int) -> None:
        self.messages: list[Message] = []
        self.dead_letters: list[Message] = []
        self._in_flight: dict[str, Message] = {}  # what poll() returned, soonest visibility timeout first
        self._visibility_seconds = visibility_seconds
        self._numbers = count(1)

    def send(self, body: str, visible_at: datetime, id: str | None = None) -> Message:
        number = next(self._numbers)
        message = Message(visible_at, number, body, id or f"00000000-0000-4000-8000-{number:012}")
        heapq.heappush(self.messages, message)
        return message

    def depth(self, now: datetime) -> int:
        """Return the number of visible messages."""
        return sum(message.visible_at <= now for message in self.messages)

    def receive(self, now: datetime, limit: int = BATCH_SIZE) -> list[Message]:
        """Take a batch of visible messages off the queue. The caller must release each one that it fails to process."""
        while self._in_flight and (first := next(iter(self._in_flight.values()))).visible_at <= now:
            self.release(self._in_flight.pop(first.id))
        batch: list[Message] = []
        while self.messages and self.messages[0].visible_at <= now and len(batch) < limit:
            message = heapq.heappop(self.messages)
            message.receives += 1
            message.visible_at = after(now, self._visibility_seconds)
            if message.receives > MAX_RECEIVES:
                self.dead_letters.append(message)
            else:
                batch.append(message)
        return batch

    def next_at(self) -> datetime | None:
        """Return when a message next becomes visible, or None if there is none."""
        earliest = [*self.messages[:1], *islice(self._in_flight.values(), 1)]
        return min((message.visible_at for message in earliest), default=None)

    def poll(self, now: datetime, limit: int) -> list[Message]:
        """Receive as ReceiveMessage does: a message returns after its visibility timeout unless it is deleted."""
        batch = self.receive(now, limit)
        self._in_flight |= {message.id: message for message in batch}
        return batch

    def delete(self, id: str) -> None:
        self._in_flight.pop(id, None)

    def release(self, message: Message) -> None:
        """Put back a message that was not acknowledged. It is visible again when its visibility timeout ends."""
        heapq.heappush(self.messages, message)
