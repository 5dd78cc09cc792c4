"""A pass: one short, bounded run that finds due work and leases it."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from typing import Any, TypeVar

from duework_core import backlog, claims
from duework_core.claims import Claimed
from duework_core.domain import states
from duework_core.domain.times import after
from duework_core.queues import MOST_HOPS, FollowUp
from duework_core.runtime import Runtime
from duework_core.settings import BATCH_SIZE, TICK_SECONDS
from duework_core.store import indexes, lanes, reminders, reservations, rules
from duework_core.store.items import EXPIRIES, RULES, Record, Reminder, Reservation, Rule
from duework_core.store.lanes import Lanes
from duework_core.store.table import Conflict

R = TypeVar("R", bound=Record)

PASS_SECONDS = 20
# A pause must stop claims within 5 s.
LANES_FRESH_SECONDS = 2


def handle(runtime: Runtime, event: dict[str, Any], context: object) -> None:
    """The schedule's tick, or follow-ups from the queue."""
    with runtime.invocation():
        began_at, known = runtime.clock.now(), lanes.read()
        if "Records" in event:
            asked = [FollowUp.model_validate_json(record["body"]) for record in event["Records"]]
            shards, hops = [(each.lane, each.shard) for each in asked], max(each.hops for each in asked)
        else:
            with runtime.best_effort("measuring the backlog"):
                backlog.publish(runtime, known)
            shards, hops = shards_of(known, known.names()), 0
        Pass(runtime, known, began_at, hops).run(shards)


def shards_of(known: Lanes, names: list[str]) -> list[tuple[str, int]]:
    return [(name, shard) for name in names for shard in range(known.shards(name))]


def ask_for_passes(runtime: Runtime, shards: list[tuple[str, int]], *, hops: int) -> None:
    if hops + 1 >= MOST_HOPS:
        return
    messages = [(FollowUp(lane=lane, shard=shard, hops=hops + 1), 0) for lane, shard in shards]
    with runtime.best_effort("follow-up"):
        for n in range(0, len(messages), BATCH_SIZE):
            runtime.queues.send(runtime.settings.pass_queue_url, "passes", messages[n : n + BATCH_SIZE])


@dataclass(frozen=True)
class Shard:
    lane: str
    number: int
    first_page: list[Record]
    more_pages: Iterator[list[Record]]


class Pass:
    def __init__(self, runtime: Runtime, known: Lanes, known_at: datetime, hops: int) -> None:
        self.runtime = runtime
        self.table = runtime.table
        self.known = known
        self.hops = hops
        self.known_at = known_at
        self.ends_at = after(runtime.clock.now(), PASS_SECONDS)
        self.claims_left = runtime.settings.claims_per_pass

    def run(self, wanted: list[tuple[str, int]]) -> None:
        runtime, settings = self.runtime, self.runtime.settings
        urls = [settings.queue_url, settings.slow_queue_url]
        deep = [url for url, full in zip(urls, runtime.clock.each(self._is_deep, urls), strict=True) if full]
        lanes.record_pass(self.known.every, deep, now=self.known_at)
        opened = runtime.clock.each(self._open, [shard for shard in wanted if self._takes_work(shard[0])])
        # Shallow before deep, so that a backlog holds up no neighbour; then oldest first.
        shards = sorted(filter(None, opened), key=lambda shard: (len(shard.first_page), shard.first_page[0].wake_at))
        behind = []
        for shard in shards:
            with runtime.best_effort("pass", destination=shard.lane):
                if not self._drain(shard):
                    behind.append((shard.lane, shard.number))
        ask_for_passes(runtime, behind, hops=self.hops)
        if shards:
            claimed = settings.claims_per_pass - self.claims_left
            runtime.log.info("pass", extra={"claimed": claimed, "shards_behind": len(behind), "hops": self.hops})

    def _is_deep(self, url: str) -> bool:
        with self.runtime.best_effort("reading a queue's depth"):
            return self.runtime.queues.is_deep(url)
        return False

    def _takes_work(self, lane: str) -> bool:
        """Expiries and rules need no queue, so neither a pause nor a deep queue holds them."""
        return lane in (EXPIRIES, RULES) or claims.takes_claims(self.runtime, self.known, lane)

    def _open(self, shard: tuple[str, int]) -> Shard | None:
        with self.runtime.best_effort("pass", destination=shard[0]):
            pages = indexes.due_pages(self.runtime.settings, *shard, now=self.known_at)
            if first := next(pages, None):
                return Shard(*shard, first, pages)
        return None

    def _has_room(self) -> bool:
        return self.claims_left > 0 and self.runtime.clock.now() < self.ends_at

    def _drain(self, shard: Shard) -> bool:
        """False if this pass ran out of room while the shard may have work that could be claimed."""
        for page in chain([shard.first_page], shard.more_pages):
            ids = [row.id for row in page]
            while ids:
                if not self._has_room():
                    return False
                if self.runtime.clock.now() > after(self.known_at, LANES_FRESH_SECONDS):
                    self.known, self.known_at = lanes.read(), self.runtime.clock.now()
                if not self._takes_work(shard.lane):
                    return True
                now, ids = ids[: self.claims_left], ids[self.claims_left :]
                if shard.lane == RULES:
                    ids = self._fire(now) + ids
                    continue
                claimed = self._expire(now) if shard.lane == EXPIRIES else self._claim(shard.lane, now)
                self.claims_left -= claimed.count
                if claimed.lane_is_full:
                    return True
        return True

    def _claim(self, lane: str, ids: list[str]) -> Claimed:
        rows = self.table.get_many(Reminder, ids)
        now, look_ahead = self.runtime.clock.now(), self.runtime.settings.look_ahead_seconds
        due = [row for row in rows if reminders.is_claimable(row, look_ahead_seconds=look_ahead, now=now)]
        return claims.claim_reminders(self.runtime, self.known.destinations[lane], due, hops=self.hops)

    def _expire(self, ids: list[str]) -> Claimed:
        holds = [hold for hold in self.table.get_many(Reservation, ids) if hold.state == states.HELD]
        now = self.runtime.clock.now()
        overdue = [hold for hold in holds if reservations.is_overdue(hold, now)]
        expired = self._make(overdue, lambda hold: [reservations.expire(self.table, hold, self.known, now=now)[1]])
        soon = after(now, self.runtime.settings.look_ahead_seconds)
        coming = [hold for hold in holds if now < hold.expires_at == hold.wake_at <= soon]
        if not claims.takes_claims(self.runtime, self.known, EXPIRIES):
            return Claimed(expired, lane_is_full=bool(coming))
        return Claimed(expired + claims.claim_holds(self.runtime, coming, hops=self.hops).count)

    def _fire(self, ids: list[str]) -> list[str]:
        """One step of each rule. Returns the ids of those that are still behind."""
        now = self.runtime.clock.now()
        until = after(now, self.runtime.settings.look_ahead_seconds)
        due = [rule for rule in self.table.get_many(Rule, ids) if rules.is_due(rule, until)]
        most = min(rules.MOST_A_STEP, self.claims_left // len(ids))
        behind: list[str] = []

        def fire(rule: Rule) -> list[Reminder]:
            rule, made = rules.fire(self.table, rule, self.known, most=most, until=until, now=now)
            if rules.is_due(rule, until):
                behind.append(rule.id)
            return made

        self.claims_left -= self._make(due, fire)
        return behind

    def _make(self, rows: list[R], step: Callable[[R], list[Reminder]]) -> int:
        """Run a step that makes reminders, and hand them off. A row that throws is put off."""
        runtime = self.runtime

        def guarded(row: R) -> list[Reminder]:
            with runtime.best_effort(row.KIND, id=row.id):
                with suppress(Conflict):
                    return step(row)
                return []
            with runtime.best_effort("putting off", id=row.id), suppress(Conflict):
                self.table.commit(row.changed(wake_at=after(runtime.clock.now(), TICK_SECONDS)))
            return []

        made = list(chain.from_iterable(runtime.clock.each(guarded, rows)))
        claims.hand_off(runtime, made, self.known, hops=self.hops)
        return len(made)
