"""The `duework reservations` commands."""

from datetime import datetime
from functools import partial
from typing import Annotated, Any

import typer

from duework.cli import options, output, spans
from duework.cli.changes import create_once
from duework.cli.command import DryRun, Limit, Service, command
from duework_core.domain.times import stamp
from duework_core.models.reservations import Reservation

app = typer.Typer(help="Holds that expire unless they are confirmed.", no_args_is_help=True)

Version = Annotated[int | None, typer.Option(help="Refuse unless the hold is at this version.")]
RemindBefore = Annotated[list[str] | None, typer.Option(help="A span, or none. Up to five. Default: 10m.")]
NotifyOn = Annotated[list[str] | None, typer.Option(help="confirmed, cancelled, changed or released: send a notice.")]
Items = Annotated[list[str] | None, typer.Option("--item", help="POOL=QUANTITY, or none. Up to twenty.")]


def _parse_leads(given: list[str] | None, expires_at: datetime, zone: str | None) -> list[int] | None:
    leads = (spans.signed(f"-{each}") for each in given or [] if each != "none")
    return [-lead.seconds_from(expires_at, zone) for lead in leads] if given else None


def _new_end(service: Service, at: str | None, in_: str | None, zone: str | None) -> datetime:
    options.require_one_time(at, in_)
    return options.when(at, zone) or spans.end(in_ or "", spans.now(service.client), zone)


def _parse_items(given: list[str] | None) -> list[dict[str, Any]] | None:
    pairs = [each.partition("=") for each in given or [] if each != "none"]
    for pool, _, quantity in pairs:
        if not quantity.isdecimal():
            raise ValueError(f"--item {pool}: write POOL=QUANTITY, with a whole number, as in mug=2")
    return [{"pool": pool, "quantity": int(quantity)} for pool, _, quantity in pairs] if given else None


def _show_summary(hold: Reservation) -> None:
    output.say(f"{hold.id}: {hold.state}" + (f" until {stamp(hold.expires_at)}" if hold.state == "held" else ""))


def _show_with_items(hold: Reservation) -> None:
    _show_summary(hold)
    for item in hold.items:
        output.say(f"{item['pool']}={item['quantity']}")


@command(app)
def create(
    service: Service,
    id: str,
    destination: options.To,
    at: options.At = None,
    in_: options.In = None,
    timezone: options.Timezone = None,
    remind_before: RemindBefore = None,
    item: Items = None,
    notify_on: NotifyOn = None,
    expiry_destination: Annotated[str | None, typer.Option(help="Where the expiry notice goes.")] = None,
    *,
    content: options.Content,
) -> None:
    """Create a hold that ends --at a time or --in a span (30m)."""
    client = service.client
    expires_at = options.when(at, timezone)

    def save(now: datetime, zone: str | None) -> Reservation:
        return client.create_reservation(
            id,
            destination=destination,
            expires_at=expires_at,
            hold_seconds=None if in_ is None else spans.parse(in_).seconds_from(now, zone),
            remind_before_seconds=_parse_leads(remind_before, expires_at or spans.end(in_ or "0s", now, zone), zone),
            items=_parse_items(item),
            notify_on=notify_on or None,
            expiry_destination=expiry_destination,
            **(content.fields_in_zone(zone) if zone else content.fields(timezone)),
        )

    get = partial(client.get_reservation, id)
    hold = create_once(
        client, save, get, options.work_zone(timezone, at), has_days=spans.has_days(in_, *remind_before or [])
    )
    service.show(hold, _show_summary)


@command(app)
def get(service: Service, id: str) -> None:
    """Show every field of a reservation."""
    service.show(service.client.get_reservation(id))


@command(app, "list")
def list_(
    service: Service,
    subject: options.Subject = None,
    state: str | None = None,
    pool: Annotated[str | None, typer.Option(help="List only those that have items of this pool.")] = None,
    limit: Limit = 100,
) -> None:
    """List reservations."""
    found = output.first(service.client.list_reservations(subject=subject, state=state, pool=pool), limit)
    stock = ["items"] if pool else []
    service.show(found, output.columns("id", "state", "expires_at", "destination", "subject", *stock))


@command(app)
def confirm(service: Service, id: str, expected_version: Version = None) -> None:
    """Confirm a hold before it expires."""
    service.show(service.client.confirm_reservation(id, expected_version=expected_version), _show_summary)


@command(app)
def cancel(
    service: Service,
    id: str,
    expected_version: Version = None,
    notify: Annotated[bool, typer.Option("--notify", help="Send a notice.")] = False,
    dry_run: DryRun = False,
) -> None:
    """Cancel a hold, and give its items back."""
    hold = service.client.cancel_reservation(id, expected_version=expected_version, notify=notify, dry_run=dry_run)
    service.show(hold, _show_summary)


@command(app)
def release(service: Service, id: str, expected_version: Version = None, dry_run: DryRun = False) -> None:
    """Undo a confirmed booking, and give its items back."""
    hold = service.client.release_reservation(id, expected_version=expected_version, dry_run=dry_run)
    service.show(hold, _show_summary)


@command(app)
def extend(
    service: Service,
    id: str,
    at: options.At = None,
    in_: options.In = None,
    timezone: options.Timezone = None,
    expected_version: Version = None,
) -> None:
    """Move a hold's end later: to --at a time, or --in a span from now."""
    zone = timezone or (service.client.get_reservation(id).timezone if spans.has_days(in_) else None)
    expires_at = _new_end(service, at, in_, zone)
    service.show(
        service.client.extend_reservation(id, expires_at=expires_at, expected_version=expected_version), _show_summary
    )


@command(app)
def update(
    service: Service,
    id: str,
    at: options.At = None,
    in_: options.In = None,
    timezone: options.Timezone = None,
    item: Items = None,
    remind_before: RemindBefore = None,
    *,
    wording: options.Wording,
    expected_version: Version = None,
    dry_run: DryRun = False,
) -> None:
    """Change a hold, or a confirmed booking's items.

    Options left out stay, but --item replaces all the items, and --text the whole message.
    """
    hold = service.client.get_reservation(id)
    timezone = options.work_zone(timezone, at)
    zone = timezone or hold.timezone
    expires_at = _new_end(service, at, in_, timezone if at else zone) if at or in_ else None
    given: dict[str, Any] = wording.fields(timezone) | {
        "timezone": timezone,
        "items": _parse_items(item),
        "remind_before_seconds": _parse_leads(remind_before, expires_at or hold.expires_at, zone),
        "expires_at": expires_at,
        "expected_version": expected_version,
    }
    if timezone and not given["message"] and hold.message and "timezone" in hold.message:
        given["message"] = hold.message | {"timezone": timezone}  # or the text would stay in the old zone
    changes = {name: value for name, value in given.items() if value is not None}
    service.show(
        service.client.update_reservation(id, dry_run=dry_run, **changes), _show_with_items if item else _show_summary
    )
