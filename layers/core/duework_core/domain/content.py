"""What a reminder says: the checks at creation, and the substitution at sending."""

import json
import re
from datetime import datetime
from typing import Any

from duework_core.domain.keys import compact
from duework_core.domain.problems import invalid, too_large
from duework_core.domain.times import zone

# recipient, message and payload, each only where given.
Content = dict[str, Any]

MAX_BYTES = 16 * 1024
MAX_SMS_CHARACTERS = 1600
NOTICE_CHANNELS = ("webhook", "eventbridge")

_PLACEHOLDER = re.compile(r"\{\{([^{}]*)\}\}")
_ATOM = r"[A-Za-z0-9!#$%&'*+/=?^_`{|}~-]+"
EMAIL = re.compile(rf"{_ATOM}(\.{_ATOM})*@([A-Za-z0-9-]+\.)+[A-Za-z0-9-]{{2,}}")
_PHONE = re.compile(r"\+[1-9][0-9]{6,14}")


def encode(content: Content, channel: str, *, due_at: datetime, expires_at: datetime | None = None) -> str:
    """The text to store, or a Problem if it could not be sent."""
    text = compact(content)
    if (size := len(text.encode())) > MAX_BYTES:
        raise too_large(
            f"recipient, message and payload come to {size} bytes, and the limit is {MAX_BYTES}. "
            "Send a reference in place of the data."
        )
    try:
        render(content, channel, due_at=due_at, expires_at=expires_at)
    except ValueError as error:
        raise invalid(f"{error}.") from None
    return text


def decode(text: str | None) -> Content:
    return dict(json.loads(text or "{}"))


def for_notice(content: Content) -> Content:
    return {name: value for name, value in content.items() if name != "message"}


def render(content: Content, channel: str, *, due_at: datetime, expires_at: datetime | None) -> Content:
    """The content as it is sent. ValueError names the field that does not suit the channel."""
    message = content.get("message")
    if message is not None:
        times = {"due_at": due_at, "expires_at": expires_at}
        title, text = (_substitute(field, content, times) for field in ("title", "text"))
        # A title becomes a header, so no line break may survive in it.
        message = {"title": title and " ".join(title.split()), "text": text}
    recipient = content.get("recipient")
    if channel == "email" and not EMAIL.fullmatch(recipient or ""):
        raise ValueError("recipient: an email destination needs one bare ASCII address, as in a@example.com")
    if channel == "sms" and not _PHONE.fullmatch(recipient or ""):
        raise ValueError("recipient: an sms destination needs an E.164 number, as in +12025550123")
    if channel in ("email", "sms") and not (message and message["text"]):
        raise ValueError(f"message.text: an {channel} destination needs one")
    if channel == "sms" and message and len(message["text"]) > MAX_SMS_CHARACTERS:
        raise ValueError(f"message.text: an SMS holds at most {MAX_SMS_CHARACTERS} characters")
    return {"recipient": recipient, "message": message, "payload": content.get("payload")}


def _substitute(field: str, content: Content, times: dict[str, datetime | None]) -> str | None:
    template: str | None = content["message"].get(field)
    if template is None:
        return None
    size = len(template)

    def fill(match: re.Match[str]) -> str:
        nonlocal size
        value = _value(field, match[1].strip(), content, times)
        size += len(value) - len(match[0])
        if size > 2 * MAX_BYTES:
            raise ValueError(f"message.{field}: over {2 * MAX_BYTES} characters once it is filled in")
        return value

    return _PLACEHOLDER.sub(fill, template)


def _value(field: str, name: str, content: Content, times: dict[str, datetime | None]) -> str:
    if name in times:
        at = times[name]
        if at is None:
            raise ValueError(f"message.{field}: only a reservation has {{{{{name}}}}}")
        return at.astimezone(zone(content["message"].get("timezone", "UTC"))).strftime("%Y-%m-%d %H:%M %Z")
    value: Any = {"payload": content.get("payload")}
    for part in name.split("."):
        if not isinstance(value, dict) or value.get(part) is None:
            raise ValueError(
                f"message.{field}: {{{{{name[:64]}}}}} has no value. A message may name {{{{due_at}}}}, "
                "{{expires_at}} and {{payload.<field>}} for a field that the payload has"
            )
        value = value[part]
    return value if isinstance(value, str) else compact(value)
