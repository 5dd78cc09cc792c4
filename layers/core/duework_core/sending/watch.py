"""What one worker has in hand, and what it has heard lately. All of its threads share it."""

import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Literal

from duework_core.domain.times import after
from duework_core.runtime.services import Runtime
from duework_core.runtime.threads import MOST_AT_ONCE, MOST_WAITING, Signal

# A destination that takes longer than this over an answer is slow.
SLOW_SECONDS = 1
HEARD_FOR_SECONDS = 5


class Watch:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._lock = threading.Lock()
        self._busy: set[str] = set()  # ids
        self._resting: set[str] = set()
        self._sends: dict[str, tuple[str, datetime]] = {}  # by id: the destination, and when it began
        self._heard_at: dict[str, datetime] = {}
        self._trials: dict[str, Signal] = {}
        self._places: Counter[str] = Counter()

    def has_room(self) -> bool:
        """More work is taken only while what it has is mostly waiting, or the CPU would make all of it late.

        What only waits for its time is not counted as resting: all of it will want the CPU at the same moment.
        """
        return len(self._busy) < MOST_AT_ONCE and max(len(self._resting), len(self._sends)) < MOST_WAITING

    def take(self, ids: Iterable[str]) -> None:
        with self._lock:
            self._busy.update(ids)

    def release(self, ids: Iterable[str]) -> None:
        with self._lock:
            self._busy.difference_update(ids)

    @contextmanager
    def resting(self, ids: list[str]) -> Iterator[None]:
        with self._lock:
            self._busy.difference_update(ids)
            self._resting.update(ids)
        try:
            yield
        finally:
            with self._lock:
                self._resting.difference_update(ids)
                self._busy.update(ids)

    @contextmanager
    def sending(self, name: str, id: str) -> Iterator[None]:
        with self._lock:
            self._busy.discard(id)
            self._sends[id] = (name, self._runtime.now())
        try:
            yield
        finally:
            with self._lock:
                self._sends.pop(id, None)
                self._busy.add(id)

    @contextmanager
    def places(self, name: str, wanted: int, *, most: int) -> Iterator[int]:
        """As many of the destination's `most` places as are wanted and free."""
        with self._lock:
            count = min(wanted, most - self._places[name])
            self._places[name] += count
        try:
            yield count
        finally:
            with self._lock:
                self._places[name] -= count

    def unanswered(self) -> set[str]:
        """The destinations that are keeping an attempt waiting for too long."""
        since = after(self._runtime.now(), -SLOW_SECONDS)
        with self._lock:
            return {name for name, began_at in self._sends.values() if began_at <= since}

    def is_heard(self, name: str) -> bool:
        return name in self._heard_at and self._runtime.now() <= after(self._heard_at[name], HEARD_FOR_SECONDS)

    def turn(self, name: str) -> Literal["all", "trial"] | Signal:
        """One that has not been heard from lately gets one attempt first. Others get a signal to wait for."""
        with self._lock:
            if self.is_heard(name):
                return "all"
            if name in self._trials:
                return self._trials[name]
            self._trials[name] = self._runtime.threads.signal()
            return "trial"

    def heard(self, name: str) -> None:
        self._heard_at[name] = self._runtime.now()
        self.end_trial(name)

    def end_trial(self, name: str) -> None:
        with self._lock:
            signal = self._trials.pop(name, None)
        if signal:
            signal.set()
