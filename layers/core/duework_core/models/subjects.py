"""Cancelling or erasing a subject, and erasing a destination."""

from pydantic import Field

from duework_core.models.common import Bulk, Page, Shape
from duework_core.models.fields import Text, Time


class SubjectAction(Bulk):
    subject: Text


class Touched(Shape):
    kind: str
    id: str
    key: str
    state: str
    in_flight: bool = Field(description="An attempt had started, and may still arrive.")


class Receipt(Page[Touched]):
    subject: str
    erased_at: Time | None
    not_reached: list[str]


class DestinationReceipt(Page[Touched]):
    destination: str
    erased_at: Time | None
    not_reached: list[str]
