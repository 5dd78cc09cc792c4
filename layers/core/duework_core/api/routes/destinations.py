"""The routes for destinations."""

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.api_gateway import Router

from duework_core.actions import destinations, erasures
from duework_core.actions.cursors import Paging
from duework_core.actions.destinations import DestinationSpec
from duework_core.actions.responses import Destination, DestinationReceipt, NewSecret, Page, SavedDestination
from duework_core.api.call import Cursor, Limit, PathName, current, replies, saved
from duework_core.api.requests.common import Bulk
from duework_core.api.requests.destinations import PutDestination, RotateSecret

router = Router()


@router.put("/v1/destinations/<name>", responses=replies(SavedDestination, {200: "Saved", 201: "Created"}))
def put_destination(name: PathName, body: PutDestination) -> Response[SavedDestination]:
    """Create or replace a destination."""
    spec = DestinationSpec(
        channel=body.channel,
        options={"url": body.url, "sender": body.sender, "reply_to": body.reply_to, "queue_url": body.queue_url},
        secret=body.secret,
        headers=body.headers,
        rate_per_second=body.rate_per_second,
        on_unknown=body.on_unknown,
        reports={"destination": body.reports.destination, "on": body.reports.on} if body.reports else None,
        window=body.stored_window(),
        pages=body.pages,
    )
    return saved(destinations.put(current.get(), name, spec))


@router.get("/v1/destinations")
def list_destinations(limit: Limit = 100, cursor: Cursor = None) -> Page[Destination]:
    """List destinations by name."""
    return destinations.find(current.get(), Paging(limit, cursor))


@router.get("/v1/destinations/<name>")
def get_destination(name: PathName) -> Destination:
    """Get a destination, without its secret."""
    return destinations.get(current.get(), name)


@router.delete("/v1/destinations/<name>", responses=replies(None, {204: "Deleted"}))
def delete_destination(name: PathName) -> Response[None]:
    """Delete a destination that no unresolved reminder uses."""
    destinations.delete(current.get(), name)
    return Response(204)


@router.post("/v1/destinations/<name>/rotate-secret")
def rotate_secret(name: PathName, body: RotateSecret) -> NewSecret:
    """Give a webhook a new secret. Earlier ones also sign for 24 hours."""
    return destinations.rotate_secret(current.get(), name, body.secret)


@router.post("/v1/destinations/<name>/erase")
def erase_destination(name: PathName, body: Bulk) -> DestinationReceipt:
    """End and erase a page of a destination's reminders, timers, rules and holds. Complete when next_cursor is null."""
    return erasures.erase_destination(current.get(), name, Paging(body.limit, body.cursor), dry_run=body.dry_run)
