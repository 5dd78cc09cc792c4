"""SQS's delay, visibility and dead letters on the stack's own clock. moto's queues read the real one."""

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
        self._lent: dict[str, Message] = {}  # to a function that asked, in the order in which they come back
        self._visibility_seconds = visibility_seconds
        self._numbers = count(1)

    def send(self, body: str, visible_at: datetime, id: str | None = None) -> Message:
        number = next(self._numbers)
        message = Message(visible_at, number, body, id or f"00000000-0000-4000-8000-{number:012}")
        heapq.heappush(self.messages, message)
        return message

    def depth(self, now: datetime) -> int:
        return sum(message.visible_at <= now for message in self.messages)

    def receive(self, now: datetime, most: int = BATCH_SIZE) -> list[Message]:
        while self._lent and (first := next(iter(self._lent.values()))).visible_at <= now:
            self.release(self._lent.pop(first.id))
        batch: list[Message] = []
        while self.messages and self.messages[0].visible_at <= now and len(batch) < most:
            message = heapq.heappop(self.messages)
            message.receives += 1
            message.visible_at = after(now, self._visibility_seconds)
            (self.dead_letters if message.receives > MAX_RECEIVES else batch).append(message)
        return batch

    def next_at(self) -> datetime | None:
        return min((each.visible_at for each in (*self.messages[:1], *islice(self._lent.values(), 1))), default=None)

    def lend(self, now: datetime, most: int) -> list[Message]:
        batch = self.receive(now, most)
        self._lent |= {message.id: message for message in batch}
        return batch

    def delete(self, id: str) -> None:
        self._lent.pop(id, None)

    def release(self, message: Message) -> None:
        """A message that was not acknowledged comes back when its visibility timeout ends."""
        heapq.heappush(self.messages, message)
