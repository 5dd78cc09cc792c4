"""A worker's handling of one batch of messages.

Each reminder is attempted within its destination's limits, or sent on to the queue where it belongs, or put back for a
pass to claim again.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import TypeVar

from duework_core.domain import states
from duework_core.domain.times import after, second_of, start_of
from duework_core.runtime.services import Runtime
from duework_core.sending import (
    attempt,
    claims,
    decisions,
    due_owners,
    health,
    leases,
    messages,
    pass_requests,
    permits,
)
from duework_core.sending.attempt import Attempted
from duework_core.sending.in_flight import SLOW_SECONDS, ConcurrencyLimit, InFlight
from duework_core.sending.once import SendOnce
from duework_core.store import table
from duework_core.store.counters import Permits
from duework_core.store.items import Shard
from duework_core.store.lanes import Lanes, read_lanes
from duework_core.store.reminders import Reminder
from duework_core.store.reservations import Reservation

T = TypeVar("T")

# A worker holds a row for this long at most, first for its time and then for a slot.
MAX_WAIT_SECONDS = 2


@dataclass
class Batch:
    runtime: Runtime
    queue_url: str
    in_flight: InFlight
    limit: ConcurrencyLimit
    once: SendOnce
    failed: set[str] = field(default_factory=set)  # ids

    def run(self, pks: list[str]) -> None:
        runtime = self.runtime
        now = self.runtime.now()
        rows = table.records(runtime, pks)
        # Any message may start a queued reminder, or a backed-up queue would never move.
        reminders = [row for row in rows if isinstance(row, Reminder) and row.state == states.QUEUED]
        last_at = after(now, runtime.settings.look_ahead_seconds)
        soon = after(now, MAX_WAIT_SECONDS)
        holds = [row for row in rows if isinstance(row, Reservation) and row.due_at and row.due_at <= last_at]
        # A message comes early if this clock is behind the one that claimed, or if it is a stray.
        early = [row for row in (*reminders, *holds) if row.send_at > soon]
        tasks = [([row.id for row in early], partial(messages.send, runtime, self.queue_url, early))] if early else []
        holds = [row for row in holds if row not in early]
        for at in sorted({max(now, row.send_at) for row in holds}):
            together = [row for row in holds if max(now, row.send_at) == at]
            tasks.append(([row.id for row in together], partial(self._expire, at, together)))
        if due := [row for row in reminders if row not in early]:
            lanes = read_lanes(runtime, (row.destination for row in due))
            for (name, second_at), group in _by_second(due, now=runtime.now()).items():
                tasks.append(([row.id for row in group], partial(self._at_their_time, lanes, name, second_at, group)))
        self.in_flight.release({pk.partition("#")[2] for pk in pks} - {id for ids, _ in tasks for id in ids})
        runtime.threads.each(lambda task: self._guarded(*task), tasks)

    def _guarded(self, ids: list[str], task: Callable[[], T]) -> T | None:
        """Run a task for some rows. If it throws, it blocks no other, and SQS delivers their messages again."""
        try:
            return task()
        except Exception as error:
            self.runtime.report("delivery failed", error, ids=ids)
            self.failed.update(ids)
            return None
        finally:
            self.in_flight.release(ids)

    def _expire(self, at: datetime, holds: list[Reservation]) -> None:
        runtime = self.runtime
        runtime.clock.sleep_until(at)
        notices, settled = due_owners.expire_by_pool(runtime, holds)
        claims.hand_off(runtime, notices)
        expire = partial(due_owners.get_hold_and_expire_if_due, runtime, now=runtime.now())
        others = [hold.id for hold in holds if hold.id not in settled]
        runtime.threads.each(lambda id: self._guarded([id], partial(expire, id)), others)

    def _at_their_time(self, lanes: Lanes, name: str, second_at: datetime, rows: list[Reminder]) -> None:
        """Run the reminders of one destination that are due in one second."""
        self.runtime.clock.sleep_until(max(second_at, rows[0].next_attempt_at))
        self._dispatch(lanes, name, rows, deadline=after(self.runtime.now(), MAX_WAIT_SECONDS))

    def _dispatch(self, lanes: Lanes, name: str, rows: list[Reminder], *, deadline: datetime) -> None:
        """Start as many of a destination's reminders as it has slots for, and the others as slots come free."""
        runtime = self.runtime
        may_be_slow = self.queue_url == runtime.settings.slow_queue_url
        while rows := self._put_back_waiting(lanes, name, rows):
            hints = lanes.hints(name)
            now = runtime.now()
            if now >= deadline or (hints.is_unresponsive(now) and not may_be_slow):
                return self._put_back(rows)
            if hints.is_slow(now) and not may_be_slow:
                return messages.route(runtime, lanes, rows)
            slots = self.limit.acquire(name, len(rows))
            if isinstance(slots, int):
                first = partial(self._within_rate, lanes, name, rows[:slots], may_wait=True)
                return self._in_parallel([first, partial(self._dispatch, lanes, name, rows[slots:], deadline=deadline)])
            with self.in_flight.waiting([row.id for row in rows]):
                slots.wait(0.65 * SLOW_SECONDS)  # so that the second look finds a hanging destination marked
            lanes = read_lanes(runtime, [name])  # it may also have asked for a wait
        return None

    def _in_parallel(self, tasks: Sequence[Callable[[], None]]) -> None:
        self.runtime.threads.each(lambda task: task(), tasks)

    def _put_back_waiting(self, lanes: Lanes, name: str, rows: list[Reminder]) -> list[Reminder]:
        """Put back the reminders that must wait for their destination, and return the others."""
        must_wait = partial(decisions.waits_for_destination, self.runtime.settings, lanes=lanes, now=self.runtime.now())
        held = [row for row in rows if name not in lanes.destinations or must_wait(row)]
        self._put_back(held)
        return [row for row in rows if row not in held]

    def _put_back(self, rows: list[Reminder]) -> None:
        """Give the reminders up, and ask for a pass, which knows when each of them can go."""
        runtime = self.runtime
        leases.release(runtime, rows)
        self.in_flight.release(row.id for row in rows)
        for shard in sorted({Shard(row.destination, row.shard) for row in rows}):
            pass_requests.follow_up(runtime, shard, runtime.now())

    def _within_rate(self, lanes: Lanes, name: str, rows: list[Reminder], *, may_wait: bool) -> None:
        """Attempt those that get a permit. The others may wait for the next second's, and are otherwise put back."""
        runtime = self.runtime
        grant = permits.take(runtime, lanes.destinations[name], rows)

        def deal_with_refused() -> None:
            if may_wait and not grant.next_second_is_full:
                with self.in_flight.waiting([row.id for row in grant.refused]):
                    runtime.clock.sleep_until(start_of(grant.permits.second + 1))
                # An attempt may have met a Retry-After meanwhile.
                if not decisions.destination_wait(lanes, name, now=runtime.now()):
                    return self._within_rate(lanes, name, grant.refused, may_wait=False)
            self.limit.release(name, len(grant.refused), was_prompt=False)
            return self._put_back(grant.refused)

        attempts = [partial(self._attempt, lanes, grant.permits, row) for row in grant.granted]
        self._in_parallel([*attempts, deal_with_refused] if grant.refused else attempts)

    def _attempt(self, lanes: Lanes, permit: Permits, row: Reminder) -> None:
        """Make one attempt, and at once hand off what follows from it, without waiting for the rest of the batch."""
        runtime = self.runtime
        name = row.destination
        runtime.clock.sleep_until(row.next_attempt_at)
        run = partial(attempt.run, runtime, row, lanes, permit, self.once, self.in_flight)
        done = self._guarded([row.id], run) or Attempted()
        if done.sent:
            with runtime.best_effort("noting a destination's answer", destination=name):
                health.learn(runtime, lanes, name, done.sent)
        is_struggling = done.sent and (done.sent.seconds > SLOW_SECONDS or done.sent.result.outcome == "throttled")
        self.limit.release(name, 1, was_prompt=not is_struggling)
        claims.hand_off(runtime, done.change.rows if done.change else [])


def _by_second(rows: list[Reminder], *, now: datetime) -> dict[tuple[str, datetime], list[Reminder]]:
    """Group reminders by their destination and by the second of their turn, earliest first."""
    groups: dict[tuple[str, datetime], list[Reminder]] = defaultdict(list)
    for row in sorted(rows, key=lambda row: row.next_attempt_at):
        groups[row.destination, start_of(second_of(max(now, row.send_at)))].append(row)
    return groups
