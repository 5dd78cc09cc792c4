"""How much is overdue, and for how long. Claims and backoff never move the time that it counts from."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime

from duework_core.domain import states
from duework_core.domain.times import seconds_between
from duework_core.runtime.services import Runtime
from duework_core.store import indexes, owner_kinds
from duework_core.store.indexes import Counted
from duework_core.store.items import Shard
from duework_core.store.lanes import read_lanes


@dataclass(frozen=True)
class Backlog:
    age_seconds: float = 0
    due: Counted = field(default_factory=Counted)
    unknown: Counted = field(default_factory=Counted)


def measure(runtime: Runtime, shards: list[Shard], *, now: datetime) -> dict[str, Backlog]:
    """Return the backlog of each lane, over those of its shards that are given."""
    by_lane: dict[str, list[Shard]] = defaultdict(list)
    for shard in shards:
        by_lane[shard.lane].append(shard)

    def of(name: str) -> Backlog:
        due = indexes.count(runtime, by_lane[name], "open", until=now)
        unknown = Counted() if name in owner_kinds.LANES else indexes.count(runtime, by_lane[name], states.UNKNOWN)
        return Backlog(seconds_between(due.oldest.indexed_at, now) if due.oldest else 0, due, unknown)

    return dict(zip(by_lane, runtime.threads.each(of, list(by_lane)), strict=True))


def publish(runtime: Runtime, shards: list[Shard], *, now: datetime) -> set[Shard]:
    """Emit the shards' age and counts. Return the shards that have work which is due, or which waits for a person."""
    backlogs = measure(runtime, shards, now=now)
    with_work = {name: each for name, each in backlogs.items() if each.due.number or each.unknown.number}
    lanes = read_lanes(runtime, with_work) if with_work else None
    paging = [each for name, each in with_work.items() if lanes and lanes.raises_alarms(name)]
    runtime.meter.peak("OldestDueAge", max((each.age_seconds for each in paging), default=0))
    runtime.meter.peak("DueCount", sum(each.due.number for each in paging))
    runtime.meter.peak("UnknownWaiting", sum(each.unknown.number for each in paging))
    runtime.meter.flush()  # now, before the work that may time out
    return {shard for shard in shards if shard.lane in with_work}
