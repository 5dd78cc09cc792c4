"""A reminder's content: how it is stored, and how its placeholders are filled in when it is sent."""

import html
import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from duework_core.domain import numbers
from duework_core.domain.errors import TooLarge
from duework_core.domain.times import zone

# Holds recipient, message, payload and fallback, each only if it was given. A timer's content also holds each step's
# overrides, under "steps". A replay's holds the whole event that it repeats, under "body".
Content = dict[str, Any]
# The times that a message can show, by the name of their placeholder. `in_zone` gives them the work's zone.
Times = Mapping[str, datetime | None]

PARTS = ("recipient", "message", "payload", "fallback")
MAX_BYTES = 16 * 1024

_PLACEHOLDER = re.compile(r"\{\{([^{}]*)\}\}")
_PATTERNED_TIME = re.compile(r"\{\{\s*(due_at|expires_at|at)\s*:")
_ONLY_ON = {"expires_at": "a reservation", "at": "a timer"}


def encode(content: Content) -> str:
    """Return the content as JSON for the table. Raise TooLarge if that is over the limit."""
    text = numbers.dumps(content)
    if (size := len(text.encode())) > MAX_BYTES:
        raise TooLarge(
            f"recipient, message and payload come to {size} bytes, and the limit is {MAX_BYTES}. "
            "Send a reference in place of the data."
        )
    return text


def decode(text: str | None) -> Content:
    return dict(numbers.loads(text or "{}"))


def has_time_pattern(content: Content) -> bool:
    """Say whether the message has a placeholder such as {{at:HH:mm}}, which shows no zone of its own accord."""
    message = content.get("message", {})
    return any(_PATTERNED_TIME.search(message.get(field, "")) for field in ("title", "text", "html"))


def in_zone(times: Times, timezone: str | None) -> Times:
    return {name: at and at.astimezone(zone(timezone or "UTC")) for name, at in times.items()}


def for_notice(content: Content) -> Content:
    """Return the content of a hold's notice, which has no message and no fallback."""
    return _without(content, "message", "fallback")


def for_step(content: Content, name: str) -> Content:
    """Return the content of one step of a timer: the timer's content with that step's overrides."""
    return _without(content, "steps") | dict(content.get("steps", {}).get(name, {}))


def for_fallback(content: Content) -> Content:
    """Return the content of a fallback: the failed reminder's content with the fallback's overrides."""
    return _without(content, "fallback") | _without(content["fallback"], "destination", "after_seconds")


def _without(content: Content, *names: str) -> Content:
    return {name: value for name, value in content.items() if name not in names}


def render(content: Content, times: Times) -> Content:
    """Return the content with its placeholders filled in. Raise a ValueError that names any that has no value."""
    message = content.get("message")
    if message is not None:
        title, text, markup = (_substitute(field, content, times) for field in ("title", "text", "html"))
        # A title becomes a header, so no line break may survive in it.
        message = {"title": title and " ".join(title.split()), "text": text}
        if markup:
            message["html"] = markup
        if url := content["message"].get("unsubscribe_url"):
            message["unsubscribe_url"] = url
    return {"recipient": content.get("recipient"), "message": message, "payload": content.get("payload")}


def _substitute(field: str, content: Content, times: Times) -> str | None:
    template: str | None = content["message"].get(field)
    if template is None:
        return None
    pieces = _PLACEHOLDER.split(template)  # text at the even positions, and placeholders' names at the odd ones
    size = sum(map(len, pieces[::2]))
    for position in range(1, len(pieces), 2):
        value = _value(field, pieces[position].strip(), content, times)
        pieces[position] = html.escape(value) if field == "html" else value
        size += len(pieces[position])
        if size > 2 * MAX_BYTES:
            raise ValueError(f"message.{field}: over {2 * MAX_BYTES} characters once it is filled in")
    return "".join(pieces)


def _value(field: str, name: str, content: Content, times: Times) -> str:
    """Return the text for the placeholder `name`, which is a time or a path into the payload."""
    time_name, has_pattern, pattern = (part.strip() for part in name.partition(":"))
    if at := times.get(time_name):
        try:
            return _time_as_text(at, pattern if has_pattern else None, content["message"])
        except ValueError as error:
            raise ValueError(f"message.{field}: {{{{{name[:64]}}}}} {error}") from None
    if time_name in _ONLY_ON:
        raise ValueError(f"message.{field}: only {_ONLY_ON[time_name]} has {{{{{time_name}}}}}")
    value: Any = {"payload": content.get("payload")}
    for part in name.split("."):
        if not isinstance(value, dict) or value.get(part) is None:
            raise ValueError(
                f"message.{field}: {{{{{name[:64]}}}}} has no value. A message may name {{{{due_at}}}}, "
                "{{expires_at}}, {{at}} and {{payload.<field>}} for a field that the payload has"
            )
        value = value[part]
    return value if isinstance(value, str) else numbers.dumps(value)


def _time_as_text(at: datetime, pattern: str | None, message: dict[str, str]) -> str:
    local = at.astimezone(zone(message["timezone"])) if "timezone" in message else at
    if pattern is None:
        return local.strftime("%Y-%m-%d %H:%M %Z")
    from duework_core.domain import time_patterns

    return time_patterns.format_time(local, pattern, message.get("locale", "en-US"))
