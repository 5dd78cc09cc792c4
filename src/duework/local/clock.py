"""A clock that moves only when told. Tasks are greenlets, so a history repeats exactly."""

import heapq
from collections.abc import Callable, Sequence
from contextvars import copy_context
from datetime import datetime
from functools import partial
from itertools import count

from greenlet import getcurrent, greenlet

from duework_core.runtime.clock import Clock


class _Task(greenlet):
    pass


class ManualClock(Clock):
    """Tasks must be spawned and run on one thread. Outside a task, nothing waits."""

    def __init__(self, start: datetime) -> None:
        self.time = start
        self._waiting: list[tuple[datetime, int, list[greenlet]]] = []
        self._order = count()

    def now(self) -> datetime:
        return self.time

    def spawn(self, work: Callable[[], object]) -> None:
        task = _Task(work)
        task.gr_context = copy_context()
        self._wake(task, self.time)

    def _wake(self, task: greenlet, at: datetime) -> None:
        self.wake([task], at)

    def wake(self, sleeper: list[greenlet], at: datetime) -> None:
        """The list holds one task. Whichever of its wake-ups comes first takes it out."""
        heapq.heappush(self._waiting, (max(at, self.time), next(self._order), sleeper))

    def in_task(self) -> bool:
        return isinstance(getcurrent(), _Task)

    def sleep_in(self, sleeper: list[greenlet], at: datetime) -> None:
        """Until `at`, unless it is woken sooner."""
        task = getcurrent()
        if isinstance(task, _Task) and task.parent is not None and at > self.time:
            sleeper.append(task)
            self.wake(sleeper, at)
            task.parent.switch()

    def next_at(self) -> datetime | None:
        while self._waiting and not self._waiting[0][2]:
            heapq.heappop(self._waiting)
        return self._waiting[0][0] if self._waiting else None

    def run_due(self) -> None:
        while self._waiting and self._waiting[0][0] <= self.time:
            if sleeper := heapq.heappop(self._waiting)[2]:
                task = sleeper.pop()
                task.parent = getcurrent()
                task.switch()

    def sleep_until(self, at: datetime) -> None:
        self.sleep_in([], at)

    def run_all(self, works: Sequence[Callable[[], object]]) -> None:
        """Returns when each has. Outside a task, they run one after another."""
        caller, running = getcurrent(), set(range(len(works)))

        def run(number: int) -> None:
            works[number]()
            running.remove(number)
            if not running:
                self._wake(caller, self.time)

        if isinstance(caller, _Task) and caller.parent is not None and len(works) > 1:
            for number in range(len(works)):
                self.spawn(partial(run, number))
            caller.parent.switch()
        else:
            for work in works:
                work()
