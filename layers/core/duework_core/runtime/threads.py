"""Runs work concurrently, behind an interface that the embedded stack can replace."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol, TypeVar

T = TypeVar("T")
R = TypeVar("R")

MAX_THREADS = 20
# The limit on one worker's concurrent sends. Each takes up to four of a function's 1,024 threads.
MAX_OPEN_SENDS = 150


class Signal(Protocol):
    def set(self) -> None: ...

    def wait(self, timeout: float) -> bool: ...


class Threads:
    """Real threads. On a manual clock the embedded stack uses greenlets instead, so that a run is deterministic."""

    def start(self, work: Callable[[], object]) -> None:
        threading.Thread(target=work).start()

    def signal(self) -> Signal:
        return threading.Event()

    def each(self, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """Run `work` on the items in parallel, and return the results in order. An error is raised after all end."""
        if len(items) < 2:
            return [work(item) for item in items]
        with ThreadPoolExecutor(MAX_THREADS) as pool:
            futures = [pool.submit(work, item) for item in items]
        return [future.result() for future in futures]


class WaitGroup:
    """A wait group: one thread starts tasks one by one, and then waits for all of them."""

    def __init__(self, threads: Threads) -> None:
        self._threads = threads
        self._lock = threading.Lock()
        self._running = 0
        self._done = threads.signal()
        self._done.set()
        self._errors: list[BaseException] = []

    def start(self, work: Callable[[], object]) -> None:
        def run() -> None:
            try:
                work()
            except BaseException as error:
                self._errors.append(error)
            with self._lock:
                self._running -= 1
                if not self._running:
                    self._done.set()

        with self._lock:
            if not self._running:
                self._done = self._threads.signal()
            self._running += 1
        self._threads.start(run)

    def wait(self, seconds: float) -> bool:
        """Wait up to `seconds`, and return whether every task has ended. Only then is the first error raised."""
        if not self._done.wait(seconds):
            return False
        if self._errors:
            raise self._errors[0]
        return True
