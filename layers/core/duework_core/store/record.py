"""What reminders and their owners have in common."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Generic, Self, TypeVar

from pynamodb.attributes import BooleanAttribute, UnicodeAttribute

from duework_core.domain.retention import Retention
from duework_core.domain.times import zone
from duework_core.store.attributes import Instant, Integer, Json
from duework_core.store.items import Retained, due_key, lane_of, open_key


def is_valid_window(window: dict[str, str] | None) -> bool:
    return window is None or bool(window["calendar"] and zone(window.get("timezone", "UTC")))


class Record(Retained):
    """A reminder, or an owner of reminders."""

    state = UnicodeAttribute(attr_name="s")
    reason = UnicodeAttribute(attr_name="r", null=True)
    destination = UnicodeAttribute(attr_name="d")
    shard = Integer(attr_name="sh")
    content = UnicodeAttribute(attr_name="c", null=True)
    content_apart = BooleanAttribute(attr_name="cx", null=True)  # it is in a ContentItem
    fingerprint = UnicodeAttribute(attr_name="fp", null=True)
    fallback_to = UnicodeAttribute(attr_name="fb", null=True)  # the rest of its fallback is content
    fallback_after_seconds = Integer(attr_name="fw", null=True)
    generation = Integer(attr_name="g", null=True)  # when it was asked for: see Destination.generation
    window = Json[dict[str, str] | None](attr_name="wn", null=True)
    timezone = UnicodeAttribute(attr_name="tz", null=True)  # the work's zone, however its request gave that
    event_type = UnicodeAttribute(attr_name="et", null=True)  # what receivers are told in place of its type
    traceparent = UnicodeAttribute(attr_name="tp", null=True)  # of the request that made it, or last changed it
    created_at = Instant(attr_name="ca")
    updated_at = Instant(attr_name="ua")
    erased_at = Instant(attr_name="er", null=True)
    ended_by = UnicodeAttribute(attr_name="eb", null=True)
    leased_until = Instant(attr_name="le", null=True)  # apart from wake_at, so that a claim writes to no index

    @classmethod
    def pk_of(cls, id: str) -> str:
        return f"{cls.KIND}#{id}"

    def is_valid(self) -> bool:
        return super().is_valid() and self.version is not None and is_valid_window(self.window)

    @property
    def handle(self) -> str:
        """Return the key, id or name that callers know it by."""
        return self.id

    @property
    def overdue_key(self) -> str:
        """Return the key of the reminder that is late while this record is overdue."""
        return self.handle

    # Content

    @property
    def has_content(self) -> bool:
        return self.content is not None or bool(self.content_apart)

    def keeps_content(self, retention: Retention, now: datetime) -> bool:
        """Say whether its content may still be used. TTL can run days late, so what is past its time counts as gone."""
        return self.has_content and retention.keeps_content(self.ended_at, now)

    def set_content(self, text: str | None) -> None:
        self.content = text
        self.content_apart = None  # a save moves it out again if it is large

    def remove_transport_details(self) -> None:
        """Remove what is kept of single attempts. Only a reminder has any."""

    def erased(self, now: datetime) -> Self:
        row = self.copy()
        row.set_content(None)
        row.remove_transport_details()
        row.fingerprint = None  # it would confirm a guess of the content
        row.erased_at = row.updated_at = now
        return row

    # Scheduling

    @property
    def send_at(self) -> datetime:
        """Return the time at which a worker should get its message."""
        return self.wake_at

    @property
    def lease_ends_at(self) -> datetime:
        """Return the time from which a pass may claim it."""
        return max(self.wake_at, self.leased_until or self.wake_at)

    @property
    def is_aged_by_due_index(self) -> bool:
        """Say whether its time in the due index is also the time that its age counts from."""
        if not self.due_key:
            return False
        is_postponed = self.due_key != due_key(lane_of(self.due_key), self.shard, postponed=False)
        return not is_postponed and self.open_at in (None, self.wake_at)

    def index_as_open(self, lane: str, since: datetime, *, postponed: bool) -> None:
        """Set the index keys of open work. It needs the open index only once the due index no longer tells its age."""
        has_moved = self.wake_at != since
        self.due_key = due_key(lane, self.shard, postponed=postponed)
        self.open_key = open_key(lane, self.shard, "open") if has_moved else None
        self.open_at = since if has_moved else None

    def archive_fields(self) -> dict[str, object]:
        """Return its line in the archive. No erasure reaches that, so nothing in it may follow from the content."""
        return {
            "kind": self.KIND,
            "key": self.handle,
            "id": self.id,
            "subject": self.subject,
            "destination": self.destination,
            "event_type": self.event_type,
            "state": self.state,
            "reason": self.reason,
            "created_at": self.created_at,
        }


R_co = TypeVar("R_co", bound=Record, covariant=True)


@dataclass(frozen=True)
class Change(Generic[R_co]):
    """A record after a transition, and the reminders that the transition made. They are saved together."""

    row: R_co
    made: Sequence[Record] = ()

    @property
    def rows(self) -> list[Record]:
        return [self.row, *self.made]
