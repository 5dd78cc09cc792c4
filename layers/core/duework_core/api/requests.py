"""What callers send."""

import base64
import re
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ModelWrapValidatorHandler,
    SkipValidation,
    ValidationError,
    field_validator,
    model_validator,
)

from duework_core.api.fields import TEN_YEARS_SECONDS, Flag, Name, Rate, Seconds, Text, TimeIn, Zone, explain
from duework_core.channels import CHANNELS
from duework_core.domain import keys
from duework_core.domain.content import Content, Envelope
from duework_core.domain.recurrence import Recurrence
from duework_core.domain.timers import MOST_STEPS
from duework_core.domain.times import EPOCH


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid")  # no defer_build: a first build is not thread-safe

    def fingerprint(self) -> str:
        """Defaults are left out, so that a field added in a later release changes no fingerprint."""
        return keys.fingerprint(self.model_dump(mode="json", exclude_defaults=True, exclude={"sequence"}))

    def _one_of(self, first: str, second: str) -> None:
        if (getattr(self, first) is None) == (getattr(self, second) is None):
            raise ValueError(f"give either {first} or {second}")


class Message(Request):
    title: str | None = Field(default=None, max_length=256)
    text: str | None = None
    timezone: Zone | None = Field(default=None, description="The zone that {{due_at}} and the other times show.")


class Fallback(Request):
    """Where a reminder goes instead if it fails. What is left out is the first reminder's."""

    destination: Name
    recipient: Text | None = None
    message: Message | None = None


class WithContent(Request):
    destination: Name
    subject: Text | None = None
    recipient: Text | None = None
    message: Message | None = None
    payload: dict[str, Any] | None = None
    fallback: Fallback | None = None

    def content(self) -> Content:
        parts = self.model_dump(include={"recipient", "message", "fallback"}, exclude_none=True)
        return parts if self.payload is None else parts | {"payload": self.payload}

    def envelope(self) -> Envelope:
        return Envelope(self.destination, self.subject, self.content(), self.fingerprint())


class NewReminder(WithContent):
    key: Text
    due_at: TimeIn | None = None
    delay_seconds: float | None = Field(default=None, strict=True, ge=0, le=TEN_YEARS_SECONDS)
    deliver_by: TimeIn | None = None

    @field_validator("key")
    @classmethod
    def _not_reserved(cls, key: str) -> str:
        if keys.is_reserved(key):
            raise ValueError("has the form of the keys that reservations make. Choose another")
        return key

    @model_validator(mode="after")
    def _has_a_time(self) -> Self:
        self._one_of("due_at", "delay_seconds")
        if self.due_at and self.deliver_by and self.deliver_by <= self.due_at:
            raise ValueError("deliver_by: must be later than the due time")
        return self


class Batch(Request):
    # Each item is checked alone, so that a bad one spoils no other.
    items: list[SkipValidation[NewReminder]] = Field(min_length=1, max_length=100)


class Target(Request):
    key: Text | None = None
    id: Name | None = None

    @model_validator(mode="after")
    def _names_one(self) -> Self:
        self._one_of("key", "id")
        return self

    def reminder_id(self) -> str:
        return self.id or keys.reminder_id(self.key or "")


class Retry(Target):
    allow_duplicate: Flag = False


class Resolve(Target):
    state: Literal["delivered", "failed"]
    note: Text


class Bulk(Request):
    dry_run: Flag = False
    limit: int = Field(default=100, strict=True, ge=1, le=100)
    cursor: str | None = Field(default=None, max_length=4096)


class RetryAll(Bulk):
    destination: Name
    state: Literal["failed", "unknown"]
    allow_duplicate: Flag = False


class SubjectAction(Bulk):
    subject: Text


class NewReservation(WithContent):
    id: Name
    expires_at: TimeIn | None = None
    hold_seconds: Seconds | None = Field(default=None, description="1800 if neither this nor expires_at is given.")
    remind_before_seconds: list[Seconds] = Field(default=[600], max_length=5)
    expiry_destination: Name | None = None

    @model_validator(mode="after")
    def _has_one_end(self) -> Self:
        if self.expires_at:
            self._one_of("expires_at", "hold_seconds")
        return self


class Transition(Request):
    expected_version: int | None = Field(default=None, strict=True, ge=1)


class Extend(Transition):
    expires_at: TimeIn


class Schedule(Request):
    cron: str | None = Field(default=None, max_length=256)
    every_seconds: int | None = Field(default=None, strict=True, ge=60, le=TEN_YEARS_SECONDS)
    timezone: Zone = "UTC"
    starts_at: TimeIn | None = None
    ends_at: TimeIn | None = None
    on_gap: Literal["run", "skip"] = "run"

    @field_validator("cron")
    @classmethod
    def _parses(cls, expression: str | None) -> str | None:
        from duework_core.domain import cron

        if expression is not None:
            cron.parse(expression)
        return expression

    @model_validator(mode="after")
    def _fires(self) -> Self:
        self._one_of("cron", "every_seconds")
        if self.every_seconds and not self.starts_at:
            raise ValueError("every_seconds needs starts_at, the first occurrence")
        # A time that the clock skips every year now may once have existed, so look from recent years on.
        since = EPOCH if self.starts_at or self.ends_at else EPOCH.replace(year=2026)
        if Recurrence.of(self.stored()).first_after(since) is None:
            raise ValueError("never fires: no time fits its fields, starts_at, ends_at and on_gap")
        return self

    def stored(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_none=True)


class Preview(Request):
    schedule: Schedule
    after: TimeIn | None = None
    count: int = Field(default=5, strict=True, ge=1, le=100)


class PutRule(WithContent):
    schedule: Schedule
    catch_up: Literal["latest", "all", "skip"] = "latest"


class Sequenced(Request):
    sequence: int | None = Field(
        default=None, strict=True, ge=0, lt=2**63, description="The caller's own version. A lower one is refused."
    )


class Step(Request):
    name: Annotated[Name, Field(max_length=64)]
    offset_seconds: int = Field(default=0, strict=True, ge=-TEN_YEARS_SECONDS, le=TEN_YEARS_SECONDS)
    destination: Name | None = None
    recipient: Text | None = None
    message: Message | None = None

    @model_validator(mode="wrap")
    @classmethod
    def _named_in_errors(cls, given: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        try:
            return validate(given)
        except ValidationError as error:
            if isinstance(given, dict) and re.fullmatch(keys.NAME, str(given.get("name", ""))):
                raise ValueError(f"step {given['name']}: {explain(error.errors())}") from None
            raise

    def outline(self) -> dict[str, Any]:
        return self.model_dump(include={"name", "offset_seconds", "destination"}, exclude_none=True)


class PutTimer(WithContent, Sequenced):
    at: TimeIn | None = None
    delay_seconds: float | None = Field(default=None, strict=True, ge=0, le=TEN_YEARS_SECONDS)
    steps: list[Step] = Field(default=[Step(name="due")], min_length=1, max_length=MOST_STEPS)
    max_lateness_seconds: Seconds | None = None

    @model_validator(mode="after")
    def _is_clear(self) -> Self:
        self._one_of("at", "delay_seconds")
        names = [step.name for step in self.steps]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"step {twice[0]}: two steps have this name")
        return self

    def content(self) -> Content:
        parts = {step.name: step.model_dump(include={"recipient", "message"}, exclude_none=True) for step in self.steps}
        own = {name: part for name, part in parts.items() if part}
        return super().content() | ({"steps": own} if own else {})


class MoveTimer(Sequenced):
    at: TimeIn


def _secret(secret: str) -> str:
    try:
        if secret.startswith("whsec_") and 24 <= len(base64.b64decode(secret[6:], validate=True)) <= 64:
            return secret
    except ValueError:
        pass
    raise ValueError("must be whsec_ and then 24 to 64 bytes in base64. Leave it out to have one made")


Secret = Annotated[str, Field(max_length=128), AfterValidator(_secret)]


class Reports(Request):
    destination: Name
    on: list[Literal["failed", "unknown", "bounced", "delivered", "suppressed", "complained"]] = Field(
        default=["failed", "unknown", "bounced"], min_length=1, max_length=6
    )


class PutDestination(Request):
    channel: Literal[*CHANNELS]  # type: ignore[valid-type]
    url: str | None = Field(default=None, max_length=2048)
    sender: Text | None = None
    rate_per_second: Rate | None = None
    on_unknown: Literal["retry", "hold"] | None = None
    reports: Reports | None = None
    secret: Secret | None = None

    @field_validator("url")
    @classmethod
    def _is_plain_url(cls, url: str | None) -> str | None:
        if url is not None:
            parts = urlsplit(url)
            if not re.fullmatch(r"[!-~]+", url):
                raise ValueError("must be ASCII with no spaces. Percent-encode the rest")
            if parts.scheme not in ("https", "http") or not parts.hostname or parts.port == 0:
                raise ValueError("must be an https URL, as in https://example.com/hooks")
            if "@" in parts.netloc:
                raise ValueError("must not hold a user or password. Verify the signature instead")
        return url

    @model_validator(mode="after")
    def _fits_channel(self) -> Self:
        channel = CHANNELS[self.channel]
        for field in (*self.options(), "secret"):
            given = getattr(self, field) is not None
            if not given and field in channel.needs:
                raise ValueError(f"{field}: the {channel.name} channel needs one")
            if given and field not in channel.fields:
                having = " or ".join(name for name, other in CHANNELS.items() if field in other.fields)
                raise ValueError(f"{field}: only the {having} channel has one")
        return self

    def options(self) -> dict[str, Any]:
        return self.model_dump(include={"url", "sender"})


class RotateSecret(Request):
    secret: Secret | None = None


class Scope(Request):
    destination: Name | None = Field(default=None, description="Every destination if left out.")


class SetRate(Scope):
    rate_per_second: Rate


class Sweep(Request):
    cursor: str | None = Field(default=None, max_length=4096)
