"""Cancelling all that belongs to one subject."""

from duework_core.actions import cursors, responses
from duework_core.actions.bulk_endings import BulkEnding
from duework_core.actions.call import Call
from duework_core.actions.cursors import Paging
from duework_core.actions.responses import Page
from duework_core.store import indexes
from duework_core.store.writes import save


def cancel(call: Call, subject: str, paging: Paging, *, dry_run: bool) -> Page[responses.Touched]:
    candidates, next_cursor = cursors.page(("subject.cancel", subject), indexes.of_subject(subject), paging)
    if not dry_run:
        save(call.runtime, call.audit("subject.cancel", subject=subject))
    items = BulkEnding(call, lambda row: row.subject == subject, erase=False, dry_run=dry_run).run(candidates)
    return Page[responses.Touched](items=items, next_cursor=next_cursor)
