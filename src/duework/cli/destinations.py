"""The `duework destinations` commands."""

from collections import Counter
from functools import partial
from typing import Annotated, Literal

import typer

from duework.cli import history, options, output
from duework.cli.changes import put_and_report_changes
from duework.cli.command import DryRun, Limit, Service, Yes, command, confirm
from duework.client import Client
from duework_core.channels import CHANNELS
from duework_core.domain.times import stamp
from duework_core.models.destinations import Destination, PutDestination
from duework_core.models.subjects import DestinationReceipt

app = typer.Typer(help="The ways out: webhooks, email, SMS, queues and the event bus.", no_args_is_help=True)

Secret = Annotated[str | None, typer.Option(envvar="DUEWORK_SECRET", help="A whsec_ secret. Made up if left out.")]


def _parse_headers(lines: list[str]) -> dict[str, str]:
    pairs = [line.partition(":") for line in lines if line]
    headers = {name.strip(): value for name, colon, value in pairs if colon}
    if len(headers) < len(pairs):
        raise ValueError("Write each --header once, as 'Name: value'.")
    return headers


def _say_if_in_shadow(destination: Destination) -> None:
    if destination.shadow:
        count = len(destination.shadow_except)
        but = f", except to {output.counted(count, 'recipient')}" if count else ""
        output.say(f"{destination.name} is IN SHADOW: its reminders are not sent{but}.", "bold yellow")


def _show(destination: Destination) -> None:
    output.fields(destination)
    _say_if_in_shadow(destination)


def _show_list(found: list[Destination]) -> None:
    output.columns("name", "channel", "rate_per_second", "on_unknown", "paused", "shadow")(found)
    for each in found:
        _say_if_in_shadow(each)


@command(app)
def put(
    service: Service,
    name: str,
    channel: Literal[*CHANNELS] = "webhook",  # type: ignore[valid-type]
    webhook_url: Annotated[str | None, typer.Option(help="Where a webhook is sent.")] = None,
    sender: Annotated[str | None, typer.Option(help="An email's From, or an SMS's sender id or number.")] = None,
    reply_to: Annotated[str | None, typer.Option(help="Where replies to an email go.")] = None,
    queue_url: Annotated[str | None, typer.Option(help="The queue of an sqs destination.")] = None,
    header: Annotated[
        list[str] | None, typer.Option(help="As in 'X-Api-Key: …'. Kept if left out; '' removes all.")
    ] = None,
    rate: Annotated[int | None, typer.Option(help="Attempts a second.")] = None,
    on_unknown: Literal["retry", "hold"] | None = None,
    secret: Secret = None,
    reports_to: Annotated[str | None, typer.Option(help="A destination that is told how reminders end.")] = None,
    report_on: Annotated[list[str] | None, typer.Option(help="An ending. Default: failed, unknown, bounced.")] = None,
    pages: Annotated[bool, typer.Option(help="--no-pages is for an endpoint that a customer runs.")] = True,
    shadow: Annotated[
        bool | None, typer.Option("--shadow/--no-shadow", help="Schedule as usual, and send nothing. Kept if left out.")
    ] = None,
    shadow_except: Annotated[
        list[str] | None, typer.Option(help="A recipient that is still sent to. Kept if left out; '' removes all.")
    ] = None,
    *,
    window: options.Window,
) -> None:
    """Create or replace a destination: options left out are reset. A new webhook's secret is shown once."""
    if "url" in CHANNELS[channel].required_fields and not webhook_url:
        raise ValueError("Give --webhook-url, or another --channel.")
    if report_on and not reports_to:
        raise ValueError("--report-on needs --reports-to.")
    endings = {"on": report_on} if report_on else {}
    save = partial(
        service.client.put_destination,
        name,
        channel=channel,
        url=webhook_url,
        sender=sender,
        reply_to=reply_to,
        queue_url=queue_url,
        headers=_parse_headers(header) if header else None,
        rate_per_second=rate,
        on_unknown=on_unknown,
        secret=secret,
        pages=pages,
        shadow=shadow,
        shadow_except=list(filter(None, shadow_except)) if shadow_except else None,
        window=window.field(),
        reports={"destination": reports_to, **endings} if reports_to else None,
    )
    service.show(put_and_report_changes(PutDestination, partial(service.client.get_destination, name), save), _show)


@command(app)
def shadow(service: Service, name: str, state: Literal["on", "off"]) -> None:
    """Start or end a destination's shadow, and change nothing else."""
    stored = service.client.get_destination(name).model_dump(include=set(PutDestination.model_fields))
    stored["shadow"] = state == "on"
    service.show(service.client.put_destination(name, **stored), _show)


@command(app)
def get(service: Service, name: str) -> None:
    """Show a destination."""
    service.show(service.client.get_destination(name), _show)


@command(app, "list")
def list_(service: Service, limit: Limit = 0) -> None:
    """List destinations."""
    found = output.first(service.client.list_destinations(), limit)
    service.show(found, _show_list)


command(app)(history.history)


def _erase_with_progress(client: Client, name: str, *, dry_run: bool) -> DestinationReceipt:
    verb = "Counting" if dry_run else "Erasing"
    counts = Counter[str]()
    output.note(f"{verb} the records of {name}. This walks the table, which is slow when that is large.")
    with output.progress() as progress:
        task = progress.add_task(verb, total=None)

        def on_page(page: DestinationReceipt) -> None:
            counts.update(page=1, record=len(page.items))
            so_far = ", ".join(output.counted(count, noun) for noun, count in counts.items())
            progress.update(task, description=f"{verb}: {so_far}")

        return client.erase_destination(name, dry_run=dry_run, on_page=on_page)


def _count_by_kind(receipt: DestinationReceipt) -> str:
    kinds = Counter(each.kind for each in receipt.items)
    return ", ".join(output.counted(count, kind) for kind, count in sorted(kinds.items())) or "no records"


def _show_receipt(receipt: DestinationReceipt) -> None:
    what = f"{_count_by_kind(receipt)} of {receipt.destination}"
    output.say(f"Erased {what} at {stamp(receipt.erased_at)}." if receipt.erased_at else f"Would erase {what}.")
    for each in receipt.items:
        if each.in_flight:
            output.say(f"An attempt of {each.key} had started, and may still arrive.")
    for place in receipt.not_reached:
        output.say(f"Not reached: {place}")


@command(app)
def erase(service: Service, name: str, dry_run: DryRun = False, yes: Yes = False) -> None:
    """End a destination's reminders, timers, rules and holds, and remove their content for good. Pause it first."""
    if not (dry_run or yes):
        found = _erase_with_progress(service.client, name, dry_run=True)
        confirm(f"Erase {_count_by_kind(found)} of {name}? It cannot be undone.", yes)
    service.show(_erase_with_progress(service.client, name, dry_run=dry_run), _show_receipt)


@command(app)
def delete(service: Service, name: str) -> None:
    """Delete a destination that no unresolved reminder uses."""
    service.client.delete_destination(name)
    service.show({"deleted": name})


@command(app)
def rotate_secret(service: Service, name: str, secret: Secret = None) -> None:
    """Give a webhook a new secret. Earlier ones also sign for 24 hours."""
    service.show({"secret": service.client.rotate_secret(name, secret=secret)})
