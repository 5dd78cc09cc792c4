"""Taking and giving up leases, on many rows at once."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import TypeVar

from duework_core.domain import states
from duework_core.domain.times import after, seconds_between
from duework_core.runtime.services import Runtime
from duework_core.store import reminders, table
from duework_core.store.items import Record
from duework_core.store.owner import Waker
from duework_core.store.reminder import Reminder
from duework_core.store.table import LostRace

R = TypeVar("R", bound=Record)


def lease_reminder(runtime: Runtime, row: Reminder, send_at: datetime, *, now: datetime) -> Reminder:
    leased = reminders.claim(runtime, row, send_at=send_at, now=now)
    if row.state in states.LEASED:
        runtime.meter.count("LeaseExpirations")
        runtime.meter.peak("LeaseAge", seconds_between(row.lease_ends_at, now) + runtime.settings.lease_seconds)
    return leased


def lease_wakers(runtime: Runtime, wakers: list[Waker]) -> list[Waker]:
    """Lease owners for a worker. That only saves a second message: a pass wakes one that is overdue, leased or not."""

    def lease(waker: Waker) -> Waker:
        return table.commit(runtime, waker.changed(leased_until=after(waker.wake_at, runtime.settings.lease_seconds)))

    return write_each(runtime, lease, wakers)


def release(runtime: Runtime, rows: Sequence[Record]) -> None:
    """Give up the rows' leases, so that the next pass can claim them again."""

    def release_one(row: Record) -> Record:
        if isinstance(row, Reminder):
            return reminders.put_back(runtime, row, now=runtime.now())
        return table.commit(runtime, row.changed(leased_until=None))

    write_each(runtime, release_one, rows)


def write_each(runtime: Runtime, write: Callable[[R], R], rows: Sequence[R]) -> list[R]:
    """Write rows side by side, and return those that were written. A lost race or an error stops no other row."""

    def guarded(row: R) -> R | None:
        try:
            return write(row)
        except LostRace:
            runtime.meter.count("ClaimConflicts")
        except Exception as error:
            runtime.report("claim failed", error, id=row.id)
        return None

    return [row for row in runtime.threads.each(guarded, rows) if row]
