"""What every maker of reminders answers. Start, subject cancel, erasure, the purge and the status ask only this."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, ClassVar, Generic, Self, TypeVar

from pynamodb.expressions.condition import Condition

from duework_core.domain.times import after
from duework_core.runtime.services import Runtime
from duework_core.store.items import Record
from duework_core.store.reminder import Reminder
from duework_core.store.table import Effect

W = TypeVar("W", bound="Owner")


@dataclass(frozen=True)
class Change(Generic[W]):
    """An owner as it is now stored, and the reminders that the same write made."""

    owner: W
    made: list[Reminder] = field(default_factory=list)


class Owner(Record):
    NAMED_IN: ClassVar[str]  # the attribute of a reminder that holds its owner's id
    # If its id were used again while its reminders stand, the new owner would meet the old one's keys.
    OUTLIVES_REMINDERS: ClassVar[bool] = True

    # May this reminder of yours start?

    @classmethod
    def condition(cls, reminder: Reminder, now: datetime) -> Condition | None:
        """What must hold of the owner's row, in the transaction that starts the reminder."""
        raise NotImplementedError

    @classmethod
    def refusal(cls, owner: Self | None, reminder: Reminder, now: datetime) -> str | None:
        """The same question of a row that was read, answered with a reason."""
        raise NotImplementedError

    @classmethod
    def in_event(cls, reminder: Reminder) -> dict[str, Any]:
        """What a receiver is told of the owner."""
        raise NotImplementedError

    # How do you end?

    @property
    def is_open(self) -> bool:
        raise NotImplementedError

    @property
    def made_keys(self) -> list[str]:
        """Of the reminders that it made last, which an index may not show yet."""
        raise NotImplementedError

    @property
    def could_end_at(self) -> datetime | None:
        """For one that ends with no write of its own: when the purge, which then asks `current`, may find it so."""
        return None

    def current(self, runtime: Runtime, *, now: datetime) -> Change[Self]:
        """Brought up to date, if time alone has ended it."""
        return Change(self)

    def end(self, runtime: Runtime, actor: str, *, erasing: bool, now: datetime) -> Change[Self]:
        """For its subject's cancel or erasure."""
        raise NotImplementedError

    def when_archived(self, runtime: Runtime) -> list[Effect]:
        """What else must change in the write after which its row may go."""
        return []


class Waker(Owner):
    """An owner that has something to do at a time of its own, and so a lane that passes read."""

    LANE: ClassVar[str]  # a destination's name cannot start with "_"
    WORKS_AHEAD: ClassVar[bool]  # whether it may wake as soon as the look-ahead reaches its time

    @property
    def due_at(self) -> datetime | None:
        raise NotImplementedError

    def wake(self, runtime: Runtime, *, most: int, now: datetime) -> Change[Self]:
        """One bounded step, which makes at most `most` reminders."""
        raise NotImplementedError

    def is_ripe(self, runtime: Runtime, now: datetime) -> bool:
        until = after(now, runtime.settings.look_ahead_seconds) if self.WORKS_AHEAD else now
        return self.due_at is not None and self.due_at <= until

    def needs_a_worker(self, runtime: Runtime, now: datetime) -> bool:
        """Say whether it must wake at its very time, before the next tick, and has no message on its way yet."""
        if self.WORKS_AHEAD or self.due_at is None:
            return False
        is_postponed, is_leased = self.wake_at != self.due_at, self.lease_ends_at > self.wake_at
        return not is_postponed and not is_leased and self.due_at <= after(now, runtime.settings.look_ahead_seconds)

    @property
    def send_at(self) -> datetime:
        return self.due_at or self.wake_at

    def is_whole(self) -> bool:
        return super().is_whole() and (self.due_at is None or self.wake_at is not None)

    def derived(self) -> dict[str, Any]:
        if self.due_at is None:
            return super().derived() | dict.fromkeys(("due_key", "wake_at", "open_key", "open_at", "leased_until"))
        since = self.late_from(self.due_at)
        return super().derived() | self.indexed(self.LANE, since, postponed=self.wake_at != since)

    def late_from(self, due_at: datetime) -> datetime:
        return due_at
