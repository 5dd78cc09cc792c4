"""Reading lanes. What an operator sets and what workers learn are rows apart, so that their writers never meet."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from pynamodb.attributes import BooleanAttribute, UnicodeAttribute

from duework_core.domain.times import after
from duework_core.runtime.services import Runtime
from duework_core.runtime.settings import TICK_SECONDS, Settings
from duework_core.store import calendars, table
from duework_core.store.attributes import Count, Instant, Json
from duework_core.store.calendars import StoredCalendar
from duework_core.store.items import Item, is_whole_window

EVERY_LANE = "_all"


class Destination(Item):
    """Or EVERY_LANE: the switch for all of them, and the shards of the built-in lanes."""

    KIND = "lanes"

    channel = UnicodeAttribute(attr_name="ch", null=True)
    url = UnicodeAttribute(attr_name="u", null=True)
    sender = UnicodeAttribute(attr_name="se", null=True)
    rate_per_second = Count(attr_name="rt", null=True)
    on_unknown = UnicodeAttribute(attr_name="ou", null=True)
    reports = Json(attr_name="rp", null=True)  # destination, and on
    window = Json(attr_name="wn", null=True)  # for its reminders that have none
    secrets = Json(attr_name="sx", default=list)  # [id, end or null]; the values are in SSM
    shards = Count(attr_name="sh", default=1)
    paused = BooleanAttribute(attr_name="p", null=True)
    deleted = BooleanAttribute(attr_name="x", null=True)
    created_at = Instant(attr_name="ca", null=True)
    updated_at = Instant(attr_name="ua", null=True)

    # Format 1 kept what it learned on this row. These are read until a Learned row takes over.
    throttled_until = Instant(attr_name="tu", null=True)
    last_pass_at = Instant(attr_name="lp", null=True)

    def is_whole(self) -> bool:
        needed = (self.channel, self.rate_per_second, self.on_unknown, self.created_at, self.updated_at, self.version)
        if self.reports and not (self.reports["destination"] and self.reports["on"]):
            return False
        return is_whole_window(self.window) and self.shards > 0 and (self.name == EVERY_LANE or all(needed))

    @property
    def name(self) -> str:
        return self.sk

    @property
    def options(self) -> dict[str, Any]:
        """The fields that only some channels have."""
        return {"url": self.url, "sender": self.sender}


class Learned(Item):
    """Hints about a lane. Losing one costs time, never a guarantee."""

    KIND = "learned"
    SK = "hints"

    booked = Json(attr_name="bk", null=True)  # the first second, and a count for each from there
    throttled_until = Instant(attr_name="tu", null=True)
    slow_until = Instant(attr_name="sl", null=True)
    # Only of EVERY_LANE.
    last_pass_at = Instant(attr_name="lp", null=True)
    passes_since = Instant(attr_name="ps", null=True)  # with no outage between them
    deep_queues = Json(attr_name="dq", default=list)

    @classmethod
    def of(cls, name: str, **hints: Any) -> "Learned":
        return cls(f"{cls.KIND}#{name}", cls.SK, **hints)

    def is_whole(self) -> bool:
        first, counts = self.booked or (0, [])
        return all(type(number) is int for number in (first, *counts)) and isinstance(self.deep_queues, list)

    def up_since(self, settings: Settings, now: datetime) -> datetime:
        """The end of the last outage, or `now` if one is going on."""
        longest_gap = max(settings.allowed_lateness_seconds, 2 * TICK_SECONDS)
        is_up = self.last_pass_at and now <= after(self.last_pass_at, longest_gap)
        return self.passes_since if is_up and self.passes_since else now

    def is_slow(self, now: datetime) -> bool:
        return self.slow_until is not None and now < self.slow_until


@dataclass(frozen=True)
class Lanes:
    every: Destination
    destinations: dict[str, Destination]  # deleted ones too: their rows must still be seen
    damaged: dict[str, Destination]  # nothing is sent to these, but their work still shows in the age
    _learned: dict[str, Learned]
    _calendars: dict[str, StoredCalendar | None] = field(default_factory=dict)

    def calendar(self, name: str) -> StoredCalendar | None:
        """Read on first use, and as fresh from then on as the lanes are."""
        if name not in self._calendars:
            self._calendars[name] = calendars.read(name)
        return self._calendars[name]

    def learned(self, name: str) -> Learned:
        if name not in self._learned:
            row = self.destinations.get(name, self.every)
            self._learned[name] = Learned.of(name, throttled_until=row.throttled_until, last_pass_at=row.last_pass_at)
        return self._learned[name]

    @property
    def heartbeat(self) -> Learned:
        return self.learned(EVERY_LANE)

    def is_paused(self, name: str) -> bool:
        destination = self.destinations.get(name)
        return bool(self.every.paused or (destination and destination.paused))

    def shards(self, name: str) -> int:
        if name.startswith("_"):
            return self.every.shards
        # A destination made since these were read surely has a first shard, and perhaps no other.
        row = self.destinations.get(name) or self.damaged.get(name)
        return max(1, row.shards) if row else 1

    def shards_of(self, names: Iterable[str]) -> list[tuple[str, int]]:
        return [(name, shard) for name in names for shard in range(self.shards(name))]

    def in_use(self) -> list[Destination]:
        return [destination for destination in self.destinations.values() if not destination.deleted]


def read(runtime: Runtime, names: Iterable[str] | None = None) -> Lanes:
    """The named destinations and those that they report to, or all of them."""
    rows: list[Item] = []
    if names is None:
        rows += Destination.query(Destination.KIND, consistent_read=True)
        rows += _fetch((Learned.of(name).pk, Learned.SK) for name in {EVERY_LANE, *(row.sk for row in rows)})
    else:
        asked = {EVERY_LANE, *names}
        rows += _of_names(asked)
        reporting = (row for row in rows if isinstance(row, Destination) and row.readable and row.reports)
        rows += _of_names({row.reports["destination"] for row in reporting} - asked)
    whole = table.readable(runtime, rows)
    stored = {row.name: row for row in rows if isinstance(row, Destination)}
    every = stored.pop(EVERY_LANE, Destination(Destination.KIND, EVERY_LANE))
    return Lanes(
        every,
        {name: row for name, row in stored.items() if row.readable},
        {name: row for name, row in stored.items() if not row.readable},
        {row.id: row for row in whole if isinstance(row, Learned)},
    )


def _of_names(names: set[str]) -> list[Item]:
    return _fetch(key for name in names for key in ((Destination.KIND, name), (Learned.of(name).pk, Learned.SK)))


def _fetch(keys: Iterable[tuple[str, str]]) -> list[Item]:
    return list(Item.batch_get(keys, consistent_read=True))
