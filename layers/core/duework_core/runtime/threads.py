from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

MOST_AT_ONCE = 20


class Threads:
    """Work side by side. On a manual clock the embedded stack uses greenlets instead, so that a history repeats."""

    def each(self, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """Results in order. Every item runs to its end before an error is raised."""
        if len(items) < 2:
            return [work(item) for item in items]
        with ThreadPoolExecutor(MOST_AT_ONCE) as pool:
            futures = [pool.submit(work, item) for item in items]
        return [future.result() for future in futures]
