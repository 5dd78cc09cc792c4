"""Putting leased work on a queue, so that its message comes just before its time."""

import threading
from collections import defaultdict
from datetime import datetime
from functools import partial
from typing import TypeVar

from duework_core.domain.times import after, seconds_between
from duework_core.runtime.queues import Work
from duework_core.runtime.services import Runtime
from duework_core.runtime.settings import BATCH_SIZE
from duework_core.store.items import Record
from duework_core.store.reminder import Reminder

R = TypeVar("R", bound=Record)

LEAD_SECONDS = 0.03  # for the worker's reads
_STEP_SECONDS = 0.05
_MOST_KEPT_SECONDS = 2
# Later than any pass ends.
_FAR_SECONDS = 60


def _wanted_at(row: Record) -> datetime:
    return after(row.send_at if isinstance(row, Reminder) else row.wake_at, -LEAD_SECONDS)


def enqueue(
    runtime: Runtime, url: str, lane: str, rows: list[R], *, hops: int, least_delay_seconds: int = 0
) -> list[R]:
    """Returns the rows that may have no message. A delay is rounded down, and the worker waits out the rest."""

    def send(batch: list[R]) -> list[R]:
        delays = (int(seconds_between(runtime.now(), _wanted_at(row))) for row in batch)
        messages = [
            (Work(row.KIND, row.id, hops + 1), max(least_delay_seconds, delay))
            for row, delay in zip(batch, delays, strict=True)
        ]
        refused = runtime.tried("enqueue", partial(runtime.queues.send, url, lane, messages), destination=lane)
        if refused is None:
            return batch
        runtime.meter.count("Errors", len(refused))
        return [batch[position] for position in refused]

    batches = [rows[n : n + BATCH_SIZE] for n in range(0, len(rows), BATCH_SIZE)]
    return [row for unsent in runtime.threads.each(send, batches) for row in unsent]


class Timed:
    """SQS delays by whole seconds, and a worker is billed for waiting out the rest.

    So a tick keeps its messages, and spends its last second sending each at the fraction at which it is due.
    """

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._lock = threading.Lock()
        self._kept: list[tuple[str, str, Record]] = []
        self._kept_since = runtime.now()

    def keep(self, url: str, lane: str, rows: list[R]) -> list[R]:
        """Returns those that cannot wait."""
        far = after(self._runtime.now(), _FAR_SECONDS)
        with self._lock:
            if not self._kept:
                self._kept_since = self._runtime.now()
            self._kept += [(url, lane, row) for row in rows if _wanted_at(row) > far]
        return [row for row in rows if _wanted_at(row) <= far]

    def has_kept_long(self) -> bool:
        """If the tick dies, what it has kept waits out its lease."""
        return bool(self._kept) and self._runtime.now() > after(self._kept_since, _MOST_KEPT_SECONDS)

    def send(self) -> list[Record]:
        """Returns the rows that may have no message."""
        runtime = self._runtime
        began_at = runtime.now()
        groups: dict[tuple[float, str, str], list[Record]] = defaultdict(list)
        with self._lock:
            kept, self._kept = self._kept, []
        for url, lane, row in kept:
            # Half a step sooner, since one that went a moment late would come a whole second early.
            fraction = (seconds_between(began_at, _wanted_at(row)) - _STEP_SECONDS / 2) % 1
            groups[fraction // _STEP_SECONDS * _STEP_SECONDS, url, lane].append(row)

        def send_group(key: tuple[float, str, str]) -> list[Record]:
            seconds, url, lane = key
            runtime.clock.sleep_until(after(began_at, seconds))
            return enqueue(runtime, url, lane, groups[key], hops=0)

        return [row for unsent in runtime.threads.each(send_group, sorted(groups)) for row in unsent]
