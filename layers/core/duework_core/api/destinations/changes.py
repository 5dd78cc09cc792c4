"""Putting and deleting destinations."""

from dataclasses import dataclass

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.api_gateway import Router

from duework_core.api import checks, saving
from duework_core.api.call import Call, PathName, current, replies, saved
from duework_core.api.destinations import secrets
from duework_core.api.destinations.views import require, view
from duework_core.channels import CHANNELS
from duework_core.channels.webhook import make_secret
from duework_core.domain import pacing
from duework_core.domain.errors import Conflict, Invalid
from duework_core.models import destinations as models
from duework_core.sending import calendar_edits, pass_requests
from duework_core.store import earlier_formats, lookups, table, wake_notes
from duework_core.store.calendars import StoredCalendar
from duework_core.store.destinations import Destination
from duework_core.store.items import Item
from duework_core.store.lanes import Lanes, read_lanes
from duework_core.store.writes import retry_lost_race, save

router = Router()

MAX_DESTINATIONS = 10_000
# The attributes that the audit trail names when they change.
_AUDITED = {*saving.shared_fields(models.PutDestination, Destination), "pages_nobody"}


@dataclass(frozen=True)
class Saved:
    destination: Destination
    changed: set[str]  # the names of attributes
    created: bool = False
    secret: str | None = None  # if this set one


@router.put("/v1/destinations/<name>", responses=replies(models.SavedDestination, {200: "Saved", 201: "Created"}))
def put_destination(name: PathName, body: models.PutDestination) -> Response[models.SavedDestination]:
    """Create or replace a destination."""
    call = current.get()
    runtime = call.runtime
    channel = CHANNELS[body.channel]
    try:
        channel.check_destination(dict(body), runtime.settings)
    except ValueError as error:
        raise Invalid(f"{error}.") from None
    reports_to = body.reports.destination if body.reports else name
    lanes = read_lanes(runtime, [name, reports_to])  # now, so that nothing can fail once there is a secret
    checks.check_window(lanes, body.window)
    if body.reports:
        to = channel if reports_to == name else checks.channel(lanes, reports_to, "reports.destination")
        if not to.reaches_a_program:
            raise Invalid("reports.destination: a report is for a program, so name a webhook, a queue or the bus.")
    result = _save_put(call, name, body)
    if result.destination.version > 1:
        shards = lanes.shards_of([name])
        is_mended = result.created or bool(result.changed & {*channel.fields, "sealed_headers"})
        if is_mended:
            forget_health(call, lanes, name, is_new=result.created)
        if is_mended or result.changed & {"rate_per_second", "on_unknown"}:
            pass_requests.ask_now(runtime, shards)
        if "pages_nobody" in result.changed:  # so that the next tick counts all of its work toward the alarms
            with runtime.best_effort("listing shards", destination=name):
                runtime.threads.each(lambda shard: wake_notes.announce(runtime, shard, call.now()), shards)
    secret = result.secret if result.created else None
    return saved(models.SavedDestination(**dict(view(result.destination, lanes)), secret=secret), result.created)


@retry_lost_race
def _save_put(call: Call, name: str, body: models.PutDestination) -> Saved:
    reports_to = body.reports.destination if body.reports else name
    lanes = read_lanes(call.runtime, [name, reports_to])
    channel = CHANNELS[body.channel]
    damaged = lanes.damaged.get(name)
    stored = table.to_mend(damaged, Destination) if damaged else lanes.destinations.get(name, Destination.new(name))
    created = name not in lanes.destinations | lanes.damaged or bool(stored.deleted)
    if not damaged and not created and stored.channel != body.channel:
        detail = f"Its reminders were checked for {stored.channel}. Create a destination under another name."
        raise Conflict("channel_conflict", detail)
    row = stored.copy()
    if created or not row.created_at:
        row.deleted = row.paused = None
        row.created_at = call.now()
    if stored.deleted:
        row.generation = (lanes.generation or 0) + 1
    saving.fill(row, body, "shadow", "shadow_except")
    if body.shadow is not None:
        row.shadow = body.shadow or None
    if body.shadow_except is not None:
        excepted = (checks.normal_recipient(each, channel, "shadow_except") for each in body.shadow_except)
        row.shadow_except = list(dict.fromkeys(excepted)) or None
    row.rate_per_second = body.rate_per_second or channel.rate_per_second
    row.on_unknown = body.on_unknown or channel.on_unknown
    row.reports_generation = (row if reports_to == name else lanes.destinations[reports_to]).generation
    row.pages_nobody = not body.pages or None
    row = secrets.with_headers(call, row, body.headers, old_url=stored.url)
    secret = body.secret
    if channel.signs and not row.secrets:
        secret = secret or make_secret()
    elif secret and secrets.is_newest(call, row, secret):
        secret = None
    if not (damaged or row.changed_fields or secret):
        return Saved(stored, set())
    old_window = lanes.calendar(stored.window["calendar"]) if stored.window and stored.window != row.window else None
    if not isinstance(old_window, StoredCalendar):
        return save_edit(call, lanes, row, secret=secret, created=created)
    # Its reminders may wait for an opening of the window that it no longer has.
    result = save_edit(
        call, lanes, row, calendar_edits.begin(old_window, now=call.now()), secret=secret, created=created
    )
    calendar_edits.ask_for_pass(call.runtime, call.now())
    return result


def save_edit(
    call: Call, lanes: Lanes, row: Destination, *more: Item, secret: str | None = None, created: bool = False
) -> Saved:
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
    return Saved(secrets.save_with_secret(call, row, secret, *others, *more), changed, created, secret)


def _with_count(call: Call, lanes: Lanes, destination: Destination, more: int) -> Destination:
    """Return EVERY_LANE's row with a new count. It is saved with the change, so two puts cannot both pass the limit."""
    every = earlier_formats.with_counts(lanes.stack_row)
    every.destination_count += more
    every.shards = max(every.shards, destination.shards)
    every.generation = max(every.generation or 0, destination.generation or 0) or None
    if every.destination_count > MAX_DESTINATIONS:
        raise Conflict("limit_reached", f"A stack has at most {MAX_DESTINATIONS:,} destinations. Delete one.")
    return every


@router.delete("/v1/destinations/<name>", responses=replies(None, {204: "Deleted"}))
@retry_lost_race
def delete_destination(name: PathName) -> Response[None]:
    """Delete a destination that no unresolved reminder uses."""
    call = current.get()
    lanes = read_lanes(call.runtime, [name])
    destination = require(lanes, name)
    if reminder := lookups.first_unresolved(call.runtime, lanes.shards_of([name])):
        detail = f"Unresolved reminders use it, such as {reminder.key!r}. Cancel them, or let them end."
        raise Conflict("destination_in_use", detail)
    audit = call.audit("destination.delete", destination=name)
    deleted = save(call.runtime, destination.as_deleted(call.now()), _with_count(call, lanes, destination, -1), audit)
    earlier_formats.discard_secrets(call.runtime, destination, deleted)
    return Response(204)


def forget_health(call: Call, lanes: Lanes, name: str, *, is_new: bool = False) -> None:
    """Clear the hints from before an operator's change, so that they keep no work waiting."""
    with call.runtime.best_effort("clearing hints", destination=name):
        lanes.hints(name).clear(is_new=is_new)
