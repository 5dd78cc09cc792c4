"""Only the latest of a rule's messages to a person goes. Each is cut off at the time at which the next is due."""

from datetime import datetime
from itertools import pairwise

from duework_core.domain import content, states
from duework_core.domain.times import from_millis, seconds_between
from duework_core.runtime.services import Runtime
from duework_core.sending import decisions
from duework_core.store import lookups, table
from duework_core.store.lanes import Lanes
from duework_core.store.reminders import Reminder
from duework_core.store.rules import Rule


def overtake(
    runtime: Runtime, rule: Rule, made: list[Reminder], lanes: Lanes, next_at: datetime | None
) -> list[Reminder]:
    """Give a rule's new reminders their cutoffs. Return the earlier ones that they overtake, to be saved with them."""
    if rule.catch_up == "all" or not made or not (recipient := _recipient(made[0])):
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
    if not (earlier and waiting and earlier.destination == rule.destination and _recipient(earlier) == recipient):
        return []
    return [each.with_superseded_at(min(at, each.superseded_at or at)) for each in waiting]


def withdraw(runtime: Runtime, cancelled: Reminder, now: datetime) -> list[Reminder]:
    """Return the reminders that an occurrence no longer overtakes, because it is skipped before its time."""
    rules = table.get_many(runtime, Rule, [cancelled.rule_id]) if cancelled.rule_id and now < cancelled.due_at else []
    waiting = _open_with_fallback(runtime, _latest_before(runtime, rules[0], cancelled.due_at)) if rules else []
    overtaken = (each for each in waiting if each.superseded_at == cancelled.due_at)
    return [each.with_superseded_at(cancelled.superseded_at) for each in overtaken]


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
