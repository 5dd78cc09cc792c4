"""Replaces threads with tasks of the manual clock, so that concurrent work is deterministic."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from duework.local.clock import ManualClock
from duework_core.domain.times import after
from duework_core.runtime.threads import MAX_THREADS, Signal, Threads

T = TypeVar("T")
R = TypeVar("R")


class _Signal:
    def __init__(self, clock: ManualClock) -> None:
        self._clock = clock
        self._is_set = False
        self._waiters: list[list[Any]] = []

    def set(self) -> None:
        self._is_set = True
        for waiter in self._waiters:
            self._clock.schedule(waiter, self._clock.time)

    def wait(self, timeout: float) -> bool:
        if not self._is_set:
            waiter: list[Any] = []
            still_waiting = [each for each in self._waiters if each]
            self._waiters = [*still_waiting, waiter]
            self._clock.suspend(waiter, after(self._clock.time, timeout))
        return self._is_set


class Tasks(Threads):
    def __init__(self, clock: ManualClock) -> None:
        self._clock = clock

    def start(self, work: Callable[[], object]) -> None:
        if self._clock.in_task():
            self._clock.spawn(work)
        else:
            work()

    def signal(self) -> Signal:
        return _Signal(self._clock)

    def each(self, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        todo = enumerate(items)
        results: list[Any] = [None] * len(items)
        errors: list[BaseException] = []

        def worker() -> None:
            for position, item in todo:
                try:
                    results[position] = work(item)
                except BaseException as error:
                    errors.append(error)

        self._clock.run_all([worker] * min(len(items), MAX_THREADS))
        if errors:
            raise errors[0]
        return results
