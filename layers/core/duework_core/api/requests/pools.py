"""The bodies of requests about pools."""

from pydantic import Field, SkipValidation

from duework_core.api.fields import Name, Text
from duework_core.api.requests.common import Request
from duework_core.domain.states import MAX_STOCK


class PutPool(Request):
    capacity: int = Field(strict=True, ge=0, le=MAX_STOCK)


class NamedPool(PutPool):
    name: Name


class PoolBatch(Request):
    # Each item is checked alone, so that a bad one spoils no other.
    items: list[SkipValidation[NamedPool]] = Field(min_length=1, max_length=100)


class Adjust(Request):
    key: Text = Field(description="Names the delivery, return or breakage. It counts once.")
    by: int = Field(strict=True, ge=-MAX_STOCK, le=MAX_STOCK)
