"""A pass: one short, bounded run that finds due work and leases it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from itertools import chain, takewhile
from typing import Any

from duework_core.domain import keys, pacing, states
from duework_core.domain.times import after
from duework_core.runtime import queues
from duework_core.runtime.queues import FollowUp
from duework_core.runtime.services import Runtime
from duework_core.runtime.settings import BATCH_SIZE
from duework_core.sending import backlog, claims, passes, probes, roster, waking
from duework_core.sending.messages import Timed
from duework_core.store import canary, indexes, lanes, owners, reminders, table
from duework_core.store.indexes import Place
from duework_core.store.items import Glimpse, due_key
from duework_core.store.lanes import Lanes
from duework_core.store.reminder import Reminder

PASS_SECONDS = 20
# A pause must stop claims within 5 s.
LANES_FRESH_SECONDS = 2
MOST_PARTS = pacing.shards_for(pacing.MOST_FROM_A_SHARD)


def handle(runtime: Runtime, event: dict[str, Any], context: object) -> None:
    """The schedule's tick, or follow-ups from the queue."""
    with runtime.invocation():
        if "Records" not in event:
            return _tick(runtime)
        asked = [queues.parse(FollowUp, record["body"]) for record in event["Records"]]
        began_at, known = runtime.now(), lanes.read(runtime, (each.lane for each in asked))
        _beat(runtime, known, began_at)
        return Pass(runtime, known, began_at, max(each.hops for each in asked)).run(asked)


def _tick(runtime: Runtime) -> None:
    began_at = runtime.now()
    found = roster.read(runtime, now=began_at)
    with runtime.best_effort("measuring the backlog"):
        backlog.publish(runtime, found)
    swept = runtime.tried("sweep", partial(roster.sweep, runtime, found.known, now=began_at))
    _beat(runtime, found.known, began_at, swept=swept)
    Pass(runtime, found.known, began_at, hops=0).run([FollowUp(*shard, hops=0) for shard in found.shards])
    with runtime.best_effort("tidying the roster"):
        roster.tidy(runtime, found, now=began_at)
    with runtime.best_effort("testing the purge"):
        runtime.meter.count("PurgeSilent", canary.is_overdue(found.known.heartbeat, now=began_at))
        canary.send(found.known.heartbeat, now=began_at)


def _beat(runtime: Runtime, known: Lanes, now: datetime, **more: Any) -> None:
    heartbeat = known.heartbeat
    with runtime.best_effort("heartbeat"):
        heartbeat.note(last_pass_at=now, passes_since=heartbeat.up_since(runtime.settings, now), **more)


def _part_of(row: Glimpse, parts: int) -> int:
    """Not by the hash that chose its shard, or a shard's own rows would all be in one part."""
    return keys.shard_of(row.id[::-1], parts)


@dataclass(frozen=True)
class Opened:
    asked: FollowUp
    first_page: list[Glimpse]
    more_pages: Iterator[list[Glimpse]]


@dataclass(frozen=True)
class Progress:
    claims: int
    lane_is_full: bool
    left: list[str]  # ids that there was no room for, and of owners that have more to make


class Pass:
    def __init__(self, runtime: Runtime, known: Lanes, known_at: datetime, hops: int) -> None:
        self.runtime = runtime
        self.known = known
        self.hops = hops
        self.known_at = known_at
        self.ends_at = after(runtime.now(), PASS_SECONDS)
        self.claims_left = runtime.settings.claims_per_pass
        self.behind: list[FollowUp] = []
        self.timed = Timed(runtime)
        self.keep = None if hops else self.timed.keep  # a follow-up is in a hurry

    def run(self, wanted: list[FollowUp]) -> None:
        runtime, known = self.runtime, self.known
        wanted = [each for each in wanted if self._takes_work(known, each.lane)]
        failing = sorted({each.lane for each in wanted if known.learned(each.lane).failing_since})
        tried = runtime.threads.each(self._try_to_open, [each for each in wanted if each.lane not in failing])
        # Shallow before deep, so that a backlog holds up no neighbour; then oldest first.
        opened = sorted(filter(None, tried), key=lambda each: (len(each.first_page), each.first_page[0].wake_at))
        opened = self._share_out(opened)
        shallow = self._shallow(opened)
        runtime.threads.each(self._try_to_drain, shallow)
        deep = [each for each in opened if each not in shallow]
        full = self._full_queues() if deep else []
        for each in deep:
            name = each.asked.lane
            is_rationed = name not in owners.LANES and claims.queue_of(runtime, known, name) in full
            self._try_to_drain(each, is_rationed=is_rationed)
        passes.send(runtime, self.behind)
        claims.release(runtime, self.timed.send())
        runtime.threads.each(self._tend, failing)
        if opened:
            claimed = runtime.settings.claims_per_pass - self.claims_left
            runtime.log.info("pass", extra={"claimed": claimed, "shards_behind": len(self.behind), "hops": self.hops})

    def _share_out(self, opened: list[Opened]) -> list[Opened]:
        """What is left for this pass. A tick keeps each lane's oldest part, so that no lane depends on follow-ups."""
        kept: dict[str, FollowUp] = {}
        whole, shared = [], []
        for each in opened:
            if not (parts := self._parts(each)):
                whole.append(each)
            elif self.hops == 0:
                kept.setdefault(each.asked.lane, parts[_part_of(each.first_page[0], len(parts))])
            shared += parts
        passes.send(self.runtime, [part for part in shared if part not in kept.values()])
        return [*whole, *filter(None, map(self._try_to_open, kept.values()))]

    def _parts(self, opened: Opened) -> list[FollowUp]:
        """The passes that share a backlog whose rate is too high for one. None, if this one takes it."""
        asked, destination = opened.asked, self.known.destinations.get(opened.asked.lane)
        shards = pacing.shards_for(destination.rate_per_second) if destination else 1
        if asked.parts or shards == 1 or len(opened.first_page) < self.runtime.settings.page_size:
            return []
        is_crowded = any(self.known.is_misplaced(asked.lane, row.id, asked.shard) for row in opened.first_page)
        parts = min(shards, MOST_PARTS) if is_crowded else 1
        return [replace(asked, parts=parts, part=part) for part in range(parts)]

    def _is_shallow(self, opened: Opened) -> bool:
        return len(opened.first_page) < min(BATCH_SIZE, self.runtime.settings.page_size)

    def _shallow(self, opened: list[Opened]) -> list[Opened]:
        """Those that can be drained side by side: one shard for each destination, and surely within the limit."""
        by_name: dict[str, Opened] = {}
        room = self.claims_left
        for each in filter(self._is_shallow, opened):
            if each.asked.lane not in (*owners.LANES, *by_name) and len(each.first_page) <= room:
                by_name[each.asked.lane] = each
                room -= len(each.first_page)
        return list(by_name.values())

    def _full_queues(self) -> list[str]:
        """Asked afresh by each pass, and it only slows backlogs to a trickle. A stored flag would go stale."""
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

    def _try_to_open(self, asked: FollowUp) -> Opened | None:
        settings, shard, parts = self.runtime.settings, (asked.lane, asked.shard), max(1, asked.parts)
        past = Place(asked.past_millis, due_key(*shard, leased=False), asked.past_pk) if asked.past_pk else None
        whole_pages = indexes.due_pages(
            shard,
            page_size=settings.page_size * parts,
            look_ahead_seconds=settings.look_ahead_seconds,
            past=past,
            now=self.known_at,
        )
        shares = ([row for row in page if _part_of(row, parts) == asked.part] for page in whole_pages)
        pages = takewhile(bool, shares)
        first = self.runtime.tried("pass", lambda: next(pages, None), destination=asked.lane)
        return Opened(asked, first, pages) if first else None

    def _try_to_drain(self, opened: Opened, *, is_rationed: bool = False) -> None:
        with self.runtime.best_effort("pass", destination=opened.asked.lane):
            rest = self._drain(opened, most=BATCH_SIZE if is_rationed else self.claims_left)
            if rest and not is_rationed:
                self.behind.append(rest)

    def _drain(self, opened: Opened, *, most: int) -> FollowUp | None:
        """What is left, if this pass ran out of room while the shard may have work that could be claimed."""
        runtime, left, lane = self.runtime, opened.asked, opened.asked.lane
        known, known_at = self.known, self.known_at
        for page in chain([opened.first_page], opened.more_pages):
            ids = [row.id for row in page]
            while ids:
                room = min(most, self.claims_left)
                if room <= 0 or runtime.now() >= self.ends_at:
                    return left
                if runtime.now() > after(known_at, LANES_FRESH_SECONDS):
                    known, known_at = lanes.read(runtime, [lane]), runtime.now()
                if not self._takes_work(known, lane):
                    return None
                progress = self._wake(lane, ids, room) if lane in owners.LANES else self._claim(known, lane, ids, room)
                self.claims_left -= progress.claims
                most -= progress.claims
                if progress.lane_is_full:
                    return None
                ids = progress.left
            if self.timed.has_kept_long():
                claims.release(runtime, self.timed.send())
            # A claim leaves its row in the index, so the next pass would read them all again.
            if (last := Place.of(page[-1])).partition == due_key(lane, left.shard, leased=False):
                left = replace(left, past_millis=last.millis, past_pk=last.pk)
        return None

    def _claim(self, known: Lanes, lane: str, ids: list[str], room: int) -> Progress:
        runtime = self.runtime
        rows = table.get_many(runtime, Reminder, ids)
        now, look_ahead, plan = runtime.now(), runtime.settings.look_ahead_seconds, known.learned(lane).plan
        put_off = (
            row for row in rows if row.state == states.QUEUED and row.booked_at and row.booked_at > after(now, 1)
        )
        due = claims.put_back(runtime, [row for row in put_off if (row.plan or 0) < plan])
        due += [row for row in rows if reminders.is_claimable(row, look_ahead_seconds=look_ahead, now=now)]
        claimed = claims.claim_reminders(runtime, known, lane, due[:room], hops=self.hops, keep=self.keep)
        return Progress(claimed.count, claimed.lane_is_full, [row.id for row in due[room:]])

    def _wake(self, lane: str, wanted: list[str], room: int) -> Progress:
        runtime, ids = self.runtime, wanted[:room]
        wakers = table.get_many(runtime, owners.LANES[lane], ids)
        now = runtime.now()
        ripe = [waker for waker in wakers if waker.is_ripe(runtime, now)]
        changes = waking.wake_each(runtime, ripe, most=room // len(ids), hops=self.hops)
        coming = claims.coming(runtime, [waker for waker in wakers if waker not in ripe])
        count = claims.claim_wakers(runtime, coming, hops=self.hops, keep=self.keep)
        count += sum(len(change.made) for change in changes)
        still_ripe = [change.owner.id for change in changes if change.owner.is_ripe(runtime, now)]
        return Progress(count, False, still_ripe + wanted[room:])
