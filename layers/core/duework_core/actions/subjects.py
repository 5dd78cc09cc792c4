"""Ending, or erasing, all that belongs to one subject."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from duework_core.actions import cursors
from duework_core.actions.call import Call, View, is_transient
from duework_core.actions.cursors import Paging
from duework_core.channels import CHANNELS
from duework_core.domain import states
from duework_core.domain.errors import Refusal
from duework_core.runtime.services import Runtime
from duework_core.sending import claims, waking
from duework_core.store import endings, entries, indexes, lanes, reminders, retention, table
from duework_core.store.items import Record
from duework_core.store.owner import Owner
from duework_core.store.reminder import Reminder
from duework_core.store.table import rereading

NOT_REACHED = [
    "Point-in-time backups of the table, for up to 35 days.",
    "What email and SMS providers, the event bus and receivers were sent.",
    "Keys and subjects, in the table, the logs and the archive.",
]


def cancel(call: Call, subject: str, paging: Paging, *, dry_run: bool) -> View:
    return _Ending(call, subject, erase=False, dry_run=dry_run).run(paging)


def erase(call: Call, subject: str, paging: Paging, *, dry_run: bool) -> View:
    page = _Ending(call, subject, erase=True, dry_run=dry_run).run(paging)
    unreadable = [f"The {row['kind']} {row['id']}, which is unreadable." for row in page["items"] if _was_left(row)]
    receipt = {"subject": subject, "erased_at": None if dry_run else call.now()}
    return page | receipt | {"not_reached": NOT_REACHED + unreadable}


def _was_left(touched: View) -> bool:
    return bool(touched["state"] == states.UNREADABLE)


@dataclass(frozen=True)
class _Settled:
    row: Record
    listed: bool


@dataclass(frozen=True)
class _Ending:
    call: Call
    subject: str
    erase: bool
    dry_run: bool

    def run(self, paging: Paging) -> View:
        call, runtime = self.call, self.call.runtime
        action = "subject.erase" if self.erase else "subject.cancel"
        nominees, next_cursor = cursors.page((action, self.subject), indexes.of_subject(self.subject), paging)
        if not self.dry_run:
            table.commit(runtime, entries.audit(runtime, call.actor, action, now=call.now(), subject=self.subject))
        found = table.records(runtime, [row.pk for row in nominees])
        # Owners first, so that they make nothing more. The index may not show what they made last.
        owners = runtime.threads.each(self._settle, [row for row in found if isinstance(row, Owner)])
        followed = [Reminder.pk_of_key(key) for each in owners for key in _made_keys(each.row)]
        pks = [*followed, *(row.pk for row in found if isinstance(row, Reminder))]
        settled = owners + runtime.threads.each(self._settle, table.records(runtime, pks))
        # And a reminder may have failed a moment ago, and passed its content on.
        fallbacks = [each.row.fallback_key for each in settled if isinstance(each.row, Reminder)]
        fresh = [pk for pk in map(Reminder.pk_of_key, filter(None, fallbacks)) if pk not in pks]
        settled += runtime.threads.each(self._settle, table.records(runtime, fresh))
        return cursors.paged([_touched(each.row) for each in settled if each.listed], next_cursor)

    def _settle(self, nominee: Record) -> _Settled:
        """A damaged row is listed as such, and keeps no other from its end."""
        try:
            return self._settle_whole(nominee)
        except Exception as error:
            if is_transient(error):
                raise
            self.call.runtime.report("settling a row failed", error, id=nominee.id)
            return _Settled(nominee.changed(state=states.UNREADABLE), listed=True)

    @rereading
    def _settle_whole(self, nominee: Record) -> _Settled:
        runtime, now = self.call.runtime, self.call.now()
        row: Record | None
        if isinstance(nominee, Owner):
            row = waking.current(runtime, type(nominee), nominee.id, now=now)
        else:
            row = table.get(runtime, Reminder, nominee.id)
        if row is None or row.subject != self.subject:
            return _Settled(nominee, listed=False)
        was_open = _is_open(row)
        if was_open and not self.dry_run:
            row = self._end(row, now)
        if self.erase:
            erased = row if self.dry_run else retention.erase(runtime, row, now=now)
            return _Settled(erased, listed=True)
        if isinstance(row, Reminder) and _may_yet_fall_back(runtime, row, now):
            stopped = row if self.dry_run else table.commit(runtime, row.changed(cancel_asked=True, updated_at=now))
            return _Settled(stopped, listed=True)
        return _Settled(row, listed=was_open)

    def _end(self, row: Record, now: datetime) -> Record:
        runtime, actor = self.call.runtime, self.call.actor
        if isinstance(row, Owner):
            change = row.end(runtime, actor, erasing=self.erase, now=now)
            claims.hand_off(runtime, change.made)
            return change.owner
        with suppress(Refusal):  # it has just finished
            return reminders.cancel(runtime, row.id, actor, now=now)
        return reminders.require(runtime, row.id)


def _may_yet_fall_back(runtime: Runtime, row: Reminder, now: datetime) -> bool:
    """An email that was delivered can bounce long after its subject has been cancelled."""
    if row.state != states.DELIVERED or not endings.may_fall_back(runtime, row, now):
        return False
    destination = lanes.read(runtime, [row.destination]).destinations.get(row.destination)
    channel = CHANNELS.get(destination.channel) if destination else None
    return channel is None or channel.may_bounce


def _made_keys(row: Record) -> list[str]:
    return row.made_keys if isinstance(row, Owner) and row.state != states.UNREADABLE else []


def _is_open(row: Record) -> bool:
    if isinstance(row, Reminder):
        return row.state in states.UNRESOLVED and not (row.is_notice or row.is_report)
    return isinstance(row, Owner) and row.is_open


def _touched(row: Record) -> View:
    in_flight = isinstance(row, Reminder) and bool(row.attempt_open)
    return {"kind": row.KIND, "id": row.id, "key": row.handle, "state": row.state, "in_flight": in_flight}
