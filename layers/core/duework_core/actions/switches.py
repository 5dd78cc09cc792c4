"""An operator's switches: pausing, resuming and changing the rate, of one destination or of all."""

from duework_core.actions import checks, destinations, responses
from duework_core.actions.call import Call
from duework_core.actions.cursors import Paging
from duework_core.actions.responses import Page
from duework_core.domain.errors import Conflict
from duework_core.sending import active_shards, pass_requests
from duework_core.store import trouble_notes
from duework_core.store.destinations import Destination, unannounced_shards
from duework_core.store.items import Shard
from duework_core.store.lanes import read_lanes
from duework_core.store.writes import retry_lost_race, save


@retry_lost_race
def pause(call: Call, name: str | None) -> responses.Switch:
    lanes = read_lanes(call.runtime, [name] if name else [])
    row = checks.destination(lanes, name) if name else lanes.stack_row
    if name:
        trouble_notes.note(call.runtime, name, now=call.now())
    save(
        call.runtime,
        row.with_pause(True, lanes.stack_row.resume_count or 0, call.actor),
        call.audit("pause", destination=name),
    )
    return responses.Switch(destination=name, paused=True)


def resume(call: Call, name: str | None) -> responses.Switch:
    pass_requests.ask_now(call.runtime, _resume_one(call, name) if name else _resume_all(call))
    return responses.Switch(destination=name, paused=False)


@retry_lost_race
def _resume_one(call: Call, name: str) -> list[Shard]:
    lanes = read_lanes(call.runtime, [name])
    destination = checks.destination(lanes, name)
    if lanes.stack_row.paused:
        raise Conflict("all_paused", "Every destination is paused. Resume without naming one.")
    save(call.runtime, destination.with_pause(False, None), call.audit("resume", destination=name))
    destinations.forget_health(call, lanes, name)
    return lanes.shards_of([name])


@retry_lost_race
def _resume_all(call: Call) -> list[Shard]:
    """Lift every pause, a single destination's too. Return the shards that may have work."""
    runtime = call.runtime
    lanes = read_lanes(runtime, (shard.lane for shard in unannounced_shards([])))
    # A pause of release 1.0 has no resume count, so raising that count does not lift it.
    uncounted = [each for each in lanes.in_use() if each.paused and each.resume_count is None]
    runtime.threads.each(lambda each: save(runtime, each.with_pause(False, None)), uncounted)
    shards = [each.shard for each in active_shards.read(runtime, now=call.now())]
    resumed = lanes.stack_row.with_pause(False, (lanes.stack_row.resume_count or 0) + 1)
    resumed.resumed_at = call.now()
    save(runtime, resumed, call.audit("resume"))
    return shards


def set_rate(call: Call, name: str | None, rate_per_second: int, paging: Paging) -> Page[responses.Destination]:
    """Set the rate of one destination, or of a page of them."""
    if name:
        lanes = read_lanes(call.runtime, [name])
        chosen = [checks.destination(lanes, name)]
        next_cursor = None
    else:
        lanes, chosen, next_cursor = destinations.read_page(call, ("rate", rate_per_second), paging)

    def change(destination: Destination) -> responses.Destination:
        return destinations.view(_save_rate(call, destination.name, rate_per_second), lanes)

    # The first goes alone, since it may have to raise the count of shards that they all share.
    first = [change(destination) for destination in chosen[:1]]
    changed = first + call.runtime.threads.each(change, chosen[1:])
    pass_requests.ask_now(call.runtime, lanes.shards_of(destination.name for destination in chosen))
    return Page[responses.Destination](items=changed, next_cursor=next_cursor)


@retry_lost_race
def _save_rate(call: Call, name: str, rate_per_second: int) -> Destination:
    lanes = read_lanes(call.runtime, [name])
    row = destinations.require(lanes, name).copy()
    row.rate_per_second = rate_per_second
    return destinations.save_edit(call, lanes, row).destination if row.changed_fields else row
