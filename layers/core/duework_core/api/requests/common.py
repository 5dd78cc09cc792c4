"""The parts that many requests share."""

import re
from dataclasses import replace
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    model_validator,
)

from duework_core.api.fields import Flag, Name, Payload, Seconds, ShortText, Text, Zone, as_object
from duework_core.domain import keys
from duework_core.domain.content import Content, Envelope


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid")  # no defer_build: a first build is not thread-safe

    @model_validator(mode="before")
    @classmethod
    def _as_object(cls, value: Any) -> Any:
        return as_object(value)

    def fingerprint(self) -> str:
        """Return a hash of the request. Defaults are left out, so that a field added later changes no fingerprint."""
        return keys.fingerprint(self.model_dump(mode="json", exclude_defaults=True, exclude={"sequence"}))

    def _one_of(self, first: str, second: str) -> None:
        if (getattr(self, first) is None) == (getattr(self, second) is None):
            raise ValueError(f"give either {first} or {second}")


def _known_locale(tag: str) -> str:
    from duework_core.domain import time_patterns

    time_patterns.locale_of(tag)
    return tag.replace("_", "-")


def _fit_for_a_header(url: str) -> str:
    """Take only the characters of RFC 3986, so that the URL can close no bracket and start no line."""
    if not (
        re.fullmatch(r"https://[\w.~:/?#\[\]@!$&'()*+,;=%-]+", url, re.ASCII | re.IGNORECASE) and urlsplit(url).hostname
    ):
        raise ValueError("must be one https:// URL, with other characters percent-encoded, and with no placeholder")
    return url


class Message(Request):
    title: str | None = Field(default=None, max_length=256)
    text: str | None = None
    html: str | None = Field(default=None, description="For email, beside the text. Placeholders are escaped.")
    timezone: Zone | None = Field(default=None, description="The zone that {{due_at}} and the other times show.")
    locale: Annotated[str, Field(max_length=35), AfterValidator(_known_locale)] | None = Field(
        default=None, description="The language of {{due_at:PATTERN}} and the other times. The default is en-US."
    )
    # SES takes a header of at most 870 characters.
    unsubscribe_url: Annotated[str, Field(max_length=868), AfterValidator(_fit_for_a_header)] | None = Field(
        default=None, description="An email gets the headers for a one-click unsubscribe, which is a POST to this URL."
    )


class Fallback(Request):
    """Where a reminder goes instead if it fails. What is left out is the first reminder's."""

    destination: Name
    recipient: Text | None = None
    message: Message | None = None
    after_seconds: Seconds | None = Field(
        default=None,
        description="How long the first may go on failing. By default 600 for email and SMS, else the retry ceiling.",
    )


class Window(Request):
    """A calendar that a reminder may be sent within."""

    calendar: Name
    timezone: Zone | None = Field(default=None, description="Read the calendar in this zone: the recipient's.")
    when_closed: Literal["wait", "skip"] = "wait"


class WithWindow(Request):
    window: Window | None = None

    def stored_window(self) -> dict[str, str] | None:
        return self.window.model_dump(exclude_none=True) if self.window else None


class WithContent(WithWindow):
    destination: Name
    subject: Text | None = None
    recipient: Text | None = None
    message: Message | None = None
    payload: Payload | None = None
    fallback: Fallback | None = None

    def content(self) -> Content:
        parts = self.model_dump(include={"recipient", "message", "fallback"}, exclude_none=True)
        return parts if self.payload is None else parts | {"payload": self.payload}

    def envelope(self) -> Envelope:
        return Envelope(self.destination, self.subject, self.content(), self.fingerprint(), self.stored_window())


def _not_reserved(event_type: str) -> str:
    if event_type.lower().startswith(("reminder.", "reservation.", "timer.")):
        raise ValueError("must not start with reminder., reservation. or timer., as duework's own events do")
    return event_type


class WithEventType(WithContent):
    # EventBridge takes no longer detail type.
    event_type: Annotated[ShortText, AfterValidator(_not_reserved)] | None = Field(
        default=None, description="Your own name for the event. It replaces `type` in what is sent."
    )

    def envelope(self) -> Envelope:
        return replace(super().envelope(), event_type=self.event_type)


class Bulk(Request):
    dry_run: Flag = False
    limit: int = Field(default=100, strict=True, ge=1, le=100)
    cursor: str | None = Field(default=None, max_length=4096)


class SubjectAction(Bulk):
    subject: Text


class Sweep(Request):
    cursor: str | None = Field(default=None, max_length=4096)
