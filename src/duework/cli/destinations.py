"""The `duework destinations` commands."""

from functools import partial
from typing import Annotated, Literal

import typer

from duework.cli import options, output
from duework.cli.command import Limit, Service, command, put_and_report_changes
from duework_core.channels import CHANNELS

app = typer.Typer(help="The ways out: webhooks, email, SMS, queues and the event bus.", no_args_is_help=True)

Secret = Annotated[str | None, typer.Option(envvar="DUEWORK_SECRET", help="A whsec_ secret. Made up if left out.")]


def _parse_headers(lines: list[str]) -> dict[str, str]:
    pairs = [line.partition(":") for line in lines if line]
    headers = {name.strip(): value for name, colon, value in pairs if colon}
    if len(headers) < len(pairs):
        raise ValueError("Write each --header once, as 'Name: value'.")
    return headers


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
    window: options.Window = None,
    window_timezone: options.WindowTimezone = None,
    when_closed: options.WhenClosed = None,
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
        pages=None if pages else False,
        window=options.window(window, window_timezone, when_closed),
        reports={"destination": reports_to, **endings} if reports_to else None,
    )
    names: tuple[str, ...] = ("channel", "url", "sender", "rate_per_second", "on_unknown", "reports", "window", "pages")
    names += ("reply_to", "queue_url", "header_names")
    service.show(put_and_report_changes(partial(service.client.get_destination, name), save, *names))


@command(app)
def get(service: Service, name: str) -> None:
    """Show a destination."""
    service.show(service.client.get_destination(name))


@command(app, "list")
def list_(service: Service, limit: Limit = 0) -> None:
    """List destinations."""
    found = output.first(service.client.list_destinations(), limit)
    service.show(found, output.columns("name", "channel", "rate_per_second", "on_unknown", "paused"))


@command(app)
def delete(service: Service, name: str) -> None:
    """Delete a destination that no unresolved reminder uses."""
    service.client.delete_destination(name)
    service.show({"deleted": name})


@command(app)
def rotate_secret(service: Service, name: str, secret: Secret = None) -> None:
    """Give a webhook a new secret. Earlier ones also sign for 24 hours."""
    service.show({"secret": service.client.rotate_secret(name, secret=secret)})
