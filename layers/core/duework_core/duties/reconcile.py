"""A pass: one short, bounded run that finds due work and leases it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import chain
from typing import Any

from duework_core.domain.times import after
from duework_core.runtime import queues
from duework_core.runtime.queues import FollowUp
from duework_core.runtime.services import Runtime
from duework_core.sending import backlog, claims, passes, waking
from duework_core.store import hints, indexes, lanes, owners, reminders, table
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
        began_at, known = runtime.now(), lanes.read(runtime)
        if "Records" in event:
            asked = [queues.parse(FollowUp, record["body"]) for record in event["Records"]]
            shards, hops = [(each.lane, each.shard) for each in asked], max(each.hops for each in asked)
        else:
            with runtime.best_effort("measuring the backlog"):
                backlog.publish(runtime, known)
            shards, hops = known.shards_of([*owners.LANES, *known.destinations]), 0
        Pass(runtime, known, began_at, hops).run(shards)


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

    def run(self, wanted: list[Shard]) -> None:
        runtime = self.runtime
        self._beat()
        tried = runtime.threads.each(self._try_to_open, [shard for shard in wanted if self._takes_work(shard[0])])
        # Shallow before deep, so that a backlog holds up no neighbour; then oldest first.
        opened = sorted(filter(None, tried), key=lambda each: (len(each.first_page), each.first_page[0].wake_at))
        behind = []
        for each in opened:
            with runtime.best_effort("pass", destination=each.shard[0]):
                if not self._drain(each):
                    behind.append(each.shard)
        passes.ask_for(runtime, behind, hops=self.hops)
        if opened:
            claimed = runtime.settings.claims_per_pass - self.claims_left
            runtime.log.info("pass", extra={"claimed": claimed, "shards_behind": len(behind), "hops": self.hops})

    def _beat(self) -> None:
        """Note that a pass ran, and which queues are too deep for more."""
        runtime = self.runtime

        def is_deep(url: str) -> bool | None:
            return runtime.tried("reading a queue's depth", partial(runtime.queues.is_deep, url))

        urls = [runtime.settings.queue_url, runtime.settings.slow_queue_url]
        deep = [url for url, full in zip(urls, runtime.threads.each(is_deep, urls), strict=True) if full]
        heartbeat = self.known.heartbeat
        heartbeat.passes_since = heartbeat.up_since(runtime.settings, self.known_at)
        heartbeat.last_pass_at, heartbeat.deep_queues = self.known_at, deep
        with runtime.best_effort("heartbeat"):
            hints.record_pass(heartbeat)

    def _takes_work(self, lane: str) -> bool:
        """An owner wakes with no queue, so neither a pause nor a deep queue holds it."""
        return lane in owners.LANES or claims.takes_claims(self.runtime, self.known, lane)

    def _try_to_open(self, shard: Shard) -> Opened | None:
        pages = indexes.due_pages(self.runtime.settings, *shard, now=self.known_at)
        first = self.runtime.tried("pass", lambda: next(pages, None), destination=shard[0])
        return Opened(shard, first, pages) if first else None

    def _drain(self, opened: Opened) -> bool:
        """False if this pass ran out of room while the shard may have work that could be claimed."""
        runtime, (lane, _) = self.runtime, opened.shard
        for page in chain([opened.first_page], opened.more_pages):
            ids = [row.id for row in page]
            while ids:
                if self.claims_left <= 0 or runtime.now() >= self.ends_at:
                    return False
                if runtime.now() > after(self.known_at, LANES_FRESH_SECONDS):
                    self.known, self.known_at = lanes.read(runtime), runtime.now()
                if not self._takes_work(lane):
                    return True
                batch, rest = ids[: self.claims_left], ids[self.claims_left :]
                progress = self._wake(lane, batch) if lane in owners.LANES else self._claim(lane, batch)
                self.claims_left -= progress.claims
                if progress.lane_is_full:
                    return True
                ids = progress.still_ripe + rest
        return True

    def _claim(self, lane: str, ids: list[str]) -> Progress:
        rows = table.get_many(self.runtime, Reminder, ids)
        now, look_ahead = self.runtime.now(), self.runtime.settings.look_ahead_seconds
        due = [row for row in rows if reminders.is_claimable(row, look_ahead_seconds=look_ahead, now=now)]
        claimed = claims.claim_reminders(self.runtime, self.known, lane, due, hops=self.hops)
        return Progress(claimed.count, claimed.lane_is_full, [])

    def _wake(self, lane: str, ids: list[str]) -> Progress:
        runtime = self.runtime
        wakers = table.get_many(runtime, owners.LANES[lane], ids)
        now = runtime.now()
        ripe = [waker for waker in wakers if waker.is_ripe(runtime, now)]
        changes = waking.wake_each(runtime, ripe, self.known, most=self.claims_left // len(ids), hops=self.hops)
        coming = claims.coming(runtime, [waker for waker in wakers if waker not in ripe])
        claimed = claims.claim_wakers(runtime, self.known, coming, hops=self.hops)
        still_ripe = [change.owner.id for change in changes if change.owner.is_ripe(runtime, now)]
        return Progress(claimed.count + sum(len(change.made) for change in changes), claimed.lane_is_full, still_ripe)
