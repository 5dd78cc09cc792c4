"""What all of the table's items share. Attribute names are stored format: see docs/stored-format.md."""

from contextlib import suppress
from datetime import datetime
from typing import Any, ClassVar, NamedTuple, Self

from pynamodb.attributes import BooleanAttribute, TTLAttribute, UnicodeAttribute
from pynamodb.indexes import GlobalSecondaryIndex, KeysOnlyProjection
from pynamodb.models import Model

from duework_core.domain import states
from duework_core.domain.retention import Retention
from duework_core.domain.times import second_from, start_of, zone
from duework_core.store.attributes import Count, Instant, Json

FORMAT = 2  # the latest that this release reads
MAIN = "main"


class DueIndex(GlobalSecondaryIndex["Glimpse"]):
    class Meta:
        index_name = "due"
        projection = KeysOnlyProjection()

    due_key = UnicodeAttribute(hash_key=True, attr_name="dk")
    wake_at = Instant(range_key=True, attr_name="wa")


class OpenIndex(GlobalSecondaryIndex["Glimpse"]):
    class Meta:
        index_name = "open"
        projection = KeysOnlyProjection()

    open_key = UnicodeAttribute(hash_key=True, attr_name="ok")
    open_at = Instant(range_key=True, attr_name="oa")


class SubjectIndex(GlobalSecondaryIndex["Glimpse"]):
    class Meta:
        index_name = "subject"
        projection = KeysOnlyProjection()

    subject = UnicodeAttribute(hash_key=True, attr_name="su")
    pk = UnicodeAttribute(range_key=True)


class ListIndex(GlobalSecondaryIndex["Glimpse"]):
    class Meta:
        index_name = "list"
        projection = KeysOnlyProjection()

    list_key = UnicodeAttribute(hash_key=True, attr_name="lk")
    pk = UnicodeAttribute(range_key=True)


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
    """The indexes are declared here, so that every kind of item can share this class's connection."""

    class Meta:
        table_name = "duework"

    KIND: ClassVar[str]  # its pk, up to any "#"

    pk = UnicodeAttribute(hash_key=True)
    sk = UnicodeAttribute(range_key=True)
    format = Count(attr_name="f", null=True, default_for_new=1)
    version = Count(attr_name="v", null=True)
    stamp = UnicodeAttribute(attr_name="w", null=True)
    ttl = TTLAttribute(null=True)

    due_key = UnicodeAttribute(attr_name="dk", null=True)
    wake_at = Instant(attr_name="wa", null=True)
    open_key = UnicodeAttribute(attr_name="ok", null=True)
    open_at = Instant(attr_name="oa", null=True)
    subject = UnicodeAttribute(attr_name="su", null=True)
    list_key = UnicodeAttribute(attr_name="lk", null=True)

    by_wake = DueIndex()
    by_age = OpenIndex()
    by_subject = SubjectIndex()
    by_list = ListIndex()

    dirty: frozenset[str] = frozenset()
    readable = True

    def __init_subclass__(cls) -> None:
        if "KIND" in vars(cls):
            _KINDS[cls.KIND] = cls

    @classmethod
    def from_raw_data(cls, data: dict[str, Any]) -> Self:
        """Never raises: a damaged or newer row comes back with `readable` false, and spoils no page."""
        if cls is Item:  # one read may ask for several kinds
            return _kind_of(data["pk"]["S"], data["sk"]["S"]).from_raw_data(data)  # type: ignore[return-value]
        with suppress(Exception):
            item = super().from_raw_data(data)
            if (item.format or 1) <= FORMAT and item.is_whole():
                return item
        return cls._salvaged(data)

    @classmethod
    def _salvaged(cls, data: dict[str, Any]) -> Self:
        item = cls(data["pk"]["S"], data["sk"]["S"])
        item.readable = False
        for name, attribute in cls.get_attributes().items():
            with suppress(Exception):
                setattr(item, name, attribute.deserialize(attribute.get_value(data[attribute.attr_name])))
        return item

    def is_whole(self) -> bool:
        """Whether it has all that the code will ask of it. PynamoDB checks that only when it saves."""
        return all(field.null or getattr(self, name) is not None for name, field in self.get_attributes().items())

    @property
    def kind(self) -> str:
        return self.pk.partition("#")[0]

    @property
    def id(self) -> str:
        return self.pk.partition("#")[2]

    def changed(self, **values: Any) -> Self:
        """A copy to commit. None removes an attribute."""
        copy = object.__new__(type(self))  # Model.__init__ would work out every default, only to have it replaced
        copy.attribute_values = {**self.attribute_values, **values}
        copy.dirty = self.dirty | {name for name, value in values.items() if value != getattr(self, name)}
        return copy

    def derived(self) -> dict[str, Any]:
        """Attributes that follow from the others, such as index keys. Every commit sets them."""
        return {}


def _kind_of(pk: str, sk: str) -> type[Item]:
    kind = _KINDS.get(pk.partition("#")[0], Glimpse)
    return Entry if "#" in sk else kind


class Marker(Item):
    """Its removal by TTL tells the purge to look at what its key names. The stream carries only keys."""

    PREFIX = "purge#"
    MANY = "many"  # release 1.1 wrote one marker for many records

    @classmethod
    def of(cls, item: Item, at: datetime) -> "Marker":
        return cls(item.pk, cls.PREFIX + item.sk, ttl=start_of(second_from(at)))

    @property
    def named(self) -> list[tuple[str, str]]:
        sk = self.sk.removeprefix(self.PREFIX)
        return [(pk, MAIN) for pk in self.pk.split(" ")[1:]] if sk == self.MANY else [(self.pk, sk)]


class ContentItem(Item):
    SK = "content"

    text = UnicodeAttribute(attr_name="c")


class Kept(Item):
    """An item under the retention policy."""

    ended_at = Instant(attr_name="ea", null=True)


class Glimpse(Kept):
    """What an index or a scan shows of any row: enough to choose it, and never enough to act on."""

    state = UnicodeAttribute(attr_name="s", null=True)
    destination = UnicodeAttribute(attr_name="d", null=True)

    @property
    def indexed_at(self) -> datetime:
        """Its time in the open or the due index, whichever showed it."""
        return self.open_at or self.wake_at


class Entry(Kept):
    """A fact that never changes: an audit entry, or a past revision, form or skipped span."""

    AUDIT = "audit"

    facts = Json(attr_name="x")

    def is_whole(self) -> bool:
        return isinstance(self.facts, dict) and self.ended_at is not None


def is_whole_window(window: dict[str, str] | None) -> bool:
    return window is None or bool(window["calendar"] and zone(window.get("timezone", "UTC")))


class Record(Kept):
    """A reminder, or an owner of reminders."""

    state = UnicodeAttribute(attr_name="s")
    reason = UnicodeAttribute(attr_name="r", null=True)
    destination = UnicodeAttribute(attr_name="d")
    shard = Count(attr_name="sh")
    announced = BooleanAttribute(attr_name="wk", null=True)  # without it, release 1.1 would write no wake note
    content = UnicodeAttribute(attr_name="c", null=True)
    content_apart = BooleanAttribute(attr_name="cx", null=True)
    fingerprint = UnicodeAttribute(attr_name="fp", null=True)
    fallback_to = UnicodeAttribute(attr_name="fb", null=True)  # the rest of its fallback is content
    window = Json(attr_name="wn", null=True)
    created_at = Instant(attr_name="ca")
    updated_at = Instant(attr_name="ua")
    erased_at = Instant(attr_name="er", null=True)
    ended_by = UnicodeAttribute(attr_name="eb", null=True)
    leased_until = Instant(attr_name="le", null=True)  # apart from wake_at, so that a claim writes to no index

    @classmethod
    def pk_of(cls, id: str) -> str:
        return f"{cls.KIND}#{id}"

    @classmethod
    def _salvaged(cls, data: dict[str, Any]) -> Self:
        record = super()._salvaged(data)
        record.state = states.UNREADABLE
        return record

    def is_whole(self) -> bool:
        return super().is_whole() and self.version is not None and is_whole_window(self.window)

    @property
    def needs_format_2(self) -> bool:
        """Whether release 1.0 would misread it. That release leaves a row of a later format alone."""
        return bool(self.fallback_to or self.window)

    def derived(self) -> dict[str, Any]:
        return {"format": 2 if self.needs_format_2 else 1}

    def indexed(self, lane: str, since: datetime, *, postponed: bool) -> dict[str, Any]:
        """Open work's index keys. While it wakes at the time that it is open since, the due index tells its age too."""
        has_moved = self.wake_at != since
        return {
            "due_key": due_key(lane, self.shard, postponed=postponed),
            "announced": True,
            "open_key": open_key(lane, self.shard, "open") if has_moved else None,
            "open_at": since if has_moved else None,
        }

    @property
    def wakes_at_its_age(self) -> bool:
        is_read_ahead = bool(self.due_key) and self.due_key == due_key(
            lane_of(self.due_key), self.shard, postponed=False
        )
        return is_read_ahead and self.open_at in (None, self.wake_at)

    @property
    def send_at(self) -> datetime:
        """Return the time at which a worker should get its message."""
        return self.wake_at

    @property
    def lease_ends_at(self) -> datetime:
        """Release 1.0 keeps it in wake_at."""
        return max(self.wake_at, self.leased_until or self.wake_at)

    def passed_on(self, *, fallback: bool = True) -> dict[str, Any]:
        """What a reminder inherits from the record that makes it."""
        return self.values("subject", "window") | {"fallback_to": self.fallback_to if fallback else None}

    @property
    def has_content(self) -> bool:
        return self.content is not None or bool(self.content_apart)

    def keeps_content(self, retention: Retention, now: datetime) -> bool:
        """TTL can run days late, so content that is past its time counts as gone."""
        return self.has_content and retention.keeps_content(self.ended_at, now)

    @property
    def handle(self) -> str:
        """What callers know it by."""
        return self.id

    @property
    def owed_key(self) -> str:
        """The key of the reminder that is late while this record is overdue."""
        return self.handle

    def archived(self) -> dict[str, Any]:
        """Its line in the archive. Named one by one, so that no attribute gets there by default."""
        names = ("id", "subject", "destination", "state", "reason", "fingerprint", "created_at")
        return {"kind": self.KIND, "key": self.handle} | self.values(*names)

    def values(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names}
