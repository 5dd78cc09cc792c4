"""Only the latest of an owner's messages to a person goes. Each is cut off at the time at which the next is due."""

from datetime import datetime
from itertools import pairwise

from duework_core.domain import content, states
from duework_core.domain.times import from_millis, seconds_between
from duework_core.runtime.services import Runtime
from duework_core.sending import decisions
from duework_core.store import lookups, owner_kinds, table
from duework_core.store.lanes import Lanes, read_lanes
from duework_core.store.reminders import Reminder
from duework_core.store.reservations import Reservation
from duework_core.store.rules import Rule
from duework_core.store.timers import Timer


def chain_warnings(runtime: Runtime, new: list[Reminder], lanes: Lanes, *, now: datetime) -> None:
    """Cut off each of an owner's new warnings, given earliest first, at the next to that person that will go."""
    next_at: dict[tuple[str, str | None], datetime] = {}
    for each in reversed([each for each in new if each.is_to_person and each.too_late_at]):
        person = (each.destination, _recipient(each))
        is_same_time = next_at.get(person) == each.due_at > lanes.earliest(now)  # then neither is the later
        each.superseded_at = None if is_same_time else next_at.get(person)
        if decisions.expected_at(runtime.settings, each.with_superseded_at(None), lanes, now=now):
            next_at[person] = each.due_at


def overtake(
    runtime: Runtime, rule: Rule, made: list[Reminder], lanes: Lanes, next_at: datetime | None
) -> list[Reminder]:
    """Give a rule's new reminders their cutoffs. Return the earlier ones that they overtake, to be saved with them."""
    if rule.catch_up == "all" or not (made and made[0].is_to_person):
        return []
    for each, later in pairwise(made):
        each.superseded_at = later.due_at
    if rule.fallback_to and next_at:  # the last one learns its cutoff only just before, too late to make way
        half_of_gap = max(1, int(seconds_between(made[-1].due_at, next_at) / 2))
        patience = decisions.fallback_after_seconds(made[-1], lanes)
        made[-1].fallback_after_seconds = min(half_of_gap, patience or half_of_gap)
    at = made[0].due_at
    earlier = _latest_before(runtime, rule, at)
    waiting = _open_with_fallback(runtime, earlier)
    if not (
        earlier and waiting and earlier.destination == rule.destination and _recipient(earlier) == _recipient(made[0])
    ):
        return []
    return [each.with_superseded_at(min(at, each.superseded_at or at)) for each in waiting]


def with_present_cutoff(runtime: Runtime, ended: Reminder) -> Reminder:
    """Return a rule's reminder cut off at the next occurrence, which `overtake` tells only to one that is open."""
    is_overtakable = ended.rule_id and ended.is_to_person and not ended.superseded_at
    for rule in table.get_many(runtime, Rule, [ended.rule_id]) if is_overtakable else []:
        times = {time for time in map(from_millis, rule.recent_millis) if time > ended.due_at}
        for time in sorted(times) if rule.catch_up != "all" else []:
            later = lookups.occurrences(runtime, rule.id, [time]).get(time)
            if not (isinstance(later, Reminder) and later.rule_id == rule.id and not later.cancel_asked):
                continue
            is_same_person = later.destination == ended.destination and _recipient(later) == _recipient(ended)
            if is_same_person and later.created_at > ended.created_at:  # a backfill is asked for in spite of it
                return ended.with_superseded_at(time)
    return ended


def withdraw(runtime: Runtime, cancelled: Reminder, now: datetime) -> list[Reminder]:
    """Return the reminders that one no longer overtakes, because it is skipped or cancelled before its time."""
    kind = owner_kinds.kind_of(cancelled)
    if not (kind and cancelled.is_to_person and read_lanes(runtime, []).earliest(now) < cancelled.due_at):
        return []
    earlier: list[Reminder | None] = []
    for owner in table.get_many(runtime, kind, [kind.id_in(cancelled) or ""]):
        if isinstance(owner, Rule):
            earlier.append(_latest_before(runtime, owner, cancelled.due_at))
        elif isinstance(owner, Timer | Reservation):
            earlier += table.get_many(runtime, Reminder, sorted((owner.allowed_ids or set()) - {cancelled.id}))
    waiting = (each for first in earlier for each in _open_with_fallback(runtime, first))
    return [
        each.with_superseded_at(cancelled.superseded_at) for each in waiting if each.superseded_at == cancelled.due_at
    ]


def _recipient(reminder: Reminder) -> str | None:
    return content.decode(table.content(reminder)).get("recipient")


def _latest_before(runtime: Runtime, rule: Rule, at: datetime) -> Reminder | None:
    """Read the rule's last reminder before `at` that was not skipped. That usually takes one read."""
    for time in sorted({time for time in map(from_millis, rule.recent_millis) if time < at}, reverse=True):
        reminder = lookups.occurrences(runtime, rule.id, [time]).get(time)
        if isinstance(reminder, Reminder) and reminder.rule_id == rule.id and not reminder.cancel_asked:
            return reminder
    return None


def _open_with_fallback(runtime: Runtime, first: Reminder | None) -> list[Reminder]:
    rows = [first, *lookups.reminders_by_key(runtime, filter(None, [first.fallback_key]))] if first else []
    return [each for each in rows if each.state in states.OPEN]
