"""Searching the archive, and sweeping for rows that the purge has missed."""

from datetime import date, datetime
from typing import Any

from duework_core.actions import cursors
from duework_core.actions.call import Call
from duework_core.actions.cursors import Paging
from duework_core.actions.responses import Page
from duework_core.store import archive, indexes, owner_kinds, table
from duework_core.store.items import MAIN, IndexRow, Item
from duework_core.store.owner import Owner, TimedOwner
from duework_core.store.writes import mark_for_purge, save

OBJECTS_PER_PAGE = 20
# An owner with no lane ends with no write of its own, so its row does not show that it has.
_ENDING_UNSEEN = {kind.KIND for kind in owner_kinds.KINDS if not issubclass(kind, TimedOwner)}


def search_archive(
    call: Call, paging: Paging, *, key: str | None, subject: str | None, since: date | None, until: date | None
) -> Page[dict[str, Any]]:
    runtime = call.runtime
    listing = ("archive", key, subject, since, until)
    # The last object that was read to its end, and how many matches of the next have been given out.
    done, skip = cursors.decode(listing, paging.cursor, tuple[str, int]) if paging.cursor else ("", 0)
    items: list[dict[str, Any]] = []
    try:
        first = since or date.min
        last = until or date.max
        names = archive.names(runtime, first=first, last=last, after_name=done, limit=OBJECTS_PER_PAGE)
        for name in names:
            lines = archive.read(runtime, name)
            found = [line for line in lines if key in (None, line["key"]) and subject in (None, line.get("subject"))]
            fresh = [(n, line) for n, line in enumerate(found) if n >= skip and line not in items]
            room = paging.limit - len(items)
            items += [line for _, line in fresh[:room]]
            if fresh[room:]:
                return Page[dict[str, Any]](items=items, next_cursor=cursors.encode(listing, [done, fresh[room][0]]))
            done = name
            skip = 0
    except Exception:
        runtime.meter.count("ArchiveLookupFailures")
        raise
    next_cursor = cursors.encode(listing, [done, 0]) if len(names) == OBJECTS_PER_PAGE else None
    return Page[dict[str, Any]](items=items, next_cursor=next_cursor)


def sweep(call: Call, paging: Paging) -> Page[str]:
    """Mark again a page of the rows that the purge should have reached by now, and return their keys."""
    runtime = call.runtime
    now = call.now()

    def is_overdue(ended_at: datetime | None) -> bool:
        return ended_at is not None and ended_at + runtime.settings.retention.shortest <= now

    def is_candidate(row: IndexRow) -> bool:
        return not row.ttl and (is_overdue(row.ended_at) or may_have_ended_unseen(row))

    def may_have_ended_unseen(row: IndexRow) -> bool:
        return row.ended_at is None and row.sk == MAIN and row.kind in _ENDING_UNSEEN

    candidates, next_cursor = cursors.page("sweep", indexes.whole_table(), paging, is_candidate)
    unseen = table.readable(runtime, table.records(runtime, [row.pk for row in candidates if not row.ended_at]))
    rows: list[Item] = [row for row in candidates if row.ended_at]
    rows += [row for row in unseen if isinstance(row, Owner) and is_overdue(row.could_end_at)]
    runtime.threads.each(lambda row: mark_for_purge(row, now), rows)
    if rows:
        save(runtime, call.audit("retention.sweep", marked=len(rows)))
    return Page[str](items=[row.pk for row in rows], next_cursor=next_cursor)
