"""The base classes of owners. An owner makes reminders, and is asked again when one of them starts."""

from datetime import datetime
from typing import ClassVar, Self

from pynamodb.expressions.condition import Condition

from duework_core.domain.times import after
from duework_core.runtime.settings import Settings
from duework_core.store.record import Record
from duework_core.store.reminders import Reminder


class Owner(Record):
    # If its id were used again while its reminders stand, the new owner would meet the old one's keys.
    OUTLIVES_REMINDERS: ClassVar[bool] = True

    @classmethod
    def id_in(cls, reminder: Reminder) -> str | None:
        """Return the id of the reminder's owner, if that is of this kind."""
        raise NotImplementedError

    @classmethod
    def start_condition(cls, reminder: Reminder, now: datetime) -> Condition | None:
        """Return what must hold of the owner's row, in the transaction that starts the reminder."""
        raise NotImplementedError

    @classmethod
    def refusal(cls, owner: Self | None, reminder: Reminder, now: datetime) -> str | None:
        """Return why the reminder may not start, or None if it may. A test holds this equal to `start_condition`."""
        raise NotImplementedError

    @classmethod
    def event_fields(cls, reminder: Reminder) -> dict[str, object]:
        """Return what the reminder's receiver is told of its owner."""
        raise NotImplementedError

    @property
    def is_open(self) -> bool:
        raise NotImplementedError

    @property
    def reminder_keys(self) -> list[str]:
        """Return the keys of the reminders that it made last, which an index may not show yet."""
        raise NotImplementedError

    @property
    def could_end_at(self) -> datetime | None:
        """Return when the purge should look at an owner that ends with no write of its own, as a timer does."""
        return None


class TimedOwner(Owner):
    """An owner that has work of its own at a set time, and so a lane that passes read: a hold or a rule."""

    LANE: ClassVar[str]  # a destination's name cannot start with "_"
    RUNS_AHEAD: ClassVar[bool]  # whether it may run as soon as the look-ahead reaches its time

    @property
    def due_at(self) -> datetime | None:
        raise NotImplementedError

    def is_due(self, settings: Settings, now: datetime) -> bool:
        until = after(now, settings.look_ahead_seconds) if self.RUNS_AHEAD else now
        return self.due_at is not None and self.due_at <= until

    def needs_a_worker(self, settings: Settings, now: datetime) -> bool:
        """Say whether it must run at its very time, before the next tick, and has no message on its way yet."""
        if self.RUNS_AHEAD or self.due_at is None:
            return False
        is_postponed = self.wake_at != self.due_at
        is_leased = self.lease_ends_at > self.wake_at
        return not is_postponed and not is_leased and self.due_at <= after(now, settings.look_ahead_seconds)

    @property
    def send_at(self) -> datetime:
        return self.due_at or self.wake_at

    def leased(self, until: datetime | None) -> Self:
        row = self.copy()
        row.leased_until = until
        return row

    def postponed(self, until: datetime) -> Self:
        row = self.copy()
        row.wake_at = until
        return row

    def is_valid(self) -> bool:
        return super().is_valid() and (self.due_at is None or self.wake_at is not None)

    def derive(self) -> None:
        if self.due_at is None:
            self.due_key = self.wake_at = self.open_key = self.open_at = self.leased_until = None
        else:
            since = self.age_counts_from(self.due_at)
            self.index_as_open(self.LANE, since, postponed=self.wake_at != since)

    def age_counts_from(self, due_at: datetime) -> datetime:
        return due_at
