"""The list of active shards, which tells a tick what is worth reading however many destinations stand idle.

Whoever stores a row first writes a wake note for its shard and minute. A pass that has read the shard removes its old
notes, and writes a new one if work is still waiting there. So the shard with the oldest note has waited longest.
"""

from dataclasses import dataclass, field
from datetime import datetime
from itertools import takewhile
from typing import Any

from duework_core.domain.times import after, seconds_between, start_of
from duework_core.runtime.services import Runtime
from duework_core.store import earlier_formats, indexes, owner_kinds, wake_notes
from duework_core.store.items import Shard
from duework_core.store.wake_notes import WakeNote

# A note is written before its row, so it must outlast its minute, the writer's timeout and the index's lag.
GRACE_SECONDS = 180
READING_SECONDS = 10
MAX_OLD_NOTES = 1000  # of one shard, so that a message of twenty shards stays within SQS's limit
SWEPT_ROWS = 5000


@dataclass(frozen=True)
class ActiveShard:
    shard: Shard
    old_notes: list[int] = field(default_factory=list)  # the minutes of those that are past their grace, in order

    @property
    def removable_at(self) -> datetime | None:
        """Return the time from which a pass could have removed its oldest note."""
        return _removable_at(self.old_notes[0]) if self.old_notes else None


def _removable_at(minute: int) -> datetime:
    return after(start_of(60 * minute), GRACE_SECONDS)


def read(runtime: Runtime, *, now: datetime) -> list[ActiveShard]:
    """Return the shards that may have work within the look-ahead, in the order in which passes should take them.

    Expiries and rules come first. Shards whose work can still be on time come next, so that thousands of paused or
    failing destinations cannot make it late. Otherwise the shard with the oldest note comes first.
    """
    soon = after(now, runtime.settings.look_ahead_seconds)
    deadline = after(now, READING_SECONDS)

    def read_partition(number: int) -> list[WakeNote]:
        found = takewhile(lambda _: runtime.now() < deadline, wake_notes.up_to(number, soon))
        return runtime.try_or_none("reading wake notes", lambda: list(found)) or []

    notes = [note for found in runtime.threads.each(read_partition, range(wake_notes.PARTITIONS)) for note in found]
    listed: dict[Shard, ActiveShard] = {}
    for note in sorted(notes, key=lambda note: note.sk):
        old_notes = listed.setdefault(note.shard, ActiveShard(note.shard)).old_notes
        if _removable_at(note.minute) <= now and len(old_notes) < MAX_OLD_NOTES:
            old_notes.append(note.minute)
    unnoted = [ActiveShard(shard) for shard in _always_read() if shard not in listed]
    coming = {note.shard for note in notes if note.minute > wake_notes.minute_of(now)}

    def rank(each: ActiveShard) -> int:
        return 0 if each.shard.lane in owner_kinds.LANES else 1 if each.shard in coming else 2

    return sorted([*unnoted, *listed.values()], key=rank)


def _always_read() -> list[Shard]:
    """Return the shards that need no note. The built-in lanes give even an idle tick an age of 0 to publish."""
    polled = earlier_formats.unannounced_shards(list(owner_kinds.LANES))
    return list(dict.fromkeys([*polled, *(Shard(lane, 0) for lane in owner_kinds.LANES)]))


def unserved_seconds(listed: list[ActiveShard], *, last_tick_at: datetime | None, now: datetime) -> float:
    """Return how long the oldest note has waited that the last tick handed out, and that no pass has removed."""
    times = filter(None, (each.removable_at for each in listed))
    return max((seconds_between(at, now) for at in times if last_tick_at and at <= last_tick_at), default=0)


def renew(runtime: Runtime, served: list[ActiveShard], *, with_work: set[Shard], now: datetime) -> None:
    """Remove the old notes of shards that a pass has read, and keep those that still have work on the list."""
    staying = [each.shard for each in served if each.old_notes and each.shard in with_work]
    runtime.threads.each(lambda shard: wake_notes.announce(runtime, shard, now), staying)
    wake_notes.delete(WakeNote.of(each.shard, minute) for each in served for minute in each.old_notes)


def sweep(runtime: Runtime, cursor: Any, listed: list[ActiveShard], *, now: datetime) -> tuple[list[ActiveShard], Any]:
    """Scan the next part of the due index for shards whose note was lost. List them, and return them with a cursor."""
    soon = after(now, runtime.settings.look_ahead_seconds)
    found, cursor = indexes.scan_due_shards(until=soon, limit=SWEPT_ROWS, cursor=cursor)
    lost = sorted(found - {each.shard for each in listed})
    runtime.threads.each(lambda shard: wake_notes.announce(runtime, shard, now), lost)
    return [ActiveShard(shard) for shard in lost], cursor
