"""How values are stored: times as epoch milliseconds, rounded up, and structures as compact JSON text."""

import json
from datetime import datetime
from typing import TypeVar

from pynamodb.attributes import Attribute
from pynamodb.constants import NUMBER, STRING

from duework_core.domain import keys
from duework_core.domain.times import from_millis, to_millis

T = TypeVar("T")


class Instant(Attribute[datetime]):
    attr_type = NUMBER

    def serialize(self, value: datetime) -> str:
        return str(to_millis(value))

    def deserialize(self, value: str) -> datetime:
        return from_millis(int(value))


class Integer(Attribute[int]):
    attr_type = NUMBER

    def serialize(self, value: int) -> str:
        return str(value)

    def deserialize(self, value: str) -> int:
        return int(value)


class Json(Attribute[T]):
    attr_type = STRING

    def serialize(self, value: T) -> str:
        return keys.compact_json(value)

    def deserialize(self, value: str) -> T:
        parsed: T = json.loads(value)
        return parsed
