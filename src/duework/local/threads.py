"""Work side by side on a manual clock. Each piece is one of its tasks, so that a history repeats exactly."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from duework.local.clock import ManualClock
from duework_core.runtime.threads import MOST_AT_ONCE, Threads

T = TypeVar("T")
R = TypeVar("R")


class Tasks(Threads):
    def __init__(self, clock: ManualClock) -> None:
        self._clock = clock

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

        self._clock.run_all([worker] * min(len(items), MOST_AT_ONCE))
        if errors:
            raise errors[0]
        return results
