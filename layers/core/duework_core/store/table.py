"""Consistent reads, and the one way to write: conditional on the version that was read."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import wraps
from random import Random
from typing import Any, ParamSpec, TypeVar

from pynamodb.exceptions import DoesNotExist, PynamoDBException, TransactWriteError
from pynamodb.expressions.condition import Condition
from pynamodb.expressions.update import Action
from pynamodb.transactions import TransactWrite

from duework_core.clock import Clock
from duework_core.domain.problems import conflict
from duework_core.domain.times import after
from duework_core.settings import Settings
from duework_core.store.items import MAIN, RECORDS, UNREADABLE, ContentItem, Item, Kept, Marker, Record
from duework_core.telemetry import Meter, aws_code

T = TypeVar("T", bound=Item)
R = TypeVar("R", bound=Record)
P = ParamSpec("P")
V = TypeVar("V")

# Every write is billed on the whole item, so larger content gets an item of its own.
INLINE_CONTENT_BYTES = 1024
_TRIES = 8
_BUSY = {
    "TransactionConflict",
    "TransactionConflictException",
    "ThrottlingError",
    "ProvisionedThroughputExceeded",
}


class Conflict(Exception):
    """The row is no longer as it was read. Nothing was written."""


@dataclass(frozen=True)
class Guard:
    """A condition on another row, checked in the same transaction."""

    kind: type[Record]
    id: str
    condition: Condition


def rereading(step: Callable[P, V]) -> Callable[P, V]:
    """Runs a step that reads, decides and commits again when it loses a race."""

    @wraps(step)
    def run(*args: P.args, **kwargs: P.kwargs) -> V:
        for _ in range(_TRIES - 1):
            try:
                return step(*args, **kwargs)
            except Conflict:
                continue
        return step(*args, **kwargs)

    return run


def lost_race(error: PynamoDBException) -> bool:
    return bool(_codes(error) & {"ConditionalCheckFailed", "ConditionalCheckFailedException"})


def _codes(error: PynamoDBException) -> set[str | None]:
    reasons = getattr(error.cause, "cancellation_reasons", []) if isinstance(error, TransactWriteError) else []
    return {reason.code for reason in reasons if reason} or {aws_code(error)}


class Table:
    def __init__(self, settings: Settings, client: Any, clock: Clock, random: Random, meter: Meter) -> None:
        self.settings = settings
        self.clock = clock
        self.random = random
        self._meter = meter
        # PynamoDB would build a client for each class, and another for transactions. They all share ours.
        Item.Meta.table_name = settings.table
        Record._connection = None
        Item._connection = Record._get_connection()
        self._connection = Item._connection.connection
        self._connection._client = client

    def token(self) -> str:
        return f"{self.random.getrandbits(48):012x}"

    def read(self, kind: type[T], pk: str, sk: str) -> T | None:
        try:
            return kind.get(pk, sk, consistent_read=True)
        except DoesNotExist:
            return None

    def get(self, kind: type[R], id: str) -> R | None:
        record = self.read(kind, kind.pk_of(id), MAIN)
        if record and record.state == UNREADABLE:
            raise conflict("unreadable", f"The {kind.KIND} is damaged, or in the format of a later release.")
        return record if record and self.is_live(record) else None

    def get_many(self, kind: type[R], ids: Iterable[str]) -> list[R]:
        """Those that exist and can be read, once each, in the order asked."""
        wanted = [(kind.pk_of(id), MAIN) for id in dict.fromkeys(ids)]
        rows = list(kind.batch_get(wanted, consistent_read=True))
        found = {record.pk: record for record in rows if record.state != UNREADABLE}
        self._meter.count("Errors", len(rows) - len(found))
        return [found[pk] for pk, _ in wanted if pk in found and self.is_live(found[pk])]

    def records(self, pks: Sequence[str]) -> list[Record]:
        """The rows that an index nominated, of any kind that this release knows."""
        names = [pk.partition("#") for pk in pks]
        found = {
            record.pk: record
            for name, kind in RECORDS.items()
            for record in self.get_many(kind, (id for prefix, _, id in names if prefix == name))
        }
        return [found[pk] for pk in pks if pk in found]

    def is_live(self, item: Item) -> bool:
        """TTL can run days late, so a row past its time counts as gone."""
        return item.ttl is None or self.clock.now() < item.ttl

    def content(self, record: Record) -> str | None:
        if record.content is None and record.content_apart:
            item = self.read(ContentItem, record.pk, ContentItem.SK)
            return item.text if item else None
        return record.content

    def mark(self, item: Item, at: datetime) -> None:
        """Have the purge look at `item` once `at` has passed. TTL is in whole seconds, so round up."""
        Marker(item.pk, Marker.PREFIX + item.sk, ttl=after(at, 0.999)).save()

    def commit(self, item: T, *others: Item, guard: Guard | None = None) -> T:
        """Write new items and changed copies, all or none. Raises Conflict if any is not as it was read."""
        stamp = self.token()
        items: list[Item] = [item, *others]
        writes = [write for each in items for write in self._stage(each, stamp)]
        for attempt in range(_TRIES):
            try:
                self._send(writes, guard)
                break
            except PynamoDBException as error:
                if lost_race(error):
                    # The SDK resends a write whose response was lost, and it then fails its own condition.
                    stored = self.read(Item, item.pk, item.sk)
                    if stored and stored.stamp == stamp:
                        break
                    self._meter.count("TransitionConflicts")
                    raise Conflict from None
                if not _codes(error) <= _BUSY or attempt == _TRIES - 1:
                    raise
                self.clock.sleep_until(after(self.clock.now(), self.random.uniform(0, 0.02 * 2**attempt)))
        for each, write in zip(items, (w for w in writes if w.condition is not None), strict=True):
            each.attribute_values, each.dirty = write.item.attribute_values, frozenset()
        return item

    def _stage(self, item: Item, stamp: str) -> list["_Write"]:
        is_new = item.version is None
        if isinstance(item, Kept) and item.ended_at and (is_new or "ended_at" in item.dirty):
            # Before the end, so that no crash leaves an ended row that the purge never hears of.
            retention = self.settings.retention
            self.mark(item, item.ended_at + min(retention.content, retention.transport))
        staged = item.changed(version=(item.version or 0) + 1, stamp=stamp, **item.index_keys())
        extra: list[_Write] = []
        if isinstance(staged, Record) and (is_new or staged.dirty & {"content", "content_apart"}):
            if staged.content and len(staged.content.encode()) > INLINE_CONTENT_BYTES:
                extra = [_Write("save", ContentItem(item.pk, ContentItem.SK, text=staged.content))]
                staged = staged.changed(content=None, content_apart=True)
            elif "content_apart" in staged.dirty:
                extra = [_Write("delete", ContentItem(item.pk, ContentItem.SK))]
        if is_new:
            return [_Write("save", staged, Item.pk.does_not_exist() | (Item.ttl <= self.clock.now())), *extra]
        return [_Write("update", staged, Item.version == item.version), *extra]

    def _send(self, writes: list["_Write"], guard: Guard | None) -> None:
        if len(writes) == 1 and guard is None:
            item, arguments = writes[0].item, writes[0].arguments()
            if writes[0].verb == "update":  # Model.update would have the whole item sent back, and parse it
                self._connection.update_item(self.settings.table, item.pk, item.sk, **arguments)
            else:
                item.save(**arguments)
            return
        with TransactWrite(connection=self._connection) as transaction:
            if guard:
                transaction.condition_check(guard.kind, guard.kind.pk_of(guard.id), MAIN, guard.condition)
            for write in writes:
                getattr(transaction, write.verb)(write.item, **write.arguments())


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
