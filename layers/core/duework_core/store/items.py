"""What all of the table's items share. Attribute names are stored format: see docs/internals/stored-format.md."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

from pynamodb.attributes import TTLAttribute, UnicodeAttribute
from pynamodb.indexes import GlobalSecondaryIndex, KeysOnlyProjection
from pynamodb.models import Model

from duework_core.domain import states
from duework_core.domain.retention import Retention
from duework_core.domain.times import second_from, start_of
from duework_core.store.attributes import Instant, Integer, Json

FORMAT = 4  # of every row that this release writes. It leaves a row of a later one alone.
MAIN = "main"

T = TypeVar("T", bound="Item")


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

    The second has the rows that are postponed: retries that wait for a failing destination, and owners that threw an
    error. Its name is stored, and so cannot change.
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
    format = Integer(attr_name="f", null=True, default_for_new=FORMAT)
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

    earlier_row: dict[str, Any] | None = None  # as it is stored, if that is in an earlier format
    outdated: frozenset[str] = frozenset()  # stored attributes that its next save must write again, or remove
    _original: dict[str, Any] | None = None  # of a copy: the values of the row that it was first copied from

    def __init_subclass__(cls) -> None:
        if "KIND" in vars(cls):
            _KINDS[cls.KIND] = cls

    @classmethod
    def from_raw_data(cls, data: dict[str, Any]) -> Self:
        """Parse a row. So that one bad row spoils no page, this may return a `Damaged`, which `table` deals with."""
        if cls is Item:  # one read may ask for several kinds
            return _kind_of(data["pk"]["S"], data["sk"]["S"]).from_raw_data(data)  # type: ignore[return-value]
        with suppress(Exception):
            if format_of(data) <= FORMAT:
                row = _upgraded(data)
                item = super().from_raw_data(row)
                item._note_changes(data, row)
                if item.is_valid():
                    return item
        return Damaged.from_raw_data(data)  # type: ignore[return-value]

    @classmethod
    def _parsed_in_part(cls, data: dict[str, Any]) -> Self:
        item = cls(data["pk"]["S"], data["sk"]["S"])
        for name, attribute in cls.get_attributes().items():
            if attribute.attr_name in data:
                try:
                    setattr(item, name, attribute.deserialize(attribute.get_value(data[attribute.attr_name])))
                except Exception:
                    item.outdated |= {attribute.attr_name}
        return item

    def _note_changes(self, stored: dict[str, Any], upgraded: dict[str, Any]) -> None:
        if upgraded is not stored:
            self.earlier_row = stored
            self.outdated |= {name for name in {*stored, *upgraded} if stored.get(name) != upgraded.get(name)}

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
        copy.earlier_row = self.earlier_row
        copy.outdated = self.outdated
        return copy

    def as_stored(self) -> Self:
        """Return this row as a read would find it once its changes are saved."""
        stored = self.copy()
        stored._original = None
        stored.outdated = frozenset()
        return stored

    @property
    def changed_fields(self) -> set[str]:
        """Return the names of the attributes in which this copy differs from the row that was read."""
        original = self._original or self.attribute_values
        return {name for name, value in self.attribute_values.items() if value != original.get(name)}

    def announcements(self, retention: Retention) -> Sequence["Item"]:
        """Return the rows by which it is found, and which a save of it must write first."""
        return []

    def derive(self) -> None:
        """Set the attributes that follow from the others, such as index keys. Every save calls this."""


def format_of(data: dict[str, Any]) -> int:
    return int(data["f"]["N"]) if "f" in data else 1


def _upgraded(data: dict[str, Any]) -> dict[str, Any]:
    if format_of(data) == FORMAT:
        return data
    from duework_core.store import earlier_formats  # which imports the kinds of row, and so this module

    return earlier_formats.upgraded(data)


def _kind_of(pk: str, sk: str) -> type[Item]:
    return Entry if "#" in sk else _KINDS.get(pk.partition("#")[0], IndexRow)


class Marker(Item):
    """A row whose removal by TTL tells the purge to look at the row that its key names. The stream has only keys."""

    PREFIX = "purge#"

    @classmethod
    def of(cls, item: Item, at: datetime) -> "Marker":
        return cls(item.pk, cls.PREFIX + item.sk, ttl=start_of(second_from(at)))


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

    @classmethod
    def from_raw_data(cls, data: dict[str, Any]) -> Self:
        return cls._parsed_in_part(data)


class Damaged(IndexRow):
    """Stands for a row that is damaged, or in a later format. It can be named and counted, but never acted on."""

    key = UnicodeAttribute(attr_name="k", null=True)

    _data: dict[str, Any]

    @classmethod
    def from_raw_data(cls, data: dict[str, Any]) -> Self:
        row = super().from_raw_data(data)
        row.state = states.UNREADABLE
        row._data = data
        return row

    @property
    def handle(self) -> str:
        return self.key or self.id

    @property
    def is_of_later_release(self) -> bool:
        return (self.format or 1) > FORMAT

    def salvaged(self, kind: type[T]) -> T:
        """Return what can still be parsed of it, for a put that will mend it. Any attribute may be missing."""
        row = self._data
        with suppress(Exception):
            row = row if self.is_of_later_release else _upgraded(row)
        item = kind._parsed_in_part(row)
        item._note_changes(self._data, row)
        return item


class Entry(Retained):
    """A fact that is kept: an audit entry, or a past revision, calendar or skipped span."""

    AUDIT = "audit"

    facts = Json[dict[str, Any]](attr_name="x")

    def is_valid(self) -> bool:
        return isinstance(self.facts, dict) and self.ended_at is not None
