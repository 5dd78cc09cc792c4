"""Cancelling a subject, and erasing a subject or a destination, which also removes its content at once."""

from aws_lambda_powertools.event_handler.api_gateway import Router

from duework_core.api import pages
from duework_core.api.bulk_endings import BulkEnding
from duework_core.api.call import Call, PathName, current
from duework_core.domain import states
from duework_core.domain.errors import NotFound, copy_unfinished
from duework_core.models import subjects as models
from duework_core.models.common import Bulk, Page
from duework_core.store import indexes, restores
from duework_core.store.items import MAIN, IndexRow
from duework_core.store.lanes import read_lanes
from duework_core.store.reminders import Reminder
from duework_core.store.writes import save

router = Router()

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


@router.post("/v1/subjects/cancel")
def cancel_subject(body: models.SubjectAction) -> Page[models.Touched]:
    """End a page of a subject's open timers, rules, holds and reminders. Notices and reports still go."""
    items, next_cursor = _end_subject(current.get(), body, erase=False)
    return Page[models.Touched](items=items, next_cursor=next_cursor)


@router.post("/v1/subjects/erase")
def erase_subject(body: models.SubjectAction) -> models.Receipt:
    """As cancel, and remove content and transport details now. Complete when next_cursor is null."""
    call = current.get()
    if not body.dry_run:
        _refuse_during_copy()
    items, next_cursor = _end_subject(call, body, erase=True)
    if not body.dry_run:
        restores.record_erasure(call.runtime, "subject", body.subject, now=call.now())
    return models.Receipt(
        items=items,
        next_cursor=next_cursor,
        subject=body.subject,
        erased_at=None if body.dry_run else call.now(),
        not_reached=NOT_REACHED + _unreadable(items),
    )


def _end_subject(call: Call, body: models.SubjectAction, *, erase: bool) -> tuple[list[models.Touched], str | None]:
    candidates, position = pages.read(indexes.of_subject(body.subject), pages.start(body.cursor), body.limit)
    if not body.dry_run:
        save(call.runtime, call.audit("subject.erase" if erase else "subject.cancel", subject=body.subject))
    ending = BulkEnding(call, lambda row: row.subject == body.subject, erase=erase, dry_run=body.dry_run)
    return ending.run(candidates), pages.cursor(position)


@router.post("/v1/destinations/<name>/erase")
def erase_destination(name: PathName, body: Bulk) -> models.DestinationReceipt:
    """End and erase a page of a destination's reminders, timers, rules and holds. Complete when next_cursor is null."""
    call = current.get()
    dry_run = body.dry_run
    lanes = read_lanes(call.runtime, [name])
    if name not in lanes.destinations | lanes.damaged:
        raise NotFound(f"destination {name}")

    def is_candidate(row: IndexRow) -> bool:
        is_from_history = row.due_at is not None
        return is_from_history or (row.destination == name and row.sk == MAIN and row.kind != Reminder.KIND)

    # Its owners come first, so that they make nothing more. No index has them by destination.
    sources = indexes.whole_table() | indexes.of_destination(name)
    candidates, position = pages.read(sources, pages.start(body.cursor), body.limit, is_candidate)
    if not (dry_run or body.cursor):
        _refuse_during_copy()
        save(call.runtime, call.audit("destination.erase", destination=name))
    items = BulkEnding(call, lambda row: row.destination == name, erase=True, dry_run=dry_run, leaver=name).run(
        candidates
    )
    if not dry_run and (candidates or not body.cursor):
        restores.record_erasure(call.runtime, "destination", name, now=call.now())
    return models.DestinationReceipt(
        items=items,
        next_cursor=pages.cursor(position),
        destination=name,
        erased_at=None if dry_run else call.now(),
        not_reached=NOT_REACHED + NOT_REACHED_OF_A_DESTINATION + _unreadable(items),
    )


def _refuse_during_copy() -> None:
    """Raise while a backup is being copied, since an erasure would miss the rows that are yet to come."""
    if (restore := restores.read()) and not restore.is_copied:
        raise copy_unfinished()


def _unreadable(items: list[models.Touched]) -> list[str]:
    return [f"The {row.kind} {row.id}, which is unreadable." for row in items if row.state == states.UNREADABLE]
