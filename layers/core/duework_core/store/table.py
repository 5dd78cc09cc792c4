"""Consistent reads, and the one way to write: conditional on the version that was read."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from pynamodb.exceptions import DoesNotExist, PynamoDBException, TransactWriteError
from pynamodb.expressions.condition import Condition
from pynamodb.expressions.update import Action
from pynamodb.transactions import TransactWrite

from duework_core.domain.errors import unreadable
from duework_core.domain.times import after
from duework_core.runtime.services import Runtime
from duework_core.runtime.telemetry import aws_code
from duework_core.store import binding, wakes
from duework_core.store.items import MAIN, ContentItem, Glimpse, Item, Kept, Marker, Record, Shard, lane_of

T = TypeVar("T", bound=Item)
R = TypeVar("R", bound=Record)
P = ParamSpec("P")
V = TypeVar("V")

# Every write is billed on the whole item, so larger content gets an item of its own.
INLINE_CONTENT_BYTES = 1024
_TRIES = 8
_BUSY = {"TransactionConflict", "TransactionConflictException", "ThrottlingError", "ProvisionedThroughputExceeded"}


class LostRace(Exception):
    """The row is no longer as it was read. Nothing was written."""


@dataclass(frozen=True)
class Guard:
    """A condition on another row, checked in the same transaction."""

    pk: str
    condition: Condition


@dataclass(frozen=True)
class Effect:
    """A change to a row that has no version to compare, in the same transaction. With no actions, it deletes."""

    item: Item
    condition: Condition
    actions: Sequence[Action] | None


def rereading(step: Callable[P, V]) -> Callable[P, V]:
    """Runs a step that reads, decides and commits again when it loses a race."""

    @wraps(step)
    def run(*args: P.args, **kwargs: P.kwargs) -> V:
        for _ in range(_TRIES - 1):
            try:
                return step(*args, **kwargs)
            except LostRace:
                continue
        return step(*args, **kwargs)

    return run


def failed_its_condition(error: PynamoDBException) -> bool:
    return bool(_codes(error) & {"ConditionalCheckFailed", "ConditionalCheckFailedException"})


def _codes(error: PynamoDBException) -> set[str | None]:
    reasons = getattr(error.cause, "cancellation_reasons", []) if isinstance(error, TransactWriteError) else []
    return {reason.code for reason in reasons if reason} or {aws_code(error)}


# Reading


def read(kind: type[T], pk: str, sk: str) -> T | None:
    try:
        return kind.get(pk, sk, consistent_read=True)
    except DoesNotExist:
        return None


def get(runtime: Runtime, kind: type[R], id: str) -> R | None:
    record = read(kind, kind.pk_of(id), MAIN)
    if record and not readable(runtime, [record]):
        raise unreadable(kind.KIND)
    return record if record and is_live(runtime, record) else None


def get_many(runtime: Runtime, kind: type[R], ids: Iterable[str]) -> list[R]:
    """Those that exist and can be read, once each, in the order asked."""
    found = records(runtime, [kind.pk_of(id) for id in ids])
    return [record for record in readable(runtime, found) if isinstance(record, kind)]


def records(runtime: Runtime, pks: Sequence[str]) -> list[Record]:
    """Those that exist, of any kind that this release knows, whether or not they can be read."""
    wanted = [(pk, MAIN) for pk in dict.fromkeys(pks)]
    found = {row.pk: row for row in Item.batch_get(wanted, consistent_read=True) if isinstance(row, Record)}
    return [found[pk] for pk, _ in wanted if pk in found and is_live(runtime, found[pk])]


def readable(runtime: Runtime, items: Iterable[T]) -> list[T]:
    """Logs each of the others."""
    kept = []
    for item in items:
        if item.readable:
            kept.append(item)
        else:
            runtime.meter.count("Errors")
            runtime.log.error("unreadable row", extra={"error": "Unreadable", "id": item.id or item.sk, "pk": item.pk})
    return kept


def is_live(runtime: Runtime, item: Item) -> bool:
    """TTL can run days late, so a row past its time counts as gone."""
    return item.ttl is None or runtime.now() < item.ttl


def content(record: Record) -> str | None:
    if record.content is None and record.content_apart:
        item = read(ContentItem, record.pk, ContentItem.SK)
        if item and not item.readable:
            raise unreadable(record.KIND)
        return item.text if item else None
    return record.content


# Writing


def mark(item: Item, at: datetime) -> None:
    """Have the purge look at `item` once `at` has passed."""
    Marker.of(item, at).save()


def commit(runtime: Runtime, item: T, *others: Item, guard: Guard | None = None, effects: Sequence[Effect] = ()) -> T:
    """Write new items and changed copies, all or none. Raises LostRace if any is not as it was read."""
    stamp = runtime.token()
    items: list[Item] = [item, *others]
    staged = [_stage(runtime, each, stamp) for each in items]
    try:
        _send_when_free(runtime, [write for writes in staged for write in writes], guard, effects)
    except PynamoDBException as error:
        if not failed_its_condition(error):
            raise
        # The SDK resends a write whose response was lost, and it then fails its own condition.
        stored = read(Glimpse, item.pk, item.sk)
        if not (stored and stored.stamp == stamp):
            runtime.meter.count("TransitionConflicts")
            raise LostRace from None
    for each, (write, *_) in zip(items, staged, strict=True):
        each.attribute_values, each.dirty = write.item.attribute_values, frozenset()
    return item


@dataclass(frozen=True)
class _Write:
    verb: str
    item: Item
    condition: Condition | None = None

    def arguments(self) -> dict[str, Any]:
        if self.verb != "update":
            return {"condition": self.condition}
        # Only what changed, and absolute values: attributes of a later release survive, and a resend is safe.
        attributes = self.item.get_attributes()
        values = ((attributes[name], getattr(self.item, name)) for name in sorted(self.item.dirty))
        actions: list[Action] = [field.remove() if value is None else field.set(value) for field, value in values]
        return {"actions": actions, "condition": self.condition}


def _stage(runtime: Runtime, item: Item, stamp: str) -> list[_Write]:
    """The item's own write, and then any for its content."""
    if isinstance(item, Marker):
        return [_Write("save", item)]
    is_new = item.version is None
    if isinstance(item, Kept) and item.ended_at and (is_new or "ended_at" in item.dirty):
        # Before the end, so that no crash leaves an ended row that the purge never hears of.
        mark(item, item.ended_at + runtime.settings.retention.shortest)
    staged = item.changed(version=(item.version or 0) + 1, stamp=stamp, **item.derived())
    if isinstance(staged, Record):
        _announce(runtime, staged)
    apart: list[_Write] = []
    if isinstance(staged, Record) and (is_new or staged.dirty & {"content", "content_apart"}):
        if staged.content and len(staged.content.encode()) > INLINE_CONTENT_BYTES:
            apart = [_Write("save", ContentItem(item.pk, ContentItem.SK, text=staged.content))]
            staged = staged.changed(content=None, content_apart=True)
        elif "content_apart" in staged.dirty:
            apart = [_Write("delete", ContentItem(item.pk, ContentItem.SK))]
    if is_new:
        return [_Write("save", staged, Item.pk.does_not_exist() | (Item.ttl <= runtime.now())), *apart]
    return [_Write("update", staged, Item.version == item.version), *apart]


def _announce(runtime: Runtime, record: Record) -> None:
    """Write a wake note for a row that has moved in an index, before the row itself, so that no crash hides it."""
    partition = record.open_key or record.due_key
    if partition and record.dirty & {"open_key", "open_at" if record.open_key else "wake_at", "due_key"}:
        shard = Shard(lane_of(partition), record.shard)
        wakes.announce(runtime, shard, max(record.open_at or record.wake_at, runtime.now()))


def _send_when_free(runtime: Runtime, writes: list[_Write], guard: Guard | None, effects: Sequence[Effect]) -> None:
    """A conflict with another transaction is no lost race, and the SDK does not retry it."""
    for tries in range(_TRIES - 1):
        try:
            return _send(runtime, writes, guard, effects)
        except PynamoDBException as error:
            if not _codes(error) <= _BUSY:
                raise
        runtime.clock.sleep_until(after(runtime.now(), runtime.random.uniform(0, 0.02 * 2**tries)))
    return _send(runtime, writes, guard, effects)


def _send(runtime: Runtime, writes: list[_Write], guard: Guard | None, effects: Sequence[Effect]) -> None:
    if len(writes) == 1 and guard is None and not effects:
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
        for effect in effects:
            if effect.actions is None:
                transaction.delete(effect.item, effect.condition)
            else:
                transaction.update(effect.item, list(effect.actions), effect.condition)
