"""Runs what is due among a few records, within each destination's limits."""

from collections import defaultdict
from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import TypeVar

from duework_core.domain import states
from duework_core.domain.times import after, second_of, seconds_between, start_of
from duework_core.runtime.queues import MOST_HOPS
from duework_core.runtime.services import Runtime
from duework_core.sending import attempt, claims, decisions, health, messages, pace, permits, waking
from duework_core.sending.attempt import Attempted
from duework_core.sending.once import SendOnce
from duework_core.sending.watch import SLOW_SECONDS, Watch
from duework_core.store import lanes, table
from duework_core.store.lanes import Lanes
from duework_core.store.owner import Waker
from duework_core.store.reminder import Reminder
from duework_core.store.tallies import Permits

T = TypeVar("T")

# A message is early by its lead, its delay's rounding and clock skew. One that is earlier still is a stray.
MOST_WAIT_SECONDS = 3
# On the slow queue, a destination that is not known to answer at all gets so many attempts at once in a worker.
MOST_UNANSWERED, ASK_AGAIN_SECONDS = 3, 8


class Batch:
    def __init__(self, runtime: Runtime, watch: Watch, once: SendOnce, hops: int, *, on_slow_queue: bool) -> None:
        self.runtime = runtime
        self.watch = watch
        self.once = once
        self.hops = hops
        self.on_slow_queue = on_slow_queue
        self.failed: set[str] = set()

    def run(self, pks: list[str]) -> None:
        runtime = self.runtime
        rows = table.readable(runtime, table.records(runtime, pks))
        soon = after(runtime.now(), MOST_WAIT_SECONDS)
        tasks = [
            ([row.id], partial(self._wake, row, row.due_at))
            for row in rows
            if isinstance(row, Waker) and row.due_at and row.due_at <= soon
        ]
        reminders = [row for row in rows if isinstance(row, Reminder)]
        # Any message may start a queued reminder whose time has come, or a backed-up queue would never move.
        due = [row for row in reminders if row.state == states.QUEUED and row.next_attempt_at <= soon]
        gone = {row.destination: row for row in reminders if row.state in (states.CANCELLED, states.SUPPRESSED)}
        if due or gone:
            known = lanes.read(runtime, [*gone, *(row.destination for row in due)])
            tasks += [([], partial(pace.fill_vacancy, runtime, known, row, hops=self.hops)) for row in gone.values()]
            for (name, second_at), group in _by_second(due, now=runtime.now(), soon=soon).items():
                tasks.append(([row.id for row in group], partial(self._at_their_time, known, name, second_at, group)))
        self.watch.release({pk.partition("#")[2] for pk in pks} - {id for ids, _ in tasks for id in ids})
        runtime.threads.each(lambda task: self._guarded(*task), tasks)

    def _guarded(self, ids: list[str], task: Callable[[], T]) -> T | None:
        """A row that throws blocks no other. Its lease puts it off, and SQS delivers its message again."""
        try:
            return task()
        except Exception as error:
            self.runtime.report("delivery failed", error, ids=ids)
            self.failed.update(ids)
            return None
        finally:
            self.watch.release(ids)

    def _wake(self, waker: Waker, due_at: datetime) -> None:
        """What it makes for now is run here, which saves a message and an invocation."""
        runtime, own = self.runtime, list[Reminder]()

        def keep(url: str, lane: str, rows: list[Reminder]) -> list[Reminder]:
            own.extend(row for row in rows if url == runtime.settings.queue_url and row.send_at <= runtime.now())
            return [row for row in rows if row not in own]

        runtime.clock.sleep_until(due_at)
        waking.current(runtime, type(waker), waker.id, now=runtime.now(), hops=self.hops, keep=keep)
        self.watch.release([waker.id])
        for row in own:
            known = lanes.read(runtime, [row.destination])
            self._guarded([row.id], partial(self._route, known, row.destination, [row]))

    def _at_their_time(self, known: Lanes, name: str, second_at: datetime, rows: list[Reminder]) -> None:
        """The reminders of one destination that are due in one second, earliest first."""
        self.runtime.clock.sleep_until(max(second_at, rows[0].next_attempt_at))
        self._route(known, name, rows)

    def _route(self, known: Lanes, name: str, rows: list[Reminder]) -> None:
        runtime, watch = self.runtime, self.watch
        while rows := self._not_held_up(known, name, rows):
            if self.on_slow_queue:
                return self._on_slow_queue(known, name, rows)
            if known.learned(name).is_slow(runtime.now()) or name in watch.unanswered():
                return self._to_slow_queue(name, rows)
            turn = watch.turn(name)
            if turn == "all":
                return self._attempt_all(known, name, rows)
            if turn == "trial":
                return self._side_by_side(
                    partial(self._trial, known, name, rows[0]), partial(self._route, known, name, rows[1:])
                )
            with watch.resting([row.id for row in rows]):
                has_ended = turn.wait(SLOW_SECONDS / 4)
            if has_ended and not watch.is_heard(name):  # it may have asked for a wait
                known = lanes.read(runtime, [name])
        return None

    def _side_by_side(self, *tasks: Callable[[], None]) -> None:
        self.runtime.threads.each(lambda task: task(), tasks)

    def _not_held_up(self, known: Lanes, name: str, rows: list[Reminder]) -> list[Reminder]:
        """The others are put back."""
        now = self.runtime.now()
        held = [row for row in rows if name not in known.destinations or decisions.is_held_up(row, known, now=now)]
        claims.hand_off(self.runtime, claims.put_back(self.runtime, held), hops=self.hops)
        self.watch.release(row.id for row in held)
        return [row for row in rows if row not in held]

    def _to_slow_queue(self, name: str, rows: list[Reminder], delay_seconds: int = 0) -> None:
        runtime, unsent = self.runtime, rows
        if self.hops < MOST_HOPS + 2:
            url = runtime.settings.slow_queue_url
            unsent = messages.enqueue(runtime, url, name, rows, hops=self.hops, least_delay_seconds=delay_seconds)
        claims.put_back(runtime, unsent)
        self.watch.release(row.id for row in rows)

    def _on_slow_queue(self, known: Lanes, name: str, rows: list[Reminder]) -> None:
        """A few that hang must not take every place from those that only crawl."""
        learned = known.learned(name)
        if learned.answers or not learned.is_slow(self.runtime.now()):
            return self._attempt_all(known, name, rows)
        with self.watch.places(name, len(rows), most=MOST_UNANSWERED) as count:
            return self._side_by_side(
                partial(self._attempt_all, known, name, rows[:count]),
                partial(self._to_slow_queue, name, rows[count:], ASK_AGAIN_SECONDS),
            )

    def _trial(self, known: Lanes, name: str, row: Reminder) -> None:
        try:
            self._attempt_all(known, name, [row])
        finally:
            self.watch.end_trial(name)

    def _attempt_all(self, known: Lanes, name: str, rows: list[Reminder]) -> None:
        if not rows:
            return
        runtime = self.runtime
        waited_seconds = seconds_between(min(row.send_at for row in rows), runtime.now())
        done, unpermitted = permits.within_rate(runtime, self.watch, known, name, rows, partial(self._attempt, known))
        with runtime.best_effort("noting a destination's answers", destination=name):
            health.learn(runtime, known, name, done, waited_seconds=waited_seconds, hops=self.hops)
        again = [each.reminder for each in done if each.reminder] + claims.put_back(runtime, unpermitted)
        claims.hand_off(runtime, again, hops=self.hops, crowded=bool(unpermitted))
        self.watch.release(row.id for row in rows)

    def _attempt(self, known: Lanes, permit: Permits, row: Reminder) -> Attempted:
        self.runtime.clock.sleep_until(row.next_attempt_at)
        run = partial(attempt.run, self.runtime, row, known, permit, self.once, self.watch)
        done = self._guarded([row.id], run) or Attempted(row.id)
        if not done.was_asked:  # nothing was learned, and a line of such rows must not go one at a time
            self.watch.heard(row.destination)
        return done


def _by_second(rows: list[Reminder], *, now: datetime, soon: datetime) -> dict[tuple[str, datetime], list[Reminder]]:
    groups: dict[tuple[str, datetime], list[Reminder]] = defaultdict(list)
    for row in sorted(rows, key=lambda row: row.next_attempt_at):
        send_at = row.send_at if row.send_at <= soon else row.next_attempt_at
        groups[row.destination, start_of(second_of(max(now, send_at)))].append(row)
    return groups
