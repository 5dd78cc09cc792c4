"""A pass: one short, bounded run that finds due work and leases it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import chain
from typing import Any

from duework_core.domain import states
from duework_core.domain.times import after
from duework_core.runtime import queues
from duework_core.runtime.queues import FollowUp
from duework_core.runtime.services import Runtime
from duework_core.runtime.settings import BATCH_SIZE, TICK_SECONDS
from duework_core.sending import backlog, claims, passes, probes, roster, waking
from duework_core.store import canary, indexes, lanes, owners, reminders, table
from duework_core.store.indexes import Shard
from duework_core.store.items import Glimpse
from duework_core.store.lanes import Lanes
from duework_core.store.reminder import Reminder

PASS_SECONDS = 20
# A pause must stop claims within 5 s.
LANES_FRESH_SECONDS = 2


def handle(runtime: Runtime, event: dict[str, Any], context: object) -> None:
    """The schedule's tick, or follow-ups from the queue."""
    with runtime.invocation():
        if "Records" not in event:
            return _tick(runtime)
        asked = [queues.parse(FollowUp, record["body"]) for record in event["Records"]]
        began_at, known = runtime.now(), lanes.read(runtime, (each.lane for each in asked))
        _beat(runtime, known, began_at)
        return Pass(runtime, known, began_at, max(each.hops for each in asked)).run([(a.lane, a.shard) for a in asked])


def _tick(runtime: Runtime) -> None:
    began_at = runtime.now()
    found = roster.read(runtime, now=began_at)
    with runtime.best_effort("measuring the backlog"):
        backlog.publish(runtime, found)
    swept = runtime.tried("sweep", partial(roster.sweep, runtime, found.known, now=began_at))
    _beat(runtime, found.known, began_at, swept=swept)
    Pass(runtime, found.known, began_at, hops=0).run(found.shards)
    with runtime.best_effort("tidying the roster"):
        roster.tidy(runtime, found, now=began_at)
    with runtime.best_effort("testing the purge"):
        runtime.meter.count("PurgeSilent", canary.is_overdue(found.known.heartbeat, now=began_at))
        canary.send(found.known.heartbeat, now=began_at)


def _beat(runtime: Runtime, known: Lanes, now: datetime, **more: Any) -> None:
    heartbeat = known.heartbeat
    with runtime.best_effort("heartbeat"):
        heartbeat.note(last_pass_at=now, passes_since=heartbeat.up_since(runtime.settings, now), **more)


@dataclass(frozen=True)
class Opened:
    shard: Shard
    first_page: list[Glimpse]
    more_pages: Iterator[list[Glimpse]]


@dataclass(frozen=True)
class Progress:
    claims: int
    lane_is_full: bool
    still_ripe: list[str]  # ids of owners that have more to make


class Pass:
    def __init__(self, runtime: Runtime, known: Lanes, known_at: datetime, hops: int) -> None:
        self.runtime = runtime
        self.known = known
        self.hops = hops
        self.known_at = known_at
        self.ends_at = after(runtime.now(), PASS_SECONDS)
        self.claims_left = runtime.settings.claims_per_pass
        self.behind: list[Shard] = []

    def run(self, wanted: list[Shard]) -> None:
        runtime, known = self.runtime, self.known
        wanted = [shard for shard in wanted if self._takes_work(known, shard[0])]
        failing = sorted({name for name, _ in wanted if known.learned(name).failing_since})
        tried = runtime.threads.each(self._try_to_open, [shard for shard in wanted if shard[0] not in failing])
        # Shallow before deep, so that a backlog holds up no neighbour; then oldest first.
        opened = sorted(filter(None, tried), key=lambda each: (len(each.first_page), each.first_page[0].wake_at))
        shallow = self._shallow(opened)
        runtime.threads.each(self._try_to_drain, shallow)
        deep = [each for each in opened if each not in shallow]
        full = self._full_queues() if deep else []
        for each in deep:
            name = each.shard[0]
            if name in owners.LANES or self._is_shallow(each) or claims.queue_of(runtime, known, name) not in full:
                self._try_to_drain(each)
        passes.ask_for(runtime, sorted(self.behind), hops=self.hops)
        runtime.threads.each(self._tend, failing)
        if opened:
            claimed = runtime.settings.claims_per_pass - self.claims_left
            runtime.log.info("pass", extra={"claimed": claimed, "shards_behind": len(self.behind), "hops": self.hops})

    def _is_shallow(self, opened: Opened) -> bool:
        return len(opened.first_page) < min(BATCH_SIZE, self.runtime.settings.page_size)

    def _shallow(self, opened: list[Opened]) -> list[Opened]:
        """Those that can be drained side by side: one shard for each destination, and surely within the limit."""
        by_name: dict[str, Opened] = {}
        room = self.claims_left
        for each in filter(self._is_shallow, opened):
            if each.shard[0] not in (*owners.LANES, *by_name) and len(each.first_page) <= room:
                by_name[each.shard[0]] = each
                room -= len(each.first_page)
        return list(by_name.values())

    def _full_queues(self) -> list[str]:
        """Asked afresh by each pass, and it holds up only backlogs. A flag that was stored would outlive its cause."""
        runtime = self.runtime

        def is_deep(url: str) -> bool | None:
            return runtime.tried("reading a queue's depth", partial(runtime.queues.is_deep, url))

        urls = [runtime.settings.queue_url, runtime.settings.slow_queue_url]
        return [url for url, deep in zip(urls, runtime.threads.each(is_deep, urls), strict=True) if deep]

    def _takes_work(self, known: Lanes, lane: str) -> bool:
        """An owner wakes with no queue, so a pause does not hold it."""
        return lane in owners.LANES or claims.takes_claims(known, lane)

    def _tend(self, name: str) -> None:
        if self.runtime.now() < after(self.ends_at, PASS_SECONDS):
            with self.runtime.best_effort("probe", destination=name):
                probes.tend(self.runtime, self.known, name, hops=self.hops)

    def _try_to_open(self, shard: Shard) -> Opened | None:
        planned_at = self.known.learned(shard[0]).planned_at
        is_replanned = planned_at is not None and self.known_at <= after(planned_at, 2 * TICK_SECONDS)
        pages = indexes.due_pages(self.runtime.settings, *shard, now=self.known_at, booked_too=is_replanned)
        first = self.runtime.tried("pass", lambda: next(pages, None), destination=shard[0])
        return Opened(shard, first, pages) if first else None

    def _try_to_drain(self, opened: Opened) -> None:
        with self.runtime.best_effort("pass", destination=opened.shard[0]):
            if not self._drain(opened):
                self.behind.append(opened.shard)

    def _drain(self, opened: Opened) -> bool:
        """False if this pass ran out of room while the shard may have work that could be claimed."""
        runtime, (lane, _) = self.runtime, opened.shard
        known, known_at = self.known, self.known_at
        for page in chain([opened.first_page], opened.more_pages):
            ids = [row.id for row in page]
            while ids:
                if self.claims_left <= 0 or runtime.now() >= self.ends_at:
                    return False
                if runtime.now() > after(known_at, LANES_FRESH_SECONDS):
                    known, known_at = lanes.read(runtime, [lane]), runtime.now()
                if not self._takes_work(known, lane):
                    return True
                batch, rest = ids[: self.claims_left], ids[self.claims_left :]
                progress = self._wake(lane, batch) if lane in owners.LANES else self._claim(known, lane, batch)
                self.claims_left -= progress.claims
                if progress.lane_is_full:
                    return True
                ids = progress.still_ripe + rest
        return True

    def _claim(self, known: Lanes, lane: str, ids: list[str]) -> Progress:
        runtime = self.runtime
        rows = table.get_many(runtime, Reminder, ids)
        now, look_ahead, plan = runtime.now(), runtime.settings.look_ahead_seconds, known.learned(lane).plan
        put_off = (
            row for row in rows if row.state == states.QUEUED and row.booked_at and row.booked_at > after(now, 1)
        )
        due = claims.put_back(runtime, [row for row in put_off if (row.plan or 0) < plan])
        due += [row for row in rows if reminders.is_claimable(row, look_ahead_seconds=look_ahead, now=now)]
        claimed = claims.claim_reminders(runtime, known, lane, due, hops=self.hops)
        return Progress(claimed.count, claimed.lane_is_full, [])

    def _wake(self, lane: str, ids: list[str]) -> Progress:
        runtime = self.runtime
        wakers = table.get_many(runtime, owners.LANES[lane], ids)
        now = runtime.now()
        ripe = [waker for waker in wakers if waker.is_ripe(runtime, now)]
        changes = waking.wake_each(runtime, ripe, most=self.claims_left // len(ids), hops=self.hops)
        coming = claims.coming(runtime, [waker for waker in wakers if waker not in ripe])
        count = claims.claim_wakers(runtime, coming, hops=self.hops) + sum(len(change.made) for change in changes)
        return Progress(count, False, [change.owner.id for change in changes if change.owner.is_ripe(runtime, now)])
