"""Creating, resizing and checking pools."""

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.api_gateway import Router

from duework_core.api import batches, pages
from duework_core.api.call import Call, Cursor, Limit, PathName, QueryName, current, replies, saved
from duework_core.api.reservations import of_pool
from duework_core.api.views import show
from duework_core.domain import states, stock
from duework_core.domain.errors import Conflict, Invalid, NotFound
from duework_core.models import pools as models
from duework_core.models.common import BatchResults, Page
from duework_core.store import earlier_formats, indexes, pools, restores, table
from duework_core.store.items import Entry, Item
from duework_core.store.lanes import read_lanes
from duework_core.store.pools import Pool
from duework_core.store.writes import Update, retry_lost_race, save

router = Router()

HOLDS_CHECKED_PER_PAGE = 1000


@router.put("/v1/pools/<name>", responses=replies(models.Pool, {200: "Saved", 201: "Created"}))
@retry_lost_race
def put_pool(name: PathName, body: models.PutPool) -> Response[models.Pool]:
    """Create a pool, or set its capacity. A repeat of the last put undoes no adjustment."""
    call = current.get()
    pool = table.checked(pools.read([name]).get(name))
    audit = call.audit("pool.put", pool=name, capacity=body.capacity)
    if pool is None:
        save(call.runtime, Pool.new(name, body.capacity, call.runtime.token(), call.now()), audit)
    elif pool.put_capacity != body.capacity:
        is_repeat = pool.put_capacity is None and earlier_formats.was_last_put(pool, body.capacity)
        by = 0 if is_repeat else body.capacity - pool.capacity
        _check_capacity(pool, by, body)
        update = pool.put(body.capacity, by=by, allow_overbooked=body.allow_overbooked, now=call.now())
        save(call.runtime, audit, updates=[update])
    return saved(get_pool(name), pool is None)


@router.post("/v1/pools/batch")
def put_pools(body: models.PoolBatch) -> BatchResults:
    """Create up to 100 pools or set their capacities, with a result for each, in order."""
    items = batches.parse(body.items, models.NamedPool)
    return batches.run(items, lambda item: put_pool(item.name, item), key=lambda item: item.name)


@router.get("/v1/pools")
def list_pools(prefix: QueryName = None, limit: Limit = 100, cursor: Cursor = None) -> Page[models.Pool]:
    """List pools in the order of their names, or only those whose names start with `prefix`."""
    sources = indexes.of_list(pools.LIST, prefix=Pool.pk_of(prefix or ""))
    candidates, position = pages.read(sources, pages.start(cursor), limit)
    found = pools.read(row.id for row in candidates)
    intact = table.intact(current.get().runtime, (found[name] for name in sorted(found)))
    items = [show(models.Pool, pool, name=pool.id) for pool in intact]
    return Page[models.Pool](items=items, next_cursor=pages.cursor(position))


@router.get("/v1/pools/<name>")
def get_pool(name: PathName) -> models.Pool:
    """Get a pool's counts."""
    return show(models.Pool, _require(name), name=name)


@router.post("/v1/pools/<name>/adjust")
@retry_lost_race
def adjust_pool(name: PathName, body: models.Adjust) -> models.Pool:
    """Change a pool's capacity, once for each key."""
    call = current.get()
    pool = _require(name)
    entry = Entry(pool.pk, pool.adjustment_sk(body.key), ended_at=call.now(), facts={"key": body.key, "by": body.by})
    earlier = table.read_even_damaged(Entry, entry.pk, entry.sk)
    if earlier is not None and table.is_live(call.runtime, earlier):
        if isinstance(earlier, Entry) and earlier.facts["by"] != body.by:
            raise Conflict("key_conflict", f"That key adjusted the pool by {earlier.facts['by']}. Use a new key.")
        if not (isinstance(earlier, Entry) and _was_undone_in_restore(call, pool, earlier)):
            return get_pool(name)
        entry = earlier.copy()
        entry.ended_at = call.now()
    _check_capacity(pool, body.by, body)
    audit = call.audit("pool.adjust", pool=name, adjustment=body.key, by=body.by)
    save(call.runtime, entry, audit, updates=[pool.adjust(body.by, allow_overbooked=body.allow_overbooked)])
    return get_pool(name)


def _was_undone_in_restore(call: Call, pool: Pool, adjustment: Entry) -> bool:
    """Say whether puts that a caller has repeated have set the capacity back to what it was before an adjustment."""
    if not (pool.put_at and adjustment.ended_at < pool.put_at and read_lanes(call.runtime, []).is_restoring):
        return False
    restore = restores.read()
    return restore is not None and restore.ran_until < pool.put_at


def _check_capacity(pool: Pool, by: int, body: models.ChangeOfCapacity) -> None:
    stock.check_capacity(
        pool.capacity + by,
        was=pool.capacity,
        held=pool.held,
        confirmed=pool.confirmed,
        allow_overbooked=body.allow_overbooked,
    )


@router.get("/v1/pools/<name>/check")
def check_pool(name: PathName, cursor: Cursor = None) -> models.PoolCheck:
    """Count a pool again from its reservations. The count is complete when next_cursor is null."""
    pool = _require(name)
    so_far = pages.start(cursor, tuple[str, int, int, int, pages.InSource])
    generation, changes, held, confirmed, position = so_far or (
        pool.generation,
        pool.change_count,
        0,
        pool.archived,
        None,
    )
    if generation != pool.generation:
        raise Invalid("cursor: the pool was deleted and made again since the first page. Check it from the start.")
    holds, position = of_pool.read(current.get(), name, pool, position, HOLDS_CHECKED_PER_PAGE)
    for hold in holds:
        quantity = hold.quantity_of(name, pool.generation)
        held += quantity if hold.state == states.HELD else 0
        confirmed += quantity if hold.state == states.CONFIRMED and hold.ttl is None else 0
    latest = _require(name)
    counts = (latest.held, latest.confirmed, latest.available)
    return show(
        models.PoolCheck,
        latest,
        name=name,
        counted_held=held,
        counted_confirmed=confirmed,
        agrees=None if position else counts == (held, confirmed, latest.capacity - held - confirmed),
        changed_meanwhile=latest.change_count != changes,
        next_cursor=pages.cursor(position and (pool.generation, changes, held, confirmed, position)),
    )


@router.delete("/v1/pools/<name>", responses=replies(None, {204: "Deleted"}))
@retry_lost_race
def delete_pool(name: PathName, forget_bookings: bool = False) -> Response[None]:
    """Delete a pool of which nothing is held, and nothing is confirmed unless `forget_bookings` is set."""
    call = current.get()
    pool = pools.read([name]).get(name)
    if pool is None:
        raise NotFound(f"pool {name}")
    if isinstance(pool, Pool) and pool.held:
        raise Conflict("pool_in_use", f"{pool.held} are held. Let those holds end first.", held=pool.held)
    if isinstance(pool, Pool) and pool.confirmed and not forget_bookings:
        detail = (
            f"{pool.confirmed} are confirmed, and could be sold again. To delete it all the same, pass forget_bookings."
        )
        raise Conflict("pool_in_use", detail, held=0, confirmed=pool.confirmed)
    if isinstance(pool, Pool) and pool.confirmed and read_lanes(call.runtime, []).is_restoring:
        detail = "This may repeat the delete of an earlier pool of the name. Finish the restore, and then look again."
        raise Conflict("pool_in_use", detail, held=0, confirmed=pool.confirmed)
    if isinstance(pool, Pool):
        removal = pool.remove(forget_bookings=forget_bookings)
    else:
        removal = Update(table.to_mend(pool, Item), Item.pk.exists(), None)
    save(call.runtime, call.audit("pool.delete", pool=name), updates=[removal])
    return Response(204)


def _require(name: str) -> Pool:
    pool = table.checked(pools.read([name]).get(name))
    if pool is None:
        raise NotFound(f"pool {name}")
    return pool
