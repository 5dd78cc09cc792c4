from typing import Any

from duework_core.actions import creation, cursors
from duework_core.actions.call import Call, View
from duework_core.actions.cursors import Paging
from duework_core.channels import CHANNELS
from duework_core.channels.webhook import make_secret
from duework_core.domain.errors import Invalid
from duework_core.sending import active_shards, pass_requests
from duework_core.sending.active_shards import ActiveShard
from duework_core.store import destinations, lanes, wakes
from duework_core.store.items import Shard
from duework_core.store.lanes import Destination, Lanes
from duework_core.store.table import rereading


def view(destination: Destination, known: Lanes) -> View:
    names = ("name", "channel", "rate_per_second", "on_unknown", "reports", "window", "created_at", "updated_at")
    own = {name: getattr(destination, name) for name in names} | {"header_names": destination.header_names or []}
    return (
        own | destination.options | {"paused": known.is_paused(destination.name), "pages": not destination.pages_nobody}
    )


def put(
    call: Call,
    name: str,
    channel: str,
    options: dict[str, Any],
    *,
    secret: str | None,
    headers: dict[str, str] | None,
    rate_per_second: int | None,
    on_unknown: str | None,
    reports: dict[str, Any] | None,
    window: dict[str, str] | None,
    pages: bool,
) -> tuple[View, bool]:
    """The destination, and whether it is new. Only a new one shows its secret."""
    defaults = CHANNELS[channel]
    try:
        defaults.check_destination(options, call.runtime.settings)
    except ValueError as error:
        raise Invalid(f"{error}.") from None
    reports_to = reports["destination"] if reports else name
    known = lanes.read(call.runtime, [name, reports_to])  # now, so that nothing can fail once there is a secret
    creation.check_window(known, window)
    if reports:
        to = defaults if reports_to == name else creation.channel(known, reports_to, "reports.destination")
        if not to.reaches_a_program:
            raise Invalid("reports.destination: a report is for a program, so name a webhook, a queue or the bus.")
    saved = destinations.put(
        call.runtime,
        name,
        call.actor,
        secret,
        now=call.now(),
        headers=headers,
        channel=channel,
        rate_per_second=rate_per_second or defaults.rate_per_second,
        on_unknown=on_unknown or defaults.on_unknown,
        reports=reports,
        window=window,
        pages_nobody=not pages or None,
        **options,
    )
    if saved.destination.version > 1:
        is_mended = saved.created or bool(saved.changed & {*options, "sealed_headers"})
        if is_mended:
            _forget_health(call, known, name)
        if is_mended or saved.changed & {"rate_per_second", "on_unknown"}:
            _ask_for_passes(call, known.shards_of([name]))
        if "pages_nobody" in saved.changed:  # release 1.1 did not list a shard for unknown outcomes that page nobody
            with call.runtime.best_effort("listing shards", destination=name):
                call.runtime.threads.each(
                    lambda each: wakes.announce(call.runtime, each, call.now()), known.shards_of([name])
                )
    return view(saved.destination, known) | {"secret": saved.secret if saved.created else None}, saved.created


def get(call: Call, name: str) -> View:
    known = lanes.read(call.runtime, [name])
    return view(destinations.require(known, name), known)


def _page(call: Call, of: object, paging: Paging) -> tuple[Lanes, list[Destination], str | None]:
    after = cursors.decode(of, paging.cursor, str) if paging.cursor else ""
    # One more shows whether there is a next page, and one may be EVERY_LANE's row.
    known, last = lanes.read_page(call.runtime, after=after, most=paging.limit + 2)
    shown, rest = known.in_use()[: paging.limit], known.in_use()[paging.limit :]
    last = shown[-1].name if rest else last
    return known, shown, last and cursors.encode(of, last)


def find(call: Call, paging: Paging) -> View:
    known, shown, next_cursor = _page(call, "destinations", paging)
    return cursors.paged([view(destination, known) for destination in shown], next_cursor)


def delete(call: Call, name: str) -> None:
    destinations.delete(call.runtime, name, call.actor, now=call.now())


def rotate_secret(call: Call, name: str, secret: str | None) -> View:
    secret = secret or make_secret()
    destinations.rotate(call.runtime, name, call.actor, secret, now=call.now())
    return {"secret": secret}


def _forget_health(call: Call, known: Lanes, name: str) -> None:
    """Clear what was learned before an operator's change, so that it keeps no work waiting."""
    with call.runtime.best_effort("clearing hints", destination=name):
        known.learned(name).start_afresh()


def _ask_for_passes(call: Call, shards: list[Shard]) -> None:
    """Have an operator's change take effect now, and not at the next tick."""
    pass_requests.fan_out(call.runtime, pass_requests.grouped(call.runtime, [ActiveShard(each) for each in shards]))


def pause(call: Call, name: str | None) -> View:
    if name:
        creation.destination(lanes.read(call.runtime, [name]), name)
    destinations.set_paused(call.runtime, name, call.actor, paused=True, now=call.now())
    return {"destination": name, "paused": True}


@rereading
def resume(call: Call, name: str | None) -> View:
    runtime = call.runtime
    if name:
        known = lanes.read(runtime, [name])
        creation.destination(known, name)
        destinations.set_paused(runtime, name, call.actor, paused=False, now=call.now())
        _forget_health(call, known, name)
        shards = known.shards_of([name])
    else:
        of_release_1 = lanes.read(runtime, (shard.lane for shard in lanes.unannounced_shards([]))).in_use()
        runtime.threads.each(lambda each: destinations.lift_unnumbered_pause(runtime, each), of_release_1)
        shards = [each.shard for each in active_shards.read(runtime, now=call.now())]
        destinations.set_paused(runtime, None, call.actor, paused=False, now=call.now())
    _ask_for_passes(call, shards)
    return {"destination": name, "paused": False}


def set_rate(call: Call, name: str | None, rate_per_second: int, paging: Paging) -> View:
    if name:
        known = lanes.read(call.runtime, [name])
        chosen, next_cursor = [creation.destination(known, name)], None
    else:
        known, chosen, next_cursor = _page(call, ("rate", rate_per_second), paging)

    def change(destination: Destination) -> View:
        now = call.now()
        saved = destinations.put(
            call.runtime, destination.name, call.actor, None, now=now, rate_per_second=rate_per_second
        )
        return view(saved.destination, known)

    # The first alone, since it may have to raise the count of shards that they all share.
    first = [change(destination) for destination in chosen[:1]]
    changed = first + call.runtime.threads.each(change, chosen[1:])
    _ask_for_passes(call, known.shards_of(destination.name for destination in chosen))
    return cursors.paged(changed, next_cursor)
