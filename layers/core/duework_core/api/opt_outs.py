"""Adding, removing and looking up opt-outs."""

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.api_gateway import Router

from duework_core.api import batches, checks
from duework_core.api.call import Call, current, reply
from duework_core.channels import CHANNELS
from duework_core.domain.errors import Invalid
from duework_core.models import opt_outs as models
from duework_core.models.common import BatchResults
from duework_core.store import opt_outs
from duework_core.store.destinations import EVERY_LANE
from duework_core.store.lanes import Lanes, read_lanes

router = Router()


@router.post("/v1/opt-outs")
def add_opt_out(body: models.Address) -> models.OptOut:
    """Send nothing more to an address, even of what is already scheduled. The same request again is safe."""
    call = current.get()
    address = _address(read_lanes(call.runtime, filter(None, [body.destination])), body)
    return _changed(call, opt_outs.begin(call.runtime), address, body, is_removed=False)


@router.post("/v1/opt-outs/batch")
def add_opt_outs(body: models.OptOutBatch) -> BatchResults:
    """Add up to 100 opt-outs, with a result for each, in order."""
    call = current.get()
    items = batches.parse(body.items, models.Address)
    opt_outs.begin(call.runtime)
    lanes = read_lanes(
        call.runtime, (item.destination or EVERY_LANE for item in items if not isinstance(item, Invalid))
    )

    def add(item: models.Address) -> Response[models.OptOut]:
        return reply(200, _changed(call, lanes, _address(lanes, item), item, is_removed=False))

    return batches.run(items, add, key=lambda item: item.recipient)


@router.post("/v1/opt-outs/remove")
def remove_opt_out(body: models.Address) -> models.OptOut:
    """Undo the opt-out that has these very fields. The reply says whether another still applies."""
    call = current.get()
    lanes = read_lanes(call.runtime, filter(None, [body.destination]))
    return _changed(call, lanes, _address(lanes, body), body, is_removed=True)


@router.post("/v1/opt-outs/check")
def check_opt_out(body: models.Address) -> models.OptOut:
    """Say whether an address has opted out, when, and by whom."""
    call = current.get()
    lanes = read_lanes(call.runtime, filter(None, [body.destination]))
    return _view(call, lanes, _address(lanes, body), body.destination)


def _address(lanes: Lanes, body: models.Address) -> str:
    name = body.destination
    stored = lanes.destinations.get(name or "")  # a deleted one's opt-outs last, and can still be removed
    channel = CHANNELS.get(stored.channel) if stored else checks.channel(lanes, name) if name else None
    return checks.normal_recipient(body.recipient, channel, "recipient")


def _changed(call: Call, lanes: Lanes, address: str, body: models.Address, *, is_removed: bool) -> models.OptOut:
    if lanes.stack_row.has_opt_outs:
        scope = body.destination or EVERY_LANE
        opt_outs.change(call.runtime, address, scope, call.actor, is_removed=is_removed, now=call.now())
    return _view(call, lanes, address, body.destination)


def _view(call: Call, lanes: Lanes, address: str, destination: str | None) -> models.OptOut:
    found = opt_outs.of(call.runtime, lanes, address)
    row = found.get(EVERY_LANE) or found.get(destination or EVERY_LANE)
    return models.OptOut(
        opted_out=row is not None,
        at=row.changed_at if row else None,
        by=row.changed_by if row else None,
        destination=row.sk if row and row.sk != EVERY_LANE else None,
        destinations=sorted(found.keys() - {EVERY_LANE}),
    )
