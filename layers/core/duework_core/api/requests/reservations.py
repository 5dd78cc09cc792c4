from typing import Self

from pydantic import (
    Field,
    model_validator,
)

from duework_core.api.fields import Name, Seconds, TimeIn
from duework_core.api.requests.common import Request, WithContent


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
