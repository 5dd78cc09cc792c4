"""The bodies of requests about pools."""

from pydantic import Field

from duework_core.api.fields import Text
from duework_core.api.requests.common import Request
from duework_core.domain.states import MAX_STOCK


class PutPool(Request):
    capacity: int = Field(strict=True, ge=0, le=MAX_STOCK)


class Adjust(Request):
    key: Text = Field(description="Names the delivery, return or breakage. It counts once.")
    by: int = Field(strict=True, ge=-MAX_STOCK, le=MAX_STOCK)
