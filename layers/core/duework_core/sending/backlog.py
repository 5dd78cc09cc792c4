"""How much is overdue, and for how long. Claims and backoff never move the time that it counts from."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime

from duework_core.domain import states
from duework_core.domain.times import seconds_between
from duework_core.runtime.services import Runtime
from duework_core.sending.roster import Roster
from duework_core.store import indexes, owners
from duework_core.store.indexes import Counted, Shard


@dataclass(frozen=True)
class Backlog:
    age_seconds: float = 0
    due: Counted = field(default_factory=Counted)
    unknown: Counted = field(default_factory=Counted)


def measure(runtime: Runtime, shards: list[Shard], *, now: datetime) -> dict[str, Backlog]:
    by_lane: dict[str, list[Shard]] = defaultdict(list)
    for shard in shards:
        by_lane[shard[0]].append(shard)

    def of(name: str) -> Backlog:
        due = indexes.count(runtime, by_lane[name], "open", until=now)
        unknown = Counted() if name in owners.LANES else indexes.count(runtime, by_lane[name], states.UNKNOWN)
        return Backlog(seconds_between(due.oldest.indexed_at, now) if due.oldest else 0, due, unknown)

    return dict(zip(by_lane, runtime.threads.each(of, list(by_lane)), strict=True))


def publish(runtime: Runtime, roster: Roster) -> None:
    paging = [shard for shard in roster.shards if roster.known.pages(shard[0])]
    backlogs = measure(runtime, paging, now=runtime.now()).values()
    runtime.meter.peak("OldestDueAge", max(backlog.age_seconds for backlog in backlogs))
    runtime.meter.peak("DueCount", sum(backlog.due.number for backlog in backlogs))
    runtime.meter.peak("UnknownWaiting", sum(backlog.unknown.number for backlog in backlogs))
    runtime.meter.flush()  # now, before the work that may time out
