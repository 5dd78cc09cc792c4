"""Putting, pausing, resuming, skipping and deleting rules."""

from datetime import datetime
from functools import partial

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.api_gateway import Router

from duework_core.api import checks, saving
from duework_core.api.call import Call, PathName, current, replies, saved
from duework_core.api.dry_runs import takes_dry_run
from duework_core.api.reminders.changes import save_cancelled
from duework_core.api.rules.views import require, view, with_paused_runs_counted
from duework_core.domain import rules, states
from duework_core.domain.times import after, stamp
from duework_core.models import rules as models
from duework_core.models.common import MayBeDry
from duework_core.sending import claims, rule_runs
from duework_core.sending.rule_runs import recurrence_of
from duework_core.store import entries, lookups, table
from duework_core.store.items import Entry
from duework_core.store.lanes import Lanes, read_lanes
from duework_core.store.rules import REVISION, SKIP, Rule
from duework_core.store.writes import retry_lost_race, save

router = Router()


@router.put("/v1/rules/<id>", responses=replies(models.Rule, {200: "Saved", 201: "Created"}))
@retry_lost_race
def put_rule(id: PathName, body: models.PutRule) -> Response[models.Rule]:
    """Create a rule, or give it a new revision. Reminders that it has made are left alone."""
    call = current.get()
    rule = table.get(call.runtime, Rule, id)
    created = rule is None or rule.state == states.DELETED
    lanes = read_lanes(call.runtime, body.destinations)
    if rule is None or created or not _is_repeat(rule, body, lanes):
        rule = _save_put(call, rule or Rule.new(id, lanes, lanes.earliest(call.now())), body, lanes)
    return saved(view(call, _run_if_due(call, rule)), created)


def _is_repeat(rule: Rule, body: models.PutRule, lanes: Lanes) -> bool:
    if rule.erased_at:  # it has run out, and has no fingerprint
        return rule.schedule == body.schedule.stored()
    names_new_destination = any(lanes.was_replaced(name, rule) for name in body.destinations)
    is_same = rule.fingerprint in (body.fingerprint(), body.fingerprint_without_zone())
    return is_same and rule.has_readable_schedule and not names_new_destination


def _save_put(call: Call, rule: Rule, body: models.PutRule, lanes: Lanes) -> Rule:
    now = call.now()
    since = lanes.earliest(now)
    body.schedule.check_as_new()
    schedule = body.schedule.stored()
    each_weekday_of_each_month = (now.replace(month=month, day=day) for month in range(1, 13) for day in range(21, 28))
    checks.check_request(lanes, body, {"due_at": now}, ({"due_at": at} for at in each_weekday_of_each_month))
    if name := body.schedule.calendar:
        checks.calendar(lanes, name, "schedule.calendar", even_deleted=rule.schedule.get("calendar") == name)
    if rule.revision and rule.schedule != schedule and rule.has_readable_schedule:
        while rule.due_at and rule.due_at <= since:  # what the old schedule still owes is made under the old revision
            if lanes.is_restoring:
                rule = rule_runs.skip_restored(call.runtime, rule, since, now=now)
            else:
                rule = _run(call, rule, now)
    history = [entries.new(call.runtime, rule.pk, REVISION, now=now, **rule.revision_facts())] if rule.revision else []
    if rule.is_open and rule.schedule == schedule:
        if rule.next_at is None:
            raise rules.never_fires(since)
        next_at = rule.next_at
    else:
        history += _idle_span(call, rule, since)
        rule = with_paused_runs_counted(call, rule, since)
        next_at = rules.first_run_at(recurrence_of(rule, since, schedule), since)
    revised = rule.scheduled(next_at, now)
    if rule.state == states.PAUSED:
        revised = revised.paused(now)
    saving.fill_record(call, lanes, revised, body, "schedule")
    revised.schedule = schedule
    revised.revision = rule.revision + 1
    if rule.state == states.DELETED:
        revised.first_revision = revised.revision
        revised.skips = []
    revised.revised_at = since
    revised.revised_by = call.actor
    revised.erased_at = revised.ttl = None
    return save(call.runtime, revised, *history)


@router.post("/v1/rules/<id>/pause")
@takes_dry_run
@retry_lost_race
def pause_rule(id: PathName, body: MayBeDry) -> models.Rule:
    """Pause a rule. A reminder of its that comes to start meanwhile is suppressed."""
    call = current.get()
    rule = require(call, id)
    # A rule that has run out may still have its last reminder waiting, and a pause must stop that too.
    if rule.state != states.PAUSED:
        waiting = lookups.unresolved_occurrences(call.runtime, rule, rules.MAX_COUNTED)
        rule = save(call.runtime, rule.paused(call.now(), waiting), call.audit("rule.pause", rule=id))
    return view(call, rule)


@router.post("/v1/rules/<id>/resume")
@takes_dry_run
@retry_lost_race
def resume_rule(id: PathName, body: MayBeDry) -> models.Rule:
    """Resume a rule. Nothing is made up."""
    call = current.get()
    rule = require(call, id)
    now = call.now()
    if rule.state == states.PAUSED:
        since = read_lanes(call.runtime, []).earliest(now)
        passed = _idle_span(call, rule, since)
        next_at = recurrence_of(rule, since).next_wake_at(since) if passed else rule.next_at
        resumed = with_paused_runs_counted(call, rule, since).scheduled(next_at, now)
        rule = save(call.runtime, resumed, call.audit("rule.resume", rule=id), *passed)
    return view(call, _run_if_due(call, rule))


@router.delete("/v1/rules/<id>", responses=replies(None, {204: "Deleted"}))
@retry_lost_race
def delete_rule(id: PathName) -> Response[None]:
    """Delete a rule. Its revisions and occurrences stay readable."""
    call = current.get()
    save_deleted(call, require(call, id))
    return Response(204)


def save_deleted(call: Call, rule: Rule) -> Rule:
    now = call.now()
    since = read_lanes(call.runtime, []).earliest(now)
    passed = _idle_span(call, rule, since)
    next_at = recurrence_of(rule, since).next_wake_at(since) if passed and rule.has_readable_schedule else rule.next_at
    return save(call.runtime, rule.deleted(next_at, now, call.actor), call.audit("rule.delete", rule=rule.id), *passed)


@router.post("/v1/rules/<id>/skip")
@retry_lost_race
def skip_occurrence(id: PathName, body: models.Skip) -> models.Rule:
    """Drop one coming occurrence."""
    call = current.get()
    at = body.at
    rule = require(call, id)
    now = call.now()
    since = read_lanes(call.runtime, []).earliest(now)
    skips = rules.skips_with(recurrence_of(rule, since), rule.skips, at, since)
    made = lookups.occurrences(call.runtime, id, [at]).get(at)  # by the look-ahead, perhaps before an edit
    if made and not rule.has_dropped(made, now):
        save_cancelled(call, made.id)
    if skips != rule.skips:
        skipping = rule.copy()
        skipping.skips = skips
        skipping.updated_at = now
        rule = save(call.runtime, skipping, call.audit("rule.skip", rule=id, at=stamp(at)))
    return view(call, rule)


def _run(call: Call, rule: Rule, until: datetime) -> Rule:
    change = rule_runs.run(call.runtime, rule, until=until, now=call.now())
    claims.hand_off(call.runtime, change.made)
    return change.row


def _run_if_due(call: Call, rule: Rule) -> Rule:
    """Make the occurrences that come before the next tick, which would be too late for them."""
    if not rule.is_due(call.runtime.settings, call.now()) or read_lanes(call.runtime, []).is_restoring:
        return rule
    soon = after(call.now(), call.runtime.settings.look_ahead_seconds)
    return call.runtime.try_or_none("hand-off", partial(_run, call, rule, soon), id=rule.id) or rule


def _idle_span(call: Call, rule: Rule, until: datetime) -> list[Entry]:
    """Return an entry for the time that a paused or deleted rule has let pass, if there is any."""
    if not rule.has_idled(until):
        return []
    return [
        entries.new(call.runtime, rule.pk, SKIP, now=call.now(), reason=rule.state, **rule.passed_span_facts(until))
    ]
