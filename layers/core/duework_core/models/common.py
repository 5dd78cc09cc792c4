"""The parts that many requests and replies share."""

import re
from typing import Annotated, Any, Generic, Literal, Self, TypeVar
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ModelWrapValidatorHandler, model_validator

from duework_core.domain import keys, times
from duework_core.domain.content import Content
from duework_core.models.fields import (
    Flag,
    Name,
    Payload,
    Seconds,
    ShortText,
    Text,
    Time,
    WarningsIfAny,
    Zone,
    as_object,
)


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid")  # no defer_build: a first build is not thread-safe

    @model_validator(mode="before")
    @classmethod
    def _as_object(cls, value: Any) -> Any:
        return as_object(value)

    def fingerprint(self) -> str:
        """Return a hash of the request. Defaults are left out, so that a field added later changes no fingerprint."""
        return keys.fingerprint(self.model_dump(mode="json", exclude_defaults=True, exclude={"sequence", "dry_run"}))

    def _one_of(self, *names: str) -> None:
        if sum(getattr(self, name) is not None for name in names) != 1:
            raise ValueError(f"give either {' or '.join(names)}")


class MayBeDry(Request):
    dry_run: Flag = Field(default=False, description="Store nothing. The reply is the same, and also has `effects`.")


Effects = Annotated[
    list[str] | None,
    Field(
        exclude_if=lambda effects: effects is None, description="Of a dry run: what would be sent, dropped or moved."
    ),
]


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
    timezone: Zone | None = Field(default=None, description="The zone of its times, if that is not the work's.")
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
    timezone: Zone | None = Field(default=None, description="Read the calendar in this zone, and not the work's.")
    when_closed: Literal["wait", "skip"] = "wait"


class WithContent(Request):
    destination: Name
    subject: Text | None = Field(
        default=None, description="Your name for what the work is about. You can list, cancel and erase by it."
    )
    recipient: Text | None = Field(default=None, description="An email address or a phone number.")
    message: Message | None = None
    payload: Payload | None = Field(
        default=None, description="Your own. With the recipient, messages and fallback, it may have 16 KiB."
    )
    fallback: Fallback | None = None
    window: Window | None = None

    def content(self) -> Content:
        parts = self.model_dump(include={"recipient", "message", "fallback"}, exclude_none=True)
        return parts if self.payload is None else parts | {"payload": self.payload}

    @property
    def zone(self) -> str | None:
        """Return the work's zone."""
        return self.message.timezone if self.message else None

    @property
    def destinations(self) -> list[str]:
        """Return the name of each destination that it may send to."""
        return [self.destination, self.fallback.destination] if self.fallback else [self.destination]


class WithZone(WithContent):
    """Work for one time, whose zone may be written in brackets after that time."""

    timezone: Zone | None = Field(
        default=None,
        description="For its message, its days and a person's quiet hours. The default is message.timezone, and "
        "then a zone in brackets on its time.",
    )

    _zone_of_time: str | None = None

    @model_validator(mode="wrap")
    @classmethod
    def _keep_zone_of_time(cls, given: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        request = validate(given)
        if isinstance(given, dict):
            written = (str(given.get(name)) for name in ("due_at", "at", "started_at", "expires_at"))
            request._zone_of_time = next(filter(None, map(times.zone_of, written)), None)
        return request

    @property
    def zone(self) -> str | None:
        return self.timezone or super().zone or self._zone_of_time


def _not_reserved(event_type: str) -> str:
    if event_type.lower().startswith(("reminder.", "reservation.", "timer.")):
        raise ValueError("must not start with reminder., reservation. or timer., as duework's own events do")
    return event_type


class WithEventType(WithContent):
    # EventBridge takes no longer detail type.
    event_type: Annotated[ShortText, AfterValidator(_not_reserved)] | None = Field(
        default=None, description="Your own name for the event. It replaces `type` in what is sent."
    )


class Bulk(Request):
    dry_run: Flag = Field(default=False, description="Only list what would be done.")
    limit: int = Field(default=100, strict=True, ge=1, le=100)
    cursor: str | None = Field(default=None, max_length=4096)


T = TypeVar("T")


class Shape(BaseModel):
    """A reply. States are plain strings, and unknown fields are kept, since later releases may add both."""

    model_config = ConfigDict(extra="allow", frozen=True)


class ProblemDetails(Shape):
    type: str
    title: str
    status: int
    code: str
    detail: str


class Page(Shape, Generic[T]):
    items: list[T]
    next_cursor: str | None
    warnings: WarningsIfAny = Field(default=[])


class Stored(Shape):
    id: str
    state: str
    subject: str | None
    recipient: str | None
    message: dict[str, str | None] | None
    payload: dict[str, Any] | None
    fallback: dict[str, Any] | None
    window: dict[str, str] | None
    timezone: str | None = Field(description="The work's zone, however its request gave that.")
    created_at: Time
    updated_at: Time
    ended_at: Time | None
    erased_at: Time | None


class Record(Stored):
    destination: str


class BatchResult(Shape):
    """`status`, and beside it the fields of what was saved, or of the problem."""

    status: int
    key: str | None = None
    name: str | None = Field(default=None, exclude_if=lambda name: name is None, description="Of a timer or a pool.")
    code: str | None = None
    detail: str | None = None


class BatchResults(Shape):
    items: list[BatchResult]
