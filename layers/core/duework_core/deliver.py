"""A worker: takes a batch of ids from a queue, and runs what is due within each destination's limits."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import Any

from duework_core import attempt, batches, claims
from duework_core.attempt import Attempted
from duework_core.domain import states
from duework_core.domain.problems import Problem
from duework_core.domain.times import after, second_of, seconds_between, start_of
from duework_core.idempotency import SendOnce
from duework_core.queues import Work
from duework_core.runtime import Runtime
from duework_core.settings import BATCH_SIZE
from duework_core.store import lanes, reminders, reservations
from duework_core.store.items import Lane, Reminder, Reservation
from duework_core.store.table import Conflict

# A message is early by its lead, its delay's rounding and clock skew. One that is earlier still is a stray.
MOST_WAIT_SECONDS = 3
SLOW_SECONDS = 5
SLOW_FOR_SECONDS = 300


def handle(runtime: Runtime, event: dict[str, Any], context: Any) -> dict[str, Any]:
    with runtime.invocation():
        work: dict[str, Work] = {}
        for record in event["Records"]:
            with runtime.best_effort("reading a message", message_id=record["messageId"]):
                work[record["messageId"]] = Work.model_validate_json(record["body"])
        queue = event["Records"][0]["eventSourceARN"].rpartition(":")[2]
        batch = Batch(
            runtime,
            context,
            list(work.values()),
            on_slow_queue=runtime.settings.slow_queue_url.endswith(f"/{queue}"),
        )
        batch.run()
        return batches.response(
            event,
            "SQS",
            lambda record: record.message_id not in work or work[record.message_id].id in batch.failed,
        )


class Batch:
    def __init__(self, runtime: Runtime, context: Any, work: list[Work], *, on_slow_queue: bool) -> None:
        self.runtime = runtime
        self.once = SendOnce(runtime, context)
        self.on_slow_queue = on_slow_queue
        self.hops = max((each.hops for each in work), default=0)
        self.failed: set[str] = set()
        table = runtime.table
        self.holds = table.get_many(Reservation, (each.id for each in work if each.kind == "reservation"))
        rows = table.get_many(Reminder, (each.id for each in work if each.kind == "reminder"))
        # Any message may start a queued reminder whose time has come, or a backed-up queue would never move.
        soon = after(runtime.clock.now(), MOST_WAIT_SECONDS)
        self.reminders = [row for row in rows if row.state == states.QUEUED and row.next_attempt_at <= soon]

    def run(self) -> None:
        soon = after(self.runtime.clock.now(), MOST_WAIT_SECONDS)
        tasks: list[tuple[list[str], Callable[[], None]]] = [
            ([hold.id], partial(self._expire, hold)) for hold in self.holds if reservations.is_overdue(hold, soon)
        ]
        if self.reminders:
            self.known = lanes.read(row.destination for row in self.reminders)
            now = self.runtime.clock.now()
            groups: dict[tuple[str, datetime], list[Reminder]] = defaultdict(list)
            for row in self.reminders:
                booked_at = claims.send_time(self.runtime, row)
                send_at = max(now, row.next_attempt_at, booked_at if booked_at <= soon else now)
                groups[row.destination, start_of(second_of(send_at))].append(row)
            tasks += [([row.id for row in rows], partial(self._send, *key, rows)) for key, rows in groups.items()]
        self.runtime.clock.each(lambda task: self._guarded(*task), tasks)

    def _guarded(self, ids: list[str], task: Callable[[], Any]) -> Any:
        """A row that throws blocks no other. Its lease puts it off, and SQS delivers its message again."""
        with self.runtime.best_effort("delivery", ids=ids):
            return task()
        self.failed.update(ids)
        return None

    def _expire(self, hold: Reservation) -> None:
        clock = self.runtime.clock
        clock.sleep_until(hold.expires_at)
        with suppress(Problem):
            _, notice = reservations.current(self.runtime.table, hold.id, now=clock.now())
            claims.hand_off(self.runtime, [notice] if notice else [], hops=self.hops)

    def _send(self, name: str, second_at: datetime, rows: list[Reminder]) -> None:
        """The reminders of one destination that are due in one second."""
        runtime, clock, lane = self.runtime, self.runtime.clock, self.known.destinations[name]
        if self.known.is_paused(name) or lane.is_throttled(max(second_at, clock.now())):
            claims.hand_off(runtime, self._put_back(rows), hops=self.hops)
            return
        if lane.is_slow(clock.now()) and not self.on_slow_queue:
            self._put_back(claims.enqueue(runtime, runtime.settings.slow_queue_url, name, rows, hops=self.hops))
            return
        clock.sleep_until(second_at)
        waited_seconds = seconds_between(min(claims.send_time(runtime, row) for row in rows), clock.now())
        ready = [row for row in rows if row.attempt_open or lane.deleted]  # these send nothing
        waiting = sorted((row for row in rows if row not in ready), key=lambda row: row.next_attempt_at)
        done: list[Attempted] = []
        last_second = second_of(clock.now()) + 1  # what gets no permit now has one more second to get one
        while True:
            second = second_of(clock.now())
            granted = lanes.take_permits(lane, len(waiting), second=second) if waiting else 0
            ready, waiting = ready + waiting[:granted], waiting[granted:]
            done += clock.each(partial(self._attempt, lane, second), ready)
            throttled = any(each.result and each.result.outcome == "throttled" for each in done)
            if not waiting or throttled or second >= last_second or second_of(clock.now()) > last_second:
                break
            ready = []
            clock.sleep_until(start_of(second + 1))
        with runtime.best_effort("noting a destination's answers", destination=name):
            self._learn(lane, done, queue_is_behind=waited_seconds > SLOW_SECONDS)
        again = [each.reminder for each in done if each.reminder] + self._put_back(waiting)
        claims.hand_off(runtime, again, hops=self.hops, crowded=bool(waiting))

    def _attempt(self, lane: Lane, second: int, row: Reminder) -> Attempted:
        self.runtime.clock.sleep_until(row.next_attempt_at)
        return self._guarded([row.id], lambda: attempt.run(self.runtime, row, lane, second, self.once)) or Attempted()

    def _put_back(self, rows: list[Reminder]) -> list[Reminder]:
        def put_back(row: Reminder) -> Reminder | None:
            with suppress(Conflict):
                return reminders.put_back(self.runtime.table, row, now=self.runtime.clock.now())
            return None

        return [row for row in self.runtime.clock.each(put_back, rows) if row]

    def _learn(self, lane: Lane, done: list[Attempted], *, queue_is_behind: bool) -> None:
        settings, now = self.runtime.settings, self.runtime.clock.now()
        results = [each.result for each in done if each.result]
        waits = [result.wait_seconds for result in results if result.outcome == "throttled"]
        if waits:
            lanes.throttle(lane, after(now, min(max(1, *waits), settings.backoff_cap_seconds)))
        # Slow: one attempt holds a worker for long, or the lane at its rate needs half of all the workers.
        seconds = max((each.seconds for each in done), default=0)
        heavy = queue_is_behind and seconds * lane.rate_per_second > settings.workers * BATCH_SIZE / 2
        if (seconds > SLOW_SECONDS or heavy) and not lane.is_slow(after(now, SLOW_FOR_SECONDS / 2)):
            lanes.mark_slow(lane, after(now, SLOW_FOR_SECONDS))
        rejected = sum(result.outcome in ("retryable", "permanent") for result in results)
        if waits or rejected:
            lanes.tally_refusals(lane, throttled=len(waits), rejected=rejected, now=now)
