"""A destination's row, which has what operators set. What workers learn of it is a row apart, in hints.py."""

from datetime import datetime
from itertools import islice
from typing import Self, TypedDict
from urllib.parse import urlsplit

from pynamodb.attributes import BooleanAttribute, UnicodeAttribute

from duework_core.domain.times import to_millis
from duework_core.store.attributes import Instant, Integer, Json
from duework_core.store.items import Damaged, Item
from duework_core.store.record import Record, is_valid_window

# The name of the one row that stands for the whole stack. A destination's name cannot start with "_".
EVERY_LANE = "_all"


class Reports(TypedDict):
    destination: str
    on: list[str]


class Options(TypedDict):
    """The fields that only some channels have."""

    url: str | None
    sender: str | None
    reply_to: str | None
    queue_url: str | None


class Destination(Item):
    """A destination, or the row of EVERY_LANE, which has the pause of them all and the built-in lanes' shards."""

    KIND = "lanes"

    channel = UnicodeAttribute(attr_name="ch", null=True)
    url = UnicodeAttribute(attr_name="u", null=True)
    sender = UnicodeAttribute(attr_name="se", null=True)
    reply_to = UnicodeAttribute(attr_name="re", null=True)
    queue_url = UnicodeAttribute(attr_name="qu", null=True)
    header_names = Json[list[str] | None](attr_name="hn", null=True)
    sealed_headers = UnicodeAttribute(attr_name="hs", null=True)
    rate_per_second = Integer(attr_name="rt", null=True)
    on_unknown = UnicodeAttribute(attr_name="ou", null=True)
    reports = Json[Reports | None](attr_name="rp", null=True)
    reports_generation = Integer(attr_name="rg", null=True)  # of the destination that its reports are meant for
    window = Json[dict[str, str] | None](attr_name="wn", null=True)  # for its reminders that have none
    pages_nobody = BooleanAttribute(attr_name="q", null=True)
    shadow = BooleanAttribute(attr_name="sw", null=True)
    shadow_except = Json[list[str] | None](attr_name="xc", null=True)  # recipients, in their normal form
    # Each secret's id, and when it stops signing, in milliseconds. The newest comes first, and has no end.
    secrets = Json[list[tuple[str, int | None]]](attr_name="sx", default=list)
    sealed_secrets = Json[dict[str, str] | None](attr_name="sv", null=True)  # by id
    shards = Integer(attr_name="sh", default=1)  # the most that it has ever had
    paused = BooleanAttribute(attr_name="p", null=True)
    paused_by = UnicodeAttribute(attr_name="pb", null=True)
    # Resuming all raises this on EVERY_LANE, which lifts each pause that was set under a lower one.
    resume_count = Integer(attr_name="rs", null=True)
    resumed_at = Instant(attr_name="ra", null=True)  # only of EVERY_LANE
    # EVERY_LANE counts the names that were used again. Such a destination takes only work that has its count or more.
    generation = Integer(attr_name="g", null=True)
    deleted = BooleanAttribute(attr_name="x", null=True)
    created_at = Instant(attr_name="ca", null=True)
    updated_at = Instant(attr_name="ua", null=True)

    # Only of EVERY_LANE, from the first put or delete of a destination on.
    polled_shards = Json[dict[str, int] | None](attr_name="po", null=True)  # by lane: these may have no wake note
    destination_count = Integer(attr_name="n", null=True)
    has_opt_outs = BooleanAttribute(attr_name="oo", null=True)  # only of EVERY_LANE, from the first one on
    # Only of EVERY_LANE, in a stack that was restored from a backup.
    restoring = BooleanAttribute(attr_name="ro", null=True)  # until an operator finishes the restore
    number_floor = Integer(attr_name="nf", null=True)  # above each revision and warning number of the old stack
    ran_until = Instant(attr_name="ru", null=True)  # of the old stack, once the restore is finished

    @classmethod
    def new(cls, name: str) -> "Destination":
        return cls(cls.KIND, name)

    def is_valid(self) -> bool:
        needed = (self.channel, self.rate_per_second, self.on_unknown, self.created_at, self.updated_at, self.version)
        if self.reports and not (self.reports["destination"] and self.reports["on"]):
            return False
        return is_valid_window(self.window) and self.shards > 0 and (self.name == EVERY_LANE or all(needed))

    @property
    def name(self) -> str:
        return self.sk

    @property
    def options(self) -> Options:
        return Options(url=self.url, sender=self.sender, reply_to=self.reply_to, queue_url=self.queue_url)

    def is_newer_than(self, record: Record) -> bool:
        """Say whether the record was meant for an earlier destination of this name, and so for another receiver."""
        has_ended_before = record.ended_at is not None and record.ended_at < self.created_at
        return (record.generation or 0) < (self.generation or 0) or has_ended_before

    def signing_secrets(self, now: datetime) -> list[tuple[str, str | None]]:
        """Return the id and the sealed form of each secret that still signs, newest first."""
        ids = [id for id, until in self.secrets if until is None or to_millis(now) < until]
        return [(id, (self.sealed_secrets or {}).get(id)) for id in ids]

    @property
    def headers_id(self) -> str:
        """Return the id that its headers are sealed under. It names the host, so they open for no other."""
        return f"headers/{self.name}/{urlsplit(self.url).netloc}"

    @property
    def headers(self) -> tuple[str, str] | None:
        """Return the id and the sealed form of its own headers, if it has any."""
        return (self.headers_id, self.sealed_headers) if self.sealed_headers else None

    def with_pause(self, paused: bool, resume_count: int | None, by: str | None = None) -> Self:
        row = self.copy()
        row.paused = paused or None
        row.resume_count = resume_count
        row.paused_by = by
        return row

    def as_deleted(self, now: datetime) -> Self:
        row = self.copy()
        row.deleted = True
        row.updated_at = now
        row.secrets = []
        row.url = row.sender = row.reply_to = row.queue_url = None
        row.sealed_secrets = row.sealed_headers = row.header_names = row.paused = None
        row.shadow = row.shadow_except = None
        return row


def stored_after(name: str, limit: int | None) -> list[Destination | Damaged]:
    """Read the rows whose names come after `name`. That includes deleted ones, and EVERY_LANE's."""
    following = Destination.sk > name if name else None
    return list(Destination.query(Destination.KIND, following, limit=limit, consistent_read=True))


def rows_after(name: str, limit: int | None) -> list[Destination]:
    """Read the same rows for their names and shards, which a damaged destination still has."""
    return [salvaged(row) for row in stored_after(name, limit)]


def names_from(prefix: str, limit: int) -> list[str]:
    """Read the names of the destinations in use that start with `prefix`."""
    starts = Destination.sk.startswith(prefix)
    rows = map(salvaged, Destination.query(Destination.KIND, starts, consistent_read=True, page_size=limit))
    return list(islice((row.name for row in rows if not row.deleted), limit))


def salvaged(row: Destination | Damaged) -> Destination:
    return row.salvaged(Destination) if isinstance(row, Damaged) else row
