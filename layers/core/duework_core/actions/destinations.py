"""Putting, showing and deleting destinations."""

from dataclasses import dataclass

from duework_core.actions import checks, cursors, responses, signing_secrets, views
from duework_core.actions.call import Call
from duework_core.actions.cursors import Paging
from duework_core.actions.responses import Page
from duework_core.channels import CHANNELS
from duework_core.channels.webhook import make_secret
from duework_core.domain import pacing
from duework_core.domain.errors import Conflict, Invalid, NotFound, unreadable
from duework_core.sending import pass_requests
from duework_core.store import destinations, lookups, wake_notes
from duework_core.store.destinations import Destination, Options, Reports
from duework_core.store.lanes import Lanes, read_lanes, read_lanes_page
from duework_core.store.writes import retry_lost_race, save

MAX_DESTINATIONS = 10_000
# The fields that the audit trail names when they change.
_AUDITED = {"channel", "rate_per_second", "on_unknown", "reports", "window", "pages_nobody", *Options.__annotations__}


@dataclass(frozen=True)
class DestinationSpec:
    channel: str
    options: Options
    secret: str | None
    headers: dict[str, str] | None  # None keeps those that it has, since no caller can read them back
    rate_per_second: int | None
    on_unknown: str | None
    reports: Reports | None
    window: dict[str, str] | None
    pages: bool


@dataclass(frozen=True)
class Saved:
    destination: Destination
    changed: set[str]  # the names of attributes
    created: bool = False
    secret: str | None = None  # if this set one


def view(destination: Destination, lanes: Lanes) -> responses.Destination:
    return responses.Destination(
        **destination.options,
        name=destination.name,
        channel=destination.channel,
        header_names=destination.header_names or [],
        rate_per_second=destination.rate_per_second,
        on_unknown=destination.on_unknown,
        pages=not destination.pages_nobody,
        reports=views.as_dict(destination.reports),
        window=destination.window,
        paused=lanes.is_paused(destination.name),
        created_at=destination.created_at,
        updated_at=destination.updated_at,
    )


def require(lanes: Lanes, name: str) -> Destination:
    if name in lanes.damaged:
        raise unreadable("destination")
    destination = lanes.destinations.get(name)
    if destination is None or destination.deleted:
        raise NotFound(f"destination {name}")
    return destination


def get(call: Call, name: str) -> responses.Destination:
    lanes = read_lanes(call.runtime, [name])
    return view(require(lanes, name), lanes)


def read_page(call: Call, listing: object, paging: Paging) -> tuple[Lanes, list[Destination], str | None]:
    after_name = cursors.decode(listing, paging.cursor, str) if paging.cursor else ""
    # One more shows whether there is a next page, and one may be EVERY_LANE's row.
    lanes, last = read_lanes_page(call.runtime, after=after_name, limit=paging.limit + 2)
    shown = lanes.in_use()[: paging.limit]
    rest = lanes.in_use()[paging.limit :]
    last = shown[-1].name if rest else last
    return lanes, shown, cursors.encode(listing, last) if last else None


def find(call: Call, paging: Paging) -> Page[responses.Destination]:
    lanes, shown, next_cursor = read_page(call, "destinations", paging)
    return Page[responses.Destination](items=[view(each, lanes) for each in shown], next_cursor=next_cursor)


def put(call: Call, name: str, spec: DestinationSpec) -> tuple[responses.SavedDestination, bool]:
    """Create or replace a destination. Return it, and whether it is new. Only a new one shows its secret."""
    runtime = call.runtime
    channel = CHANNELS[spec.channel]
    try:
        channel.check_destination(spec.options, runtime.settings)
    except ValueError as error:
        raise Invalid(f"{error}.") from None
    reports_to = spec.reports["destination"] if spec.reports else name
    lanes = read_lanes(runtime, [name, reports_to])  # now, so that nothing can fail once there is a secret
    checks.check_window(lanes, spec.window)
    if spec.reports:
        to = channel if reports_to == name else checks.channel(lanes, reports_to, "reports.destination")
        if not to.reaches_a_program:
            raise Invalid("reports.destination: a report is for a program, so name a webhook, a queue or the bus.")
    saved = _save_spec(call, name, spec)
    if saved.destination.version > 1:
        shards = lanes.shards_of([name])
        is_mended = saved.created or bool(saved.changed & {*spec.options, "sealed_headers"})
        if is_mended:
            forget_health(call, lanes, name, is_new=saved.created)
        if is_mended or saved.changed & {"rate_per_second", "on_unknown"}:
            pass_requests.ask_now(runtime, shards)
        if "pages_nobody" in saved.changed:  # release 1.1 did not list a shard for unknown outcomes that page nobody
            with runtime.best_effort("listing shards", destination=name):
                runtime.threads.each(lambda shard: wake_notes.announce(runtime, shard, call.now()), shards)
    secret = saved.secret if saved.created else None
    return responses.SavedDestination(**dict(view(saved.destination, lanes)), secret=secret), saved.created


@retry_lost_race
def _save_spec(call: Call, name: str, spec: DestinationSpec) -> Saved:
    lanes = read_lanes(call.runtime, [name])
    channel = CHANNELS[spec.channel]
    stored = lanes.destinations.get(name) or lanes.damaged.get(name) or Destination.new(name)
    created = name not in lanes.destinations | lanes.damaged or bool(stored.deleted)
    if stored.readable and not created and stored.channel != spec.channel:
        detail = f"Its reminders were checked for {stored.channel}. Create a destination under another name."
        raise Conflict("channel_conflict", detail)
    row = stored.copy()
    if created or not row.created_at:
        row.deleted = None
        row.paused = None
        row.created_at = call.now()
    if stored.deleted:
        row.generation = (lanes.generation or 0) + 1
    row.channel = spec.channel
    row.options = spec.options
    row.reports = spec.reports
    row.window = spec.window
    row.rate_per_second = spec.rate_per_second or channel.rate_per_second
    row.on_unknown = spec.on_unknown or channel.on_unknown
    row.pages_nobody = not spec.pages or None
    row = signing_secrets.with_headers(call, row, spec.headers, old_url=stored.url)
    secret = spec.secret
    if channel.signs and not row.secrets:
        secret = secret or make_secret()
    elif secret and signing_secrets.is_newest(call, row, secret):
        secret = None
    if stored.readable and not row.changed_fields and not secret:
        return Saved(stored, set())
    return save_edit(call, lanes, row, secret=secret, created=created)


def save_edit(call: Call, lanes: Lanes, row: Destination, *, secret: str | None = None, created: bool = False) -> Saved:
    """Save a changed destination with its audit entry, and with enough shards for its rate."""
    changed = row.changed_fields
    row = row.copy()
    row.shards = max(row.shards, pacing.shards_for(row.rate_per_second))
    what = sorted(changed & _AUDITED)
    if secret:
        what.append("secret")
    if "sealed_headers" in changed:
        what.append("headers")
    audit = call.audit("destination.put", destination=row.name, rate_per_second=row.rate_per_second, changed=what)
    every = _with_count(call, lanes, row, 1 if created else 0)
    others = [audit, every] if every.changed_fields else [audit]
    return Saved(signing_secrets.save_with_secret(call, row, secret, *others), changed, created, secret)


def _with_count(call: Call, lanes: Lanes, destination: Destination, more: int) -> Destination:
    """Return EVERY_LANE's row with a new count. It is saved with the change, so two puts cannot both pass the limit."""
    every = lanes.stack_row.copy()
    if every.polled_shards is None:  # what release 1.0 stored was never announced, so it goes on being polled
        earlier = read_lanes_page(call.runtime)[0]
        every.polled_shards = destinations.shard_counts()
        every.destination_count = len(earlier.in_use()) + len(earlier.damaged)
    every.destination_count += more
    every.shards = max(every.shards, destination.shards)
    every.generation = max(every.generation or 0, destination.generation or 0) or None
    if every.destination_count > MAX_DESTINATIONS:
        raise Conflict("limit_reached", f"A stack has at most {MAX_DESTINATIONS:,} destinations. Delete one.")
    return every


def rotate_secret(call: Call, name: str, secret: str | None) -> responses.NewSecret:
    secret = secret or make_secret()
    _save_secret(call, name, secret)
    return responses.NewSecret(secret=secret)


@retry_lost_race
def _save_secret(call: Call, name: str, secret: str) -> None:
    destination = require(read_lanes(call.runtime, [name]), name)
    if not destination.secrets:
        raise Conflict("no_secret", f"Only a webhook has a secret, and {name} is {destination.channel}.")
    if not signing_secrets.is_newest(call, destination, secret):
        audit = call.audit("destination.rotate_secret", destination=name)
        signing_secrets.save_with_secret(call, destination, secret, audit)


@retry_lost_race
def delete(call: Call, name: str) -> None:
    lanes = read_lanes(call.runtime, [name])
    destination = require(lanes, name)
    if reminder := lookups.first_unresolved(call.runtime, lanes.shards_of([name])):
        detail = f"Unresolved reminders use it, such as {reminder.key!r}. Cancel them, or let them end."
        raise Conflict("destination_in_use", detail)
    audit = call.audit("destination.delete", destination=name)
    save(call.runtime, destination.as_deleted(call.now()), _with_count(call, lanes, destination, -1), audit)
    call.runtime.secrets.discard(destination.secret_ids_in_ssm)


def forget_health(call: Call, lanes: Lanes, name: str, *, is_new: bool = False) -> None:
    """Clear the hints from before an operator's change, so that they keep no work waiting."""
    with call.runtime.best_effort("clearing hints", destination=name):
        lanes.hints(name).clear(is_new=is_new)
