"""How much is overdue, and for how long. Read from the open index, which claims and backoff never move."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from duework_core.domain import states
from duework_core.domain.times import seconds_between
from duework_core.runtime.services import Runtime
from duework_core.sending.roster import Roster
from duework_core.store import indexes, owners
from duework_core.store.indexes import Counted, Shard
from duework_core.store.items import Glimpse


@dataclass(frozen=True)
class Backlog:
    oldest: Glimpse | None = None
    age_seconds: float = 0
    due: Counted = indexes.NOTHING
    unknown: Counted = indexes.NOTHING


def measure(runtime: Runtime, shards: list[Shard], *, now: datetime) -> dict[str, Backlog]:
    by_lane: dict[str, list[Shard]] = defaultdict(list)
    for shard in shards:
        by_lane[shard[0]].append(shard)

    def of(name: str) -> Backlog:
        heads = [next(indexes.oldest(*shard, "open", until=now), None) for shard in by_lane[name]]
        oldest = min(filter(None, heads), key=lambda row: row.open_at, default=None)
        unknown = indexes.NOTHING if name in owners.LANES else indexes.count(by_lane[name], states.UNKNOWN)
        if oldest is None:
            return Backlog(unknown=unknown)
        due = indexes.count(by_lane[name], "open", until=now)
        return Backlog(oldest, seconds_between(oldest.open_at, now), due, unknown)

    return dict(zip(by_lane, runtime.threads.each(of, list(by_lane)), strict=True))


def publish(runtime: Runtime, roster: Roster) -> None:
    paging = [shard for shard in roster.shards if roster.known.pages(shard[0])]
    backlogs = measure(runtime, paging, now=runtime.now()).values()
    runtime.meter.peak("OldestDueAge", max(backlog.age_seconds for backlog in backlogs))
    runtime.meter.peak("DueCount", sum(backlog.due.number for backlog in backlogs))
    runtime.meter.peak("UnknownWaiting", sum(backlog.unknown.number for backlog in backlogs))
    runtime.meter.flush()  # now, before the work that may time out
