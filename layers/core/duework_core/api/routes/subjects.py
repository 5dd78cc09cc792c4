from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from aws_lambda_powertools.event_handler.api_gateway import Router

from duework_core.api import paging, requests
from duework_core.api.call import Call, current
from duework_core.api.responses import Page, Receipt, Touched
from duework_core.api.routes.reservations import read
from duework_core.domain import keys, states
from duework_core.domain.problems import Problem
from duework_core.store import entries, reminders, reservations, retention, rules
from duework_core.store.items import Record, Reminder, Reservation, Rule
from duework_core.store.table import rereading

router = Router()

NOT_REACHED = [
    "Point-in-time backups of the table, for up to 35 days.",
    "What email and SMS providers, the event bus and receivers were sent.",
    "Keys and subjects, in the table, the logs and the archive.",
]


@dataclass(frozen=True)
class Ending:
    call: Call
    body: requests.SubjectAction
    erase: bool

    def run(self) -> tuple[list[Touched], str | None]:
        call, body, each = self.call, self.body, self.call.runtime.clock.each
        nominees, next_cursor = paging.page(paging.of_subject(body.subject), body.limit, body.cursor)
        if not body.dry_run:
            action = "subject.erase" if self.erase else "subject.cancel"
            call.table.commit(entries.audit(call.table, call.actor, action, now=call.now(), subject=body.subject))
        found = call.table.records([row.pk for row in nominees])
        # Holds and rules first, so that they make nothing more. The index may not show what they made last.
        owners = each(self._settle, [row for row in found if not isinstance(row, Reminder)])
        followed = [keys.reminder_id(key) for owner, _ in owners for key in _made_by(owner)]
        ids = [*followed, *(row.id for row in found if isinstance(row, Reminder))]
        settled = owners + each(self._settle, call.table.get_many(Reminder, ids))
        return [_touched(row) for row, listed in settled if listed], next_cursor

    @rereading
    def _settle(self, nominee: Record) -> tuple[Record, bool]:
        """The record as it is left, and whether the reply lists it."""
        call, now = self.call, self.call.now()
        row = call.table.get(type(nominee), nominee.id)
        if row is None or row.subject != self.body.subject:
            return nominee, False
        if isinstance(row, Reservation):
            row = read(call, row.id, now)
        is_open = _is_open(row)
        if is_open and not self.body.dry_run:
            row = self._end(row, now)
        if self.erase and not self.body.dry_run:
            row = retention.erase(call.table, row, now=now)
        return row, is_open or self.erase

    def _end(self, row: Record, now: datetime) -> Record:
        call = self.call
        if isinstance(row, Rule):
            return rules.delete(call.table, row, call.actor, now=now)
        if isinstance(row, Reservation):
            return reservations.end(call.table, row, states.CANCELLED, None, now=now)
        with suppress(Problem):  # it has just finished
            return reminders.cancel(call.table, row.id, call.actor, now=now)
        return row


def _is_open(row: Record) -> bool:
    if isinstance(row, Reminder):
        return row.state in states.UNRESOLVED and row.type != states.NOTICE
    return row.state in (states.HELD, states.ACTIVE, states.PAUSED)


def _made_by(owner: Record) -> list[str]:
    return rules.recent_keys(owner) if isinstance(owner, Rule) else getattr(owner, "reminder_keys", [])


def _touched(row: Record) -> Touched:
    key, in_flight = (row.key, bool(row.attempt_open)) if isinstance(row, Reminder) else (row.id, False)
    return Touched(kind=row.KIND, id=row.id, key=key, state=row.state, in_flight=in_flight)


@router.post("/v1/subjects/cancel")
def cancel_subject(body: requests.SubjectAction) -> Page[Touched]:
    """End a page of a subject's open rules, holds and reminders. An expiry notice still goes."""
    items, next_cursor = Ending(current.get(), body, erase=False).run()
    return Page[Touched](items=items, next_cursor=next_cursor)


@router.post("/v1/subjects/erase")
def erase_subject(body: requests.SubjectAction) -> Receipt:
    """As cancel, and remove content and transport details now. Complete when next_cursor is null."""
    call = current.get()
    items, next_cursor = Ending(call, body, erase=True).run()
    erased_at = None if body.dry_run else call.now()
    return Receipt(
        items=items,
        next_cursor=next_cursor,
        subject=body.subject,
        erased_at=erased_at,
        not_reached=NOT_REACHED,
    )
