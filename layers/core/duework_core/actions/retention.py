from datetime import date, datetime
from typing import Any

from duework_core.actions import cursors
from duework_core.actions.call import Call, View
from duework_core.actions.cursors import Paging
from duework_core.store import archive, entries, indexes, owners, table
from duework_core.store.items import MAIN, Glimpse, Item
from duework_core.store.owner import Owner, Waker

OBJECTS_A_PAGE = 20
# An owner that never wakes ends with no write of its own, so its row does not show that it has.
_ENDING_UNSEEN = {kind.KIND for kind in owners.KINDS if not issubclass(kind, Waker)}


def search_archive(
    call: Call, paging: Paging, *, key: str | None, subject: str | None, since: date | None, until: date | None
) -> View:
    runtime, of = call.runtime, ("archive", key, subject, since, until)
    # The last object that was read to its end, and how many matches of the next have been given out.
    done, skip = cursors.decode(of, paging.cursor, tuple[str, int]) if paging.cursor else ("", 0)
    items: list[dict[str, Any]] = []
    try:
        first, last = since or date.min, until or date.max
        names = archive.names(runtime, first=first, last=last, after_name=done, most=OBJECTS_A_PAGE)
        for name in names:
            lines = archive.read(runtime, name)
            found = [line for line in lines if key in (None, line["key"]) and subject in (None, line.get("subject"))]
            fresh = [(n, line) for n, line in enumerate(found) if n >= skip and line not in items]
            room = paging.limit - len(items)
            items += [line for _, line in fresh[:room]]
            if fresh[room:]:
                return cursors.paged(items, cursors.encode(of, [done, fresh[room][0]]))
            done, skip = name, 0
    except Exception:
        runtime.meter.count("ArchiveLookupFailures")
        raise
    return cursors.paged(items, cursors.encode(of, [done, 0]) if len(names) == OBJECTS_A_PAGE else None)


def sweep(call: Call, paging: Paging) -> View:
    runtime, now = call.runtime, call.now()

    def is_overdue(ended_at: datetime | None) -> bool:
        return ended_at is not None and ended_at + runtime.settings.retention.shortest <= now

    def is_nominee(row: Glimpse) -> bool:
        return not row.ttl and (is_overdue(row.ended_at) or may_have_ended_unseen(row))

    def may_have_ended_unseen(row: Glimpse) -> bool:
        return row.ended_at is None and row.sk == MAIN and row.kind in _ENDING_UNSEEN

    nominees, next_cursor = cursors.page("sweep", indexes.whole_table(), paging, is_nominee)
    unseen = table.readable(runtime, table.records(runtime, [row.pk for row in nominees if not row.ended_at]))
    rows: list[Item] = [row for row in nominees if row.ended_at]
    rows += [row for row in unseen if isinstance(row, Owner) and is_overdue(row.could_end_at)]
    runtime.threads.each(lambda row: table.mark(row, now), rows)
    if rows:
        table.commit(runtime, entries.audit(runtime, call.actor, "retention.sweep", now=now, marked=len(rows)))
    return cursors.paged([row.pk for row in rows], next_cursor)
