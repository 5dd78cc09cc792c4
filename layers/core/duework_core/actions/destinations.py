from typing import Any

from duework_core.actions import creation, cursors
from duework_core.actions.call import Call, View
from duework_core.actions.cursors import Paging
from duework_core.channels import CHANNELS
from duework_core.channels.webhook import make_secret
from duework_core.domain.errors import Invalid
from duework_core.sending import passes, roster
from duework_core.store import destinations, lanes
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
        _go_on(call, known, name, afresh=is_mended, replan="rate_per_second" in saved.changed)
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


def _go_on(call: Call, known: Lanes, name: str, *, afresh: bool = False, replan: bool = True) -> None:
    """What was planned or learned before an operator's change must not keep its work waiting."""
    if not (afresh or replan):
        return
    with call.runtime.best_effort("clearing hints", destination=name):
        learned = known.learned(name)
        if afresh:
            learned.start_afresh(now=call.now())
        elif learned.bookings(call.now()):
            learned.replan(now=call.now())
    passes.ask_for(call.runtime, known.shards_of([name]))


def pause(call: Call, name: str | None) -> View:
    if name:
        creation.destination(lanes.read(call.runtime, [name]), name)
    destinations.set_paused(call.runtime, name, call.actor, paused=True, now=call.now())
    return {"destination": name, "paused": True}


@rereading
def resume(call: Call, name: str | None) -> View:
    runtime = call.runtime
    known = lanes.read(runtime, [name]) if name else roster.read(runtime, now=call.now()).known
    if name:
        creation.destination(known, name)
    else:
        runtime.threads.each(lambda each: destinations.lift_unnumbered_pause(runtime, each), known.in_use())
    destinations.set_paused(runtime, name, call.actor, paused=False, now=call.now())
    names = [name] if name else [each.name for each in known.in_use() if known.is_paused(each.name)]
    runtime.threads.each(lambda each: _go_on(call, known, each, afresh=name is not None), names)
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
        _go_on(call, known, destination.name, replan=bool(saved.changed))
        return view(saved.destination, known)

    # The first alone, since it may have to raise the count of shards that they all share.
    first = [change(destination) for destination in chosen[:1]]
    return cursors.paged(first + call.runtime.threads.each(change, chosen[1:]), next_cursor)
