"""The table's items. Attribute names are stored format: see docs/stored-format.md."""

from datetime import datetime
from typing import Any, ClassVar, Self

from pynamodb.attributes import (
    BooleanAttribute,
    TTLAttribute,
    UnicodeAttribute,
)
from pynamodb.indexes import GlobalSecondaryIndex, KeysOnlyProjection
from pynamodb.models import Model

from duework_core.domain import keys, states
from duework_core.store.attributes import Count, Instant, Json

FORMAT = 1
MAIN = "main"
UNREADABLE = "unreadable"

# A destination's name cannot start with "_".
EXPIRIES = "_expiries"
RULES = "_rules"
EVERY_LANE = "_all"


class Item(Model):
    class Meta:
        table_name = "duework"

    pk = UnicodeAttribute(hash_key=True)
    sk = UnicodeAttribute(range_key=True)
    format = Count(attr_name="f", default_for_new=FORMAT)
    version = Count(attr_name="v", null=True)
    stamp = UnicodeAttribute(attr_name="w", null=True)
    ttl = TTLAttribute(null=True)

    dirty: frozenset[str] = frozenset()

    def changed(self, **values: Any) -> Self:
        """A copy to commit. None removes an attribute."""
        copy = object.__new__(type(self))  # Model.__init__ would work out every default, only to have it replaced
        copy.attribute_values = {**self.attribute_values, **values}
        copy.dirty = self.dirty | {name for name, value in values.items() if value != getattr(self, name)}
        return copy

    def index_keys(self) -> dict[str, Any]:
        """Attributes that follow from the others. Every commit sets them."""
        return {}


class Marker(Item):
    """Its removal by TTL tells the purge to look at the item that it names."""

    PREFIX = "purge#"


class ContentItem(Item):
    SK = "content"

    text = UnicodeAttribute(attr_name="c")


class Kept(Item):
    """An item under the retention policy."""

    ended_at = Instant(attr_name="ea", null=True)


class Entry(Kept):
    """A fact that never changes: an audit entry, or a rule's past revision or skipped span."""

    facts = Json(attr_name="x")


class DueIndex(GlobalSecondaryIndex["Record"]):
    class Meta:
        index_name = "due"
        projection = KeysOnlyProjection()

    due_key = UnicodeAttribute(hash_key=True, attr_name="dk")
    wake_at = Instant(range_key=True, attr_name="wa")


class OpenIndex(GlobalSecondaryIndex["Record"]):
    class Meta:
        index_name = "open"
        projection = KeysOnlyProjection()

    open_key = UnicodeAttribute(hash_key=True, attr_name="ok")
    open_at = Instant(range_key=True, attr_name="oa")


class SubjectIndex(GlobalSecondaryIndex["Record"]):
    class Meta:
        index_name = "subject"
        projection = KeysOnlyProjection()

    subject = UnicodeAttribute(hash_key=True, attr_name="su")
    pk = UnicodeAttribute(range_key=True)


class ListIndex(GlobalSecondaryIndex["Record"]):
    class Meta:
        index_name = "list"
        projection = KeysOnlyProjection()

    list_key = UnicodeAttribute(hash_key=True, attr_name="lk")
    pk = UnicodeAttribute(range_key=True)


def due_key(lane: str, shard: int, *, leased: bool) -> str:
    """Leased rows have their own partition, so that a pass's look-ahead never reads a live lease."""
    return f"{lane}#{shard}#leased" if leased else f"{lane}#{shard}"


def open_key(lane: str, shard: int, group: str) -> str:
    return f"{lane}#{shard}#{group}"


class Record(Kept):
    """A reminder, reservation or rule."""

    KIND: ClassVar[str]

    state = UnicodeAttribute(attr_name="s")
    reason = UnicodeAttribute(attr_name="r", null=True)
    destination = UnicodeAttribute(attr_name="d")
    shard = Count(attr_name="sh")
    subject = UnicodeAttribute(attr_name="su", null=True)
    content = UnicodeAttribute(attr_name="c", null=True)
    content_apart = BooleanAttribute(attr_name="cx", null=True)
    fingerprint = UnicodeAttribute(attr_name="fp", null=True)
    created_at = Instant(attr_name="ca")
    updated_at = Instant(attr_name="ua")
    erased_at = Instant(attr_name="er", null=True)

    due_key = UnicodeAttribute(attr_name="dk", null=True)
    wake_at = Instant(attr_name="wa", null=True)
    open_key = UnicodeAttribute(attr_name="ok", null=True)
    open_at = Instant(attr_name="oa", null=True)
    list_key = UnicodeAttribute(attr_name="lk", null=True)

    by_wake = DueIndex()
    by_age = OpenIndex()
    by_subject = SubjectIndex()
    by_list = ListIndex()

    @classmethod
    def pk_of(cls, id: str) -> str:
        return f"{cls.KIND}#{id}"

    @classmethod
    def from_raw_data(cls, data: dict[str, Any]) -> Self:
        """A damaged or newer row gets a state that no transition accepts, and spoils no page."""
        try:
            record = super().from_raw_data(data)
            if (record.format or FORMAT) <= FORMAT:
                return record
        except Exception:
            pass
        return cls(data["pk"]["S"], data["sk"]["S"], state=UNREADABLE)

    @property
    def id(self) -> str:
        return self.pk.partition("#")[2]

    @property
    def has_content(self) -> bool:
        return self.content is not None or bool(self.content_apart)


class Reminder(Record):
    KIND = "reminder"

    key = UnicodeAttribute(attr_name="k")
    type = UnicodeAttribute(attr_name="t")
    due_at = Instant(attr_name="da")
    deliver_by = Instant(attr_name="db", null=True)
    next_attempt_at = Instant(attr_name="na", null=True)
    opened_at = Instant(attr_name="op")
    token = UnicodeAttribute(attr_name="tk", null=True)
    attempt_count = Count(attr_name="n", default=0)
    attempt_open = BooleanAttribute(attr_name="ao", null=True)
    attempts = Json(attr_name="at", null=True)
    attempts_before_retry = Count(attr_name="nb", null=True)
    first_attempt_at = Instant(attr_name="fa", null=True)
    cancel_asked = BooleanAttribute(attr_name="cq", null=True)
    maybe_sent = BooleanAttribute(attr_name="ms", null=True)
    possible_duplicate = BooleanAttribute(attr_name="pd", null=True)
    reservation_id = UnicodeAttribute(attr_name="hi", null=True)
    reservation_version = Count(attr_name="hv", null=True)
    expires_at = Instant(attr_name="xa", null=True)
    rule_id = UnicodeAttribute(attr_name="ri", null=True)
    rule_revision = Count(attr_name="rv", null=True)

    def index_keys(self) -> dict[str, Any]:
        group = "open" if self.state in states.OPEN else self.state
        listed = group in ("open", states.UNKNOWN, states.FAILED)
        leased = self.state in states.LEASED
        return {
            "due_key": due_key(self.destination, self.shard, leased=leased) if group == "open" else None,
            "open_key": open_key(self.destination, self.shard, group) if listed else None,
            "open_at": self.opened_at if listed else None,
            "list_key": Rule.pk_of(self.rule_id) if self.rule_id and self.state in states.UNRESOLVED else None,
        }


class Reservation(Record):
    KIND = "reservation"

    expires_at = Instant(attr_name="xa")
    public_version = Count(attr_name="hv")
    expiry_destination = UnicodeAttribute(attr_name="xd")
    remind_before_seconds = Json(attr_name="rb")
    reminder_count = Count(attr_name="n")

    @property
    def reminder_keys(self) -> list[str]:
        made = [keys.hold_reminder_key(self.id, n + 1) for n in range(self.reminder_count)]
        return [*made, keys.notice_key(self.id)] if self.state == states.EXPIRED else made

    def index_keys(self) -> dict[str, Any]:
        if self.state != states.HELD:
            return dict.fromkeys(("due_key", "wake_at", "open_key", "open_at"))
        return {
            "due_key": due_key(EXPIRIES, self.shard, leased=self.wake_at > self.expires_at),
            "open_key": open_key(EXPIRIES, self.shard, "open"),
            "open_at": self.expires_at,
        }


class Rule(Record):
    KIND = "rule"

    schedule = Json(attr_name="sc")
    catch_up = UnicodeAttribute(attr_name="cu")
    revision = Count(attr_name="rv")
    revised_at = Instant(attr_name="ra")
    revised_by = UnicodeAttribute(attr_name="by")
    next_at = Instant(attr_name="na", null=True)
    skipped_count = Count(attr_name="sn", default=0)
    last_skipped = Json(attr_name="ls", null=True)
    recent = Json(attr_name="rc", default=list)  # the last occurrences made, which an index may not show yet

    def index_keys(self) -> dict[str, Any]:
        listed = {"list_key": None if self.state == states.DELETED else RULES}
        if self.state != states.ACTIVE:
            return listed | dict.fromkeys(("due_key", "wake_at", "open_key", "open_at"))
        return listed | {
            "due_key": due_key(RULES, self.shard, leased=self.wake_at > self.next_at),
            "open_key": open_key(RULES, self.shard, "open"),
            "open_at": max(self.next_at, self.revised_at),
        }


RECORDS: dict[str, type[Record]] = {kind.KIND: kind for kind in (Reminder, Reservation, Rule)}


class Lane(Item):
    """A destination, or EVERY_LANE: the switch for all of them, and the shards of the built-in lanes."""

    PK = "lanes"

    channel = UnicodeAttribute(attr_name="ch", null=True)
    url = UnicodeAttribute(attr_name="u", null=True)
    sender = UnicodeAttribute(attr_name="se", null=True)
    rate_per_second = Count(attr_name="rt", null=True)
    on_unknown = UnicodeAttribute(attr_name="ou", null=True)
    secrets = Json(attr_name="sx", default=list)  # [id, end or null]; the values are in SSM
    shards = Count(attr_name="sh", default=1)
    paused = BooleanAttribute(attr_name="p", null=True)
    deleted = BooleanAttribute(attr_name="x", null=True)
    created_at = Instant(attr_name="ca", null=True)
    updated_at = Instant(attr_name="ua", null=True)

    # Hints, written without a change of version: losing one costs time, never a guarantee.
    booked = Json(attr_name="bk", null=True)
    throttled_until = Instant(attr_name="tu", null=True)
    slow_until = Instant(attr_name="sl", null=True)
    last_pass_at = Instant(attr_name="lp", null=True)
    deep_queues = Json(attr_name="dq", default=list)

    @property
    def name(self) -> str:
        return self.sk

    def is_slow(self, now: datetime) -> bool:
        return self.slow_until is not None and now < self.slow_until

    def is_throttled(self, now: datetime) -> bool:
        return self.throttled_until is not None and now < self.throttled_until


class Tally(Item):
    """A short-lived counter: a destination's permits in one second, or its refusals in ten minutes."""

    permits = Count(attr_name="n", null=True)
    throttled = Count(attr_name="th", null=True)
    rejected = Count(attr_name="rj", null=True)
