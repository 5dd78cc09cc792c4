"""The one way to write rows: together, and each on condition that its version is still the one that was read.

A save has two stages. First it announces the rows, with purge markers and notes. Those are separate writes, since
a transaction would double their price, and one that is left without its row only causes a needless look. Then it
commits the rows themselves, all or none.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import wraps
from typing import Any, Literal, ParamSpec, TypeVar, cast

from pynamodb.exceptions import PynamoDBException, TransactWriteError
from pynamodb.expressions.condition import Condition
from pynamodb.expressions.operand import Path
from pynamodb.expressions.update import Action
from pynamodb.transactions import TransactWrite

from duework_core.domain import states
from duework_core.domain.times import after
from duework_core.runtime.rehearsal import Rehearsal
from duework_core.runtime.services import Runtime
from duework_core.runtime.telemetry import aws_code
from duework_core.store import binding, earlier_formats, table, trouble_notes, wake_notes
from duework_core.store.items import FORMAT, MAIN, ContentItem, IndexRow, Item, Marker, Retained, Shard, lane_of
from duework_core.store.record import Change, Record

T = TypeVar("T", bound=Item)
R = TypeVar("R", bound=Record)
P = ParamSpec("P")
V = TypeVar("V")

# Every write is billed on the whole item, so larger content gets an item of its own.
INLINE_CONTENT_BYTES = 1024
_TRIES = 8
_BUSY = {"TransactionConflict", "TransactionConflictException", "ThrottlingError", "ProvisionedThroughputExceeded"}


class LostRace(Exception):
    """A row is no longer as it was read, so none of the rows was written."""


@dataclass(frozen=True)
class Guard:
    """A condition on another row, checked in the same transaction."""

    pk: str
    condition: Condition


@dataclass(frozen=True)
class Update:
    """A change to a row that has no version to compare, in the same transaction. With no actions, it deletes."""

    item: Item
    condition: Condition
    actions: Sequence[Action] | None


def retry_lost_race(function: Callable[P, V]) -> Callable[P, V]:
    """Decorate a function that reads, decides and saves, so that it runs again when it loses a race."""

    @wraps(function)
    def run(*args: P.args, **kwargs: P.kwargs) -> V:
        for _ in range(_TRIES - 1):
            try:
                return function(*args, **kwargs)
            except LostRace:
                continue
        return function(*args, **kwargs)

    return run


def failed_its_condition(error: PynamoDBException) -> bool:
    return bool(_codes(error) & {"ConditionalCheckFailed", "ConditionalCheckFailedException"})


def _codes(error: PynamoDBException) -> set[str | None]:
    reasons = getattr(error.cause, "cancellation_reasons", []) if isinstance(error, TransactWriteError) else []
    return {reason.code for reason in reasons if reason} or {aws_code(error)}


def mark_for_purge(item: Item, at: datetime) -> None:
    """Have the purge look at `item` once `at` has passed."""
    Marker.of(item, at).save()


def save(runtime: Runtime, row: T, *others: Item, guard: Guard | None = None, updates: Sequence[Update] = ()) -> T:
    """Announce and then commit new rows and changed copies. Return the first as it is now stored, or raise LostRace."""
    return cast(T, _save_all(runtime, [row, *others], guard, updates)[0])


def save_change(runtime: Runtime, change: Change[R], *others: Item, updates: Sequence[Update] = ()) -> Change[R]:
    """Save a record together with what its transition made, and return them as they are now stored."""
    row, *rest = _save_all(runtime, [*change.rows, *others], None, updates)
    return Change(cast(R, row), cast(list[Record], rest[: len(change.made)]))


@dataclass(frozen=True)
class _Write:
    verb: Literal["save", "update", "delete"]
    item: Item
    condition: Condition | None = None

    def arguments(self) -> dict[str, Any]:
        if self.verb != "update":
            return {"condition": self.condition}
        # Only what changed, and absolute values: attributes of a later release survive, and a resend is safe.
        fields = self.item.get_attributes()
        values = {field.attr_name: (field, getattr(self.item, name)) for name, field in fields.items()}
        actions: list[Action] = []
        for name in sorted({fields[name].attr_name for name in self.item.changed_fields} | self.item.outdated):
            field, value = values.get(name, (None, None))
            actions.append(Path(name).remove() if field is None or value is None else field.set(value))
        return {"actions": actions, "condition": self.condition}


def _save_all(runtime: Runtime, rows: list[Item], guard: Guard | None, updates: Sequence[Update]) -> list[Item]:
    if runtime.rehearsal:
        return _rehearse(runtime.rehearsal, rows, updates)
    write_id = runtime.token()
    writes_by_row = [_writes_for(row, write_id, now=runtime.now()) for row in rows]
    for own, *_ in writes_by_row:
        _announce(runtime, own)
    _commit(runtime, [write for writes in writes_by_row for write in writes], guard, updates)
    return [own.item.as_stored() for own, *_ in writes_by_row]


def _rehearse(rehearsal: Rehearsal, rows: list[Item], updates: Sequence[Update]) -> list[Item]:
    stored = [row.as_stored() for row in rows]
    for row in (row for row in stored if isinstance(row, Record)):
        if row.version is None:
            rehearsal.new_pks.add(row.pk)
        row.version = (row.version or 0) + 1
        row.derive()
        rehearsal.records[row.pk] = row
    rehearsal.updates.extend(updates)
    return stored


def _writes_for(item: Item, write_id: str, *, now: datetime) -> list[_Write]:
    """Return the row's own write, and then any for its content."""
    if isinstance(item, Marker):
        return [_Write("save", item)]
    is_new = item.version is None
    row = item.copy()
    row.version = (item.version or 0) + 1
    row.write_id = write_id
    if not earlier_formats.is_leased_by_earlier_release(item, now):
        row.format = FORMAT
    row.derive()
    apart: list[_Write] = []
    if isinstance(row, Record) and (is_new or row.changed_fields & {"content", "content_apart"}):
        if row.content and len(row.content.encode()) > INLINE_CONTENT_BYTES:
            apart = [_Write("save", ContentItem(row.pk, ContentItem.SK, text=row.content))]
            row.content = None
            row.content_apart = True
        elif "content_apart" in row.changed_fields:
            apart = [_Write("delete", ContentItem(row.pk, ContentItem.SK))]
    if is_new:
        return [_Write("save", row, Item.pk.does_not_exist() | (Item.ttl <= now)), *apart]
    return [_Write("update", row, Item.version == item.version), *apart]


def _announce(runtime: Runtime, write: _Write) -> None:
    """Tell the purge of a row that ends, passes of one that moves in an index, and the status of one that fails."""
    row = write.item
    changed = write.item.changed_fields
    if others := row.announcements(runtime.settings.retention):
        runtime.threads.each(lambda each: each.save(), others)
    if isinstance(row, Retained) and row.ended_at and (write.verb == "save" or "ended_at" in changed):
        mark_for_purge(row, row.ended_at + runtime.settings.retention.shortest)
    if isinstance(row, Record) and (partition := row.open_key or row.due_key):
        indexed_by = {"due_key", "open_key", "open_at" if row.open_key else "wake_at"}
        if "state" in changed and row.state in (states.FAILED, states.UNKNOWN):
            trouble_notes.note(runtime, row.destination, now=runtime.now())
        if changed & indexed_by:
            shard = Shard(lane_of(partition), row.shard)
            wake_notes.announce(runtime, shard, max(row.open_at or row.wake_at, runtime.now()))


def _commit(runtime: Runtime, writes: list[_Write], guard: Guard | None, updates: Sequence[Update]) -> None:
    """Make all of the writes or none. Raise LostRace if a condition fails."""
    try:
        _send_when_free(runtime, writes, guard, updates)
    except PynamoDBException as error:
        if not failed_its_condition(error):
            raise
        # The SDK resends a write whose response was lost, and it then fails its own condition.
        first = writes[0].item
        stored = table.read(IndexRow, first.pk, first.sk)
        if not (stored and stored.write_id == first.write_id):
            runtime.meter.count("TransitionConflicts")
            raise LostRace from None


def _send_when_free(runtime: Runtime, writes: list[_Write], guard: Guard | None, updates: Sequence[Update]) -> None:
    """Send the writes, with backoff while another transaction holds their rows. The SDK does not retry that."""
    for tries in range(_TRIES - 1):
        try:
            return _send(writes, guard, updates)
        except PynamoDBException as error:
            if not _codes(error) <= _BUSY:
                raise
        runtime.clock.sleep_until(after(runtime.now(), runtime.random.uniform(0, 0.02 * 2**tries)))
    return _send(writes, guard, updates)


def _send(writes: list[_Write], guard: Guard | None, updates: Sequence[Update]) -> None:
    if len(writes) == 1 and guard is None and not updates:
        [write] = writes
        if write.verb == "update":  # on a bare key, since Model.update empties and refills its object
            Item(write.item.pk, write.item.sk).update(**write.arguments())
        else:
            write.item.save(**write.arguments())
        return
    with TransactWrite(connection=binding.connection()) as transaction:
        if guard:
            transaction.condition_check(Item, guard.pk, MAIN, guard.condition)
        for write in writes:
            getattr(transaction, write.verb)(write.item, **write.arguments())
        for update in updates:
            if update.actions is None:
                transaction.delete(update.item, update.condition)
            else:
                transaction.update(update.item, list(update.actions), update.condition)
