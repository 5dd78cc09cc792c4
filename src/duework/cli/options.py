"""Declares and parses the options that several commands take."""

from datetime import datetime
from typing import Annotated, Any, Literal

import typer

from duework.cli import human_time
from duework.client import Client, Wording
from duework_core.domain import numbers
from duework_core.domain.times import after

To = Annotated[str, typer.Option("--destination", "--to", help="The destination's name.")]
At = Annotated[str | None, typer.Option("--at", help="A time, as in '2026-10-23 17:00' with --timezone.")]
In = Annotated[str | None, typer.Option("--in", help="A span from now, as in 10m or 1h30m.")]
Timezone = Annotated[str | None, typer.Option("--timezone", help="An IANA zone, as in Europe/Berlin.")]
EventType = Annotated[str | None, typer.Option(help="Your own name for the event, as in order.shipped.")]
Subject = Annotated[str | None, typer.Option(help="What it is about, as in ticket-4821.")]
Recipient = Annotated[str | None, typer.Option(help="An email address or phone number.")]
Title = Annotated[str | None, typer.Option(help="The message's title.")]
Text = Annotated[str | None, typer.Option("--text", help="The message's text.")]
Html = Annotated[str | None, typer.Option(help="An email's HTML, beside its --text.")]
Locale = Annotated[str | None, typer.Option(help="The language of a time such as {{due_at:full}}, as in de-DE.")]
UnsubscribeUrl = Annotated[str | None, typer.Option(help="An email's one-click unsubscribe. It must accept a POST.")]
Payload = Annotated[str | None, typer.Option(help="A JSON object.")]
FallbackTo = Annotated[str | None, typer.Option(help="A destination to try instead if it fails.")]
FallbackRecipient = Annotated[str | None, typer.Option(help="The recipient there, if it is another.")]
Window = Annotated[str | None, typer.Option(help="Send only while this calendar is open.")]
WindowTimezone = Annotated[str | None, typer.Option(help="Read that calendar in this zone.")]
WhenClosed = Annotated[Literal["wait", "skip"] | None, typer.Option(help="Default: wait.")]
MaxLateness = Annotated[str | None, typer.Option(help="Do not send one that is later than this span.")]
Steps = Annotated[
    list[str] | None,
    typer.Option(help="NAME=OFFSET or NAME=OFFSET:DESTINATION, as in day-before=-1d; or a step as JSON. Up to ten."),
]
SendIfPast = Annotated[list[str] | None, typer.Option(help="A step to send at once, not skip, if its time has passed.")]
Calendar = Annotated[str | None, typer.Option(help="Count a timer's delay and offsets in this calendar's open time.")]


def when(text: str | None, timezone: str | None) -> datetime | None:
    return None if text is None else human_time.instant(text, timezone)


def require_one_time(at: str | None, in_: str | None) -> None:
    if (at is None) == (in_ is None):
        raise ValueError("Give either --at or --in.")


def one_time(client: Client, at: str | None, in_: str | None, timezone: str | None) -> datetime:
    """Return the time that --at or --in gives.

    A span counts from the service's clock, which on `duework dev` may differ from this machine's.
    """
    require_one_time(at, in_)
    return when(at, timezone) or after(client.status().now, seconds(in_) or 0)


def seconds(text: str | None) -> int | None:
    return None if text is None else human_time.span_seconds(text)


def signed_seconds(text: str) -> int:
    """Parse a span that may be 0 or have a sign, as in -1d."""
    span = 0 if text == "0" else human_time.span_seconds(text.removeprefix("-").removeprefix("+"))
    return -span if text.startswith("-") else span


def json_object(text: str, name: str) -> dict[str, Any]:
    try:
        value = numbers.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{name} is not JSON: {error}") from None
    if not isinstance(value, dict):
        raise ValueError(f'{name} must be a JSON object, as in {{"dock": 7}}')
    return value


def steps(given: list[str] | None, send_if_past: list[str] | None) -> list[dict[str, Any]] | None:
    parsed = [_step(text) for text in given or []]
    for name in send_if_past or []:
        step = next((each for each in parsed if each.get("name") == name), None)
        if step is None:
            raise ValueError(f"--send-if-past {name}: no --step has this name.")
        step["if_past"] = "send"
    return parsed or None


def _step(text: str) -> dict[str, Any]:
    if text.lstrip().startswith("{"):
        return json_object(text, "--step")
    name, _, rest = text.partition("=")
    offset, _, destination = rest.partition(":")
    if not offset:
        raise ValueError(f"--step {text}: write NAME=OFFSET, as in day-before=-1d, due=0 or no-show=15m:desk")
    step = {"name": name, "offset_seconds": signed_seconds(offset)}
    if destination:
        step["destination"] = destination
    return step


def fallback(destination: str | None, recipient: str | None) -> dict[str, str] | None:
    if destination is None and recipient:
        raise ValueError("--fallback-recipient needs --fallback-to.")
    if not destination:
        return None
    return {"destination": destination, "recipient": recipient} if recipient else {"destination": destination}


def window(calendar: str | None, timezone: str | None, when_closed: str | None) -> dict[str, str] | None:
    if calendar is None and (timezone or when_closed):
        raise ValueError("--window-timezone and --when-closed need --window.")
    parts = {"calendar": calendar, "timezone": timezone, "when_closed": when_closed}
    return {name: part for name, part in parts.items() if part} or None


def content(
    subject: str | None,
    recipient: str | None,
    title: str | None,
    text: str | None,
    html: str | None,
    payload: str | None,
    zone: str | None,
    locale: str | None,
    unsubscribe_url: str | None,
) -> Wording:
    if (locale or unsubscribe_url) and not (title or text or html):
        raise ValueError("--locale and --unsubscribe-url are parts of a message, so they need --text.")
    parts = {"title": title, "text": text, "html": html, "timezone": zone}
    parts |= {"locale": locale, "unsubscribe_url": unsubscribe_url}
    message = {name: part for name, part in parts.items() if part} if title or text or html else None
    data = None if payload is None else json_object(payload, "--payload")
    return {"subject": subject, "recipient": recipient, "message": message, "payload": data}
