"""Pools of stock."""

from pydantic import Field, SkipValidation

from duework_core.domain.states import MAX_STOCK
from duework_core.models.common import Request, Shape
from duework_core.models.fields import Flag, Name, Text, Time


class ChangeOfCapacity(Request):
    allow_overbooked: Flag = Field(default=False, description="Let the capacity fall below what is held and confirmed.")


class PutPool(ChangeOfCapacity):
    capacity: int = Field(strict=True, ge=0, le=MAX_STOCK)


class NamedPool(PutPool):
    name: Name


class PoolBatch(Request):
    # Each item is checked alone, so that a bad one spoils no other.
    items: list[SkipValidation[NamedPool]] = Field(min_length=1, max_length=100)


class Adjust(ChangeOfCapacity):
    key: Text = Field(
        description="Names the delivery, return or breakage. It counts once, for as long as outcomes are kept."
    )
    by: int = Field(strict=True, ge=-MAX_STOCK, le=MAX_STOCK)


class Pool(Shape):
    name: str
    capacity: int
    held: int
    confirmed: int
    available: int = Field(description="Negative while it is overbooked.")
    created_at: Time


class PoolCheck(Pool):
    counted_held: int
    counted_confirmed: int
    agrees: bool | None = Field(description="Null until the last page.")
    changed_meanwhile: bool
    next_cursor: str | None
