"""Runs the deployed handlers against the emulator, on real or manual time."""

import io
import json
import logging
import threading
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from random import Random
from typing import Any, ClassVar, Self

from aws_lambda_powertools import Logger

from duework.local import clients, events, resources
from duework.local.clock import ManualClock
from duework.local.disk import Disk, UnusableFolder
from duework.local.emulator import Emulator
from duework.local.events import Event
from duework.local.pump import Pump
from duework.local.threads import Tasks
from duework_core.api import app
from duework_core.domain.times import after, seconds_between
from duework_core.duties import deliver, purge, reconcile
from duework_core.runtime.clock import Clock
from duework_core.runtime.services import Runtime
from duework_core.runtime.threads import Threads

HANDLERS: dict[str, Callable[[Runtime, Event, Any], Any]] = {
    "api": app.handle,
    "reconcile": reconcile.handle,
    "deliver": deliver.handle,
    "purge": purge.handle,
}
FULL_DISK_RETRY_SECONDS = 1

app.load_routes()  # so that their order in the OpenAPI document does not depend on the first requests


class _JsonLineWriter(io.TextIOBase):
    def __init__(self, on_line: Callable[[dict[str, Any]], None]) -> None:
        self._on_line = on_line

    def write(self, text: str) -> int:
        self._on_line(json.loads(text))
        return len(text)


class LocalStack:
    # PynamoDB binds its models to one table for the whole process.
    _process_lock: ClassVar[threading.Lock] = threading.Lock()

    def __init__(
        self,
        clock: Clock,
        *,
        random: Random | None = None,
        disk: Disk | None = None,
        on_line: Callable[[dict[str, Any]], None] = lambda line: None,
        **settings: Any,
    ) -> None:
        """Start a stack. `on_line` gets what would go to CloudWatch: logs, and metrics in their embedded format."""
        self.clock = clock
        self.settings = resources.settings(**settings)
        if not self._process_lock.acquire(blocking=False):
            raise RuntimeError("An embedded stack is already running in this process. Close it first.")
        self.emulator = Emulator(self.settings, clock, disk)
        lines = _JsonLineWriter(on_line)
        log = Logger(service=f"local-{uuid.uuid4()}", level="INFO", logger_handler=logging.StreamHandler(lines))
        logging.getLogger(log.service).propagate = False
        self.runtime = Runtime(
            self.settings,
            clients.connect(self.emulator),
            clock=clock,
            threads=Tasks(clock) if isinstance(clock, ManualClock) else Threads(),
            random=random or Random(),
            log=log,
            write_metrics=lines.write,
        )
        self._api_lock = threading.Lock()  # Powertools' resolver keeps the event on its class
        self._closed = False
        self._driver = ThreadPoolExecutor(1)  # the manual clock's tasks must stay on one thread
        self.pump = Pump(self.emulator, self.invoke, clock.spawn if isinstance(clock, ManualClock) else _in_thread)
        if not isinstance(clock, ManualClock):
            self._driver.submit(self._run_in_real_time)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closed = True
        self.emulator.changed.set()
        self._driver.shutdown()
        self.emulator.persistence.close()
        self._process_lock.release()

    def invoke(self, function: str, event: Event) -> dict[str, Any] | None:
        """Run a function, and return its reply. If it fails, it logs why, and this returns None."""
        # Powertools reads the real clock, so on a manual one its in-progress records must lapse at once.
        seconds = 0 if isinstance(self.clock, ManualClock) else self.settings.function_timeout_seconds
        try:
            return HANDLERS[function](self.runtime, event, events.Context(seconds * 1000)) or {}
        except RuntimeError:
            return None

    def request(self, method: str, target: str, body: bytes = b"", traceparent: str | None = None) -> dict[str, Any]:
        with self._api_lock:
            event = events.http(method, target, body, self.clock.now(), traceparent)
            return dict(HANDLERS["api"](self.runtime, event, events.Context(29_000)))

    def reset(self, start: datetime | None = None) -> None:
        """Delete all the stack's data. With `start`, set a manual clock too."""
        if start:
            self.reset()  # first, so that the workers that are waiting have nothing left to send
            self._driver.submit(self._set_clock, start).result()
        with self._api_lock, self.emulator.lock:
            self.emulator.reset()
            self.runtime.secrets.parameter.cache_clear()
            self.runtime.announced.clear()

    def _set_clock(self, start: datetime) -> None:
        clock = self.clock
        assert isinstance(clock, ManualClock)
        while task_at := clock.next_at():  # or a worker would keep its place until the old time came round again
            clock.time = task_at
            clock.run_due()
        clock.time = self.pump.next_tick_at = start

    def advance(self, seconds: float, *, outage: bool = False) -> datetime:
        """Move a manual clock, and run what falls due on the way, each at its own time."""
        return self._driver.submit(self._advance, seconds, outage).result()

    def _advance(self, seconds: float, outage: bool) -> datetime:
        clock = self.clock
        pump = self.pump
        assert isinstance(clock, ManualClock)
        until = after(clock.time, seconds)
        pump.next_tick_at = min(pump.next_tick_at, after(clock.time, 60))
        while not outage and not self._closed:
            self.emulator.persistence.flush()  # on a full disk, stop here and spend no retries
            next_at = pump.step()
            task_at = clock.next_at()
            if task_at and task_at <= clock.time:
                clock.run_due()
                continue
            is_tick_next = next_at == pump.next_tick_at
            if is_tick_next and next_at <= until:
                pump.skip_idle_ticks(min(until, task_at or until))
                next_at = pump.step()
            next_at = min(next_at, task_at or next_at)
            if next_at > until:
                break
            clock.time = next_at
        clock.time = until
        self.emulator.persistence.save_clock()
        return until

    def _run_in_real_time(self) -> None:
        while not self._closed:
            self.emulator.changed.clear()
            try:
                self.emulator.persistence.flush()
                next_at = self.pump.step()
            except UnusableFolder:
                next_at = after(self.clock.now(), FULL_DISK_RETRY_SECONDS)
            if not self._closed:
                self.emulator.changed.wait(seconds_between(self.clock.now(), next_at))


def _in_thread(work: Callable[[], None]) -> None:
    threading.Thread(target=work, daemon=True).start()
