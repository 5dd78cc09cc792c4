"""A pass: one bounded run that reads some shards from the due index, and leases what is due in them.

It reads the shards in parallel, and gives each an equal part of its claims. Where it must leave work behind, it asks
for a follow-up. Each page is leased before the next is read, so what a pass has done stays done.

A queue is first in, first out, so it is kept short: the shards that compete for it may each fill only an equal share.
The rest of their work waits in the table, and their follow-ups take turns on the pass queue.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import chain

from duework_core.domain import pacing
from duework_core.domain.pacing import Pacer
from duework_core.domain.times import after
from duework_core.runtime.services import Runtime
from duework_core.runtime.settings import BATCH_SIZE
from duework_core.sending import claims, due_owners, pass_requests, probes
from duework_core.sending.claims import Claimed
from duework_core.sending.messages import Outbox
from duework_core.store import indexes, owner_kinds, table
from duework_core.store.items import Shard
from duework_core.store.lanes import Lanes, read_lanes
from duework_core.store.reminders import Reminder

# For the owners' shards, and again for the destinations', so that a slow rule takes no time from a reminder.
STAGE_SECONDS = 15

Page = list[str]  # of ids


@dataclass(frozen=True)
class _Reading:
    """A shard that has rows to look at."""

    shard: Shard
    first_page: Page
    more_pages: Iterator[Page]


class Pass:
    def __init__(self, runtime: Runtime, outbox: Outbox, rivals: int) -> None:
        self.runtime = runtime
        self.outbox = outbox
        self.claimed = 0
        self.share = pacing.share_of_queue(runtime.settings.deep_queue_messages, rivals=rivals)
        self.left: dict[Shard, datetime] = {}  # shards that will share follow-ups, and when

    def run(self, shards: list[Shard]) -> None:
        runtime = self.runtime
        self._stage([shard for shard in shards if shard.lane in owner_kinds.LANES])
        self._stage([shard for shard in shards if shard.lane not in owner_kinds.LANES])
        self.outbox.flush()
        if self.claimed:
            runtime.log.info("pass", extra={"claimed": self.claimed, "shards": len(shards)})

    def _stage(self, shards: list[Shard]) -> None:
        if not shards:
            return
        runtime = self.runtime
        began_at = runtime.now()
        deadline = after(began_at, STAGE_SECONDS)
        lanes = read_lanes(runtime, (shard.lane for shard in shards))
        if lanes.is_restoring:
            return
        runtime.threads.each(self._tend_paused, [shard for shard in shards if lanes.is_paused(shard.lane)])
        # An owner sends nothing itself, so a pause does not hold it.
        shards = [
            shard for shard in shards if shard.lane in owner_kinds.LANES or claims.takes_claims(lanes, shard.lane)
        ]
        readings = list(filter(None, runtime.threads.each(partial(self._open, lanes), shards)))
        limit = max(1, (runtime.settings.claims_per_pass - self.claimed) // max(1, len(readings)))
        self.claimed += sum(runtime.threads.each(partial(self._drain, lanes, limit, deadline), readings))
        self._follow_up_together(lanes)
        failing = [shard for shard in shards if lanes.hints(shard.lane).is_failing(began_at)]
        runtime.threads.each(partial(probes.tend, runtime, lanes, since=began_at, deadline=deadline), failing)

    def _tend_paused(self, shard: Shard) -> None:
        now = self.runtime.now()
        until = after(now, self.runtime.settings.look_ahead_seconds)
        if shard.lane not in owner_kinds.LANES:
            with self.runtime.best_effort("pass", destination=shard.lane):
                pages = indexes.due_pages(shard, page_size=BATCH_SIZE, until=until, all_postponed=False, now=now)
                claims.follow_heartbeats(self.runtime, pages)

    def _follow_up_together(self, lanes: Lanes) -> None:
        left, self.left = self.left, {}
        now = self.runtime.now()
        for is_slow in (False, True):
            times = {shard: at for shard, at in left.items() if lanes.hints(shard.lane).is_slow(now) == is_slow}
            pass_requests.follow_up_together(self.runtime, times, is_slow=is_slow)

    def _pages(self, lanes: Lanes, shard: Shard) -> Iterator[Page]:
        settings = self.runtime.settings
        now = self.runtime.now()
        # Reminders that the circuit breaker postponed are all due again once their destination has recovered.
        releases = shard.lane not in owner_kinds.LANES and not lanes.hints(shard.lane).is_failing(now)
        until = after(now, settings.look_ahead_seconds)
        return indexes.due_pages(shard, page_size=self._page_size(shard), until=until, all_postponed=releases, now=now)

    def _page_size(self, shard: Shard) -> int:
        """Each row of a page is read in full, so a page is not much longer than what could be claimed from it."""
        most = self.runtime.settings.page_size
        return most if shard.lane in owner_kinds.LANES else min(most, BATCH_SIZE + self.share)

    def _open(self, lanes: Lanes, shard: Shard) -> _Reading | None:
        with self.runtime.best_effort("pass", destination=shard.lane):
            pages = self._pages(lanes, shard)
            if first_page := next(pages, None):
                return _Reading(shard, first_page, pages)
        return None

    def _drain(self, lanes: Lanes, limit: int, deadline: datetime, reading: _Reading) -> int:
        """Work through one shard's pages, and return the number of claims."""
        runtime = self.runtime
        shard = reading.shard
        count = 0
        with runtime.best_effort("pass", destination=shard.lane):
            claim_page = self._claimer(lanes, reading, deadline)
            for page in chain([reading.first_page], reading.more_pages):
                claimed = claim_page(lanes, page, limit - count)
                self.outbox.add(lanes, claimed.leased)
                count += claimed.count
                if claimed.come_back_at or runtime.now() >= deadline:
                    self._leave(lanes, shard, claimed.come_back_at or runtime.now(), count, limit)
                    break
                if len(page) == self._page_size(shard):  # a pause or an edit must take hold within 5 s
                    lanes = read_lanes(runtime, [shard.lane])
        return count

    def _leave(self, lanes: Lanes, shard: Shard, at: datetime, count: int, limit: int) -> None:
        """Ask for a follow-up. A shard that may claim only a few rows at a time is not worth a pass of its own."""
        if self.share < BATCH_SIZE and count < limit and shard.lane not in owner_kinds.LANES:
            self.left[shard] = at
        else:
            is_slow = lanes.hints(shard.lane).is_slow(self.runtime.now())
            delay = 0 if count >= limit else 1
            pass_requests.follow_up_together(self.runtime, {shard: at}, min_delay_seconds=delay, is_slow=is_slow)

    def _claimer(self, lanes: Lanes, reading: _Reading, deadline: datetime) -> Callable[[Lanes, Page, int], Claimed]:
        """Return the function that claims up to a limit from one page of this shard."""
        runtime = self.runtime
        lane = reading.shard.lane
        if kind := owner_kinds.LANES.get(lane):
            seen: Counter[tuple[str, int]] = Counter()
            return lambda _, page, limit: due_owners.run_page(
                runtime, table.get_many(runtime, kind, page), seen, limit, deadline
            )
        pacer = self._pacer(lanes, reading)

        def claim_page(lanes: Lanes, page: Page, limit: int) -> Claimed:
            rows = claims.end_refused(runtime, lanes, table.get_many(runtime, Reminder, page))
            return claims.claim(runtime, lanes, rows, pacer, limit=limit)

        return claim_page

    def _pacer(self, lanes: Lanes, reading: _Reading) -> Pacer:
        runtime = self.runtime
        lane = reading.shard.lane
        rate = self._share_of_rate(lanes, reading)
        if lanes.hints(lane).is_unresponsive(runtime.now()):
            open_seconds = runtime.settings.attempt_deadline_seconds + 1
            return Pacer(rate, claims.MAX_UNANSWERED, open_seconds, claims_ahead=False)
        return Pacer(rate, self.share)

    def _share_of_rate(self, lanes: Lanes, reading: _Reading) -> int:
        """Share the rate by where the rows are. After a change of rate, they may all be in one shard."""
        shard = reading.shard
        own_rows = len(reading.first_page)
        rate = lanes.destinations[shard.lane].rate_per_second
        others = [each for each in lanes.shards_of([shard.lane]) if each != shard]
        even_share = pacing.share_of(rate, own_rows=1, all_rows=1 + len(others))
        if own_rows < min(even_share, self._page_size(shard)):
            return even_share
        other_rows = self.runtime.threads.each(lambda each: len(next(self._pages(lanes, each), [])), others)
        return pacing.share_of(rate, own_rows=own_rows, all_rows=own_rows + sum(other_rows))
