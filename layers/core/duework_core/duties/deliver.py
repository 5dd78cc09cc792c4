"""A worker: takes a batch of ids from a queue, and runs what is due within each destination's limits."""

from collections import defaultdict
from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Any, TypeVar

from duework_core.domain import states
from duework_core.domain.times import after, second_of, seconds_between, start_of
from duework_core.runtime import batches, queues
from duework_core.runtime.queues import Work
from duework_core.runtime.services import Runtime
from duework_core.sending import attempt, claims, decisions, health, pace, waking
from duework_core.sending.attempt import Attempted
from duework_core.sending.once import SendOnce
from duework_core.store import lanes, table
from duework_core.store.lanes import Lanes
from duework_core.store.owner import Waker
from duework_core.store.reminder import Reminder

T = TypeVar("T")

# A message is early by its lead, its delay's rounding and clock skew. One that is earlier still is a stray.
MOST_WAIT_SECONDS = 3


def handle(runtime: Runtime, event: dict[str, Any], context: Any) -> dict[str, Any]:
    with runtime.invocation():
        work: dict[str, Work] = {}
        for record in event["Records"]:
            with runtime.best_effort("reading a message", message_id=record["messageId"]):
                work[record["messageId"]] = queues.parse(Work, record["body"])
        queue = event["Records"][0]["eventSourceARN"].rpartition(":")[2]
        hops = max((each.hops for each in work.values()), default=0)
        batch = Batch(runtime, context, hops, on_slow_queue=runtime.settings.slow_queue_url.endswith(f"/{queue}"))
        batch.run([f"{each.kind}#{each.id}" for each in work.values()])
        return batches.response(
            event, "SQS", lambda record: record.message_id not in work or work[record.message_id].id in batch.failed
        )


class Batch:
    def __init__(self, runtime: Runtime, context: Any, hops: int, *, on_slow_queue: bool) -> None:
        self.runtime = runtime
        self.once = SendOnce(runtime, context)
        self.hops = hops
        self.on_slow_queue = on_slow_queue
        self.failed: set[str] = set()

    def run(self, pks: list[str]) -> None:
        runtime = self.runtime
        rows = table.readable(runtime, table.records(runtime, pks))
        soon = after(runtime.now(), MOST_WAIT_SECONDS)
        tasks = [
            partial(self._guarded, [row.id], partial(self._wake, row, row.due_at))
            for row in rows
            if isinstance(row, Waker) and row.due_at and row.due_at <= soon
        ]
        # Any message may start a queued reminder whose time has come, or a backed-up queue would never move.
        queued = [row for row in rows if isinstance(row, Reminder) and row.state == states.QUEUED]
        if due := [row for row in queued if row.next_attempt_at <= soon]:
            known = lanes.read(runtime, (row.destination for row in due))
            for (name, second_at), group in _by_second(due, now=runtime.now(), soon=soon).items():
                send = partial(self._send, known, name, second_at, group)
                tasks.append(partial(self._guarded, [row.id for row in group], send))
        runtime.threads.each(lambda task: task(), tasks)

    def _guarded(self, ids: list[str], task: Callable[[], T]) -> T | None:
        """A row that throws blocks no other. Its lease puts it off, and SQS delivers its message again."""
        try:
            return task()
        except Exception as error:
            self.runtime.report("delivery failed", error, ids=ids)
            self.failed.update(ids)
            return None

    def _wake(self, waker: Waker, due_at: datetime) -> None:
        self.runtime.clock.sleep_until(due_at)
        waking.current(self.runtime, type(waker), waker.id, now=self.runtime.now(), hops=self.hops)

    def _send(self, known: Lanes, name: str, second_at: datetime, rows: list[Reminder]) -> None:
        """The reminders of one destination that are due in one second."""
        runtime = self.runtime
        if name in known.damaged or decisions.held_up(known, name, now=max(second_at, runtime.now())):
            claims.hand_off(runtime, claims.put_back(runtime, rows), hops=self.hops)
        elif known.learned(name).is_slow(runtime.now()) and not self.on_slow_queue:
            slow_queue = runtime.settings.slow_queue_url
            claims.put_back(runtime, claims.enqueue(runtime, slow_queue, name, rows, hops=self.hops))
        else:
            runtime.clock.sleep_until(second_at)
            self._attempt_all(known, name, rows)

    def _attempt_all(self, known: Lanes, name: str, rows: list[Reminder]) -> None:
        runtime, destination = self.runtime, known.destinations[name]
        waited_seconds = seconds_between(min(row.send_at for row in rows), runtime.now())
        done, unpermitted = pace.within_rate(runtime, destination, rows, partial(self._attempt, known))
        with runtime.best_effort("noting a destination's answers", destination=name):
            health.learn(runtime, destination, known.learned(name), done, waited_seconds=waited_seconds)
        again = [each.reminder for each in done if each.reminder] + claims.put_back(runtime, unpermitted)
        claims.hand_off(runtime, again, hops=self.hops, crowded=bool(unpermitted))

    def _attempt(self, known: Lanes, second: int, row: Reminder) -> Attempted:
        self.runtime.clock.sleep_until(row.next_attempt_at)
        return self._guarded([row.id], lambda: attempt.run(self.runtime, row, known, second, self.once)) or Attempted()


def _by_second(rows: list[Reminder], *, now: datetime, soon: datetime) -> dict[tuple[str, datetime], list[Reminder]]:
    groups: dict[tuple[str, datetime], list[Reminder]] = defaultdict(list)
    for row in rows:
        send_at = row.send_at if row.send_at <= soon else row.next_attempt_at
        groups[row.destination, start_of(second_of(max(now, send_at)))].append(row)
    return groups
