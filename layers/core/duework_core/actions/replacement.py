"""Replacing an owner's reminders, in the transaction that changes the owner. Timers and holds both do it here."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import TypeVar

from duework_core.actions.call import Call
from duework_core.domain import states
from duework_core.sending import endings
from duework_core.store.items import Item
from duework_core.store.lanes import Lanes
from duework_core.store.owner import Owner
from duework_core.store.record import Change, Record
from duework_core.store.reminders import Reminder
from duework_core.store.writes import Update, save_change

W = TypeVar("W", bound=Owner)


def save_and_replace(
    call: Call,
    owner: W,
    *others: Item,
    earlier: Iterable[Reminder],
    new: Sequence[Record] = (),
    allowed: set[str],
    was_allowed: set[str],
    reason: str,
    lanes: Lanes,
    updates: Sequence[Update] = (),
    now: datetime,
) -> Change[W]:
    """Save an owner with its new reminders, and suppress those of its earlier ones that it no longer allows.

    One whose attempt is open runs to its end, and the owner then refuses it another.
    """
    made: list[Record] = list(new)
    rewritten: list[Item] = []
    for reminder in earlier:
        if reminder.id not in allowed and reminder.is_waiting:
            suppressed = endings.suppressed(call.runtime, reminder, reason, lanes, call.actor, now=now)
            rewritten.append(suppressed.row)
            made += suppressed.made
        elif reminder.id in allowed - was_allowed and reminder.state in states.OPEN:
            # A worker that found it refused may be about to suppress it. A new version stops that.
            rewritten.append(reminder)
    return save_change(call.runtime, Change(owner, made), *rewritten, *others, updates=updates)
