"""A clock that moves only when told. Tasks are greenlets, so a history repeats exactly."""

import heapq
from collections.abc import Callable, Sequence
from contextvars import copy_context
from datetime import datetime
from functools import partial
from itertools import count
from typing import Any, TypeVar

from greenlet import getcurrent, greenlet

from duework_core.clock import MOST_AT_ONCE, Clock

T = TypeVar("T")
R = TypeVar("R")


class _Task(greenlet):
    pass


class ManualClock(Clock):
    """Tasks must be spawned and run on one thread. Outside a task, nothing waits and `each` is a loop."""

    def __init__(self, start: datetime) -> None:
        self.time = start
        self._waiting: list[tuple[datetime, int, greenlet]] = []
        self._order = count()

    def now(self) -> datetime:
        return self.time

    def spawn(self, work: Callable[[], object]) -> None:
        task = _Task(work)
        task.gr_context = copy_context()
        self._wake(task, self.time)

    def _wake(self, task: greenlet, at: datetime) -> None:
        heapq.heappush(self._waiting, (max(at, self.time), next(self._order), task))

    def next_at(self) -> datetime | None:
        return self._waiting[0][0] if self._waiting else None

    def run_due(self) -> None:
        while self._waiting and self._waiting[0][0] <= self.time:
            task = heapq.heappop(self._waiting)[2]
            task.parent = getcurrent()
            task.switch()

    def sleep_until(self, at: datetime) -> None:
        task = getcurrent()
        if isinstance(task, _Task) and task.parent is not None and at > self.time:
            self._wake(task, at)
            task.parent.switch()

    def each(self, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        caller, todo = getcurrent(), enumerate(items)
        results: list[Any] = [None] * len(items)
        errors: list[BaseException] = []
        running = min(len(items), MOST_AT_ONCE)

        def worker(*, spawned: bool) -> None:
            nonlocal running
            for position, item in todo:
                try:
                    results[position] = work(item)
                except BaseException as error:
                    errors.append(error)
            running -= 1
            if spawned and not running:
                self._wake(caller, self.time)

        if isinstance(caller, _Task) and caller.parent is not None and running > 1:
            for _ in range(running):
                self.spawn(partial(worker, spawned=True))
            caller.parent.switch()
        else:
            worker(spawned=False)
        if errors:
            raise errors[0]
        return results
