"""Replacing an owner's reminders, in the transaction that changes the owner. Timers and holds both do it here."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from typing import TypeVar

from duework_core.domain import states
from duework_core.runtime.services import Runtime
from duework_core.sending import claims, endings
from duework_core.store import lookups
from duework_core.store.items import Item
from duework_core.store.lanes import Lanes
from duework_core.store.owner import Owner
from duework_core.store.record import Change, Record
from duework_core.store.reminders import Reminder
from duework_core.store.writes import Update, save_change

W = TypeVar("W", bound=Owner)


def save_and_replace(
    runtime: Runtime,
    actor: str,
    owner: W,
    *others: Item,
    earlier: Iterable[Reminder],
    new: Sequence[Record] = (),
    too_late_at_by_id: Mapping[str, datetime | None],
    was_allowed: set[str],
    reason: str,
    lanes: Lanes,
    updates: Sequence[Update] = (),
    refreshed: Callable[[Reminder], Reminder] = lambda each: each,
    now: datetime,
) -> Change[W]:
    """Save an owner with its new reminders, and suppress those of its earlier ones that it no longer allows.

    Only the reminders in `too_late_at_by_id` may start from now on. An earlier one whose attempt is open runs to its
    end, and the owner then refuses it another.
    """
    made: list[Record] = list(new)
    dropped: list[Reminder] = []
    kept: list[Reminder] = []
    for reminder in earlier:
        if reminder.id in too_late_at_by_id:
            kept.append(reminder)
        elif reminder.is_waiting:
            ended = endings.refused(runtime, reminder, reason, lanes, actor, now=now)
            dropped.append(ended.row)
            made += ended.made
    kept += lookups.reminders_by_key(runtime, [each.fallback_key for each in kept if each.fallback_key])
    rewritten = []
    for each in kept:
        # Bump the version, so that a concurrent suppress fails.
        is_allowed_again = each.first_id not in was_allowed and each.state in states.OPEN
        too_late_at = too_late_at_by_id[each.first_id]
        fresh = refreshed(each)
        if is_allowed_again or each.too_late_at != too_late_at or fresh is not each:
            rewritten.append(fresh.with_too_late_at(too_late_at))
    saved = save_change(runtime, Change(owner, [*made, *rewritten]), *dropped, *others, updates=updates)
    endings.count_failures(runtime, dropped, lanes)
    claims.hand_off_again(runtime, saved.made[len(made) :])
    return Change(saved.row, saved.made[: len(made)])
