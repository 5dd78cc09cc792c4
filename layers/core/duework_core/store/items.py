"""What all of the table's items share. Attribute names are stored format: see docs/internals/stored-format.md."""

from contextlib import suppress
from datetime import datetime
from typing import Any, ClassVar, NamedTuple, Self

from pynamodb.attributes import TTLAttribute, UnicodeAttribute
from pynamodb.indexes import GlobalSecondaryIndex, KeysOnlyProjection
from pynamodb.models import Model

from duework_core.domain.times import second_from, start_of
from duework_core.store.attributes import Instant, Integer, Json

FORMAT = 3  # the latest that this release reads
MAIN = "main"


class DueIndex(GlobalSecondaryIndex["IndexRow"]):
    class Meta:
        index_name = "due"
        projection = KeysOnlyProjection()

    due_key = UnicodeAttribute(hash_key=True, attr_name="dk")
    wake_at = Instant(range_key=True, attr_name="wa")


class OpenIndex(GlobalSecondaryIndex["IndexRow"]):
    class Meta:
        index_name = "open"
        projection = KeysOnlyProjection()

    open_key = UnicodeAttribute(hash_key=True, attr_name="ok")
    open_at = Instant(range_key=True, attr_name="oa")


class SubjectIndex(GlobalSecondaryIndex["IndexRow"]):
    class Meta:
        index_name = "subject"
        projection = KeysOnlyProjection()

    subject = UnicodeAttribute(hash_key=True, attr_name="su")
    pk = UnicodeAttribute(range_key=True)


class ListIndex(GlobalSecondaryIndex["IndexRow"]):
    class Meta:
        index_name = "list"
        projection = KeysOnlyProjection()

    list_key = UnicodeAttribute(hash_key=True, attr_name="lk")
    pk = UnicodeAttribute(range_key=True)


class HistoryIndex(GlobalSecondaryIndex["IndexRow"]):
    """Its keys are attributes that every release has stored, so DynamoDB itself adds the earlier reminders."""

    class Meta:
        index_name = "history"
        projection = KeysOnlyProjection()

    destination = UnicodeAttribute(hash_key=True, attr_name="d")
    due_at = Instant(range_key=True, attr_name="da")


class Shard(NamedTuple):
    """One part of a lane. It has its own partitions in the due and the open index."""

    lane: str
    number: int


def due_key(lane: str, shard: int, *, postponed: bool) -> str:
    """Name one of a shard's two partitions in the due index.

    The second has the rows that are postponed: retries that wait for a failing destination, owners that threw an
    error, and release 1.0's leases, which gave it its name.
    """
    return f"{lane}#{shard}#leased" if postponed else f"{lane}#{shard}"


def open_key(lane: str, shard: int, group: str) -> str:
    return f"{lane}#{shard}#{group}"


def is_due_key(partition: str) -> bool:
    return partition.split("#")[2:] in ([], ["leased"])


def lane_of(partition: str) -> str:
    return partition.partition("#")[0]


_KINDS: dict[str, type["Item"]] = {}


class Item(Model):
    """The base of every row. The indexes are declared here, so that all kinds of row can share one connection."""

    class Meta:
        table_name = "duework"

    KIND: ClassVar[str]  # its pk, up to any "#"

    pk = UnicodeAttribute(hash_key=True)
    sk = UnicodeAttribute(range_key=True)
    format = Integer(attr_name="f", null=True, default_for_new=1)
    version = Integer(attr_name="v", null=True)  # None until it has been saved
    write_id = UnicodeAttribute(attr_name="w", null=True)  # lets a write whose response was lost recognise itself
    ttl = TTLAttribute(null=True)

    due_key = UnicodeAttribute(attr_name="dk", null=True)
    wake_at = Instant(attr_name="wa", null=True)  # when a pass should next look at it
    open_key = UnicodeAttribute(attr_name="ok", null=True)
    open_at = Instant(attr_name="oa", null=True)
    subject = UnicodeAttribute(attr_name="su", null=True)
    list_key = UnicodeAttribute(attr_name="lk", null=True)

    by_wake = DueIndex()
    by_age = OpenIndex()
    by_subject = SubjectIndex()
    by_list = ListIndex()
    by_destination = HistoryIndex()

    readable = True
    _original: dict[str, Any] | None = None  # of a copy: the values of the row that it was first copied from

    def __init_subclass__(cls) -> None:
        if "KIND" in vars(cls):
            _KINDS[cls.KIND] = cls

    @classmethod
    def from_raw_data(cls, data: dict[str, Any]) -> Self:
        """Parse a row. A damaged or newer one comes back with `readable` false, so that it spoils no page."""
        if cls is Item:  # one read may ask for several kinds
            return _kind_of(data["pk"]["S"], data["sk"]["S"]).from_raw_data(data)  # type: ignore[return-value]
        with suppress(Exception):
            item = super().from_raw_data(data)
            if (item.format or 1) <= FORMAT and item.is_valid():
                return item
        return cls._unreadable(data)

    @classmethod
    def _unreadable(cls, data: dict[str, Any]) -> Self:
        """Return a row that is marked as unreadable, with those of its attributes that can still be parsed."""
        item = cls(data["pk"]["S"], data["sk"]["S"])
        item.readable = False
        for name, attribute in cls.get_attributes().items():
            with suppress(Exception):
                setattr(item, name, attribute.deserialize(attribute.get_value(data[attribute.attr_name])))
        return item

    def is_valid(self) -> bool:
        """Say whether it has all that the code will ask of it. PynamoDB checks that only when it saves."""
        return all(field.null or getattr(self, name) is not None for name, field in self.get_attributes().items())

    @property
    def kind(self) -> str:
        return self.pk.partition("#")[0]

    @property
    def id(self) -> str:
        return self.pk.partition("#")[2]

    def copy(self) -> Self:
        """Return a copy to change and save. Rows that were read are shared between threads, and never changed."""
        copy = object.__new__(type(self))  # Model.__init__ would work out every default, only to have it replaced
        copy.attribute_values = dict(self.attribute_values)
        copy._original = self._original or self.attribute_values
        return copy

    def as_stored(self) -> Self:
        """Return this row as a read would find it once its changes are saved."""
        stored = self.copy()
        stored._original = None
        return stored

    @property
    def changed_fields(self) -> set[str]:
        """Return the names of the attributes in which this copy differs from the row that was read."""
        original = self._original or self.attribute_values
        return {name for name, value in self.attribute_values.items() if value != original.get(name)}

    def derive(self) -> None:
        """Set the attributes that follow from the others, such as index keys. Every save calls this."""


def _kind_of(pk: str, sk: str) -> type[Item]:
    return Entry if "#" in sk else _KINDS.get(pk.partition("#")[0], IndexRow)


class Marker(Item):
    """A row whose removal by TTL tells the purge to look at the row that its key names. The stream has only keys."""

    PREFIX = "purge#"
    MANY = "many"  # release 1.1 wrote one marker for many records

    @classmethod
    def of(cls, item: Item, at: datetime) -> "Marker":
        return cls(item.pk, cls.PREFIX + item.sk, ttl=start_of(second_from(at)))

    @property
    def marked_keys(self) -> list[tuple[str, str]]:
        sk = self.sk.removeprefix(self.PREFIX)
        return [(pk, MAIN) for pk in self.pk.split(" ")[1:]] if sk == self.MANY else [(self.pk, sk)]


class ContentItem(Item):
    """The content of a record, where it is too large to be written again with each transition."""

    SK = "content"

    text = UnicodeAttribute(attr_name="c")


class Retained(Item):
    """A row that the purge archives and removes some time after it has ended."""

    ended_at = Instant(attr_name="ea", null=True)

    @property
    def retained_from(self) -> datetime:
        """Return the time that its outcome period counts from, once it has ended."""
        return self.ended_at


class IndexRow(Retained):
    """What an index or a scan shows of any row. That is enough to choose it, and never enough to act on."""

    state = UnicodeAttribute(attr_name="s", null=True)
    destination = UnicodeAttribute(attr_name="d", null=True)
    due_at = Instant(attr_name="da", null=True)  # only the history index shows it

    @property
    def indexed_at(self) -> datetime:
        """Return its time in the open or the due index, whichever showed it."""
        return self.open_at or self.wake_at


class Entry(Retained):
    """A fact that never changes: an audit entry, or a past revision, calendar or skipped span."""

    AUDIT = "audit"

    facts = Json[dict[str, Any]](attr_name="x")

    def is_valid(self) -> bool:
        return isinstance(self.facts, dict) and self.ended_at is not None
