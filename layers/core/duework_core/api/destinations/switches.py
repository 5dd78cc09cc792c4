"""An operator's switches: pausing, resuming and changing the rate, of one destination or of all."""

from aws_lambda_powertools.event_handler.api_gateway import Router

from duework_core.api import checks, pages
from duework_core.api.call import Call, current
from duework_core.api.destinations import changes, views
from duework_core.domain.errors import Conflict
from duework_core.models import destinations as models
from duework_core.models.common import Page
from duework_core.models.operations import Scope, SetRate, Switch
from duework_core.sending import active_shards, pass_requests
from duework_core.store import trouble_notes
from duework_core.store.destinations import Destination
from duework_core.store.items import Shard
from duework_core.store.lanes import read_lanes
from duework_core.store.writes import retry_lost_race, save

router = Router()


@router.post("/v1/pause")
@retry_lost_race
def pause(body: Scope) -> Switch:
    """Stop claims and sends. Holds still expire, and the age still grows."""
    call = current.get()
    name = body.destination
    lanes = read_lanes(call.runtime, [name] if name else [])
    row = checks.destination(lanes, name) if name else lanes.stack_row
    if name:
        trouble_notes.note(call.runtime, name, now=call.now())
    paused = row.with_pause(True, lanes.stack_row.resume_count or 0, call.actor)
    save(call.runtime, paused, call.audit("pause", destination=name))
    return Switch(destination=name, paused=True)


@router.post("/v1/resume")
@retry_lost_race
def resume(body: Scope) -> Switch:
    """Resume one destination and clear its throttle and health, or lift every pause."""
    call = current.get()
    name = body.destination
    pass_requests.ask_now(call.runtime, _resume_one(call, name) if name else _resume_all(call))
    return Switch(destination=name, paused=False)


def _resume_one(call: Call, name: str) -> list[Shard]:
    lanes = read_lanes(call.runtime, [name])
    destination = checks.destination(lanes, name)
    if lanes.stack_row.paused:
        raise Conflict("all_paused", "Every destination is paused. Resume without naming one.")
    save(call.runtime, destination.with_pause(False, None), call.audit("resume", destination=name))
    changes.forget_health(call, lanes, name)
    return lanes.shards_of([name])


def _resume_all(call: Call) -> list[Shard]:
    """Lift every pause, a single destination's too. Return the shards that may have work."""
    runtime = call.runtime
    stack_row = read_lanes(runtime, []).stack_row
    shards = [each.shard for each in active_shards.read(runtime, now=call.now())]
    resumed = stack_row.with_pause(False, (stack_row.resume_count or 0) + 1)
    resumed.resumed_at = call.now()
    save(runtime, resumed, call.audit("resume"))
    return shards


@router.post("/v1/rate")
def set_rate(body: SetRate) -> Page[models.Destination]:
    """Change the rate of one destination, or of a page of them."""
    call = current.get()
    if body.destination:
        lanes = read_lanes(call.runtime, [body.destination])
        chosen = [checks.destination(lanes, body.destination)]
        position = None
    else:
        lanes, chosen, position = views.read_page(body.cursor, pages.LIMIT)

    def change(destination: Destination) -> models.Destination:
        return views.view(_save_rate(call, destination.name, body.rate_per_second), lanes)

    # The first goes alone, since it may have to raise the count of shards that they all share.
    first = [change(destination) for destination in chosen[:1]]
    changed = first + call.runtime.threads.each(change, chosen[1:])
    pass_requests.ask_now(call.runtime, lanes.shards_of(destination.name for destination in chosen))
    return Page[models.Destination](items=changed, next_cursor=pages.cursor(position))


@retry_lost_race
def _save_rate(call: Call, name: str, rate_per_second: int) -> Destination:
    lanes = read_lanes(call.runtime, [name])
    row = views.require(lanes, name).copy()
    row.rate_per_second = rate_per_second
    return changes.save_edit(call, lanes, row).destination if row.changed_fields else row
