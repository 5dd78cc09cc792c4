"""Showing and listing destinations."""

from aws_lambda_powertools.event_handler.api_gateway import Router

from duework_core.api import checks, pages
from duework_core.api.call import Cursor, Limit, PathName, current
from duework_core.api.views import show
from duework_core.domain.errors import NotFound
from duework_core.models import destinations as models
from duework_core.models.common import Page
from duework_core.store.destinations import Destination
from duework_core.store.lanes import Lanes, read_lanes, read_lanes_page

router = Router()


@router.get("/v1/destinations")
def list_destinations(limit: Limit = 100, cursor: Cursor = None) -> Page[models.Destination]:
    """List destinations by name."""
    lanes, found, position = read_page(cursor, limit)
    return Page[models.Destination](items=[view(each, lanes) for each in found], next_cursor=pages.cursor(position))


@router.get("/v1/destinations/<name>")
def get_destination(name: PathName) -> models.Destination:
    """Get a destination, without its secret."""
    lanes = read_lanes(current.get().runtime, [name])
    return view(require(lanes, name), lanes)


def view(destination: Destination, lanes: Lanes) -> models.Destination:
    paused = lanes.is_paused(destination.name)
    return show(models.Destination, destination, pages=not destination.pages_nobody, paused=paused)


def require(lanes: Lanes, name: str) -> Destination:
    destination = checks.destination_in_use(lanes, name)
    if destination is None:
        raise NotFound(f"destination {name}")
    return destination


def read_page(cursor: str | None, limit: int) -> tuple[Lanes, list[Destination], str | None]:
    """Read a page of the destinations in use. Its position is the last name that was read."""
    # One more shows whether there is a next page, and one may be EVERY_LANE's row.
    lanes, last = read_lanes_page(current.get().runtime, after=pages.start(cursor, str) or "", limit=limit + 2)
    found = lanes.in_use()
    return lanes, found[:limit], found[limit - 1].name if found[limit:] else last
