"""Every kind of owner, listed once."""

from datetime import datetime

from duework_core.runtime.services import Runtime
from duework_core.store import table
from duework_core.store.owner import Owner, Waker
from duework_core.store.reminder import Reminder
from duework_core.store.reservations import Reservation
from duework_core.store.rules import Rule
from duework_core.store.table import Guard
from duework_core.store.timers import Timer

KINDS: list[type[Owner]] = [Reservation, Rule, Timer]
LANES: dict[str, type[Waker]] = {kind.LANE: kind for kind in KINDS if issubclass(kind, Waker)}


def kind_of(reminder: Reminder) -> type[Owner] | None:
    return next((kind for kind in KINDS if getattr(reminder, kind.NAMED_IN)), None)


def guard(reminder: Reminder, now: datetime) -> Guard | None:
    """None if it has no owner to ask. An attempt that is open is settled whatever its owner says."""
    kind = kind_of(reminder)
    if kind is None or reminder.attempt_open or (condition := kind.condition(reminder, now)) is None:
        return None
    return Guard(kind.pk_of(getattr(reminder, kind.NAMED_IN)), condition)


def refusals(runtime: Runtime, rows: list[Reminder], now: datetime) -> dict[str, str]:
    """Return, by id, the reason for each of these reminders that its owner refuses. It reads the owners together."""
    guards = {row.id: found.pk for row in rows if (found := guard(row, now))}
    stored = {owner.pk: owner for owner in table.records(runtime, list(guards.values())) if isinstance(owner, Owner)}
    reasons = {}
    for row in (row for row in rows if row.id in guards):
        kind, owner = kind_of(row), stored.get(guards[row.id])
        if kind and (owner is None or owner.readable) and (reason := kind.refusal(owner, row, now)):
            reasons[row.id] = reason
    return reasons


def refusal(runtime: Runtime, reminder: Reminder, now: datetime) -> str | None:
    """Why its owner refuses a start, if it does."""
    kind = kind_of(reminder)
    if kind is None or guard(reminder, now) is None:
        return None
    return kind.refusal(table.get(runtime, kind, getattr(reminder, kind.NAMED_IN)), reminder, now)
