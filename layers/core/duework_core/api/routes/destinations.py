from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.api_gateway import Router

from duework_core.actions import destinations
from duework_core.actions.cursors import Paging
from duework_core.actions.responses import Destination, NewSecret, Page, SavedDestination
from duework_core.api.call import Cursor, Limit, PathName, current, replies, saved
from duework_core.api.requests.destinations import PutDestination, RotateSecret

router = Router()


@router.put("/v1/destinations/<name>", responses=replies(SavedDestination, {200: "Saved", 201: "Created"}))
def put_destination(name: PathName, body: PutDestination) -> Response[SavedDestination]:
    """Create or replace a destination."""
    rest = body.model_dump(include={"secret", "headers", "rate_per_second", "on_unknown", "reports", "pages"})
    rest["window"] = body.stored_window()
    return saved(SavedDestination, destinations.put(current.get(), name, body.channel, body.options(), **rest))


@router.get("/v1/destinations")
def list_destinations(limit: Limit = 100, cursor: Cursor = None) -> Page[Destination]:
    """List destinations by name."""
    return Page[Destination](**destinations.find(current.get(), Paging(limit, cursor)))


@router.get("/v1/destinations/<name>")
def get_destination(name: PathName) -> Destination:
    """Get a destination, without its secret."""
    return Destination(**destinations.get(current.get(), name))


@router.delete("/v1/destinations/<name>", responses=replies(None, {204: "Deleted"}))
def delete_destination(name: PathName) -> Response[None]:
    """Delete a destination that no unresolved reminder uses."""
    destinations.delete(current.get(), name)
    return Response(204)


@router.post("/v1/destinations/<name>/rotate-secret")
def rotate_secret(name: PathName, body: RotateSecret) -> NewSecret:
    """Give a webhook a new secret. Earlier ones also sign for 24 hours."""
    return NewSecret(**destinations.rotate_secret(current.get(), name, body.secret))
