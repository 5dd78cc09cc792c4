"""Putting, pausing, resuming, skipping and deleting rules."""

from dataclasses import dataclass
from datetime import datetime
from functools import partial

from duework_core.actions import checks, reminders, responses
from duework_core.actions.call import Call
from duework_core.actions.rule_views import counting_its_pause, require, view
from duework_core.domain import rules, states
from duework_core.domain.content import Envelope
from duework_core.domain.recurrence import Schedule
from duework_core.domain.times import after, stamp
from duework_core.sending import claims, rule_runs
from duework_core.sending.rule_runs import recurrence_of
from duework_core.store import entries, lookups, table
from duework_core.store.items import Entry
from duework_core.store.lanes import Lanes, read_lanes
from duework_core.store.rules import REVISION, SKIP, Rule
from duework_core.store.writes import retry_lost_race, save


@dataclass(frozen=True)
class RuleSpec:
    envelope: Envelope
    schedule: Schedule
    catch_up: str
    max_lateness_seconds: int | None


@retry_lost_race
def put(call: Call, id: str, spec: RuleSpec) -> tuple[responses.Rule, bool]:
    """Create a rule, or give it a new revision. Return it, and whether it is new. Its reminders are left alone."""
    rule = table.get(call.runtime, Rule, id)
    envelope = spec.envelope
    created = rule is None or rule.state == states.DELETED
    lanes = read_lanes(call.runtime, envelope.destinations)
    if rule and not created and _is_repeat(rule, spec, lanes):
        return view(call, _run_if_due(call, rule)), False
    now = call.now()
    checks.check_envelope(lanes, envelope, {"due_at": now})
    checks.check_times_in_words(lanes, envelope, ({"due_at": at} for at in _each_weekday_of_each_month(now)))
    if name := spec.schedule.get("calendar"):
        had_it = rule is not None and rule.schedule.get("calendar") == name
        checks.calendar(lanes, name, "schedule.calendar", even_deleted=had_it)
    if rule and rule.schedule != spec.schedule and rule.has_readable_schedule:
        while rule.due_at and rule.due_at <= now:  # what the old schedule still owes is made under the old revision
            rule = (
                rule_runs.skip_restored(call.runtime, rule, now, now=now)
                if lanes.is_restoring
                else _run(call, rule, now)
            )
    saved = _save_revision(call, rule or Rule.new(id, lanes, now), spec, lanes, now)
    return view(call, _run_if_due(call, saved)), created


def _is_repeat(rule: Rule, spec: RuleSpec, lanes: Lanes) -> bool:
    if rule.erased_at:  # it has run out, and has no fingerprint
        return rule.schedule == spec.schedule
    names_new_destination = any(lanes.was_replaced(name, rule) for name in spec.envelope.destinations)
    return rule.fingerprint == spec.envelope.fingerprint and rule.has_readable_schedule and not names_new_destination


def _each_weekday_of_each_month(now: datetime) -> list[datetime]:
    return [now.replace(month=month, day=day) for month in range(1, 13) for day in range(21, 28)]


def _save_revision(call: Call, rule: Rule, spec: RuleSpec, lanes: Lanes, now: datetime) -> Rule:
    history = [entries.new(call.runtime, rule.pk, REVISION, now=now, **rule.revision_facts())] if rule.revision else []
    if rule.is_open and rule.schedule == spec.schedule:
        if rule.next_at is None:
            raise rules.never_fires(now)
        next_at = rule.next_at
    else:
        history += _idle_span(call, rule, now)
        rule = counting_its_pause(call, rule, now)
        next_at = rules.first_run_at(recurrence_of(rule, now, spec.schedule), now)
    revised = rule.scheduled(next_at, now)
    if rule.state == states.PAUSED:
        revised = revised.paused(now)
    revised.set_envelope(spec.envelope, call.traceparent)
    revised.schedule = spec.schedule
    revised.catch_up = spec.catch_up
    revised.max_lateness_seconds = spec.max_lateness_seconds
    revised.revision = rule.revision + 1
    revised.generation = lanes.generation
    if rule.state == states.DELETED:
        revised.first_revision = revised.revision
        revised.skips = []
    revised.revised_at = now
    revised.revised_by = call.actor
    revised.erased_at = revised.ttl = None
    return save(call.runtime, revised, *history)


@retry_lost_race
def pause(call: Call, id: str) -> responses.Rule:
    rule = require(call, id)
    # A rule that has run out may still have its last reminder waiting, and a pause must stop that too.
    if rule.state != states.PAUSED:
        rule = save(call.runtime, rule.paused(call.now()), call.audit("rule.pause", rule=id))
    return view(call, rule)


@retry_lost_race
def resume(call: Call, id: str) -> responses.Rule:
    rule = require(call, id)
    now = call.now()
    if rule.state == states.PAUSED:
        passed = _idle_span(call, rule, now)
        next_at = recurrence_of(rule, now).next_wake_at(now) if passed else rule.next_at
        resumed = counting_its_pause(call, rule, now).scheduled(next_at, now)
        rule = save(call.runtime, resumed, call.audit("rule.resume", rule=id), *passed)
    return view(call, _run_if_due(call, rule))


@retry_lost_race
def delete(call: Call, id: str) -> None:
    save_deleted(call, require(call, id))


def save_deleted(call: Call, rule: Rule) -> Rule:
    now = call.now()
    passed = _idle_span(call, rule, now)
    next_at = recurrence_of(rule, now).next_wake_at(now) if passed and rule.has_readable_schedule else rule.next_at
    return save(call.runtime, rule.deleted(next_at, now, call.actor), call.audit("rule.delete", rule=rule.id), *passed)


@retry_lost_race
def skip(call: Call, id: str, at: datetime) -> responses.Rule:
    """Drop one coming occurrence."""
    rule = require(call, id)
    now = call.now()
    skips = rules.skips_with(recurrence_of(rule, now), rule.skips, at, now)
    made = lookups.occurrences(call.runtime, id, [at]).get(at)  # by the look-ahead, perhaps before an edit
    if made and not rule.has_dropped(made, now):
        reminders.save_cancelled(call, made.id)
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


def _idle_span(call: Call, rule: Rule, now: datetime) -> list[Entry]:
    """Return an entry for the time that a paused or deleted rule has let pass, if there is any."""
    if not rule.has_idled(now):
        return []
    return [entries.new(call.runtime, rule.pk, SKIP, now=now, reason=rule.state, **rule.passed_span_facts(now))]
