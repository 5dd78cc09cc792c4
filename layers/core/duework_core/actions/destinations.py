from typing import Any

from duework_core.actions import creation, cursors
from duework_core.actions.call import Call, View
from duework_core.actions.cursors import Paging
from duework_core.channels import CHANNELS
from duework_core.channels.webhook import make_secret
from duework_core.domain.errors import Invalid
from duework_core.sending import passes
from duework_core.store import destinations, lanes
from duework_core.store.lanes import Destination, Lanes


def view(destination: Destination, known: Lanes) -> View:
    names = ("name", "channel", "rate_per_second", "on_unknown", "reports", "window", "created_at", "updated_at")
    own = {name: getattr(destination, name) for name in names}
    return own | destination.options | {"paused": known.is_paused(destination.name)}


def put(
    call: Call,
    name: str,
    channel: str,
    options: dict[str, Any],
    *,
    secret: str | None,
    rate_per_second: int | None,
    on_unknown: str | None,
    reports: dict[str, Any] | None,
    window: dict[str, str] | None,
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
            raise Invalid("reports.destination: a report is for a program, so name a webhook or the event bus.")
    saved = destinations.put(
        call.runtime,
        name,
        call.actor,
        secret,
        now=call.now(),
        channel=channel,
        rate_per_second=rate_per_second or defaults.rate_per_second,
        on_unknown=on_unknown or defaults.on_unknown,
        reports=reports,
        window=window,
        **options,
    )
    return view(saved.destination, known) | {"secret": saved.secret if saved.created else None}, saved.created


def get(call: Call, name: str) -> View:
    known = lanes.read(call.runtime, [name])
    return view(destinations.require(known, name), known)


def find(call: Call, paging: Paging) -> View:
    known = lanes.read(call.runtime)
    last = cursors.decode("destinations", paging.cursor, str) if paging.cursor else ""
    found = [destination for destination in known.in_use() if destination.name > last]
    shown, rest = found[: paging.limit], found[paging.limit :]
    next_cursor = cursors.encode("destinations", shown[-1].name) if rest else None
    return cursors.paged([view(destination, known) for destination in shown], next_cursor)


def delete(call: Call, name: str) -> None:
    destinations.delete(call.runtime, name, call.actor, now=call.now())


def rotate_secret(call: Call, name: str, secret: str | None) -> View:
    secret = secret or make_secret()
    destinations.rotate(call.runtime, name, call.actor, secret, now=call.now())
    return {"secret": secret}


def _scope(known: Lanes, name: str | None) -> list[str]:
    return [creation.destination(known, name).name] if name else [each.name for each in known.in_use()]


def set_paused(call: Call, name: str | None, *, paused: bool) -> View:
    known = lanes.read(call.runtime)
    names = _scope(known, name)
    destinations.set_paused(call.runtime, name, call.actor, paused=paused, now=call.now())
    if not paused:
        passes.ask_for(call.runtime, known.shards_of(names))
    return {"destination": name, "paused": paused}


def set_rate(call: Call, name: str | None, rate_per_second: int) -> View:
    known = lanes.read(call.runtime)
    names = _scope(known, name)
    saved = [
        destinations.put(call.runtime, each, call.actor, None, now=call.now(), rate_per_second=rate_per_second)
        for each in names
    ]
    passes.ask_for(call.runtime, known.shards_of(names))
    return cursors.paged([view(each.destination, known) for each in saved], None)
