"""A rule's transitions. Making occurrences and moving the rule past them is one transaction."""

from datetime import datetime
from typing import Any

from duework_core.domain import keys, states
from duework_core.domain.problems import invalid, not_found
from duework_core.domain.recurrence import Recurrence, plan
from duework_core.domain.times import after, from_millis, stamp, to_millis
from duework_core.store import entries, reminders
from duework_core.store.items import MAIN, Entry, Reminder, Rule
from duework_core.store.lanes import Lanes
from duework_core.store.table import Table

MOST_A_STEP = 25


def require(table: Table, id: str) -> Rule:
    rule = table.get(Rule, id)
    if rule is None or rule.state == states.DELETED:
        raise not_found(f"rule {id}")
    return rule


def _aimed(rule: Rule, next_at: datetime | None, now: datetime, *, paused: bool = False) -> Rule:
    state = states.FINISHED if next_at is None else states.PAUSED if paused else states.ACTIVE
    ended_at = None if next_at else rule.ended_at or now
    return rule.changed(state=state, next_at=next_at, wake_at=next_at, ended_at=ended_at, updated_at=now)


def is_due(rule: Rule, until: datetime) -> bool:
    return rule.state == states.ACTIVE and rule.next_at <= until


def fire(
    table: Table, rule: Rule, known: Lanes, *, most: int, until: datetime, now: datetime
) -> tuple[Rule, list[Reminder]]:
    """One bounded step: make the occurrences up to `until`, and record those that catch-up drops."""
    missed_before = after(now, -table.settings.allowed_lateness_seconds)
    recurrence = Recurrence.of(rule.schedule)
    step = plan(recurrence, rule.next_at, rule.catch_up, missed_before=missed_before, until=until, most=most)
    wanted = {keys.occurrence_key(rule.id, at): at for at in step.make}
    standing = {reminder.key for reminder in reminders.by_keys(table, list(wanted))}
    text = table.content(rule)
    made = [
        reminders.new(
            key,
            type=states.DUE,
            destination=rule.destination,
            shards=known.shards(rule.destination),
            due_at=at,
            subject=rule.subject,
            content=text,
            rule_id=rule.id,
            rule_revision=rule.revision,
            now=now,
        )
        for key, at in wanted.items()
        if key not in standing
    ]
    recent = [*rule.recent, *(to_millis(reminder.due_at) for reminder in made)][-MOST_A_STEP:]
    moved = _aimed(rule, step.next_at, now).changed(recent=recent)
    if not step.skip:
        return table.commit(moved, *made), made
    span = _span(table, rule, "missed", step.skip[0], step.skip[-1], now, len(step.skip))
    whole = {name: span.facts[name] for name in ("first_at", "last_at", "count")}
    earlier = rule.last_skipped
    if earlier and recurrence.first_after(datetime.fromisoformat(earlier["last_at"])) == step.skip[0]:
        whole |= {"first_at": earlier["first_at"], "count": earlier["count"] + len(step.skip)}
    moved = moved.changed(skipped_count=rule.skipped_count + len(step.skip), last_skipped=whole)
    return table.commit(moved, *made, span), made


def _span(
    table: Table,
    rule: Rule,
    reason: str,
    first: datetime,
    last: datetime,
    now: datetime,
    count: int | None = None,
) -> Entry:
    facts = {"reason": reason, "first_at": stamp(first), "last_at": stamp(last), "count": count}
    return entries.new(table, rule.pk, "skip", now=now, **facts)


def _idle_span(table: Table, rule: Rule, now: datetime) -> list[Entry]:
    """What a paused or deleted rule has let pass."""
    idle = rule.state in (states.PAUSED, states.DELETED) and rule.next_at and rule.next_at <= now
    return [_span(table, rule, rule.state, rule.next_at, now, now)] if idle else []


def revision_of(rule: Rule) -> dict[str, Any]:
    """Holds no content, so that it can be kept and archived as an outcome."""
    names = ("revision", "revised_by", "destination", "subject", "schedule", "catch_up")
    return {name: getattr(rule, name) for name in names} | {"revised_at": stamp(rule.revised_at)}


def put(table: Table, id: str, rule: Rule | None, known: Lanes, actor: str, *, now: datetime, **fields: Any) -> Rule:
    """Create a rule, or replace it with a new revision. Its reminders are left alone."""
    history: list[Entry] = []
    if rule is None:
        shard = keys.shard_of(id, known.every.shards)
        rule = Rule(Rule.pk_of(id), MAIN, shard=shard, revision=0, created_at=now)
    else:
        history.append(entries.new(table, rule.pk, "revision", now=now, **revision_of(rule)))
    paused = rule.state == states.PAUSED
    next_at: datetime | None
    if rule.state in (states.ACTIVE, states.PAUSED) and rule.schedule == fields["schedule"]:
        next_at = rule.next_at
    else:
        history += _idle_span(table, rule, now)
        next_at = Recurrence.of(fields["schedule"]).first_after(now)
    if next_at is None:
        raise invalid(f"schedule: it never fires after now, {stamp(now)}.")
    revised = _aimed(rule, next_at, now, paused=paused).changed(
        revision=rule.revision + 1,
        revised_at=now,
        revised_by=actor,
        content_apart=None,
        erased_at=None,
        ttl=None,
        **fields,
    )
    return table.commit(revised, *history)


def pause(table: Table, rule: Rule, actor: str, *, now: datetime) -> Rule:
    if rule.state == states.PAUSED:
        return rule
    # A rule that has run out may still have its last reminder waiting, and a pause must stop that too.
    paused = rule.changed(state=states.PAUSED, updated_at=now)
    return table.commit(paused, entries.audit(table, actor, "rule.pause", now=now, rule=rule.id))


def resume(table: Table, rule: Rule, actor: str, *, now: datetime) -> Rule:
    if rule.state != states.PAUSED:
        return rule
    passed = _idle_span(table, rule, now)
    next_at = Recurrence.of(rule.schedule).first_after(now) if passed else rule.next_at
    audit = entries.audit(table, actor, "rule.resume", now=now, rule=rule.id)
    return table.commit(_aimed(rule, next_at, now), audit, *passed)


def delete(table: Table, rule: Rule, actor: str, *, now: datetime) -> Rule:
    passed = _idle_span(table, rule, now)
    next_at = Recurrence.of(rule.schedule).first_after(now) if passed else rule.next_at
    deleted = rule.changed(state=states.DELETED, next_at=next_at, ended_at=rule.ended_at or now, updated_at=now)
    return table.commit(deleted, entries.audit(table, actor, "rule.delete", now=now, rule=rule.id), *passed)


def open_reminders(table: Table, rule: Rule, most: int) -> list[Reminder]:
    listed = [row.id for row in Rule.by_list.query(rule.pk, limit=most)]
    recent = [keys.reminder_id(key) for key in recent_keys(rule)]
    found = table.get_many(Reminder, [*listed, *recent])
    return sorted((each for each in found if each.state in states.UNRESOLVED), key=lambda each: each.due_at)[:most]


def recent_keys(rule: Rule) -> list[str]:
    return [keys.occurrence_key(rule.id, from_millis(millis)) for millis in rule.recent]
