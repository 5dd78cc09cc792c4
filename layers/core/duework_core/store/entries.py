"""Facts that are written once, in the same transaction as the change that they record."""

import itertools
from collections.abc import Iterator
from datetime import datetime
from functools import partial

from duework_core.domain.times import END_OF_TIME, stamp, to_millis
from duework_core.runtime.services import Runtime
from duework_core.store.indexes import Sources
from duework_core.store.items import Entry

MAX_BETWEEN_PAGES = 100  # other audit entries; past that, a bulk action's next page starts an entry of its own
_order = itertools.count()  # keeps one process's entries of one millisecond in order


def new(runtime: Runtime, pk: str, kind: str, *, now: datetime, **facts: object) -> Entry:
    sk = f"{_position(kind, now)}#{next(_order) % 1_000_000:06}{runtime.token()}"
    return Entry(pk, sk, ended_at=now, facts={name: value for name, value in facts.items() if value is not None})


def _position(kind: str, at: datetime) -> str:
    return f"{kind}#{to_millis(at):013}"


def audit(runtime: Runtime, actor: str, action: str, *, now: datetime, **details: object) -> Entry:
    details = {name: value for name, value in details.items() if value is not None}
    return new(runtime, Entry.AUDIT, Entry.AUDIT, now=now, at=stamp(now), actor=actor, action=action, details=details)


def audit_of_earlier_page(new: Entry) -> Entry | None:
    """Read the recent audit entry that differs from this one only in its time and its count."""

    def terms(entry: Entry) -> dict[str, object]:
        return entry.facts | {"at": None, "details": entry.facts.get("details", {}) | {"count": None}}

    recent = of_kind(Entry.AUDIT, Entry.AUDIT, newest_first=True)[Entry.AUDIT](limit=MAX_BETWEEN_PAGES)
    return next((each for each in recent if isinstance(each, Entry) and terms(each) == terms(new)), None)


def with_more_counted(entry: Entry, count: int) -> Entry:
    details = entry.facts["details"]
    counted = entry.copy()
    counted.facts = entry.facts | {"details": details | {"count": details["count"] + count}}
    return counted


def since(pk: str, kind: str, at: datetime) -> Iterator[Entry]:
    """Read a row's entries of one kind that were written from `at` on, oldest first."""
    span = Entry.sk.between(_position(kind, at), _position(kind, END_OF_TIME))
    return (entry for entry in Entry.query(pk, span, consistent_read=True, page_size=100) if isinstance(entry, Entry))


def of_kind(pk: str, kind: str, *, newest_first: bool = False) -> Sources[Entry]:
    starts = Entry.sk.startswith(f"{kind}#")
    return {kind: partial(Entry.query, pk, starts, consistent_read=True, scan_index_forward=not newest_first)}
