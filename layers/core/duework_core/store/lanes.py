"""A snapshot of the lanes that one request, pass or batch works with: their destinations, hints and calendars."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from duework_core.domain import keys, pacing
from duework_core.domain.calendar_history import CalendarHistory
from duework_core.domain.times import END_OF_TIME, EPOCH
from duework_core.runtime.services import Runtime
from duework_core.store import calendars, destinations, earlier_formats, restores, table
from duework_core.store.calendars import StoredCalendar
from duework_core.store.destinations import EVERY_LANE, Destination
from duework_core.store.hints import DestinationState, TickState
from duework_core.store.items import Damaged, Item, Shard
from duework_core.store.record import Record


@dataclass
class Lanes:
    stack_row: Destination  # the row of EVERY_LANE, with what holds for the whole stack
    destinations: dict[str, Destination]  # deleted ones too: their rows must still be seen
    damaged: dict[str, Damaged]  # nothing is sent to these, but their work still shows in the age
    _hints: dict[str, DestinationState]
    _calendars: dict[str, StoredCalendar | Damaged | None] = field(default_factory=dict)
    _histories: dict[str, tuple[datetime, CalendarHistory]] = field(default_factory=dict)
    _tick_state: TickState | None = None

    def calendar(self, name: str) -> StoredCalendar | Damaged | None:
        """Return a calendar, which is read on first use."""
        if name not in self._calendars:
            self._calendars[name] = calendars.read(name)
        return self._calendars[name]

    def calendar_history(self, name: str | None, since: datetime) -> CalendarHistory | None:
        """Return a calendar as it has been from `since` on. Raise if it is damaged."""
        stored = table.checked(self.calendar(name)) if name else None
        if stored is None:
            return None
        read_since, history = self._histories.get(stored.id, (END_OF_TIME, None))
        if since < read_since:
            history = calendars.history(stored, since)
            self._histories[stored.id] = (since, history)
        return history

    def hints(self, name: str) -> DestinationState:
        if name not in self._hints:
            self._hints[name] = hints = DestinationState.of(name)
            hints.throttled_until = earlier_formats.throttled_until(self.destinations.get(name))
        return self._hints[name]

    @property
    def tick_state(self) -> TickState:
        """Return what ticks have recorded, which is read on first use."""
        if self._tick_state is None:
            blank = TickState.of(EVERY_LANE)
            blank.last_pass_at = earlier_formats.last_pass_at(self.stack_row)
            stored = table.read_even_damaged(TickState, blank.pk, blank.sk)
            self._tick_state = stored if isinstance(stored, TickState) else blank
        return self._tick_state

    @property
    def generation(self) -> int | None:
        """Return the generation for new work. One read can see a new destination, and still an older stack row."""
        return max(row.generation or 0 for row in (self.stack_row, *self.destinations.values())) or None

    def was_replaced(self, name: str, record: Record) -> bool:
        """Say whether the destination that a record names was deleted, and its name now stands for another."""
        return name in self.destinations and self.destinations[name].is_newer_than(record)

    def has_own_pause(self, destination: Destination) -> bool:
        return bool(destination.paused) and destination.resume_count == (self.stack_row.resume_count or 0)

    def is_paused(self, name: str) -> bool:
        return bool(self.stack_row.paused) or (
            name in self.destinations and self.has_own_pause(self.destinations[name])
        )

    @property
    def is_restoring(self) -> bool:
        """Say whether a restore is unfinished. Until then nothing is sent, no hold expires and no rule runs (G17)."""
        return bool(self.stack_row.restoring)

    @cached_property
    def backup_at(self) -> datetime:
        """Return the time of the backup that this stack was restored from, which is read on first use."""
        restore = restores.read()
        return min(restore.backup_at, restore.ran_until) if restore else EPOCH

    def earliest(self, now: datetime) -> datetime:
        """Return the earliest time at which a request may first have been made. Only what is before that is past.

        During a restore, callers repeat what they asked for since the backup, perhaps hours later.
        """
        return min(now, self.backup_at) if self.is_restoring else now

    @property
    def number_floor(self) -> int:
        return self.stack_row.number_floor or 0

    def overlaps_old_stack(self, due_at: datetime, *, now: datetime) -> bool:
        """Say whether a new reminder may be one that the stack that this one was restored from has also made."""
        ran_until = self.stack_row.ran_until
        return self.is_restoring or (ran_until is not None and due_at <= ran_until and due_at < now)

    def parks_unknown(self, name: str) -> bool:
        """Say whether an unknown outcome at this destination waits for a person."""
        return name in self.damaged or (name in self.destinations and self.destinations[name].on_unknown == "hold")

    def raises_alarms(self, name: str) -> bool:
        """Say whether the lane's troubles count toward the alarms."""
        return not (name in self.destinations and self.destinations[name].pages_nobody)

    def shards(self, name: str) -> int:
        """Return the number of the lane's shards that may hold a row."""
        row = self.stack_row if _is_built_in(name) else self.destinations.get(name) or self.damaged.get(name)
        # A destination made since these were read surely has a first shard, and perhaps no other.
        return max(1, destinations.salvaged(row).shards) if row else 1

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


def read_lanes(runtime: Runtime, names: Iterable[str]) -> Lanes:
    """Read the named destinations, and those that they report to."""
    asked = {name for name in names if not _is_built_in(name)}
    rows = _read_rows({EVERY_LANE, *asked}, hints_of=asked)
    reports = (row.reports for row in rows if isinstance(row, Destination))
    more = {each["destination"] for each in reports if each} - asked
    return _lanes_of(runtime, rows + _read_rows(more, hints_of=more))


def read_lanes_page(runtime: Runtime, *, after: str = "", limit: int | None = None) -> tuple[Lanes, str | None]:
    """Read destinations in the order of their names, deleted ones too. Also return the last name if more may follow."""
    rows = destinations.stored_after(after, limit)
    last = rows[-1].sk if len(rows) == limit else None
    others = _read_rows({EVERY_LANE}, hints_of={row.sk for row in rows} - {EVERY_LANE})
    return _lanes_of(runtime, [*rows, *others]), last


def _read_rows(names: set[str], *, hints_of: set[str]) -> list[Item]:
    wanted = [(Destination.KIND, name) for name in names]
    wanted += [(DestinationState.of(name).pk, DestinationState.SK) for name in hints_of]
    return list(Item.batch_get(wanted, consistent_read=True))


def _lanes_of(runtime: Runtime, rows: list[Item]) -> Lanes:
    intact = table.intact(runtime, rows)
    stored = {row.name: row for row in intact if isinstance(row, Destination)}
    damaged = {row.sk: row for row in rows if isinstance(row, Damaged) and row.pk == Destination.KIND}
    stack_row = stored.pop(EVERY_LANE, None) or damaged.pop(EVERY_LANE, None) or Destination.new(EVERY_LANE)
    hints = {row.id: row for row in intact if isinstance(row, DestinationState)}
    return Lanes(destinations.salvaged(stack_row), stored, damaged, hints)
