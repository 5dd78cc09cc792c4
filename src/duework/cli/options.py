"""Declares and parses the options that several commands take."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal

import typer

from duework.cli import human_time, spans
from duework_core.domain import numbers
from duework_core.domain.times import zone_of

To = Annotated[str, typer.Option("--destination", "--to", help="The destination's name.")]
At = Annotated[str | None, typer.Option("--at", help="A time, as in '2026-10-23 17:00' with --timezone.")]
In = Annotated[str | None, typer.Option("--in", help="A span from now, as in 10m or 1h30m.")]
Timezone = Annotated[str | None, typer.Option("--timezone", help="An IANA zone, as in Europe/Berlin.")]
EventType = Annotated[str | None, typer.Option(help="Your own name for the event, as in order.shipped.")]
Subject = Annotated[str | None, typer.Option(help="What it is about, as in ticket-4821.")]
Title = Annotated[str | None, typer.Option(help="The message's title.")]
Text = Annotated[str | None, typer.Option("--text", help="The message's text.")]
Html = Annotated[str | None, typer.Option(help="An email's HTML, beside its --text.")]
Locale = Annotated[str | None, typer.Option(help="The language of a time such as {{due_at:full}}, as in de-DE.")]
UnsubscribeUrl = Annotated[str | None, typer.Option(help="An email's one-click unsubscribe. It must accept a POST.")]
MaxLateness = Annotated[str | None, typer.Option(help="Do not send one that is later than this span.")]
Steps = Annotated[
    list[str] | None,
    typer.Option(help="NAME=OFFSET[@TIME][:DESTINATION], as in before=-1d@18:00; or a step as JSON. Up to ten."),
]
SendIfPast = Annotated[list[str] | None, typer.Option(help="A step to send at once, not skip, if its time has passed.")]
Calendar = Annotated[str | None, typer.Option(help="Count a timer's delay and offsets in this calendar's open time.")]


def when(text: str | None, timezone: str | None) -> datetime | None:
    return None if text is None else human_time.instant(text, timezone)


def require_one_time(at: str | None, in_: str | None) -> None:
    if (at is None) == (in_ is None):
        raise ValueError("Give either --at or --in.")


def work_zone(timezone: str | None, *times: str | None) -> str | None:
    """Return --timezone, or else a zone in brackets on one of these times."""
    return timezone or next(filter(None, (zone_of(text) for text in times if text)), None)


def seconds(text: str | None) -> int | None:
    return None if text is None else human_time.span_seconds(text)


def json_object(text: str, name: str) -> dict[str, Any]:
    try:
        value = numbers.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{name} is not JSON: {error}") from None
    if not isinstance(value, dict):
        raise ValueError(f'{name} must be a JSON object, as in {{"dock": 7}}')
    return value


def steps(
    given: list[str] | None, send_if_past: list[str] | None, *, counts_days: bool = False
) -> list[dict[str, Any]] | None:
    parsed = [_step(text, counts_days) for text in given or []]
    for name in send_if_past or []:
        step = next((each for each in parsed if each.get("name") == name), None)
        if step is None:
            raise ValueError(f"--send-if-past {name}: no --step has this name.")
        step["if_past"] = "send"
    return parsed or None


def _step(text: str, counts_days: bool) -> dict[str, Any]:
    if text.lstrip().startswith("{"):
        return json_object(text, "--step")
    found = re.fullmatch(r"([^=]*)=([^@:]+)(?:@(\d\d?:\d\d))?(?::(.*))?", text)
    if not found:
        raise ValueError(f"--step {text}: write NAME=OFFSET, as in before=-1d, eve=-1d@18:00, due=0 or late=15m:desk")
    name, offset, time, destination = found.groups()
    span = spans.signed(offset)
    if time and span.seconds:
        raise ValueError(f"--step {text}: a time of day needs whole days, as in -1d@18:00 or 0@08:00")
    offsets = (
        {"offset_days": span.days, "time": time.zfill(5)} if time else span.field("offset", counts_days=counts_days)
    )
    return {"name": name, **offsets, **_given(destination=destination)}


@dataclass(kw_only=True)
class Wording:
    """The flags that say who is told what."""

    recipient: Annotated[str | None, typer.Option(help="An email address or phone number.")] = None
    title: Title = None
    text: Text = None
    html: Html = None
    locale: Locale = None
    unsubscribe_url: UnsubscribeUrl = None
    payload: Annotated[str | None, typer.Option(help="A JSON object.")] = None

    def message(self, timezone: str | None) -> dict[str, str] | None:
        if not (self.title or self.text or self.html):
            if self.locale or self.unsubscribe_url:
                raise ValueError("--locale and --unsubscribe-url are parts of a message, so they need --text.")
            return None
        return _given(
            title=self.title,
            text=self.text,
            html=self.html,
            timezone=timezone,
            locale=self.locale,
            unsubscribe_url=self.unsubscribe_url,
        )

    def fields(self, timezone: str | None) -> dict[str, Any]:
        payload = None if self.payload is None else json_object(self.payload, "--payload")
        return {"recipient": self.recipient, "message": self.message(timezone), "payload": payload}


@dataclass(kw_only=True)
class Fallback:
    fallback_to: Annotated[str | None, typer.Option(help="A destination to try instead if it fails.")] = None
    fallback_recipient: Annotated[str | None, typer.Option(help="The recipient there, if it is another.")] = None
    fallback_after: Annotated[str | None, typer.Option(help="How long the first may go on failing, as in 5m.")] = None

    def field(self) -> dict[str, Any] | None:
        parts = _given(recipient=self.fallback_recipient, after_seconds=seconds(self.fallback_after))
        if parts and not self.fallback_to:
            raise ValueError("--fallback-recipient and --fallback-after need --fallback-to.")
        return {"destination": self.fallback_to, **parts} if self.fallback_to else None


@dataclass(kw_only=True)
class Window:
    window: Annotated[str | None, typer.Option(help="Send only while this calendar is open.")] = None
    window_timezone: Annotated[str | None, typer.Option(help="Read that calendar in this zone.")] = None
    when_closed: Annotated[Literal["wait", "skip"] | None, typer.Option(help="Default: wait.")] = None

    def field(self) -> dict[str, str] | None:
        if self.window is None and (self.window_timezone or self.when_closed):
            raise ValueError("--window-timezone and --when-closed need --window.")
        return _given(calendar=self.window, timezone=self.window_timezone, when_closed=self.when_closed) or None


@dataclass(kw_only=True)
class Content:
    """The flags that reminders, timers, rules and reservations share."""

    subject: Subject = None
    wording: Wording
    fallback: Fallback
    window: Window

    def fields(self, timezone: str | None) -> dict[str, Any]:
        return {
            "subject": self.subject,
            **self.wording.fields(timezone),
            "fallback": self.fallback.field(),
            "window": self.window.field(),
        }

    def fields_in_zone(self, timezone: str | None) -> dict[str, Any]:
        """Return them with the work's zone. A message gives that by itself, in the form that release 1.2 stored."""
        fields = self.fields(timezone)
        return fields if fields["message"] else fields | {"timezone": timezone}


def _given(**parts: Any) -> dict[str, Any]:
    return {name: part for name, part in parts.items() if part not in (None, "")}
