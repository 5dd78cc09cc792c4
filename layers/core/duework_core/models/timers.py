"""Timers, and their steps."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, ModelWrapValidatorHandler, SkipValidation, ValidationError, model_validator

from duework_core.domain import keys, states
from duework_core.domain.content import Content
from duework_core.domain.deadlines import MAX_PAUSES
from duework_core.domain.timers import MAX_STEPS
from duework_core.domain.times import END_OF_TIME
from duework_core.models.calendars import TimeOfDay
from duework_core.models.common import Effects, MayBeDry, Message, Request, Shape, Stored, WithEventType, WithZone
from duework_core.models.fields import (
    TEN_YEARS_SECONDS,
    Actions,
    Flag,
    Name,
    Seconds,
    Text,
    Time,
    TimeIn,
    explain,
    extensible,
)
from duework_core.models.reminders import EmailReceipt


class Sequenced(MayBeDry):
    sequence: int | None = Field(
        default=None, strict=True, ge=0, lt=2**63, description="The caller's own version. A lower one is refused."
    )


def _before_midnight(time: str) -> str:
    if time == "24:00":
        raise ValueError("must be before 24:00. Midnight is 00:00 of the next day")
    return time


Days = Annotated[int, Field(strict=True, ge=-3660, le=3660)]
DaysAhead = Annotated[Days, Field(ge=0)]


class NewStep(Request):
    name: Annotated[Name, Field(max_length=64)]
    offset_seconds: int = Field(default=0, strict=True, ge=-TEN_YEARS_SECONDS, le=TEN_YEARS_SECONDS)
    offset_days: Days | None = Field(default=None, description="In place of offset_seconds. Open days, on a calendar.")
    time: Annotated[TimeOfDay, AfterValidator(_before_midnight)] | None = Field(
        default=None, description="With offset_days, the local time on that day. The default is that of `at`."
    )
    destination: Name | None = None
    recipient: Text | None = None
    message: Message | None = None
    if_past: Literal["skip", "send"] = Field(
        default="skip", description="With send, a step before `at` whose time has passed is due now."
    )

    @model_validator(mode="after")
    def _has_one_offset(self) -> Self:
        if self.offset_days is not None and self.offset_seconds:
            raise ValueError("give either offset_seconds or offset_days")
        if self.time and self.offset_days is None:
            raise ValueError("time: needs offset_days, which is 0 for the day of `at`")
        return self

    @property
    def timezone(self) -> str | None:
        return self.message.timezone if self.message else None

    @model_validator(mode="wrap")
    @classmethod
    def _named_in_errors(cls, given: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        try:
            return validate(given)
        except ValidationError as error:
            if isinstance(given, dict) and re.fullmatch(keys.NAME, str(given.get("name", ""))):
                raise ValueError(f"step {given['name']}: {explain(error.errors())}") from None
            raise


class Pause(Request):
    since: TimeIn = Field(alias="from")
    to: TimeIn | None = None

    @model_validator(mode="after")
    def _ends_after_its_start(self) -> Self:
        if self.to and self.to < self.since:
            raise ValueError("to: must not be earlier than from")
        return self


def _in_order(pauses: list[Pause]) -> list[Pause]:
    ordered = sorted(pauses, key=lambda pause: (pause.since, pause.to or END_OF_TIME))
    if any(pause.to is None for pause in ordered[:-1]):
        raise ValueError("only the pause that began last may have no end")
    return ordered


class PutTimer(WithEventType, WithZone, Sequenced):
    at: TimeIn | None = None
    delay_seconds: float | None = Field(default=None, strict=True, ge=0, le=TEN_YEARS_SECONDS)
    delay_days: DaysAhead | None = Field(
        default=None, description="In place of delay_seconds. Open days, on a calendar."
    )
    started_at: TimeIn | None = Field(default=None, description="Count the delay from here, and not from now.")
    pauses: Annotated[list[Pause], Field(max_length=MAX_PAUSES), AfterValidator(_in_order)] | None = Field(
        default=None, description="If this is left out, a put with the same started_at keeps the stored pauses."
    )
    restart: Flag = Field(
        default=False,
        description="Start the countdown again, even if nothing else has changed, unless the sequence is a repeat.",
    )
    steps: list[NewStep] = Field(default=[NewStep(name="due")], min_length=1, max_length=MAX_STEPS)
    max_lateness_seconds: Seconds | None = Field(
        default=None, description="Fail a step as `too_late` if it would be later than this."
    )
    calendar: Name | None = Field(default=None, description="The delay and the offsets count only its open time.")

    @model_validator(mode="after")
    def _is_clear(self) -> Self:
        self._one_of("at", "delay_seconds", "delay_days")
        if self.at and (self.started_at or self.restart):
            raise ValueError(
                f"{'started_at' if self.started_at else 'restart'}: needs delay_seconds or delay_days in place of at"
            )
        if self.started_at and self.restart:
            raise ValueError("restart: counts from now, so it cannot go with started_at")
        if self.pauses is not None and not self.started_at:
            raise ValueError("pauses: needs started_at")
        names = [step.name for step in self.steps]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"step {twice[0]}: two steps have this name")
        return self

    @property
    def zone(self) -> str | None:
        """Return the work's zone. If only its steps have messages, that is the zone that those agree on."""
        of_steps = {step.timezone for step in self.steps} - {None}
        return super().zone or (of_steps.pop() if len(of_steps) == 1 else None)

    @property
    def counts_days(self) -> bool:
        return self.delay_days is not None or any(step.offset_days is not None for step in self.steps)

    @property
    def destinations(self) -> list[str]:
        return [*super().destinations, *(step.destination for step in self.steps if step.destination)]

    def content(self) -> Content:
        parts = {step.name: step.model_dump(include={"recipient", "message"}, exclude_none=True) for step in self.steps}
        own = {name: part for name, part in parts.items() if part}
        return super().content() | ({"steps": own} if own else {})


class NamedTimer(PutTimer):
    name: Name = Field(exclude=True)  # so that its fingerprint is that of the same put alone


class TimerBatch(Request):
    # Each item is checked alone, so that a bad one spoils no other.
    items: list[SkipValidation[NamedTimer]] = Field(min_length=1, max_length=100)


class MoveTimer(Sequenced):
    at: TimeIn | None = None
    delay_seconds: float | None = Field(default=None, strict=True, ge=0, le=TEN_YEARS_SECONDS, description="From now.")
    by_seconds: float | None = Field(
        default=None,
        strict=True,
        ge=-TEN_YEARS_SECONDS,
        le=TEN_YEARS_SECONDS,
        description="From its present time. This is safe to repeat only with a sequence.",
    )
    delay_days: DaysAhead | None = Field(default=None, description="From now. Open days, on a calendar.")
    by_days: Days | None = Field(default=None, description="From its present time, as by_seconds is.")

    @model_validator(mode="after")
    def _has_one_time(self) -> Self:
        self._one_of("at", "delay_seconds", "delay_days", "by_seconds", "by_days")
        return self


class Happened(Sequenced):
    """A pause, a resume or a cancel."""

    at: TimeIn | None = Field(default=None, description="When it happened. The default is now.")


TimerState = Annotated[str, extensible(*states.OF_A_TIMER)]


class StepTime(Shape):
    name: str
    due_at: Time
    key: str | None = Field(description="Its reminder's. Null if it was skipped, or waits for a resume.")


class Step(StepTime):
    offset_seconds: int
    offset_days: int | None
    time: str | None
    if_past: Annotated[str, extensible("skip", "send")]
    destination: str
    recipient: str | None
    message: dict[str, str | None] | None
    state: Annotated[str, extensible(*states.UNRESOLVED, *states.RESOLVED, "skipped", "purged", "paused")] = Field(
        description="Its reminder's. With none, it is `skipped` if its time had passed, `paused` until a resume, "
        "`suppressed` if the timer was cancelled while paused, or `purged`."
    )
    reason: str | None = Field(description="Its reminder's, or `already_past` if it was skipped.")
    receipt: EmailReceipt | None
    fallback_key: str | None
    sends_at: Time | None = Field(description="When it is expected to go, given its window. Null if it will not go.")
    sent_at: Time | None = Field(description="When its first attempt began.")
    why: str


class Timer(Stored):
    state: TimerState
    name: str
    destination: str | None = Field(description="Null, like `at`, if it was cancelled before it was ever set.")
    event_type: str | None
    at: Time | None = Field(description="While it is paused, the time that it would have if it were resumed now.")
    started_at: Time | None
    pauses: list[dict[str, Time | None]] = Field(description="Each has `from`, and `to` once it is over.")
    remaining_seconds: float | None = Field(
        description="The open, unpaused time until `at`. It is negative once that has passed, and a cancel stops it."
    )
    revision: int
    sequence: int | None
    max_lateness_seconds: int | None
    calendar: str | None
    steps: list[Step]
    ended_by: str | None = Field(description="Who cancelled it.")
    actions: Actions


class SavedTimer(Timer):
    result: Annotated[str, extensible("created", "moved", "changed", "paused", "resumed", "cancelled", "unchanged")]
    warnings: list[str] = Field(description="What was accepted, but may not be what the caller meant.")
    effects: Effects = None


class TimerRevision(Shape):
    revision: int
    revised_at: Time
    revised_by: str
    state: TimerState
    changed: list[str]
    at: Time | None
    sequence: int | None
    steps: list[StepTime]
