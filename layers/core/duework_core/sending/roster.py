"""Which shards may have work. A tick reads those alone, however many destinations stand idle.

The first destinations are always read. Any other shard is read from the minute that a row announced, until none of
its work is due or parked. A slow sweep finds a row whose announcement was lost.
"""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from itertools import islice

from duework_core.domain import states
from duework_core.domain.times import after
from duework_core.runtime.services import Runtime
from duework_core.store import indexes, lanes, owners, wakes
from duework_core.store.indexes import Shard
from duework_core.store.lanes import Lanes
from duework_core.store.learned import EVERY_LANE
from duework_core.store.wakes import Wake

# A note is written before its row, so it must outlast its minute, the writer's timeout and the index's lag.
GRACE_SECONDS = 300
SWEPT_A_TICK = 10


@dataclass(frozen=True)
class Roster:
    known: Lanes
    shards: list[Shard]
    notes: dict[Shard, list[Wake]]


def read(runtime: Runtime, *, now: datetime) -> Roster:
    polled = lanes.read(runtime, []).every.polled
    soon = after(now, runtime.settings.look_ahead_seconds)
    notes: dict[Shard, list[Wake]] = defaultdict(list)
    for found in runtime.threads.each(lambda partition: Wake.until(partition, soon), range(wakes.PARTITIONS)):
        for note in found:
            notes[note.shard].append(note)
    known = lanes.read_page(runtime)[0] if polled is None else lanes.read(runtime, [*polled, *(n for n, _ in notes)])
    names = [*owners.LANES, *sorted([*known.destinations, *known.damaged])]
    always = [(name, shard) for name in names for shard in range(known.polled(name))]
    return Roster(known, list(dict.fromkeys([*always, *sorted(notes)])), notes)


def tidy(runtime: Runtime, roster: Roster, *, now: datetime) -> None:
    """Of a shard's old notes, one stays for as long as it has work that is due or parked."""

    def tidy_one(shard: Shard) -> None:
        old = [note for note in roster.notes[shard] if after(note.at, GRACE_SECONDS) <= now]
        if old and (_has(shard, "open", now) or (roster.known.pages(shard[0]) and _has(shard, states.UNKNOWN, now))):
            old.pop()
        for note in old:
            note.delete()

    runtime.threads.each(tidy_one, sorted(roster.notes))


def _has(shard: Shard, group: str, until: datetime) -> bool:
    return next(indexes.oldest(shard, group, until=until), None) is not None


def sweep(runtime: Runtime, known: Lanes, *, now: datetime) -> list[str | int] | None:
    """Looks at the next few shards that no tick reads by itself. Returns where to go on from."""
    if known.every.polled is None:
        return None
    name, done = known.heartbeat.swept or ("", 0)
    # Just before that name, since some of its shards may be left.
    rows = lanes.rows_after(name[:-1] + chr(ord(name[-1]) - 1) + "~" if name else "", SWEPT_A_TICK)
    places = (
        (row.name, shard)
        for row in rows
        for shard in range(max(known.polled(row.name), done if row.name == name else 0), row.shards)
    )
    taken = list(islice(places, SWEPT_A_TICK))
    soon = after(now, runtime.settings.look_ahead_seconds)
    shards = [(lane, n) for name, n in taken for lane in (owners.LANES if name == EVERY_LANE else [name])]
    for shard, has_work in zip(shards, runtime.threads.each(lambda s: _has(s, "open", soon), shards), strict=True):
        if has_work:
            Wake.of(*shard, now).save()
    if len(taken) == SWEPT_A_TICK:
        return [taken[-1][0], taken[-1][1] + 1]
    return [rows[-1].name, rows[-1].shards] if len(rows) == SWEPT_A_TICK else None
