"""Notes that a shard has work from some minute on, for the shards that ticks don't read unless they are told to."""

from datetime import datetime

from duework_core.domain.keys import shard_of
from duework_core.domain.times import second_of, start_of
from duework_core.store.items import Item

PARTITIONS = 4


class Wake(Item):
    KIND = "wake"

    @classmethod
    def of(cls, lane: str, shard: int, at: datetime) -> "Wake":
        partition = shard_of(f"{lane}/{shard}", PARTITIONS)
        return cls(f"{cls.KIND}#{partition}", f"{_minute(at)}/{lane}/{shard}")

    @classmethod
    def until(cls, partition: int, at: datetime) -> list["Wake"]:
        return list(cls.query(f"{cls.KIND}#{partition}", cls.sk < f"{_minute(at)}~", consistent_read=True))

    @property
    def at(self) -> datetime:
        return start_of(60 * int(self.sk.split("/")[0]))

    @property
    def shard(self) -> tuple[str, int]:
        _, lane, number = self.sk.split("/")
        return lane, int(number)


def _minute(at: datetime) -> str:
    return f"{second_of(at) // 60:09}"
