"""Reads that find reminders by their keys, or by way of their owner."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from duework_core.domain import keys, states, steps
from duework_core.domain.timers import Step
from duework_core.domain.times import END_OF_TIME
from duework_core.runtime.services import Runtime
from duework_core.store import indexes, table
from duework_core.store.items import Damaged, IndexRow, Shard
from duework_core.store.record import Record
from duework_core.store.reminders import Reminder
from duework_core.store.rules import Rule
from duework_core.store.timers import Timer


def reminders_by_key(runtime: Runtime, wanted: Iterable[str]) -> list[Reminder]:
    return table.get_many(runtime, Reminder, map(keys.reminder_id, wanted))


def rows_by_key(runtime: Runtime, wanted: Iterable[str]) -> list[Record | Damaged]:
    """Read the reminders that have these keys, damaged ones too: their keys are taken all the same."""
    return table.records_even_damaged(runtime, [Reminder.pk_of_key(key) for key in wanted])


def occurrences(runtime: Runtime, rule_id: str, times: Iterable[datetime]) -> dict[datetime, Reminder | Damaged]:
    """Read the latest reminder for each of these times that has one. It may be a caller's own."""
    found: dict[datetime, Reminder | Damaged] = {}
    wanted = {Reminder.pk_of_key(keys.occurrence_key(rule_id, at)): at for at in times}
    while rows := table.records_even_damaged(runtime, list(wanted)):
        found |= {wanted[row.pk]: row for row in rows if isinstance(row, Reminder | Damaged)}
        remade = (row for row in rows if isinstance(row, Reminder) and row.remade_key)
        wanted = {Reminder.pk_of_key(row.remade_key): wanted[row.pk] for row in remade}
    return found


def unresolved_occurrences(runtime: Runtime, rule: Rule, limit: int) -> list[Reminder]:
    """Read up to `limit` of a rule's reminders that have not ended, earliest first."""
    indexed = [row.id for row in IndexRow.by_list.query(rule.pk, limit=limit)]
    found = table.get_many(runtime, Reminder, [*indexed, *map(keys.reminder_id, rule.reminder_keys)])
    own = (each for each in found if (each.rule_revision or rule.revision) >= (rule.first_revision or 0))
    return sorted((each for each in own if each.state in states.UNRESOLVED), key=lambda each: each.due_at)[:limit]


@dataclass(frozen=True)
class TimerWithSteps:
    timer: Timer  # done, if all of its reminders have ended
    reminders: dict[str, Reminder]  # by key, for each step's present and earlier reminders
    damaged_keys: frozenset[str] = frozenset()  # of those that cannot be read, and so count as sent
    purged_by: datetime = END_OF_TIME  # a reminder that has been purged had ended by then

    def progress(self, step: Step) -> tuple[steps.Progress | None, list[steps.Progress]]:
        """Return how far a step's present reminder has come, and its earlier ones."""

        def of(key: str | None, *, is_withdrawn: bool) -> steps.Progress:
            if reminder := self.reminders.get(key or ""):
                return reminder.progress
            sent_by = step.due_at if key in self.damaged_keys else min(step.due_at, self.purged_by)
            return steps.Progress(key, "dropped") if is_withdrawn else steps.Progress(key, "sent", sent_by)

        present = of(step.key, is_withdrawn=step.is_withdrawn) if step.key or step.is_withdrawn else None
        return present, [of(key, is_withdrawn=False) for key in step.sent_keys]


def timer_with_steps(runtime: Runtime, timer: Timer) -> TimerWithSteps:
    sent_keys = [key for step in timer.known_steps for key in (step.key, *step.sent_keys) if key]
    key_by_pk = {Reminder.pk_of_key(key): key for key in (*timer.reminder_keys, *sent_keys)}
    rows = {key_by_pk[row.pk]: row for row in table.records_even_damaged(runtime, list(key_by_pk))}
    reminders = {key: timer.with_present_time(row) for key, row in rows.items() if isinstance(row, Reminder)}
    purged_by = runtime.now() - runtime.settings.retention.outcome
    if damaged_keys := frozenset(rows.keys() - reminders.keys()):
        return TimerWithSteps(timer, reminders, damaged_keys, purged_by)
    current = [row for key, row in reminders.items() if key in timer.reminder_keys]
    fallbacks = reminders_by_key(runtime, (row.fallback_key for row in current if row.fallback_key))
    return TimerWithSteps(timer.with_derived_state([*current, *fallbacks]), reminders, purged_by=purged_by)


def first_unresolved(runtime: Runtime, shards: list[Shard]) -> Reminder | None:
    """Read until one reminder of these shards is found that is open or unknown."""
    for shard in shards:
        for group in ("open", states.UNKNOWN):
            for row in indexes.oldest(shard, group):
                for reminder in table.get_many(runtime, Reminder, [row.id]):
                    if reminder.state in states.UNRESOLVED:
                        return reminder
    return None
