"""Wake notes, which make up the list of active shards. A note says that a shard has work from some minute on."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from duework_core.domain.keys import shard_of
from duework_core.domain.times import second_of
from duework_core.runtime.services import Runtime
from duework_core.store.items import Item, Shard

PARTITIONS = 4
_MAX_REMEMBERED = 10_000


class WakeNote(Item):
    KIND = "wake"

    @classmethod
    def of(cls, shard: Shard, minute: int) -> "WakeNote":
        name = f"{shard.lane}/{shard.number}"
        return cls(f"{cls.KIND}#{shard_of(name, PARTITIONS)}", f"{minute:09}/{name}")

    @property
    def minute(self) -> int:
        return int(self.sk.split("/")[0])

    @property
    def shard(self) -> Shard:
        _, lane, number = self.sk.split("/")
        return Shard(lane, int(number))


def minute_of(at: datetime) -> int:
    return second_of(at) // 60


def announce(runtime: Runtime, shard: Shard, at: datetime) -> None:
    """Put the shard on the list from `at` on, unless this process has already done so for that minute."""
    note = WakeNote.of(shard, minute_of(at))
    save_once(runtime, note, note.sk)


def save_once(runtime: Runtime, note: Item, name: str) -> None:
    """Save a note, unless this process remembers that it has saved one under this name."""
    if name not in runtime.announced:
        note.save()
        if len(runtime.announced) > _MAX_REMEMBERED:
            runtime.announced.clear()
        runtime.announced.add(name)


def up_to(partition: int, at: datetime) -> Iterator[WakeNote]:
    """Read one partition's notes, oldest first."""
    rows = WakeNote.query(f"{WakeNote.KIND}#{partition}", WakeNote.sk < f"{minute_of(at):09}~", consistent_read=True)
    return (WakeNote(row.pk, row.sk) for row in rows)  # its key says it all, so a later release's serves too


def delete(notes: Iterable[WakeNote]) -> None:
    with WakeNote.batch_write() as batch:
        for note in notes:
            batch.delete(note)
