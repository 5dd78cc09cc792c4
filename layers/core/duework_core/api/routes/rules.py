from collections.abc import Callable
from datetime import datetime
from functools import partial
from itertools import islice
from typing import Annotated

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.api_gateway import Router
from aws_lambda_powertools.event_handler.openapi.params import Query

from duework_core import claims
from duework_core.api import comparison, creation, fields, paging, requests, responses, views
from duework_core.api.call import Call, Cursor, Limit, PathName, QueryText, current, replies, reply
from duework_core.api.responses import Page
from duework_core.domain import content, states
from duework_core.domain.problems import invalid, not_found
from duework_core.domain.recurrence import Recurrence
from duework_core.domain.times import after, from_millis, to_millis
from duework_core.store import lanes, rules
from duework_core.store.items import RULES, Entry, Record, Rule
from duework_core.store.lanes import Lanes
from duework_core.store.table import rereading

router = Router()

QueryTime = Annotated[str | None, Query(max_length=64, description="RFC 3339, with an offset.")]


def _fire(call: Call, rule: Rule, known: Lanes, until: datetime) -> Rule:
    rule, made = rules.fire(call.table, rule, known, most=rules.MOST_A_STEP, until=until, now=call.now())
    claims.hand_off(call.runtime, made, known)
    return rule


def _hand_off(call: Call, rule: Rule) -> Rule:
    """An occurrence before the next pass must not wait for it."""
    soon = after(call.now(), call.runtime.settings.look_ahead_seconds)
    if rules.is_due(rule, soon):
        with call.runtime.best_effort("hand-off", id=rule.id):
            return _fire(call, rule, lanes.read([rule.destination]), soon)
    return rule


@rereading
def _put(call: Call, id: str, body: requests.PutRule) -> tuple[Rule, bool]:
    rule, fingerprint, schedule = call.table.get(Rule, id), body.fingerprint(), body.schedule.stored()
    created = rule is None or rule.state == states.DELETED
    if rule and not created and rule.fingerprint == fingerprint:
        return rule, False
    known, now = lanes.read([body.destination, *([rule.destination] if rule else [])]), call.now()
    text = content.encode(body.content(), creation.destination(known, body.destination).channel, due_at=now)
    # What the old schedule still owes is settled under the old revision.
    while rule and rule.schedule != schedule and rules.is_due(rule, now):
        rule = _fire(call, rule, known, now)
    saved = rules.put(
        call.table,
        id,
        rule,
        known,
        call.actor,
        now=now,
        destination=body.destination,
        schedule=schedule,
        catch_up=body.catch_up,
        subject=body.subject,
        content=text,
        fingerprint=fingerprint,
    )
    return saved, created


@router.put("/v1/rules/<id>", responses=replies(responses.Rule, {200: "Saved", 201: "Created"}))
def put_rule(id: PathName, body: requests.PutRule) -> Response[responses.Rule]:
    """Create a rule, or give it a new revision. Reminders that it has made are left alone."""
    call = current.get()
    rule, created = _put(call, id, body)
    return reply(201 if created else 200, views.rule(call, _hand_off(call, rule)))


@router.get("/v1/rules")
def list_rules(subject: QueryText = None, limit: Limit = 100, cursor: Cursor = None) -> Page[responses.Rule]:
    """List rules."""
    call = current.get()
    sources: paging.Sources[Record] = (
        paging.of_subject(subject, Rule.pk_of("")) if subject else {RULES: partial(Rule.by_list.query, RULES)}
    )
    nominees, next_cursor = paging.page(sources, limit, cursor)
    found = call.table.get_many(Rule, (row.id for row in nominees))
    shown = [rule for rule in found if rule.state != states.DELETED]
    return Page[responses.Rule](
        items=call.runtime.clock.each(partial(views.rule, call), shown), next_cursor=next_cursor
    )


@router.get("/v1/rules/<id>")
def get_rule(id: PathName) -> responses.Rule:
    """Get a rule."""
    call = current.get()
    return views.rule(call, rules.require(call.table, id))


@rereading
def _change(call: Call, id: str, change: Callable[..., Rule]) -> Rule:
    return change(call.table, rules.require(call.table, id), call.actor, now=call.now())


@router.post("/v1/rules/<id>/pause")
def pause_rule(id: PathName) -> responses.Rule:
    """Pause a rule. A reminder of its that comes to start meanwhile is suppressed."""
    call = current.get()
    return views.rule(call, _change(call, id, rules.pause))


@router.post("/v1/rules/<id>/resume")
def resume_rule(id: PathName) -> responses.Rule:
    """Resume a rule. Nothing is made up."""
    call = current.get()
    return views.rule(call, _hand_off(call, _change(call, id, rules.resume)))


@router.delete("/v1/rules/<id>", responses=replies(None, {204: "Deleted"}))
def delete_rule(id: PathName) -> Response[None]:
    """Delete a rule. Its revisions and occurrences stay readable."""
    _change(current.get(), id, rules.delete)
    return Response(204)


def _even_if_deleted(call: Call, id: str) -> Rule:
    rule = call.table.get(Rule, id)
    if rule is None:
        raise not_found(f"rule {id}")
    return rule


@router.get("/v1/rules/<id>/revisions")
def list_revisions(id: PathName, limit: Limit = 100, cursor: Cursor = None) -> Page[responses.Revision]:
    """List a rule's revisions, oldest first. They hold no content."""
    call = current.get()
    rule = _even_if_deleted(call, id)
    query = partial(Entry.query, rule.pk, Entry.sk.startswith("revision#"), consistent_read=True)
    past, next_cursor = paging.page({rule.pk: query}, limit, cursor)
    facts = [entry.facts for entry in past if call.table.is_live(entry)]
    if next_cursor is None and len(past) == limit:
        next_cursor = paging.encode([rule.pk, {"pk": {"S": rule.pk}, "sk": {"S": past[-1].sk}}])
    elif next_cursor is None:
        facts.append(rules.revision_of(rule))
    return Page[responses.Revision](items=[responses.Revision(**each) for each in facts], next_cursor=next_cursor)


@router.get("/v1/rules/<id>/occurrences")
def compare_occurrences(
    id: PathName, since: QueryTime = None, until: QueryTime = None, limit: Limit = 100, cursor: Cursor = None
) -> Page[responses.Occurrence]:
    """Set what a rule should have made after `since` (7 days ago) up to `until` (now) beside what it made."""
    call = current.get()
    rule, now = _even_if_deleted(call, id), call.now()
    try:
        first = fields.parse_time(since) if since else after(now, -7 * 86400)
        last = fields.parse_time(until) if until else now
    except ValueError as error:
        raise invalid(f"since or until: {error}. In a query, write + as %2B.") from None
    if cursor:
        first = from_millis(paging.decode(cursor, "occurrences")[1])
    items, more = comparison.compare(call, rule, since=first, until=last, limit=limit)
    next_cursor = paging.encode(["occurrences", to_millis(items[-1].at)]) if more else None
    return Page[responses.Occurrence](items=items, next_cursor=next_cursor)


@router.post("/v1/schedules/preview")
def preview_schedule(body: requests.Preview) -> responses.Occurrences:
    """A schedule in words, and its next occurrences."""
    recurrence = Recurrence.of(body.schedule.stored())
    coming = islice(recurrence.after(body.after or current.get().now()), body.count)
    return responses.Occurrences(description=recurrence.describe(), occurrences=list(coming))
