"""Options that several commands take."""

import json
from datetime import datetime
from typing import Annotated, Any

import typer

from duework.cli import human_time
from duework.client import Content

To = Annotated[str, typer.Option("--destination", "--to", help="The destination's name.")]
At = Annotated[str | None, typer.Option("--at", help="A time, as in '2026-10-23 17:00' with --timezone.")]
In = Annotated[str | None, typer.Option("--in", help="A span from now, as in 10m or 1h30m.")]
Timezone = Annotated[str | None, typer.Option("--timezone", help="An IANA zone, as in Europe/Berlin.")]
Subject = Annotated[str | None, typer.Option(help="What it is about, as in ticket-4821.")]
Recipient = Annotated[str | None, typer.Option(help="An email address or phone number.")]
Title = Annotated[str | None, typer.Option(help="The message's title.")]
Words = Annotated[str | None, typer.Option("--text", help="The message's text.")]
Payload = Annotated[str | None, typer.Option(help="A JSON object.")]


def when(text: str | None, timezone: str | None) -> datetime | None:
    return None if text is None else human_time.instant(text, timezone)


def seconds(text: str | None) -> int | None:
    return None if text is None else human_time.span_seconds(text)


def json_object(text: str, name: str) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{name} is not JSON: {error}") from None
    if not isinstance(value, dict):
        raise ValueError(f'{name} must be a JSON object, as in {{"dock": 7}}')
    return value


def content(
    subject: str | None,
    recipient: str | None,
    title: str | None,
    text: str | None,
    payload: str | None,
    zone: str | None,
) -> Content:
    parts = {"title": title, "text": text, "timezone": zone}
    message = {name: part for name, part in parts.items() if part} if title or text else None
    data = None if payload is None else json_object(payload, "--payload")
    return {"subject": subject, "recipient": recipient, "message": message, "payload": data}
