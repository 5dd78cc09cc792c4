"""Ending, or erasing, a page of all that belongs to one subject or one destination."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime

from duework_core.api.call import Call, is_transient
from duework_core.api.reminders import changes as reminders
from duework_core.api.reminders import views as reminder_views
from duework_core.api.rules import changes as rules
from duework_core.api.timers import changes as timers
from duework_core.domain import states
from duework_core.domain.errors import Refusal
from duework_core.models.subjects import Touched
from duework_core.runtime.services import Runtime
from duework_core.sending import claims, due_owners, endings, hold_endings
from duework_core.store import lookups, table
from duework_core.store import reminder_transitions as transitions
from duework_core.store.items import Damaged, IndexRow
from duework_core.store.owner import Owner
from duework_core.store.record import Record
from duework_core.store.reminders import Reminder
from duework_core.store.reservations import Reservation
from duework_core.store.rules import Rule
from duework_core.store.timers import Timer
from duework_core.store.writes import retry_lost_race, save


@dataclass(frozen=True)
class _Result:
    row: Record | Damaged
    listed: bool  # whether the reply names it


@dataclass(frozen=True)
class BulkEnding:
    """One request to cancel or erase a page of rows."""

    call: Call
    belongs: Callable[[Record], bool]  # an index only gives candidates, and an owner may have changed since
    erase: bool
    dry_run: bool
    leaver: str | None = None  # a destination that is being erased, and so is told nothing more

    def run(self, candidates: list[IndexRow]) -> list[Touched]:
        runtime = self.call.runtime
        found = table.records_even_damaged(runtime, [row.pk for row in candidates])
        # Owners first, so that they make nothing more. The index may not show what they made last.
        owners = runtime.threads.each(self._try_to_end, [row for row in found if row.kind != Reminder.KIND])
        followed = [Reminder.pk_of_key(key) for each in owners for key in _reminder_keys(each.row)]
        pks = [*followed, *(row.pk for row in found if row.kind == Reminder.KIND)]
        results = owners + runtime.threads.each(self._try_to_end, table.records_even_damaged(runtime, pks))
        # A fallback or a replay has the first one's content, wherever it goes, and may have been made a moment ago.
        latest = [each for each in results if isinstance(each.row, Record) and self.belongs(each.row)]
        done = {each.row.pk for each in latest}
        of_followers = replace(self, belongs=lambda row: self.belongs(row) or not _is_report(row))
        while fresh := [pk for pk in _follower_pks(latest) if pk not in done]:
            done.update(fresh)
            latest = runtime.threads.each(of_followers._try_to_end, table.records_even_damaged(runtime, fresh))
            results += latest
        return [_touched(each.row) for each in results if each.listed]

    def _try_to_end(self, candidate: Record | Damaged) -> _Result:
        """End or erase one row. A damaged one is listed as such, and keeps no other from its end."""
        if isinstance(candidate, Damaged):
            return _Result(candidate, listed=True)
        try:
            return self._end_or_erase(candidate)
        except Exception as error:
            if is_transient(error):
                raise
            self.call.runtime.report("settling a row failed", error, id=candidate.id)
            damaged = candidate.copy()
            damaged.state = states.UNREADABLE
            return _Result(damaged, listed=True)

    @retry_lost_race
    def _end_or_erase(self, candidate: Record) -> _Result:
        runtime = self.call.runtime
        now = self.call.now()
        row = _read_and_end_if_over(runtime, candidate, now)
        if row is None or not self.belongs(row):
            return _Result(candidate, listed=False)
        was_open = self._is_open(row)
        if was_open and not self.dry_run:
            row = self._end(row, now)
        if self.erase:
            if not self.dry_run and (row.fingerprint or not row.erased_at):
                row = save(runtime, row.erased(row.erased_at or now))
                claims.hand_off_again(runtime, [row])  # a notice or a report still goes
            return _Result(row, listed=True)
        if isinstance(row, Reminder) and _may_yet_fall_back(runtime, row, now):
            stopped = row if self.dry_run else save(runtime, transitions.ask_to_cancel(row, now=now))
            return _Result(stopped, listed=True)
        return _Result(row, listed=was_open)

    def _is_open(self, row: Record) -> bool:
        if isinstance(row, Reminder):
            still_goes = (row.is_notice or row.is_report) and row.destination != self.leaver
            return row.state in states.UNRESOLVED and not still_goes
        return isinstance(row, Owner) and row.is_open

    def _end(self, row: Record, now: datetime) -> Record:
        call = self.call
        match row:
            case Reservation():  # its own caller did not end it, and so must be told
                change = hold_endings.end(
                    call.runtime,
                    row,
                    states.CANCELLED,
                    call.actor,
                    notify=row.expiry_destination != self.leaver,
                    with_content=not self.erase,
                    now=now,
                )
                claims.hand_off(call.runtime, change.made)
                return change.row
            case Timer():
                return timers.save_cancelled(call, lookups.timer_with_steps(call.runtime, row), now).row
            case Rule():
                return rules.save_deleted(call, row)
            case _:
                with suppress(Refusal):  # it has just finished
                    return reminders.save_cancelled(call, row.id, even_notice=True)
                return reminder_views.require(call, row.id)


def _read_and_end_if_over(runtime: Runtime, candidate: Record, now: datetime) -> Record | None:
    """Read a record again. A hold that is overdue is expired first, and a timer may turn out to be done."""
    if isinstance(candidate, Reservation):
        return due_owners.get_hold_and_expire_if_due(runtime, candidate.id, now=now)
    row = table.get(runtime, type(candidate), candidate.id)
    return lookups.timer_with_steps(runtime, row).timer if isinstance(row, Timer) else row


def _may_yet_fall_back(runtime: Runtime, row: Reminder, now: datetime) -> bool:
    """Say whether it was delivered, and can still bounce to its fallback long after its subject has been cancelled."""
    return row.state == states.DELIVERED and endings.may_fall_back(runtime, row, now)


def _reminder_keys(row: Record | Damaged) -> list[str]:
    return row.reminder_keys if isinstance(row, Owner) and row.state != states.UNREADABLE else []


def _is_report(row: Record) -> bool:
    return isinstance(row, Reminder) and row.is_report


def _follower_pks(results: list[_Result]) -> list[str]:
    rows = (each.row for each in results if isinstance(each.row, Reminder))
    return [Reminder.pk_of_key(key) for row in rows for key in row.follower_keys]


def _touched(row: Record | Damaged) -> Touched:
    in_flight = isinstance(row, Reminder) and bool(row.attempt_open)
    return Touched(kind=row.kind, id=row.id, key=row.handle, state=row.state, in_flight=in_flight)
