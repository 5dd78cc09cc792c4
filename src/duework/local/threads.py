"""Work side by side on a manual clock. Each piece is one of its tasks, so that a history repeats exactly."""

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
        self._sleepers: list[list[Any]] = []

    def set(self) -> None:
        self._is_set = True
        for sleeper in self._sleepers:
            self._clock.wake(sleeper, self._clock.time)

    def wait(self, timeout: float) -> bool:
        if not self._is_set:
            self._sleepers = [*filter(None, self._sleepers), []]
            self._clock.sleep_in(self._sleepers[-1], after(self._clock.time, timeout))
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
