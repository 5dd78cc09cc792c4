"""How values are stored: times as milliseconds, and structures as compact JSON text."""

import json
from datetime import datetime
from typing import Any

from pynamodb.attributes import Attribute, JSONAttribute
from pynamodb.constants import NUMBER

from duework_core.domain import keys
from duework_core.domain.times import from_millis, to_millis


class Instant(Attribute[datetime]):
    attr_type = NUMBER

    def serialize(self, value: datetime) -> str:
        return str(to_millis(value))

    def deserialize(self, value: str) -> datetime:
        return from_millis(int(value))


class Count(Attribute[int]):
    attr_type = NUMBER

    def serialize(self, value: int) -> str:
        return str(value)

    def deserialize(self, value: str) -> int:
        return int(value)


class Json(JSONAttribute):
    def serialize(self, value: Any) -> str:
        return keys.compact(value)

    def deserialize(self, value: str) -> Any:
        return json.loads(value)
