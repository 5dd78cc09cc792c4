from datetime import date
from typing import Any

from aws_lambda_powertools.event_handler.api_gateway import Router

from duework_core import archive
from duework_core.api import paging, requests
from duework_core.api.call import Cursor, Limit, QueryText, current
from duework_core.api.responses import Page
from duework_core.store import entries
from duework_core.store.items import Record

router = Router()

OBJECTS_A_PAGE = 20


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
    done, skip = paging.decode(cursor, "archive")[1] if cursor else ("", 0)
    items: list[dict[str, Any]] = []
    try:
        names = archive.names(
            runtime, first=since or date.min, last=until or date.max, after_name=done, most=OBJECTS_A_PAGE
        )
        for name in names:
            lines = archive.read(runtime, name)
            found = [line for line in lines if key in (None, line["key"]) and subject in (None, line.get("subject"))]
            fresh = [(n, line) for n, line in enumerate(found) if n >= skip and line not in items]
            room = limit - len(items)
            items += [line for _, line in fresh[:room]]
            if fresh[room:]:
                return Page[dict[str, Any]](items=items, next_cursor=paging.encode(["archive", [done, fresh[room][0]]]))
            done, skip = name, 0
    except Exception:
        runtime.meter.count("ArchiveLookupFailures")
        raise
    more = len(names) == OBJECTS_A_PAGE
    return Page[dict[str, Any]](items=items, next_cursor=paging.encode(["archive", [done, 0]]) if more else None)


@router.post("/v1/retention/sweep")
def sweep(body: requests.Sweep) -> Page[str]:
    """Mark again a page of the rows that the purge should have reached by now, and list them."""
    call = current.get()
    now, retention = call.now(), call.runtime.settings.retention

    def is_overdue(row: Record) -> bool:
        first_class = min(retention.content, retention.transport)
        return row.ended_at is not None and row.ttl is None and row.ended_at + first_class <= now

    rows, next_cursor = paging.page(paging.whole_table(), 100, body.cursor, is_overdue)
    call.runtime.clock.each(lambda row: call.table.mark(row, now), rows)
    if rows:
        call.table.commit(entries.audit(call.table, call.actor, "retention.sweep", now=now, marked=len(rows)))
    return Page[str](items=[row.pk for row in rows], next_cursor=next_cursor)
