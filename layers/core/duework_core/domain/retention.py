"""How long a record's data is kept after the record has ended."""

from dataclasses import dataclass
from datetime import datetime, timedelta


@dataclass(frozen=True)
class Retention:
    """The retention period of each class of data, counted from the end of its record."""

    content: timedelta
    transport: timedelta
    outcome: timedelta

    @property
    def shortest(self) -> timedelta:
        return min(self.content, self.transport)

    def keeps_content(self, ended_at: datetime | None, now: datetime) -> bool:
        return ended_at is None or now < ended_at + self.content

    def keeps_transport(self, ended_at: datetime | None, now: datetime) -> bool:
        return ended_at is None or now < ended_at + self.transport

    def removal_at(self, since: datetime) -> datetime:
        """Return the TTL of a row whose outcome period began at `since`. A TTL is cut to whole seconds."""
        return since + self.outcome + timedelta(seconds=1)

    def next_strip_at(self, ended_at: datetime, now: datetime) -> datetime | None:
        """Return when the next class of data is due for removal, or None if only the outcome is left."""
        ends = (ended_at + self.content, ended_at + self.transport)
        return min((at for at in ends if at > now), default=None)
