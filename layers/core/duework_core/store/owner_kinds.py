"""Every kind of owner, listed once, and how a reminder's owner is asked whether it may start."""

from datetime import datetime

from duework_core.domain import states
from duework_core.runtime.services import Runtime
from duework_core.store import earlier_formats, table
from duework_core.store.owner import Owner, TimedOwner
from duework_core.store.reminders import Reminder
from duework_core.store.reservations import Reservation
from duework_core.store.rules import Rule
from duework_core.store.timers import Timer
from duework_core.store.writes import Guard

KINDS: list[type[Owner]] = [Reservation, Rule, Timer]
LANES: dict[str, type[TimedOwner]] = {kind.LANE: kind for kind in KINDS if issubclass(kind, TimedOwner)}


def kind_of(reminder: Reminder) -> type[Owner] | None:
    return next((kind for kind in KINDS if kind.id_in(reminder)), None)


def guard(reminder: Reminder, now: datetime) -> Guard | None:
    """Return the condition for starting the reminder, or None if there is no owner to ask.

    An attempt that is already open gets its outcome whatever its owner says.
    """
    kind = kind_of(reminder)
    if kind is None or reminder.attempt_open or (condition := kind.start_condition(reminder, now)) is None:
        return None
    if reminder.type == states.EXPIRING:
        condition |= earlier_formats.hold_allows(reminder.expires_at)
    return Guard(kind.pk_of(kind.id_in(reminder) or ""), condition)


def refusals(runtime: Runtime, rows: list[Reminder], now: datetime) -> dict[str, str]:
    """Return, by id, the reason for each of these reminders that its owner refuses. It reads the owners together."""
    owner_pks = {row.id: found.pk for row in rows if (found := guard(row, now))}
    stored = {each.pk: each for each in table.records_even_damaged(runtime, list(owner_pks.values()))}
    reasons = {}
    for row in (row for row in rows if row.id in owner_pks):
        kind = kind_of(row)
        owner = stored.get(owner_pks[row.id])
        if kind and isinstance(owner, Owner | None) and (reason := kind.refusal(owner, row, now)):
            reasons[row.id] = reason
    return reasons


def refusal(runtime: Runtime, reminder: Reminder, now: datetime) -> str | None:
    """Return why one reminder's owner refuses it, if it does. Raise if that owner is unreadable."""
    kind = kind_of(reminder)
    if kind is None or guard(reminder, now) is None:
        return None
    return kind.refusal(table.get(runtime, kind, kind.id_in(reminder) or ""), reminder, now)
