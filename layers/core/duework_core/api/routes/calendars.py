"""The routes for calendars."""

from typing import Annotated

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.api_gateway import Router
from aws_lambda_powertools.event_handler.openapi.params import Query

from duework_core.actions import calendars
from duework_core.actions.cursors import Paging
from duework_core.actions.responses import Calendar, Page
from duework_core.api.call import Cursor, Limit, PathName, current, replies, saved
from duework_core.api.requests.calendars import Date, PutCalendar

router = Router()

QueryDate = Annotated[Date | None, Query()]


@router.put("/v1/calendars/<name>", responses=replies(Calendar, {200: "Saved", 201: "Created"}))
def put_calendar(name: PathName, body: PutCalendar) -> Response[Calendar]:
    """Create or replace a calendar."""
    return saved(calendars.put(current.get(), name, body.terms()))


@router.get("/v1/calendars")
def list_calendars(limit: Limit = 100, cursor: Cursor = None) -> Page[Calendar]:
    """List calendars by name."""
    return calendars.find(current.get(), Paging(limit, cursor))


@router.get("/v1/calendars/<name>")
def get_calendar(name: PathName, since: QueryDate = None, until: QueryDate = None) -> Calendar:
    """Get a calendar, with its closed days from `since` to `until`, both included, or else in the coming year."""
    return calendars.get(current.get(), name, since, until)


@router.delete("/v1/calendars/<name>", responses=replies(None, {204: "Deleted"}))
def delete_calendar(name: PathName) -> Response[None]:
    """Delete a calendar. What still names it goes on using its last form."""
    calendars.delete(current.get(), name)
    return Response(204)
