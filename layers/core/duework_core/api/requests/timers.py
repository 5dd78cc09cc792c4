"""The bodies of requests about timers."""

import re
from typing import Annotated, Any, Self

from pydantic import (
    Field,
    ModelWrapValidatorHandler,
    ValidationError,
    model_validator,
)

from duework_core.api.fields import TEN_YEARS_SECONDS, Name, Seconds, Text, TimeIn, explain
from duework_core.api.requests.common import Message, Request, WithContent
from duework_core.domain import keys
from duework_core.domain.content import Content
from duework_core.domain.timers import MAX_STEPS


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


class PutTimer(WithContent, Sequenced):
    at: TimeIn | None = None
    delay_seconds: float | None = Field(default=None, strict=True, ge=0, le=TEN_YEARS_SECONDS)
    steps: list[Step] = Field(default=[Step(name="due")], min_length=1, max_length=MAX_STEPS)
    max_lateness_seconds: Seconds | None = None
    calendar: Name | None = Field(default=None, description="The delay and the offsets count only its open time.")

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
