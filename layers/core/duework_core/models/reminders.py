"""Reminders, and replays of them."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, SkipValidation, field_validator, model_validator

from duework_core.domain import keys, receipts, states
from duework_core.models.common import Bulk, Effects, Page, Record, Request, Shape, WithEventType, WithZone
from duework_core.models.fields import TEN_YEARS_SECONDS, Actions, Flag, Name, ShortText, Text, Time, TimeIn, extensible


class NewReminder(WithEventType, WithZone):
    key: Text
    due_at: TimeIn | None = Field(
        default=None, description="Give this or delay_seconds. A time in the past is due now."
    )
    delay_seconds: float | None = Field(default=None, strict=True, ge=0, le=TEN_YEARS_SECONDS)
    deliver_by: TimeIn | None = Field(default=None, description="If it is held up beyond this, it fails as `too_late`.")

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


class RetryReminder(Decided):
    allow_duplicate: Flag = Field(
        default=False, description="Needed if it is unknown or has a fallback_key, since it may then arrive twice."
    )


class Resolve(Decided):
    state: Literal["delivered", "failed"]
    note: Text


class NewReceipt(Target):
    status: Literal["accepted_by_server", "bounced", "complained"]


class Reviewed(Bulk):
    destination: Name
    keys: list[Annotated[str, Field(min_length=1)]] | None = Field(
        default=None, max_length=100, description="Only these, such as the ones that a dry run listed."
    )


class RetryAll(Reviewed):
    state: Literal["failed", "unknown"]
    unchanged_since: TimeIn | None = Field(
        default=None,
        description="Leave out those that have changed after this, which makes the request safe to repeat.",
    )
    allow_duplicate: Flag = False


class NewReplay(Reviewed):
    key: ShortText = Field(description="Names this replay. Under one key, each reminder is sent again only once.")
    since: TimeIn | None = None
    until: TimeIn | None = None


ReminderState = Annotated[str, extensible(*states.UNRESOLVED, *states.RESOLVED)]


class Attempt(Shape):
    number: int
    started_at: Time
    outcome: Annotated[str, extensible("delivered", "retryable", "throttled", "permanent", "unknown")] | None = Field(
        description="Null while it is in flight."
    )
    reason: str | None
    detail: str | None = Field(description="An excerpt of a refusal, or the provider's message id.")


class Retry(Shape):
    at: Time
    by: str


class Resolution(Shape):
    at: Time
    by: str | None
    state: str
    note: str | None


class EmailReceipt(Shape):
    status: Annotated[str, extensible(*receipts.MOST_SEVERE_FIRST)]
    at: Time


class Reminder(Record):
    state: ReminderState
    key: str
    type: Annotated[str, extensible(states.DUE, states.TIMER_DUE, states.EXPIRING, *states.NOTICES, *states.REPORTS)]
    event_type: str | None = Field(description="What its receiver is told in place of `type`.")
    reservation_id: str | None
    rule_id: str | None
    timer_name: str | None
    trace_id: str | None = Field(description="From the `traceparent` of the request that made it.")
    timer_step: str | None
    timer_at: Time | None = Field(description="The timer's time, as this reminder names it.")
    window_in_force: dict[str, str] | None = Field(
        description="While it is open, its own window or else its destination's, with its timezone."
    )
    actions: Actions
    earlier_resolutions: list[Resolution] = Field(description="Those that a retry has since undone.")
    report_keys: list[str] = Field(description="Of the reports of its endings.")
    reason: str | None
    due_at: Time
    deliver_by: Time | None
    next_attempt_at: Time | None
    attempt_count: int
    attempts: list[Attempt]
    retries: list[Retry] = Field(description="Each time that an operator retried it.")
    possible_duplicate: bool
    maybe_sent: bool = Field(
        description="An attempt's outcome was unknown, or the stack before a restore may have sent it."
    )
    cancel_requested: bool
    can_retry: bool | None = Field(description="Whether an operator's retry would be taken now.")
    ended_by: str | None = Field(description="The caller or operator who ended it, if one did.")
    note: str | None = Field(description="What the operator who resolved it wrote.")
    fallback_key: str | None = Field(description="Once its fallback has been made.")
    fallback_for: dict[str, str] | None
    replay_of: dict[str, str] | None = Field(description="If it is a replay, the first one's id and key.")
    report_of: dict[str, Any] | None = Field(description="If it is a report, the ending that it tells.")
    receipt: EmailReceipt | None = Field(description="What its provider has said of it since.")
    would_send: dict[str, str | None] | None = Field(
        description="If its destination's shadow withheld it: its recipient, title and text, as they would have gone."
    )
    why: str = Field(description="A sentence on what happened, and what happens next.")


class Retried(Page[str]):
    effects: Effects = None


class Replayed(Shape):
    """A reminder that a replay sends again."""

    id: str
    key: str
    due_at: Time
    replay_key: str = Field(description="The key of the new reminder.")


class Replay(Page[Replayed]):
    left_out: dict[str, int] = Field(
        description="How many of this page's reminders are not sent again, by reason: "
        "not_delivered, purged, erased, is_replay, key_taken or unreadable."
    )
    effects: Effects = None
