"""The routes for retention."""

from datetime import date
from typing import Any

from aws_lambda_powertools.event_handler.api_gateway import Router

from duework_core.actions import retention
from duework_core.actions.cursors import Paging
from duework_core.actions.responses import Page
from duework_core.api.call import Cursor, Limit, QueryText, current
from duework_core.api.requests.common import Sweep

router = Router()


@router.get("/v1/archive")
def search_archive(
    key: QueryText = None,
    subject: QueryText = None,
    since: date | None = None,
    until: date | None = None,
    limit: Limit = 100,
    cursor: Cursor = None,
) -> Page[dict[str, Any]]:
    """Archived outcomes that ended from `since` to `until`, UTC days. A page may be empty and have a next one."""
    paging = Paging(limit, cursor)
    return retention.search_archive(current.get(), paging, key=key, subject=subject, since=since, until=until)


@router.post("/v1/retention/sweep")
def sweep(body: Sweep) -> Page[str]:
    """Mark again a page of the rows that the purge should have reached by now, and list them."""
    return retention.sweep(current.get(), Paging(cursor=body.cursor))
