"""Erasing a subject or a destination: its work ends, and its content and transport details go at once."""

from duework_core.actions import cursors, responses
from duework_core.actions.bulk_endings import BulkEnding
from duework_core.actions.call import Call
from duework_core.actions.cursors import Paging
from duework_core.domain import states
from duework_core.domain.errors import NotFound, copy_unfinished
from duework_core.store import indexes, restores
from duework_core.store.items import MAIN, IndexRow
from duework_core.store.lanes import read_lanes
from duework_core.store.reminders import Reminder
from duework_core.store.writes import save

NOT_REACHED = [
    "Point-in-time backups of the table, for up to 35 days. A restore erases it again.",
    "What email and SMS providers, the event bus and receivers were sent.",
    "Keys and subjects, in the table, the logs and the archive.",
]
NOT_REACHED_OF_A_DESTINATION = [
    "The destination itself, with its address and secrets. Delete it next.",
    "Steps and notices that its timers and holds made for other destinations.",
    "The work of other destinations that names it for a step, a notice or a fallback.",
]


def erase_subject(call: Call, subject: str, paging: Paging, *, dry_run: bool) -> responses.Receipt:
    candidates, next_cursor = cursors.page(("subject.erase", subject), indexes.of_subject(subject), paging)
    if not dry_run:
        _refuse_during_copy()
        save(call.runtime, call.audit("subject.erase", subject=subject))
    items = BulkEnding(call, lambda row: row.subject == subject, erase=True, dry_run=dry_run).run(candidates)
    if not dry_run:
        restores.record_erasure(call.runtime, "subject", subject, now=call.now())
    return responses.Receipt(
        items=items,
        next_cursor=next_cursor,
        subject=subject,
        erased_at=None if dry_run else call.now(),
        not_reached=NOT_REACHED + _unreadable(items),
    )


def erase_destination(call: Call, name: str, paging: Paging, *, dry_run: bool) -> responses.DestinationReceipt:
    """Erase a page of a destination's work, even if the destination has been deleted.

    Its owners come first, so that they make nothing more. No index has them by destination, so that walks the table.
    """
    lanes = read_lanes(call.runtime, [name])
    if name not in lanes.destinations | lanes.damaged:
        raise NotFound(f"destination {name}")

    def is_candidate(row: IndexRow) -> bool:
        is_from_history = row.due_at is not None
        return is_from_history or (row.destination == name and row.sk == MAIN and row.kind != Reminder.KIND)

    sources = indexes.whole_table() | indexes.of_destination(name)
    candidates, next_cursor = cursors.page(("destination.erase", name), sources, paging, is_candidate)
    if not (dry_run or paging.cursor):
        _refuse_during_copy()
        save(call.runtime, call.audit("destination.erase", destination=name))
    items = BulkEnding(call, lambda row: row.destination == name, erase=True, dry_run=dry_run, leaver=name).run(
        candidates
    )
    if not dry_run and (candidates or not paging.cursor):
        restores.record_erasure(call.runtime, "destination", name, now=call.now())
    return responses.DestinationReceipt(
        items=items,
        next_cursor=next_cursor,
        destination=name,
        erased_at=None if dry_run else call.now(),
        not_reached=NOT_REACHED + NOT_REACHED_OF_A_DESTINATION + _unreadable(items),
    )


def _refuse_during_copy() -> None:
    """Raise while a backup is being copied, since an erasure would miss the rows that are yet to come."""
    if (restore := restores.read()) and not restore.is_copied:
        raise copy_unfinished()


def _unreadable(items: list[responses.Touched]) -> list[str]:
    return [f"The {row.kind} {row.id}, which is unreadable." for row in items if row.state == states.UNREADABLE]
