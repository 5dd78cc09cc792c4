"""A clock that moves only when told to, and runs its tasks as greenlets so that a run is deterministic."""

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
    """A clock with a cooperative scheduler. Spawn and run all tasks on one thread. Outside a task, no call blocks."""

    def __init__(self, start: datetime) -> None:
        self.time = start
        self._waiting: list[tuple[datetime, int, list[greenlet]]] = []
        self._order = count()

    def now(self) -> datetime:
        return self.time

    def spawn(self, work: Callable[[], object]) -> None:
        task = _Task(work)
        task.gr_context = copy_context()
        self._schedule_task(task, self.time)

    def _schedule_task(self, task: greenlet, at: datetime) -> None:
        self.schedule([task], at)

    def schedule(self, waiter: list[greenlet], at: datetime) -> None:
        """Resume the task in `waiter` at `at`.

        A waiter is a list of one task. It may be scheduled several times: the earliest takes the task out, so the later
        ones do nothing.
        """
        heapq.heappush(self._waiting, (max(at, self.time), next(self._order), waiter))

    def in_task(self) -> bool:
        return isinstance(getcurrent(), _Task)

    def suspend(self, waiter: list[greenlet], at: datetime) -> None:
        """Suspend the current task in `waiter` until `at`, unless the waiter is scheduled for an earlier time."""
        task = getcurrent()
        if isinstance(task, _Task) and task.parent is not None and at > self.time:
            waiter.append(task)
            self.schedule(waiter, at)
            task.parent.switch()

    def next_at(self) -> datetime | None:
        """Return when the next task resumes, or None if none is waiting."""
        while self._waiting and not self._waiting[0][2]:
            heapq.heappop(self._waiting)
        return self._waiting[0][0] if self._waiting else None

    def run_due(self) -> None:
        while self._waiting and self._waiting[0][0] <= self.time:
            if waiter := heapq.heappop(self._waiting)[2]:
                task = waiter.pop()
                task.parent = getcurrent()
                task.switch()

    def sleep_until(self, at: datetime) -> None:
        self.suspend([], at)

    def run_all(self, works: Sequence[Callable[[], object]]) -> None:
        """Run the functions concurrently, and return when all have finished. Outside a task, they run in sequence."""
        caller = getcurrent()
        running = set(range(len(works)))

        def run(number: int) -> None:
            works[number]()
            running.remove(number)
            if not running:
                self._schedule_task(caller, self.time)

        if isinstance(caller, _Task) and caller.parent is not None and len(works) > 1:
            for number in range(len(works)):
                self.spawn(partial(run, number))
            caller.parent.switch()
        else:
            for work in works:
                work()
