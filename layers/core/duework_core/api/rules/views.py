"""Showing and listing rules, their revisions, and previews of schedules."""

from datetime import datetime
from functools import partial
from itertools import islice

from aws_lambda_powertools.event_handler.api_gateway import Router

from duework_core.api import checks, pages
from duework_core.api.call import Call, Cursor, Limit, PathName, QueryText, current
from duework_core.api.views import content_of, facts_of, show_each, show_facts, show_record
from duework_core.domain import rules, states
from duework_core.domain.calendar_history import CalendarVersion
from duework_core.domain.errors import Invalid, NotFound
from duework_core.domain.recurrence import Recurrence
from duework_core.domain.times import EPOCH, MILLISECOND, zone
from duework_core.models import rules as models
from duework_core.models.common import Page
from duework_core.sending.rule_runs import recurrence_of
from duework_core.store import entries, indexes, lookups, table
from duework_core.store.lanes import read_lanes
from duework_core.store.rules import REVISION, Rule

router = Router()

MAX_OPEN_SHOWN = 100


@router.get("/v1/rules")
def list_rules(
    subject: QueryText = None, include_deleted: bool = False, limit: Limit = 100, cursor: Cursor = None
) -> Page[models.Rule]:
    """List rules. Those of a subject can include the deleted ones."""
    call = current.get()
    if include_deleted and not subject:
        raise Invalid("include_deleted: needs a subject, since deleted rules are in no other list.")
    sources = indexes.of_subject(subject, Rule.pk_of("")) if subject else indexes.of_list(Rule.LANE)
    found, position = pages.read_records(Rule, sources, pages.start(cursor), limit)
    shown = [rule for rule in found if include_deleted or rule.state != states.DELETED]
    return Page[models.Rule](items=show_each(call, partial(view, call), shown), next_cursor=pages.cursor(position))


@router.get("/v1/rules/<id>")
def get_rule(id: PathName) -> models.Rule:
    """Get a rule."""
    call = current.get()
    rule = require(call, id)
    recurrence_of(rule, call.now())  # raises if the schedule is unreadable, which a list only marks
    return view(call, rule)


@router.get("/v1/rules/<id>/revisions")
def list_revisions(id: PathName, limit: Limit = 100, cursor: Cursor = None) -> Page[models.Revision]:
    """List a rule's revisions, oldest first. They hold no content."""
    call = current.get()
    rule = require(call, id, even_deleted=True)
    past, position = pages.read(entries.of_kind(rule.pk, REVISION), pages.start(cursor), limit)
    facts = facts_of(call, past)
    if position is None and len(past) == limit:  # the present one needs a page more
        position = (REVISION, {"pk": {"S": rule.pk}, "sk": {"S": past[-1].sk}})
    elif position is None:
        facts.append(rule.revision_facts())
    items = [show_facts(models.Revision, each) for each in facts]
    return Page[models.Revision](items=items, next_cursor=pages.cursor(position))


@router.post("/v1/schedules/preview")
def preview_schedule(body: models.Preview) -> models.Occurrences:
    """A schedule in words, and its next occurrences."""
    call = current.get()
    body.schedule.check_as_new()
    versions = []
    if name := body.schedule.calendar:
        versions.append(CalendarVersion(checks.calendar(read_lanes(call.runtime, []), name, "schedule.calendar")))
    recurrence = Recurrence.of(body.schedule.stored(), versions)
    coming = list(islice(recurrence.after(body.after or call.now()), body.count))
    return models.Occurrences(
        description=recurrence.describe(),
        warnings=recurrence.warnings(),
        occurrences=coming,
        local_times=[at.astimezone(zone(recurrence.timezone)).isoformat() for at in coming],
        timezone=recurrence.timezone,
    )


def require(call: Call, id: str, *, even_deleted: bool = False) -> Rule:
    rule = table.get(call.runtime, Rule, id)
    if rule is None or (rule.state == states.DELETED and not even_deleted):
        raise NotFound(f"rule {id}")
    return rule


def with_paused_runs_counted(call: Call, rule: Rule, now: datetime) -> Rule:
    """Return the rule with the occurrences that its pause has cost so far among its skipped ones."""
    if rule.state != states.PAUSED or not rule.has_readable_schedule:
        return rule
    # These were made before the pause. Those of an earlier pause have been counted.
    counted_until = datetime.fromisoformat(rule.last_skipped["last_at"]) if rule.last_skipped else EPOCH
    made = lookups.reminders_by_key(call.runtime, rule.reminder_keys)
    lost = sorted(each.due_at for each in made if each.reason == "rule_inactive" and each.due_at > counted_until)
    if not rule.has_idled(now):
        return rule.with_skipped(lost, has_more=False)
    passed, has_more = rules.passed_over(recurrence_of(rule, rule.next_at), rule.next_at, now)
    return rule.with_skipped(lost + passed, has_more)


def view(call: Call, rule: Rule) -> models.Rule:
    now = call.now()
    rule = with_paused_runs_counted(call, rule, now)
    description = rules.UNREADABLE_SCHEDULE
    warnings = []
    excluded = []
    next_at = None
    if is_readable := rule.has_readable_schedule:
        # The stored next_at is past what the look-ahead has made. Callers mean the next time that it fires.
        since = min(now, rule.next_at - MILLISECOND) if rule.next_at else now
        recurrence = recurrence_of(rule, since)
        skips = rule.skips
        description = recurrence.describe()
        warnings = recurrence.warnings()
        excluded = recurrence.excluded()
        if rule.state in (states.ACTIVE, states.RUN_OUT):
            next_at = next((at for at in recurrence.after(since) if at not in skips), None)
    return show_record(
        models.Rule,
        rule,
        content_of(call, rule),
        state=rule.state if is_readable else states.UNREADABLE,
        description=description,
        next_at=next_at,
        skips=[at for at in rule.skips if at > now or (rule.due_at and at >= rule.due_at)],
        warnings=warnings,
        excluded=excluded,
        ended_by=rule.ended_by if rule.state == states.DELETED else None,
        open_reminders=[each.key for each in lookups.unresolved_occurrences(call.runtime, rule, MAX_OPEN_SHOWN)],
    )
