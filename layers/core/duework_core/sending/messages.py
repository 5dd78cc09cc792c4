"""Putting leased rows on a work queue, each delayed so that its message arrives just before its time.

There are three work queues, so that neither slow receivers nor a crowd of reminders can hold up the rest: one for
expiries and their notices, one for slow destinations, and the main one.
"""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from functools import partial

from duework_core.domain.times import after, seconds_between
from duework_core.runtime.queues import Work
from duework_core.runtime.services import Runtime
from duework_core.runtime.settings import BATCH_SIZE, TICK_SECONDS
from duework_core.sending import leases
from duework_core.store.items import lane_of
from duework_core.store.lanes import Lanes
from duework_core.store.record import Record
from duework_core.store.reminders import Reminder

LEAD_SECONDS = 0.03  # for the worker's reads
_STEP_SECONDS = 0.05


def queue_of(runtime: Runtime, lanes: Lanes, name: str, *, is_notice: bool = False) -> str:
    """Return the URL of the queue that a destination's reminders take."""
    settings = runtime.settings
    if lanes.hints(name).is_slow(runtime.now()):
        return settings.slow_queue_url
    return settings.expiry_queue_url if is_notice else settings.queue_url


def route(runtime: Runtime, lanes: Lanes, rows: Sequence[Record]) -> None:
    """Put each row on the queue where it belongs."""
    for url, group in _by_queue(runtime, lanes, rows).items():
        send(runtime, url, group)


def _by_queue(runtime: Runtime, lanes: Lanes, rows: Sequence[Record]) -> dict[str, list[Record]]:
    groups: dict[str, list[Record]] = defaultdict(list)
    for row in rows:
        if isinstance(row, Reminder):
            groups[queue_of(runtime, lanes, row.destination, is_notice=row.is_notice)].append(row)
        else:
            groups[runtime.settings.expiry_queue_url].append(row)
    return groups


def send(runtime: Runtime, url: str, rows: Sequence[Record]) -> None:
    """Queue a message for each row, and release any row that gets none. The worker waits out a delay's fraction."""

    def send_batch(batch: Sequence[Record]) -> None:
        delays = (max(0, int(seconds_between(runtime.now(), _wanted_at(row)))) for row in batch)
        delayed = [
            (Work(row.KIND, row.id), lane_of(row.due_key), delay) for row, delay in zip(batch, delays, strict=True)
        ]
        refused = runtime.try_or_none("enqueue", partial(runtime.queues.send, url, delayed))
        runtime.meter.count("Errors", len(refused or []))
        leases.release(runtime, batch if refused is None else [batch[position] for position in refused])

    if not runtime.rehearsal:
        runtime.threads.each(send_batch, [rows[n : n + BATCH_SIZE] for n in range(0, len(rows), BATCH_SIZE)])


def _wanted_at(row: Record) -> datetime:
    return after(row.send_at, -LEAD_SECONDS)


class Outbox:
    """Where a pass puts the rows that it has leased. This one queues them at once."""

    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime

    def add(self, lanes: Lanes, rows: Sequence[Record]) -> None:
        route(self.runtime, lanes, rows)

    def flush(self) -> None:
        """Queue whatever has been kept back."""


class TimedOutbox(Outbox):
    """The tick's outbox, which spends the tick's last second sending each message at the fraction at which it is due.

    SQS delays by whole seconds, and a worker is billed for waiting out the rest. If the tick dies, what it has kept
    back waits out its lease.
    """

    def __init__(self, runtime: Runtime) -> None:
        super().__init__(runtime)
        self._kept: list[tuple[str, Record]] = []

    def add(self, lanes: Lanes, rows: Sequence[Record]) -> None:
        after_the_tick = after(self.runtime.now(), TICK_SECONDS)
        super().add(lanes, [row for row in rows if row.send_at <= after_the_tick])
        for url, group in _by_queue(self.runtime, lanes, [row for row in rows if row.send_at > after_the_tick]).items():
            self._kept.extend([(url, row) for row in group])

    def flush(self) -> None:
        runtime = self.runtime
        began_at = self.runtime.now()
        groups: dict[tuple[float, str], list[Record]] = defaultdict(list)
        for url, row in self._kept:
            # Send 25 ms early: DelaySeconds rounds down, so a late send loses a second.
            fraction = (seconds_between(began_at, _wanted_at(row)) - _STEP_SECONDS / 2) % 1
            groups[fraction // _STEP_SECONDS * _STEP_SECONDS, url].append(row)

        def send_group(key: tuple[float, str]) -> None:
            seconds, url = key
            runtime.clock.sleep_until(after(began_at, seconds))
            send(runtime, url, groups[key])

        runtime.threads.each(send_group, sorted(groups))
