"""Invokes the functions as AWS does: from the schedule, the queue mappings, and the stream of TTL removals."""

import math
from collections import Counter
from collections.abc import Callable
from datetime import datetime
from functools import partial
from itertools import islice, takewhile
from typing import Any

from duework.local import events, resources
from duework.local.emulator import Emulator
from duework.local.events import Event
from duework.local.queue import Message
from duework_core.domain.times import after, from_millis, second_of, seconds_between, start_of
from duework_core.runtime.settings import TICK_SECONDS
from duework_core.store.destinations import EVERY_LANE, Destination
from duework_core.store.items import Marker

# Runs a function on an event, and returns its reply, or None if the whole invocation failed.
Invoke = Callable[[str, Event], dict[str, Any] | None]


class Pump:
    def __init__(self, emulator: Emulator, invoke: Invoke, spawn: Callable[[Callable[[], None]], None]) -> None:
        self.emulator = emulator
        self.invoke = invoke
        self.spawn = spawn
        self.clock = emulator.clock
        self.next_tick_at = self.clock.now()
        self.stream_failures: list[Event] = []
        self.running: Counter[str] = Counter()
        self._stream_tries = 0
        settings = emulator.settings
        self.mappings = {  # by queue: the function, its concurrency limit and its batch size
            settings.queue_url: ("deliver", settings.workers, 10),
            settings.slow_queue_url: ("deliver", settings.slow_workers, 10),
            settings.expiry_queue_url: ("deliver", settings.slow_workers, 10),
            settings.pass_queue_url: ("reconcile", settings.pass_workers, 1),
        }

    @property
    def stream(self) -> list[Event]:
        return self.emulator.stream

    def step(self) -> datetime:
        """Start whatever is due, and return the next due time. A function that ends may bring that forward."""
        with self.emulator.lock:
            now = self.clock.now()
            if now >= self.next_tick_at:
                self.next_tick_at = after(now, TICK_SECONDS)
                self.tick()
            next_times = [self.next_tick_at]
            for url, (function, workers, batch_size) in self.mappings.items():
                queue = self.emulator.queues[url]
                while self.running[url] < workers and (
                    batch := queue.receive(now, self.emulator.batch_size(batch_size))
                ):
                    self.start(url, partial(self._consume, function, url, batch))
                if self.running[url] < workers and (visible_at := queue.next_at()):
                    next_times.append(visible_at)
            return min(next_times)

    def tick(self) -> None:
        self.start("tick", partial(self.invoke, "reconcile", events.tick(self.clock.now())))
        self.expire_items(self.clock.now())
        if self.stream and not self.running["stream"]:
            self.start("stream", self._purge)

    def start(self, source: str, work: Callable[[], object]) -> None:
        """Run `work` in the background, and count it in `running` until it ends."""

        def run() -> None:
            try:
                work()
            finally:
                with self.emulator.lock:
                    self.running[source] -= 1
                self.emulator.changed.set()

        self.running[source] += 1
        self.spawn(run)

    def _consume(self, function: str, url: str, batch: list[Message]) -> None:
        reply = self.invoke(function, events.sqs(url, batch))
        with self.emulator.lock:
            for message in batch:
                if reply is None or {"itemIdentifier": message.id} in reply.get("batchItemFailures", []):
                    self.emulator.queues[url].release(message)
                else:
                    self.emulator.persistence.delete_messages([message.id])

    def expire_items(self, until: datetime) -> None:
        """Delete the items whose TTL has passed, and add the removals that pass the filter to the stream."""
        expired = takewhile(lambda entry: entry[0] <= second_of(until), self.emulator.dynamo.expiring())
        for pk, sk in sorted(entry[1:] for entry in expired):
            record = events.ttl_removal(pk, sk, self._next_sequence_number(), self.clock.now())
            if events.passes_filter(resources.STREAM_FILTER, record):
                self.stream.append(record)
                self.emulator.persistence.save_stream_record(record)
            self.emulator.remove(pk, sk)

    def _next_sequence_number(self) -> int:
        """Return a number above any on the stream, including those that an earlier run left there."""
        return int(self.stream[-1]["dynamodb"]["SequenceNumber"]) + 1 if self.stream else 1

    def _purge(self) -> None:
        """Feed the stream to the purge. After a failure, the next tick retries from the first record that failed."""
        while batch := self.stream[: resources.STREAM_BATCH]:
            reply = self.invoke("purge", {"Records": batch})
            numbers = [record["dynamodb"]["SequenceNumber"] for record in batch]
            failed = numbers if reply is None else [each["itemIdentifier"] for each in reply["batchItemFailures"]]
            done = numbers.index(min(failed)) if failed else len(batch)
            self._stream_tries = self._stream_tries + 1 if failed else 0
            if self._stream_tries > resources.STREAM_RETRIES:
                self.stream_failures += batch[done:]
                done = len(batch)
                self._stream_tries = 0
            self.emulator.persistence.delete_stream_records(batch[:done])
            del self.stream[:done]
            if failed:
                return

    def skip_idle_ticks(self, until: datetime) -> None:
        """Skip the ticks that would find no work, but never the last one before `until`."""
        if self.stream or any(self.running.values()):
            return
        dynamo = self.emulator.dynamo
        look_ahead = self.emulator.settings.look_ahead_seconds
        needed = [after(until, 0.001 - TICK_SECONDS)]
        needed += filter(None, (queue.next_at() for queue in self.emulator.queues.values()))
        markers = (ttl for ttl, _, sk in dynamo.expiring() if sk.startswith(Marker.PREFIX))
        needed += map(start_of, islice(markers, 1))
        for partition, wake_millis in dynamo.heads("due"):
            if not self._is_paused(partition.partition("#")[0]):
                is_postponed = partition.endswith("#leased")  # any tick may send one of these as a probe
                needed.append(self.next_tick_at if is_postponed else after(from_millis(wake_millis), -look_ahead))
        ticks = math.ceil(seconds_between(self.next_tick_at, min(needed)) / TICK_SECONDS)
        self.next_tick_at = after(self.next_tick_at, max(0, ticks) * TICK_SECONDS)

    def _is_paused(self, lane: str) -> bool:
        own, every = (self.emulator.dynamo.row(Destination.KIND, name) or {} for name in (lane, EVERY_LANE))
        has_own_pause = own.get("p") and own.get("rs") in (None, every.get("rs", "0"))
        return not lane.startswith("_") and bool(every.get("p") or has_own_pause)
