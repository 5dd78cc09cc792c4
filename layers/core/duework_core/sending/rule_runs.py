"""Running a rule. Making its occurrences and moving the rule past them is one transaction."""

from datetime import datetime

from duework_core.domain import keys, rules
from duework_core.domain.business_days import MAX_MOVE_DAYS
from duework_core.domain.calendars import DAY
from duework_core.domain.errors import Conflict, unreadable
from duework_core.domain.recurrence import Recurrence, Schedule
from duework_core.domain.times import EPOCH, stamp
from duework_core.runtime.services import Runtime
from duework_core.sending import claims, decisions, endings, superseding
from duework_core.store import calendars, entries, lookups, table
from duework_core.store.lanes import Lanes, read_lanes
from duework_core.store.record import Change, Record
from duework_core.store.reminders import Reminder
from duework_core.store.rules import INACTIVE, SKIP, Rule
from duework_core.store.writes import save, save_change


def recurrence_of(rule: Rule, since: datetime, schedule: Schedule | None = None) -> Recurrence:
    """Parse a rule's schedule, or another, with the versions of its calendar that matter from `since` on."""
    schedule = rule.schedule if schedule is None else schedule
    try:
        if "calendar" not in schedule:
            return Recurrence.of(schedule)
        stored = table.checked(calendars.read(schedule["calendar"]))
        if stored is None:
            raise unreadable("calendar")
        # An edit can matter to an occurrence for as far as it may move, either way.
        replaced_since = max(rule.created_at, since - 2 * (MAX_MOVE_DAYS + 1) * DAY)
        return Recurrence.of(schedule, calendars.versions(stored, replaced_since))
    except ValueError:
        raise Conflict("unreadable", rules.UNREADABLE_SCHEDULE) from None


def run(
    runtime: Runtime,
    rule: Rule,
    *,
    until: datetime,
    limit: int = rules.MAX_PER_WRITE,
    misses: bool = True,
    now: datetime,
) -> Change[Rule]:
    """Make up to `limit` of a rule's occurrences up to `until`, and record those that are dropped."""
    settings = runtime.settings
    lanes = read_lanes(runtime, [rule.destination])
    recurrence = recurrence_of(rule, rule.next_at)
    was_postponed = rule.wake_at > rule.next_at  # after an error, which to this rule was an outage
    missed_before = rules.missed_before(
        up_since=now if was_postponed else lanes.tick_state.up_since(settings, now),
        allowed_lateness_seconds=settings.allowed_lateness_seconds,
        now=now,
    )
    missed_before = missed_before if misses else EPOCH
    limit = min(limit, rules.MAX_PER_WRITE)
    plan = rules.plan(recurrence, rule.next_at, rule.catch_up, missed_before=missed_before, until=until, limit=limit)
    result = rules.run(recurrence, plan, rule.skips, until=max(until, rule.next_at), now=now)

    made, replaced = new_reminders(runtime, rule, result.make, lanes, now)
    overtaken = superseding.overtake(runtime, rule, made, lanes, plan.next_at)
    moved = rule.scheduled(result.next_at, now).with_made(made)
    moved.skips = result.skips_left
    skipped = [at for at in result.skipped if at > (rule.last_skip_at or EPOCH)]
    moved.last_skip_at = max(skipped, default=rule.last_skip_at)
    moved.skipped_count += len(result.missed) + len(skipped)
    spans = [
        entries.new(runtime, rule.pk, SKIP, now=now, reason="skipped", **rules.span_of([at])) for at in result.skipped
    ]
    if result.missed:
        moved.last_skipped = rules.last_skipped(recurrence, rule.last_skipped, result.missed)
        on_request = [stamp(at) for at in rule.skips if at in result.missed] or None  # or a backfill would send them
        span = rules.span_of(result.missed)
        spans.append(entries.new(runtime, rule.pk, SKIP, now=now, reason="missed", **span, skipped=on_request))
    saved = save_change(runtime, Change(moved, [*overtaken, *made, *replaced]), *spans)
    claims.hand_off_again(runtime, saved.made[: len(overtaken)])
    return Change(saved.row, saved.made[len(overtaken) :])


def last_free_at(runtime: Runtime, rule: Rule, lanes: Lanes, ran_until: datetime, *, now: datetime) -> datetime:
    """Return the time up to which the old stack may have sent a rule's occurrences. Its window held the later ones."""
    sample = rule.new_reminder(rule.overdue_key, rule.next_at, table.content(rule), lanes, now)
    return decisions.last_free_at(sample, lanes, ran_until)


def skip_restored(runtime: Runtime, rule: Rule, until: datetime, *, now: datetime) -> Rule:
    """Pass over the occurrences up to `until`, which the stack that this one was restored from may have sent."""
    recurrence = recurrence_of(rule, rule.next_at)
    skipped = rule.with_skipped(*rules.passed_over(recurrence, rule.next_at, until))
    entry = entries.new(runtime, rule.pk, SKIP, now=now, reason="restored", **rule.passed_span_facts(until))
    return save(runtime, skipped.scheduled(recurrence.next_wake_at(until), now), entry)


def new_reminders(
    runtime: Runtime, rule: Rule, times: list[datetime], lanes: Lanes, now: datetime
) -> tuple[list[Reminder], list[Record]]:
    """Return a reminder for each of these occurrences that has none, and the rows to save with them.

    An occurrence that a pause or a deletion has dropped is made again. It keeps its event's id and key, because a
    receiver may have acted on an attempt that failed.
    """
    existing = lookups.occurrences(runtime, rule.id, times)
    text = table.content(rule)
    made = []
    replaced: list[Record] = []
    for at in times:
        key = keys.occurrence_key(rule.id, at)
        if (earlier := existing.get(at)) is None:
            made.append(rule.new_reminder(key, at, text, lanes, now))
        elif rule.has_dropped(earlier, now):
            again = rule.new_reminder(f"{key}/{runtime.token()}", at, text, lanes, now)
            again.repeat(earlier)
            made.append(again)
            dropped = Change(earlier.copy())
            if earlier.is_waiting:
                dropped = endings.refused(
                    runtime, earlier, INACTIVE, read_lanes(runtime, [earlier.destination]), now=now
                )
            dropped.row.remade_key = again.key
            replaced += dropped.rows
    return made, replaced
