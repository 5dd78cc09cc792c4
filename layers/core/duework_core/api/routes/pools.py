"""The routes for pools."""

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.api_gateway import Router

from duework_core.actions import pools
from duework_core.actions.cursors import Paging
from duework_core.actions.responses import BatchResults, Page, Pool, PoolCheck
from duework_core.api import batches
from duework_core.api.call import Cursor, Limit, PathName, QueryName, current, replies, saved
from duework_core.api.requests.pools import Adjust, NamedPool, PoolBatch, PutPool

router = Router()


@router.put("/v1/pools/<name>", responses=replies(Pool, {200: "Saved", 201: "Created"}))
def put_pool(name: PathName, body: PutPool) -> Response[Pool]:
    """Create a pool, or set its capacity."""
    return saved(pools.put(current.get(), name, body.capacity))


@router.post("/v1/pools/batch")
def put_pools(body: PoolBatch) -> BatchResults:
    """Create up to 100 pools or set their capacities, with a result for each, in order."""
    return batches.save_each(
        body.items,
        NamedPool,
        lambda valid: pools.put_each(current.get(), [(item.name, item.capacity) for item in valid]),
    )


@router.get("/v1/pools")
def list_pools(prefix: QueryName = None, limit: Limit = 100, cursor: Cursor = None) -> Page[Pool]:
    """List pools in the order of their names, or only those whose names start with `prefix`."""
    return pools.find(current.get(), Paging(limit, cursor), prefix)


@router.get("/v1/pools/<name>")
def get_pool(name: PathName) -> Pool:
    """Get a pool's counts."""
    return pools.get(name)


@router.post("/v1/pools/<name>/adjust")
def adjust_pool(name: PathName, body: Adjust) -> Pool:
    """Change a pool's capacity, once for each key."""
    return pools.adjust(current.get(), name, body.key, body.by)


@router.get("/v1/pools/<name>/check")
def check_pool(name: PathName, cursor: Cursor = None) -> PoolCheck:
    """Count a pool again from its reservations. The count is complete when next_cursor is null."""
    return pools.check(current.get(), name, cursor)


@router.delete("/v1/pools/<name>", responses=replies(None, {204: "Deleted"}))
def delete_pool(name: PathName) -> Response[None]:
    """Delete a pool of which nothing is held."""
    pools.delete(current.get(), name)
    return Response(204)
