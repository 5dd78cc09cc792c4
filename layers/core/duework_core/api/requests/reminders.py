"""The bodies of requests about reminders."""

from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    SkipValidation,
    field_validator,
    model_validator,
)

from duework_core.api.fields import TEN_YEARS_SECONDS, Flag, Name, ShortText, Text, TimeIn
from duework_core.api.requests.common import Bulk, Request, WithEventType
from duework_core.domain import keys


class NewReminder(WithEventType):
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


class Decided(Target):
    expected_attempt_count: int | None = Field(
        default=None, strict=True, ge=0, description="Refuse if it has had another attempt since you looked at it."
    )


class Retry(Decided):
    allow_duplicate: Flag = False


class Resolve(Decided):
    state: Literal["delivered", "failed"]
    note: Text


class RetryAll(Bulk):
    destination: Name
    state: Literal["failed", "unknown"]
    keys: list[Annotated[str, Field(min_length=1)]] | None = Field(
        default=None, max_length=100, description="Only these, such as the ones that a dry run listed."
    )
    unchanged_since: TimeIn | None = Field(default=None, description="Leave out those that have changed after this.")
    allow_duplicate: Flag = False


class NewReplay(Bulk):
    key: ShortText = Field(description="Names this replay. Under one key, each reminder is sent again only once.")
    destination: Name
    since: TimeIn | None = None
    until: TimeIn | None = None
