"""Searching the archive, and sweeping for rows that the purge has missed."""

from datetime import date, datetime
from typing import Any

from aws_lambda_powertools.event_handler.api_gateway import Router

from duework_core.api import pages
from duework_core.api.call import Cursor, Limit, QueryText, current
from duework_core.models.common import Page
from duework_core.models.operations import Sweep
from duework_core.store import archive, indexes, owner_kinds, table
from duework_core.store.items import MAIN, IndexRow, Item
from duework_core.store.owner import Owner, TimedOwner
from duework_core.store.writes import mark_for_purge, save

router = Router()

OBJECTS_PER_PAGE = 20
# An owner with no lane ends with no write of its own, so its row does not show that it has.
_ENDING_UNSEEN = {kind.KIND for kind in owner_kinds.KINDS if not issubclass(kind, TimedOwner)}


@router.get("/v1/archive")
def search_archive(
    key: QueryText = None,
    subject: QueryText = None,
    since: date | None = None,
    until: date | None = None,
    limit: Limit = 100,
    cursor: Cursor = None,
) -> Page[dict[str, Any]]:
    """Archived outcomes that ended from `since` to `until`, UTC days. A page may be empty and have a next one."""
    runtime = current.get().runtime
    # The last object that was read to its end, and how many matches of the next have been given out.
    done, skip = pages.start(cursor, tuple[str, int]) or ("", 0)
    items: list[dict[str, Any]] = []
    try:
        first = since or date.min
        last = until or date.max
        names = archive.names(runtime, first=first, last=last, after_name=done, limit=OBJECTS_PER_PAGE)
        for name in names:
            lines = archive.read(runtime, name)
            found = [line for line in lines if key in (None, line["key"]) and subject in (None, line.get("subject"))]
            fresh = [(n, line) for n, line in enumerate(found) if n >= skip and line not in items]
            room = limit - len(items)
            items += [line for _, line in fresh[:room]]
            if fresh[room:]:
                return Page[dict[str, Any]](items=items, next_cursor=pages.cursor([done, fresh[room][0]]))
            done = name
            skip = 0
    except Exception:
        runtime.meter.count("ArchiveLookupFailures")
        raise
    next_cursor = pages.cursor([done, 0]) if len(names) == OBJECTS_PER_PAGE else None
    return Page[dict[str, Any]](items=items, next_cursor=next_cursor)


@router.post("/v1/retention/sweep")
def sweep(body: Sweep) -> Page[str]:
    """Mark again a page of the rows that the purge should have reached by now, and list them."""
    call = current.get()
    runtime = call.runtime
    now = call.now()

    def is_overdue(ended_at: datetime | None) -> bool:
        return ended_at is not None and ended_at + runtime.settings.retention.shortest <= now

    def is_candidate(row: IndexRow) -> bool:
        return not row.ttl and (is_overdue(row.ended_at) or may_have_ended_unseen(row))

    def may_have_ended_unseen(row: IndexRow) -> bool:
        return row.ended_at is None and row.sk == MAIN and row.kind in _ENDING_UNSEEN

    candidates, position = pages.read(indexes.whole_table(), pages.start(body.cursor), pages.LIMIT, is_candidate)
    unseen = table.records(runtime, [row.pk for row in candidates if not row.ended_at])
    rows: list[Item] = [row for row in candidates if row.ended_at]
    rows += [row for row in unseen if isinstance(row, Owner) and is_overdue(row.could_end_at)]
    runtime.threads.each(lambda row: mark_for_purge(row, now), rows)
    if rows:
        save(runtime, call.audit("retention.sweep", marked=len(rows)))
    return Page[str](items=[row.pk for row in rows], next_cursor=pages.cursor(position))
