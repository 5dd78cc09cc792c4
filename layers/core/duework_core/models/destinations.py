"""Destinations, and their secrets."""

import base64
import string
from typing import Annotated, Any, Literal, Self
from urllib.parse import quote, urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from duework_core.channels import CHANNELS
from duework_core.channels.webhook import check_headers
from duework_core.domain import states
from duework_core.models.common import Request, Shape, Window
from duework_core.models.fields import Flag, Name, Rate, Text, Time, as_object, extensible


def _secret(secret: str) -> str:
    try:
        if secret.startswith("whsec_") and 24 <= len(base64.b64decode(secret[6:], validate=True)) <= 64:
            return secret
    except ValueError:
        pass
    raise ValueError("must be whsec_ and then 24 to 64 bytes in base64. Leave it out to have one made")


Secret = Annotated[str, Field(max_length=128), AfterValidator(_secret)]
Headers = Annotated[dict[str, str], Field(max_length=20), AfterValidator(check_headers), BeforeValidator(as_object)]


def _in_ascii(url: str) -> str:
    """Return the URL in ASCII. Python's own codec is of IDNA 2003, and would send straße.example to strasse.example."""
    import idna

    parts = urlsplit(url)
    host, colon, port = parts.netloc.partition(":")
    try:
        host = host if host.isascii() else idna.encode(host, uts46=True).decode()
    except idna.IDNAError as error:
        raise ValueError(f"its host is not a domain name: {error}") from None
    return quote(parts._replace(netloc=host + colon + port).geturl(), safe=string.punctuation)


class Reports(Request):
    destination: Name
    on: list[Literal[*states.REPORTED]] = Field(  # type: ignore[valid-type]
        default=["failed", "unknown", "bounced"], min_length=1, max_length=len(states.REPORTED)
    )


class PutDestination(Request):
    channel: Literal[*CHANNELS]  # type: ignore[valid-type]
    url: str | None = Field(default=None, max_length=2048)
    headers: Headers | None = Field(
        default=None, description="Never shown again. Left out, they stay; {} removes them."
    )
    queue_url: str | None = Field(default=None, max_length=256)
    sender: Text | None = None
    reply_to: Text | None = None
    rate_per_second: Rate | None = None
    on_unknown: Literal["retry", "hold"] | None = Field(
        default=None, description="After an attempt that may have arrived, send again or wait for a person."
    )
    reports: Reports | None = None
    window: Window | None = Field(default=None, description="For those of its reminders that have none.")
    pages: Flag = Field(default=True, description="False keeps its troubles out of the alarms and the age.")
    shadow: Flag | None = Field(default=None, description="Schedule as usual, and send nothing. Left out, it stays.")
    shadow_except: list[Text] | None = Field(
        default=None, max_length=100, description="Recipients that a shadow still sends to. Left out, they stay."
    )
    secret: Secret | None = None

    @field_validator("url")
    @classmethod
    def _is_plain_url(cls, url: str | None) -> str | None:
        if url is not None:
            parts = urlsplit(url)
            if not url.isprintable() or " " in url:
                raise ValueError("must have no spaces or control characters. Percent-encode them")
            if parts.scheme not in ("https", "http") or not parts.hostname or parts.port == 0:
                raise ValueError("must be an https URL, as in https://example.com/hooks")
            if "@" in parts.netloc:
                raise ValueError("must not hold a user or password. Verify the signature, or use headers")
        return url if url is None or url.isascii() else _in_ascii(url)

    @model_validator(mode="after")
    def _fits_channel(self) -> Self:
        channel = CHANNELS[self.channel]
        for field in ("url", "sender", "reply_to", "queue_url", "secret", "headers"):
            given = getattr(self, field) is not None
            if not given and field in channel.required_fields:
                raise ValueError(f"{field}: the {channel.name} channel needs one")
            if given and field not in channel.fields:
                having = " or ".join(name for name, other in CHANNELS.items() if field in other.fields)
                raise ValueError(f"{field}: only the {having} channel has one")
        return self


class RotateSecret(Request):
    secret: Secret | None = None


Channel = Annotated[str, extensible("webhook", "eventbridge", "sqs", "email", "sms")]


class Destination(Shape):
    name: str
    channel: Channel
    url: str | None
    sender: str | None
    reply_to: str | None
    queue_url: str | None
    header_names: list[str]
    rate_per_second: int
    on_unknown: str
    pages: bool
    reports: dict[str, Any] | None
    window: dict[str, str] | None
    paused: bool
    shadow: bool
    shadow_except: list[str]
    created_at: Time
    updated_at: Time


class SavedDestination(Destination):
    secret: str | None = Field(
        default=None, exclude_if=lambda secret: secret is None, description="Only in the reply that creates a webhook."
    )


class NewSecret(Shape):
    secret: str
