"""Opt-outs. A recipient is personal data, so it is always in a body and never in a URL."""

from pydantic import Field, SkipValidation

from duework_core.models.common import Request, Shape
from duework_core.models.fields import Name, Text, Time


class Address(Request):
    recipient: Text
    destination: Name | None = Field(default=None, description="Every destination if left out.")


class OptOutBatch(Request):
    items: list[SkipValidation[Address]] = Field(min_length=1, max_length=100)


class OptOut(Shape):
    opted_out: bool = Field(description="Of the destination that was named, or else of every one.")
    at: Time | None
    by: str | None = Field(description="The caller, or `complaint`.")
    destination: str | None = Field(description="If the opt-out is of this one alone.")
    destinations: list[str] = Field(description="Each destination that the address has opted out of by name.")
