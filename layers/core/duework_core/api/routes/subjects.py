"""The routes for subjects."""

from aws_lambda_powertools.event_handler.api_gateway import Router

from duework_core.actions import erasures, subjects
from duework_core.actions.cursors import Paging
from duework_core.actions.responses import Page, Receipt, Touched
from duework_core.api.call import current
from duework_core.api.requests.common import SubjectAction

router = Router()


@router.post("/v1/subjects/cancel")
def cancel_subject(body: SubjectAction) -> Page[Touched]:
    """End a page of a subject's open timers, rules, holds and reminders. Notices and reports still go."""
    paging = Paging(body.limit, body.cursor)
    return subjects.cancel(current.get(), body.subject, paging, dry_run=body.dry_run)


@router.post("/v1/subjects/erase")
def erase_subject(body: SubjectAction) -> Receipt:
    """As cancel, and remove content and transport details now. Complete when next_cursor is null."""
    paging = Paging(body.limit, body.cursor)
    return erasures.erase_subject(current.get(), body.subject, paging, dry_run=body.dry_run)
