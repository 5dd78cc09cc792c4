import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from typing import TypeVar

from duework_core.domain.times import from_millis, seconds_between

T = TypeVar("T")
R = TypeVar("R")

MOST_AT_ONCE = 20


class Clock:
    """Time, waiting and concurrency. The embedded stack's manual clock replaces all three together."""

    def now(self) -> datetime:
        return from_millis(time.time_ns() // 1_000_000)

    def sleep_until(self, at: datetime) -> None:
        while (left := seconds_between(self.now(), at)) > 0:
            time.sleep(left)

    def each(self, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """Results in order. Every item runs to its end before an error is raised."""
        if len(items) < 2:
            return [work(item) for item in items]
        with ThreadPoolExecutor(MOST_AT_ONCE) as pool:
            futures = [pool.submit(work, item) for item in items]
        return [future.result() for future in futures]
