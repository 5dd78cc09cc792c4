"""Showing and listing rules, their revisions, and previews of schedules."""

from datetime import datetime
from functools import partial
from itertools import islice

from duework_core.actions import checks, cursors, responses, views
from duework_core.actions.call import Call
from duework_core.actions.cursors import Paging
from duework_core.actions.responses import Page
from duework_core.domain import rules, states
from duework_core.domain.business_days import CalendarVersion
from duework_core.domain.errors import Invalid, NotFound
from duework_core.domain.recurrence import Recurrence, Schedule
from duework_core.domain.times import EPOCH, MILLISECOND, zone
from duework_core.sending.rule_runs import recurrence_of
from duework_core.store import entries, indexes, lookups, table
from duework_core.store.lanes import read_lanes
from duework_core.store.rules import REVISION, Rule

MAX_OPEN_SHOWN = 100


def require(call: Call, id: str, *, even_deleted: bool = False) -> Rule:
    rule = table.get(call.runtime, Rule, id)
    if rule is None or (rule.state == states.DELETED and not even_deleted):
        raise NotFound(f"rule {id}")
    return rule


def counting_its_pause(call: Call, rule: Rule, now: datetime) -> Rule:
    """Return the rule with the occurrences that its pause has cost so far among its skipped ones."""
    if rule.state != states.PAUSED or not rule.has_readable_schedule:
        return rule
    # The look-ahead had made these before the pause. Those of an earlier pause have been counted.
    counted_until = datetime.fromisoformat(rule.last_skipped["last_at"]) if rule.last_skipped else EPOCH
    made = lookups.reminders_by_key(call.runtime, rule.reminder_keys)
    lost = sorted(each.due_at for each in made if each.reason == "rule_inactive" and each.due_at > counted_until)
    if not rule.has_idled(now):
        return rule.having_passed(lost, has_more=False)
    passed, has_more = rules.passed_over(recurrence_of(rule, rule.next_at), rule.next_at, now)
    return rule.having_passed(lost + passed, has_more)


def view(call: Call, rule: Rule) -> responses.Rule:
    now = call.now()
    rule = counting_its_pause(call, rule, now)
    fields = views.record_fields(rule, views.content_of(call, rule))
    description = rules.UNREADABLE_SCHEDULE
    warnings = []
    next_at = None
    if rule.has_readable_schedule:
        # The stored next_at is past what the look-ahead has made. Callers mean the next time that it fires.
        since = min(now, rule.next_at - MILLISECOND) if rule.next_at else now
        recurrence = recurrence_of(rule, since)
        skips = rule.skips
        description = recurrence.describe()
        warnings = recurrence.warnings()
        if rule.state in (states.ACTIVE, states.RUN_OUT):
            next_at = next((at for at in recurrence.after(since) if at not in skips), None)
    else:
        fields["state"] = states.UNREADABLE
    return responses.Rule(
        **fields,
        destination=rule.destination,
        event_type=rule.event_type,
        schedule=dict(rule.schedule),
        description=description,
        catch_up=rule.catch_up,
        revision=rule.revision,
        revised_at=rule.revised_at,
        revised_by=rule.revised_by,
        next_at=next_at,
        skipped_count=rule.skipped_count,
        skipped_capped=bool(rule.skipped_capped),
        last_skipped=responses.Skipped.model_validate(rule.last_skipped) if rule.last_skipped else None,
        skips=[at for at in rule.skips if at > now],
        max_lateness_seconds=rule.max_lateness_seconds,
        warnings=warnings,
        ended_by=rule.ended_by if rule.state == states.DELETED else None,
        open_reminders=[each.key for each in lookups.unresolved_occurrences(call.runtime, rule, MAX_OPEN_SHOWN)],
    )


def get(call: Call, id: str) -> responses.Rule:
    rule = require(call, id)
    recurrence_of(rule, call.now())  # raises if the schedule is unreadable, which a list only marks
    return view(call, rule)


def find(call: Call, paging: Paging, *, subject: str | None, deleted: bool) -> Page[responses.Rule]:
    if deleted and not subject:
        raise Invalid("include_deleted: needs a subject, since deleted rules are in no other list.")
    sources = indexes.of_subject(subject, Rule.pk_of("")) if subject else indexes.of_list(Rule.LANE)
    candidates, next_cursor = cursors.page(("rules", subject), sources, paging)
    found = table.get_many(call.runtime, Rule, (row.id for row in candidates))
    items = views.each(call, partial(view, call), [rule for rule in found if deleted or rule.state != states.DELETED])
    return Page[responses.Rule](items=items, next_cursor=next_cursor)


def revisions(call: Call, id: str, paging: Paging) -> Page[responses.Revision]:
    rule = require(call, id, even_deleted=True)
    listing = ("revisions", id)
    past, next_cursor = cursors.page(listing, entries.of_kind(rule.pk, REVISION), paging)
    facts = views.facts(call, past)
    if next_cursor is None and len(past) == paging.limit:  # the present one needs a page more
        next_cursor = cursors.encode(listing, [REVISION, {"pk": {"S": rule.pk}, "sk": {"S": past[-1].sk}}])
    elif next_cursor is None:
        facts.append(rule.revision_facts())
    items = [responses.Revision.model_validate(each) for each in facts]
    return Page[responses.Revision](items=items, next_cursor=next_cursor)


def preview(call: Call, schedule: Schedule, since: datetime | None, count: int) -> responses.Occurrences:
    versions = []
    if name := schedule.get("calendar"):
        versions.append(CalendarVersion(checks.calendar(read_lanes(call.runtime, []), name, "schedule.calendar")))
    recurrence = Recurrence.of(schedule, versions)
    coming = list(islice(recurrence.after(since or call.now()), count))
    return responses.Occurrences(
        description=recurrence.describe(),
        warnings=recurrence.warnings(),
        occurrences=coming,
        local_times=[at.astimezone(zone(recurrence.timezone)).isoformat() for at in coming],
        timezone=recurrence.timezone,
    )
