"""Taking and giving up leases, on many rows at once."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from duework_core.domain.times import after
from duework_core.runtime.services import Runtime
from duework_core.store import reminder_transitions as transitions
from duework_core.store.owner import TimedOwner
from duework_core.store.record import Record
from duework_core.store.reminders import Reminder
from duework_core.store.writes import LostRace, save

R = TypeVar("R", bound=Record)
T = TypeVar("T")


def lease_owners(runtime: Runtime, owners: list[TimedOwner]) -> list[TimedOwner]:
    """Lease owners for a worker. That only saves a second message: a pass runs one that is overdue, leased or not."""

    def lease(owner: TimedOwner) -> TimedOwner:
        return save(runtime, owner.leased(after(owner.wake_at, runtime.settings.lease_seconds)))

    return write_each(runtime, lease, owners)


def release(runtime: Runtime, rows: Sequence[Record]) -> None:
    """Give up the rows' leases, so that the next pass can claim them again."""

    def release_one(row: Record) -> Record:
        if isinstance(row, Reminder):
            return save(runtime, transitions.release_lease(row, now=runtime.now()))
        assert isinstance(row, TimedOwner)
        return save(runtime, row.leased(None))

    write_each(runtime, release_one, rows)


def write_each(runtime: Runtime, write: Callable[[R], T], rows: Sequence[R]) -> list[T]:
    """Write rows in parallel, and return the results of those that were written. One that fails stops no other."""

    def guarded(row: R) -> T | None:
        try:
            return write(row)
        except LostRace:
            runtime.meter.count("ClaimConflicts")
        except Exception as error:
            runtime.report("claim failed", error, id=row.id)
        return None

    return [row for row in runtime.threads.each(guarded, rows) if row]
