"""How much is overdue, and for how long. Read from the open index, which claims and backoff never move."""

from dataclasses import dataclass
from datetime import datetime

from duework_core.domain import states
from duework_core.domain.times import seconds_between
from duework_core.runtime.services import Runtime
from duework_core.store import indexes, owners
from duework_core.store.indexes import Counted
from duework_core.store.items import Glimpse
from duework_core.store.lanes import Lanes


@dataclass(frozen=True)
class Backlog:
    oldest: Glimpse | None
    age_seconds: float
    due: Counted
    unknown: Counted


def measure(runtime: Runtime, known: Lanes, *, now: datetime) -> dict[str, Backlog]:
    def of(name: str) -> Backlog:
        shards = known.shards(name)
        heads = [next(indexes.oldest(name, shard, "open", until=now), None) for shard in range(shards)]
        oldest = min(filter(None, heads), key=lambda row: row.open_at, default=None)
        nothing = Counted(0, capped=False)
        return Backlog(
            oldest,
            seconds_between(oldest.open_at, now) if oldest else 0,
            indexes.count(name, shards, "open", until=now) if oldest else nothing,
            indexes.count(name, shards, states.UNKNOWN) if name not in owners.LANES else nothing,
        )

    names = [*owners.LANES, *known.destinations, *known.damaged]
    return dict(zip(names, runtime.threads.each(of, names), strict=True))


def publish(runtime: Runtime, known: Lanes) -> None:
    backlogs = measure(runtime, known, now=runtime.now()).values()
    runtime.meter.peak("OldestDueAge", max(backlog.age_seconds for backlog in backlogs))
    runtime.meter.peak("DueCount", sum(backlog.due.number for backlog in backlogs))
    runtime.meter.peak("UnknownWaiting", sum(backlog.unknown.number for backlog in backlogs))
    runtime.meter.flush()  # now, before the work that may time out
