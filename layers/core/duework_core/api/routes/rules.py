"""The routes for rules."""

from datetime import datetime
from typing import Annotated

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.api_gateway import Router
from aws_lambda_powertools.event_handler.openapi.params import Query

from duework_core.actions import occurrences, rule_views, rules
from duework_core.actions.cursors import Paging
from duework_core.actions.responses import Occurrence, Occurrences, Page, Revision, Rule
from duework_core.actions.rules import RuleSpec
from duework_core.api import fields
from duework_core.api.call import Cursor, Limit, Order, PathName, QueryText, current, replies, saved
from duework_core.api.requests.rules import Backfill, Preview, PutRule, Skip
from duework_core.domain.errors import Invalid

router = Router()

QueryTime = Annotated[str | None, Query(max_length=64, description="RFC 3339, with an offset.")]


@router.put("/v1/rules/<id>", responses=replies(Rule, {200: "Saved", 201: "Created"}))
def put_rule(id: PathName, body: PutRule) -> Response[Rule]:
    """Create a rule, or give it a new revision. Reminders that it has made are left alone."""
    spec = RuleSpec(body.envelope(), body.schedule.stored(), body.catch_up, body.max_lateness_seconds)
    rule, created = rules.put(current.get(), id, spec)
    return saved((rule.model_copy(update={"warnings": body.schedule.warnings() + rule.warnings}), created))


@router.get("/v1/rules")
def list_rules(
    subject: QueryText = None, include_deleted: bool = False, limit: Limit = 100, cursor: Cursor = None
) -> Page[Rule]:
    """List rules. Those of a subject can include the deleted ones."""
    return rule_views.find(current.get(), Paging(limit, cursor), subject=subject, deleted=include_deleted)


@router.get("/v1/rules/<id>")
def get_rule(id: PathName) -> Rule:
    """Get a rule."""
    return rule_views.get(current.get(), id)


@router.post("/v1/rules/<id>/pause")
def pause_rule(id: PathName) -> Rule:
    """Pause a rule. A reminder of its that comes to start meanwhile is suppressed."""
    return rules.pause(current.get(), id)


@router.post("/v1/rules/<id>/resume")
def resume_rule(id: PathName) -> Rule:
    """Resume a rule. Nothing is made up."""
    return rules.resume(current.get(), id)


@router.post("/v1/rules/<id>/skip")
def skip_occurrence(id: PathName, body: Skip) -> Rule:
    """Drop one coming occurrence."""
    return rules.skip(current.get(), id, body.at)


@router.post("/v1/rules/<id>/backfill")
def backfill_rule(id: PathName, body: Backfill) -> Page[str]:
    """Make a page of the occurrences that were missed from `since` to `until`, and list their keys."""
    paging = Paging(body.limit, body.cursor)
    return occurrences.backfill(current.get(), id, paging, since=body.since, until=body.until, dry_run=body.dry_run)


@router.delete("/v1/rules/<id>", responses=replies(None, {204: "Deleted"}))
def delete_rule(id: PathName) -> Response[None]:
    """Delete a rule. Its revisions and occurrences stay readable."""
    rules.delete(current.get(), id)
    return Response(204)


@router.get("/v1/rules/<id>/revisions")
def list_revisions(id: PathName, limit: Limit = 100, cursor: Cursor = None) -> Page[Revision]:
    """List a rule's revisions, oldest first. They hold no content."""
    return rule_views.revisions(current.get(), id, Paging(limit, cursor))


def _time(text: str | None) -> datetime | None:
    try:
        return fields.parse_time(text) if text else None
    except ValueError as error:
        raise Invalid(f"since or until: {error}. In a query, write + as %2B.") from None


@router.get("/v1/rules/<id>/occurrences")
def compare_occurrences(
    id: PathName,
    since: QueryTime = None,
    until: QueryTime = None,
    order: Order = None,
    include_closed: bool = False,
    limit: Limit = 100,
    cursor: Cursor = None,
) -> Page[Occurrence]:
    """Set what a rule should have made after `since` (7 days ago) up to `until` (now) beside what it made.

    With order=desc the newest comes first, and `since` is by default its creation. `include_closed` adds the times that
    its calendar drops or moves.
    """
    paging = Paging(limit, cursor)
    return occurrences.compare(
        current.get(),
        id,
        paging,
        since=_time(since),
        until=_time(until),
        newest_first=order == "desc",
        with_closed=include_closed,
    )


@router.post("/v1/schedules/preview")
def preview_schedule(body: Preview) -> Occurrences:
    """A schedule in words, and its next occurrences."""
    preview = rule_views.preview(current.get(), body.schedule.stored(), body.after, body.count)
    return preview.model_copy(update={"warnings": body.schedule.warnings() + preview.warnings})
