"""Facts that are written once, in the same transaction as the change that they record."""

import itertools
from datetime import datetime

from duework_core.domain.times import stamp, to_millis
from duework_core.store.items import Entry
from duework_core.store.table import Table

AUDIT = "audit"
_order = itertools.count()  # keeps one process's entries of one millisecond in order


def new(table: Table, pk: str, kind: str, *, now: datetime, **facts: object) -> Entry:
    sk = f"{position(kind, now)}#{next(_order) % 1_000_000:06}{table.token()}"
    return Entry(pk, sk, ended_at=now, facts={name: value for name, value in facts.items() if value is not None})


def position(kind: str, at: datetime) -> str:
    return f"{kind}#{to_millis(at):013}"


def audit(table: Table, actor: str, action: str, *, now: datetime, **details: object) -> Entry:
    details = {name: value for name, value in details.items() if value is not None}
    return new(table, AUDIT, AUDIT, now=now, at=stamp(now), actor=actor, action=action, details=details)
