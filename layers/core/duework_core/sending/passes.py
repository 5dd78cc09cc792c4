"""A pass: one bounded run that reads some shards from the due index, and leases what is due in them.

It reads the shards in parallel, and gives each an equal part of its claims. Where it must leave work behind, it asks
for a follow-up. Each page is leased before the next is read, so what a pass has done stays done.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cache, partial
from itertools import chain

from duework_core.domain import pacing
from duework_core.domain.pacing import Pacer
from duework_core.domain.times import after
from duework_core.runtime.services import Runtime
from duework_core.runtime.settings import BATCH_SIZE
from duework_core.sending import claims, due_owners, messages, pass_requests, probes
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
    def __init__(self, runtime: Runtime, outbox: Outbox) -> None:
        self.runtime = runtime
        self.outbox = outbox
        self.claimed = 0
        self.is_deep = cache(runtime.queues.is_deep)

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
        # An owner sends nothing itself, so a pause does not hold it.
        shards = [
            shard for shard in shards if shard.lane in owner_kinds.LANES or claims.takes_claims(lanes, shard.lane)
        ]
        readings = list(filter(None, runtime.threads.each(partial(self._open, lanes), shards)))
        limit = max(1, (runtime.settings.claims_per_pass - self.claimed) // max(1, len(readings)))
        self.claimed += sum(runtime.threads.each(partial(self._drain, lanes, limit, deadline), readings))
        failing = [shard for shard in shards if lanes.hints(shard.lane).is_failing(began_at)]
        runtime.threads.each(partial(probes.tend, runtime, lanes, since=began_at, deadline=deadline), failing)

    def _pages(self, lanes: Lanes, shard: Shard) -> Iterator[Page]:
        settings = self.runtime.settings
        now = self.runtime.now()
        # Reminders that the circuit breaker postponed are all due again once their destination has recovered.
        releases = shard.lane not in owner_kinds.LANES and not lanes.hints(shard.lane).is_failing(now)
        until = after(now, settings.look_ahead_seconds)
        return indexes.due_pages(shard, page_size=settings.page_size, until=until, all_postponed=releases, now=now)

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
                    at = claimed.come_back_at or runtime.now()
                    is_spent = count >= limit
                    pass_requests.follow_up(runtime, shard, at, min_delay_seconds=0 if is_spent else 1)
                    break
                if len(page) == runtime.settings.page_size:  # a pause or an edit must take hold within 5 s
                    lanes = read_lanes(runtime, [shard.lane])
        return count

    def _claimer(self, lanes: Lanes, reading: _Reading, deadline: datetime) -> Callable[[Lanes, Page, int], Claimed]:
        """Return the function that claims up to a limit from one page of this shard."""
        runtime = self.runtime
        lane = reading.shard.lane
        if kind := owner_kinds.LANES.get(lane):
            return lambda _, page, limit: due_owners.run_page(
                runtime, table.get_many(runtime, kind, page), limit, deadline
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
        url = messages.queue_of(runtime, lanes, lane)
        could_fill_it = len(reading.first_page) >= min(BATCH_SIZE, runtime.settings.page_size)
        if could_fill_it and runtime.try_or_none("reading a queue's depth", partial(self.is_deep, url)):
            return Pacer(rate, max_open=BATCH_SIZE, open_seconds=pacing.FOLLOW_UP_LEAD_SECONDS)
        return Pacer(rate)

    def _share_of_rate(self, lanes: Lanes, reading: _Reading) -> int:
        """Share the rate by where the rows are. After a change of rate, they may all be in one shard."""
        shard = reading.shard
        own_rows = len(reading.first_page)
        rate = lanes.destinations[shard.lane].rate_per_second
        others = [each for each in lanes.shards_of([shard.lane]) if each != shard]
        even_share = pacing.share_of(rate, own_rows=1, all_rows=1 + len(others))
        if own_rows < min(even_share, self.runtime.settings.page_size):
            return even_share
        other_rows = self.runtime.threads.each(lambda each: len(next(self._pages(lanes, each), [])), others)
        return pacing.share_of(rate, own_rows=own_rows, all_rows=own_rows + sum(other_rows))
