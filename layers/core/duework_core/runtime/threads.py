import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol, TypeVar

T = TypeVar("T")
R = TypeVar("R")

MAX_THREADS = 20
# Sends that one worker may have open. Each takes up to four of a function's 1,024 threads.
MAX_OPEN_SENDS = 150


class Signal(Protocol):
    def set(self) -> None: ...

    def wait(self, timeout: float) -> bool: ...


class Threads:
    """Work side by side. On a manual clock the embedded stack uses greenlets instead, so that a history repeats."""

    def start(self, work: Callable[[], object]) -> None:
        threading.Thread(target=work).start()

    def signal(self) -> Signal:
        return threading.Event()

    def each(self, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """Results in order. Every item runs to its end before an error is raised."""
        if len(items) < 2:
            return [work(item) for item in items]
        with ThreadPoolExecutor(MAX_THREADS) as pool:
            futures = [pool.submit(work, item) for item in items]
        return [future.result() for future in futures]


class Group:
    """Work that one thread starts piece by piece, and then waits for."""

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
        """Whether all of it has ended. Only then is an error raised."""
        if not self._done.wait(seconds):
            return False
        if self._errors:
            raise self._errors[0]
        return True
