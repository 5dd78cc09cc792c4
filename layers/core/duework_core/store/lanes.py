"""Reading lanes. What an operator sets and what workers learn are rows apart, so that their writers never meet."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from pynamodb.attributes import BooleanAttribute, UnicodeAttribute

from duework_core.domain import keys, pacing
from duework_core.runtime.services import Runtime
from duework_core.store import calendars, table
from duework_core.store.attributes import Count, Instant, Json
from duework_core.store.calendars import StoredCalendar
from duework_core.store.items import Item, Shard, is_whole_window
from duework_core.store.learned import EVERY_LANE, Learned


class Destination(Item):
    """Or EVERY_LANE: the switch for all of them, and the shards of the built-in lanes."""

    KIND = "lanes"

    channel = UnicodeAttribute(attr_name="ch", null=True)
    url = UnicodeAttribute(attr_name="u", null=True)
    sender = UnicodeAttribute(attr_name="se", null=True)
    reply_to = UnicodeAttribute(attr_name="re", null=True)
    queue_url = UnicodeAttribute(attr_name="qu", null=True)
    header_names = Json(attr_name="hn", null=True)
    sealed_headers = UnicodeAttribute(attr_name="hs", null=True)
    rate_per_second = Count(attr_name="rt", null=True)
    on_unknown = UnicodeAttribute(attr_name="ou", null=True)
    reports = Json(attr_name="rp", null=True)  # destination, and on
    window = Json(attr_name="wn", null=True)  # for its reminders that have none
    pages_nobody = BooleanAttribute(attr_name="q", null=True)
    secrets = Json(attr_name="sx", default=list)  # [id, end or null], newest first
    sealed = Json(attr_name="sv", null=True)  # by id
    shards = Count(attr_name="sh", default=1)  # the most that it has ever had
    paused = BooleanAttribute(attr_name="p", null=True)
    # Resuming all raises this on EVERY_LANE, which lifts each pause that was set under a lower one.
    resumes = Count(attr_name="rs", null=True)
    deleted = BooleanAttribute(attr_name="x", null=True)
    created_at = Instant(attr_name="ca", null=True)
    updated_at = Instant(attr_name="ua", null=True)

    # Only of EVERY_LANE. Release 1.0 stored neither. The next put or delete of a destination does.
    polled = Json(attr_name="po", null=True)  # by lane, the shards that may have rows with no wake note
    in_use = Count(attr_name="n", null=True)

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
        return {"url": self.url, "sender": self.sender, "reply_to": self.reply_to, "queue_url": self.queue_url}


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
        """Read on first use, since few ask for it."""
        if EVERY_LANE not in self._learned:
            stored = table.read(Learned, Learned.of(EVERY_LANE).pk, Learned.SK)
            if stored and stored.readable:
                self._learned[EVERY_LANE] = stored
        return self.learned(EVERY_LANE)

    def has_own_pause(self, destination: Destination) -> bool:
        return bool(destination.paused) and destination.resumes in (None, self.every.resumes or 0)

    def is_paused(self, name: str) -> bool:
        return bool(self.every.paused) or (name in self.destinations and self.has_own_pause(self.destinations[name]))

    def pages(self, name: str) -> bool:
        return not (name in self.destinations and self.destinations[name].pages_nobody)

    def shards(self, name: str) -> int:
        """All that may hold a row."""
        row = self.every if _is_built_in(name) else self.destinations.get(name) or self.damaged.get(name)
        # A destination made since these were read surely has a first shard, and perhaps no other.
        return max(1, row.shards) if row else 1

    def shards_of(self, names: Iterable[str]) -> list[Shard]:
        return [Shard(name, number) for name in names for number in range(self.shards(name))]

    def shard_for(self, name: str, id: str) -> int:
        """Choose a new row's shard, among as many as the lane's present rate needs."""
        destination = self.destinations.get(name)
        return keys.shard_of(id, pacing.shards_for(destination.rate_per_second) if destination else self.shards(name))

    def in_use(self) -> list[Destination]:
        return [destination for _, destination in sorted(self.destinations.items()) if not destination.deleted]


def _is_built_in(name: str) -> bool:
    return name.startswith("_")


def read(runtime: Runtime, names: Iterable[str]) -> Lanes:
    """The named destinations, and those that they report to."""
    asked = {EVERY_LANE, *(name for name in names if not _is_built_in(name))}
    rows = _fetch(asked, asked - {EVERY_LANE})
    reporting = (row for row in rows if isinstance(row, Destination) and row.readable and row.reports)
    more = {row.reports["destination"] for row in reporting} - asked
    return _gathered(runtime, rows + _fetch(more, more))


def unannounced_shards(built_in: Iterable[str]) -> list[Shard]:
    """Return the shards in which an earlier release may have stored rows with no wake note."""
    every = table.read(Destination, Destination.KIND, EVERY_LANE)
    counts = every.polled if every and every.polled is not None else shard_counts()
    counts = counts | dict.fromkeys(built_in, counts.get(EVERY_LANE, 1))
    return [Shard(name, number) for name, count in counts.items() if name != EVERY_LANE for number in range(count)]


def shard_counts() -> dict[str, int]:
    """Return the number of shards of every destination, and under EVERY_LANE that of the built-in lanes."""
    return {EVERY_LANE: 1} | {row.name: max(1, row.shards) for row in rows_after("", None)}


def read_page(runtime: Runtime, *, after: str = "", most: int | None = None) -> tuple[Lanes, str | None]:
    """Destinations in the order of their names, deleted ones too; and the last name, if more may follow."""
    rows = rows_after(after, most)
    last = rows[-1].name if len(rows) == most else None
    return _gathered(runtime, [*rows, *_fetch({EVERY_LANE}, {EVERY_LANE, *(row.name for row in rows)})]), last


def rows_after(name: str, most: int | None) -> list[Destination]:
    following = Destination.sk > name if name else None
    return list(Destination.query(Destination.KIND, following, limit=most, consistent_read=True))


def names_from(prefix: str, most: int) -> list[str]:
    """Of the destinations in use that start so."""
    rows = Destination.query(Destination.KIND, Destination.sk.startswith(prefix), consistent_read=True, page_size=most)
    return list(islice((row.name for row in rows if not row.deleted), most))


def _fetch(destinations: set[str], learned: set[str]) -> list[Item]:
    wanted = [(Destination.KIND, name) for name in destinations]
    wanted += [(Learned.of(name).pk, Learned.SK) for name in learned]
    return list(Item.batch_get(wanted, consistent_read=True))


def _gathered(runtime: Runtime, rows: list[Item]) -> Lanes:
    whole = table.readable(runtime, rows)
    stored = {row.name: row for row in rows if isinstance(row, Destination)}
    every = stored.pop(EVERY_LANE, Destination(Destination.KIND, EVERY_LANE))
    return Lanes(
        every,
        {name: row for name, row in stored.items() if row.readable},
        {name: row for name, row in stored.items() if not row.readable},
        {row.id: row for row in whole if isinstance(row, Learned)},
    )
