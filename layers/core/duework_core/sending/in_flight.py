"""What one worker has in hand, and its limit on each destination's open sends. All its threads share it."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime

from duework_core.domain.times import after, seconds_between
from duework_core.runtime.services import Runtime
from duework_core.runtime.settings import BATCH_SIZE
from duework_core.runtime.threads import MAX_OPEN_SENDS, MAX_THREADS, Signal

# A destination that takes longer than this over an answer is slow.
SLOW_SECONDS = 1


class InFlight:
    """The rows that a worker has taken. Each is busy, waiting for a slot or a permit, or being sent."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._lock = threading.Lock()
        self._taken: set[str] = set()  # ids
        self._waiting: set[str] = set()
        self._sends: dict[str, tuple[str, datetime]] = {}  # by id: the destination, and when the send began
        self._ended_at: dict[str, datetime] = {}  # by destination, its latest send

    def has_room(self) -> bool:
        """Say whether the worker can take more without making what it has late for want of CPU.

        A row that only waits for its time counts as busy, since all such rows will want the CPU at the same moment.
        """
        waiting = len(self._waiting)
        sending = len(self._sends)
        return len(self._taken) - waiting - sending < MAX_THREADS and max(waiting, sending) < MAX_OPEN_SENDS

    def take(self, ids: Iterable[str]) -> None:
        with self._lock:
            self._taken.update(ids)

    def release(self, ids: Iterable[str]) -> None:
        with self._lock:
            self._taken.difference_update(ids)

    @contextmanager
    def waiting(self, ids: list[str]) -> Iterator[None]:
        with self._lock:
            self._waiting.update(ids)
        try:
            yield
        finally:
            with self._lock:
                self._waiting.difference_update(ids)

    @contextmanager
    def sending(self, name: str, id: str) -> Iterator[None]:
        with self._lock:
            self._sends[id] = (name, self._runtime.now())
        try:
            yield
        finally:
            with self._lock:
                self._sends.pop(id, None)
                self._ended_at[name] = self._runtime.now()

    def slow_destinations(self) -> dict[str, float]:
        """Return the destinations that are keeping a send waiting, each with the seconds that it has been silent.

        That is 0 for one that has answered another send in the meantime.
        """
        now = self._runtime.now()
        with self._lock:
            late = [(name, at) for name, at in self._sends.values() if after(at, SLOW_SECONDS) <= now]
            return {name: 0 if self._ended_at.get(name, at) > at else seconds_between(at, now) for name, at in late}


class ConcurrencyLimit:
    """Limits each destination's open sends in one worker, so that those which hang cannot fill it.

    As in TCP's slow start, the limit begins low and rises with each prompt answer.
    """

    def __init__(self, runtime: Runtime, *, initial: int) -> None:
        self._runtime = runtime
        self._lock = threading.Lock()
        self._free: dict[str, int] = defaultdict(lambda: initial)  # slots, by destination
        self._freed: dict[str, Signal] = {}

    def acquire(self, name: str, wanted: int) -> int | Signal:
        """Take up to `wanted` slots, and return how many. If none is free, return a signal for when one is."""
        with self._lock:
            if granted := min(wanted, self._free[name]):
                self._free[name] -= granted
                return granted
            return self._freed.setdefault(name, self._runtime.threads.signal())

    def release(self, name: str, count: int, *, was_prompt: bool) -> None:
        with self._lock:
            self._free[name] += count * (1 + BATCH_SIZE if was_prompt else 1)
            freed = self._freed.pop(name, None)
        if freed:
            freed.set()
