from collections.abc import Callable
from datetime import datetime
from functools import partial
from itertools import islice
from typing import Any

from duework_core.actions import creation, cursors, views
from duework_core.actions.call import Call, View
from duework_core.actions.cursors import Paging
from duework_core.domain import keys, states
from duework_core.domain.business_days import Form
from duework_core.domain.content import Envelope
from duework_core.domain.errors import Invalid
from duework_core.domain.recurrence import Recurrence
from duework_core.domain.times import MILLISECOND, after, from_millis, stamp, zone
from duework_core.sending import claims
from duework_core.store import entries, indexes, lanes, reminders, rules, table
from duework_core.store.rules import Rule
from duework_core.store.table import rereading


def view(call: Call, rule: Rule) -> View:
    names = ("schedule", "catch_up", "revision", "revised_at", "revised_by", "skipped_count", "last_skipped")
    now, skips = call.now(), [from_millis(millis) for millis in rule.skips or []]
    counted = rules.counting_its_pause(rule, now)
    shown = views.record(call, rule) | counted.values(*names, "max_lateness_seconds")
    shown["skipped_capped"] = bool(counted.skipped_capped)
    shown["skips"] = [at for at in skips if at > now]
    shown["open_reminders"] = [each.key for each in rules.open_reminders(call.runtime, rule, most=100)]
    if not rule.has_readable_schedule:
        return shown | {"state": states.UNREADABLE, "description": rules.UNREADABLE_SCHEDULE, "next_at": None}
    # The stored next_at is past what the look-ahead has made. Callers mean the next time that it fires.
    since = min(now, rule.next_at - MILLISECOND) if rule.next_at else now
    recurrence = rule.recurrence(since)
    coming = (at for at in recurrence.after(since) if at not in skips)
    next_at = next(coming, None) if rule.state in (states.ACTIVE, states.RUN_OUT) else None
    return shown | {"description": recurrence.describe(), "warnings": recurrence.warnings(), "next_at": next_at}


def _fire(call: Call, rule: Rule, until: datetime) -> Rule:
    change = rules.fire(call.runtime, rule, most=rules.MAX_PER_WRITE, until=until, now=call.now())
    claims.hand_off(call.runtime, change.made)
    return change.owner


def _woken(call: Call, rule: Rule) -> Rule:
    """An occurrence before the next pass must not wait for it."""
    if not rule.is_ripe(call.runtime, call.now()):
        return rule
    soon = after(call.now(), call.runtime.settings.look_ahead_seconds)
    return call.runtime.tried("hand-off", partial(_fire, call, rule, soon), id=rule.id) or rule


@rereading
def put(call: Call, id: str, envelope: Envelope, schedule: dict[str, Any], **terms: Any) -> tuple[View, bool]:
    rule = table.get(call.runtime, Rule, id)
    created = rule is None or rule.state == states.DELETED
    if rule and not created and rule.fingerprint == envelope.fingerprint and rule.has_readable_schedule:
        return view(call, _woken(call, rule)), False
    known, now = lanes.read(call.runtime, envelope.destinations), call.now()
    fields = creation.checked(known, envelope, {"due_at": now}) | {"schedule": schedule, **terms}
    if name := schedule.get("calendar"):
        had_it = rule is not None and rule.schedule.get("calendar") == name
        creation.calendar(known, name, "schedule.calendar", even_deleted=had_it)
    # What the old schedule still owes is settled under the old revision.
    while rule and rule.schedule != schedule and rule.has_readable_schedule and rule.due_at and rule.due_at <= now:
        rule = _fire(call, rule, now)
    saved = rules.put(call.runtime, id, rule, known, call.actor, now=now, **fields)
    return view(call, _woken(call, saved)), created


def get(call: Call, id: str) -> View:
    rule = rules.require(call.runtime, id)
    rule.recurrence(call.now())  # a list only marks one that cannot be read
    return view(call, rule)


def find(call: Call, paging: Paging, *, subject: str | None) -> View:
    sources = indexes.of_subject(subject, Rule.pk_of("")) if subject else indexes.of_list(Rule.LANE)
    nominees, next_cursor = cursors.page(("rules", subject), sources, paging)
    found = table.get_many(call.runtime, Rule, (row.id for row in nominees))
    shown = [rule for rule in found if rule.state != states.DELETED]
    return cursors.paged(views.each(call, partial(view, call), shown), next_cursor)


@rereading
def _change(call: Call, id: str, change: Callable[..., Rule]) -> Rule:
    return change(call.runtime, rules.require(call.runtime, id), call.actor, now=call.now())


def pause(call: Call, id: str) -> View:
    return view(call, _change(call, id, rules.pause))


def resume(call: Call, id: str) -> View:
    return view(call, _woken(call, _change(call, id, rules.resume)))


def delete(call: Call, id: str) -> None:
    _change(call, id, rules.delete)


@rereading
def skip(call: Call, id: str, at: datetime) -> View:
    runtime, now, rule = call.runtime, call.now(), rules.require(call.runtime, id)
    following = rule.recurrence(now).first_after(max(now, at - MILLISECOND))
    if following != at:
        instead = f"The first that is not earlier is {stamp(following)}." if following else "It has none after that."
        raise Invalid(f"at: {stamp(at)} is not a coming occurrence of the rule. {instead}")
    if not rule.next_at or at < rule.next_at:  # the look-ahead has made it already
        reminders.cancel(runtime, keys.reminder_id(keys.occurrence_key(id, at)), call.actor, now=now)
    return view(call, rules.skip(runtime, rule, at, call.actor, now=now))


def revisions(call: Call, id: str, paging: Paging) -> View:
    rule, of = rules.require(call.runtime, id, even_deleted=True), ("revisions", id)
    past, next_cursor = cursors.page(of, entries.of_kind(rule.pk, "revision"), paging)
    facts = views.facts(call, past)
    if next_cursor is None and len(past) == paging.limit:  # the present one needs a page more
        next_cursor = cursors.encode(of, ["revision", {"pk": {"S": rule.pk}, "sk": {"S": past[-1].sk}}])
    elif next_cursor is None:
        facts.append(rules.revision_of(rule))
    return cursors.paged(facts, next_cursor)


def preview(call: Call, schedule: dict[str, Any], since: datetime | None, count: int) -> View:
    forms = []
    if name := schedule.get("calendar"):
        forms.append(Form(creation.calendar(lanes.read(call.runtime, []), name, "schedule.calendar")))
    recurrence = Recurrence.of(schedule, forms)
    coming = list(islice(recurrence.after(since or call.now()), count))
    return {
        "description": recurrence.describe(),
        "warnings": recurrence.warnings(),
        "occurrences": coming,
        "local_times": [at.astimezone(zone(recurrence.timezone)).isoformat() for at in coming],
        "timezone": recurrence.timezone,
    }
