"""Reads and writes JSON so that each number keeps its spelling: a price of 19.90 does not become 19.9."""

import json
from collections.abc import Callable
from typing import Any, Self

from duework_core.domain.keys import compact_json


class VerbatimFloat(float):
    """A float that remembers its JSON text.

    Only `dumps` uses the text, so a request's fingerprint does not depend on how a number is spelled.
    """

    text: str

    @classmethod
    def of(cls, text: str) -> Self:
        number = cls(text)
        number.text = text
        return number


def loads(text: str, parse_int: Callable[[str], object] = int) -> Any:
    return json.loads(text, parse_float=VerbatimFloat.of, parse_int=parse_int)


def dumps(value: object, default: Callable[[object], str] = compact_json) -> str:
    """Return `value` as JSON. `default` writes everything but dicts, lists and the floats that `loads` has read.

    It walks the value itself, because the json module cannot be told how to write a float.
    """
    if isinstance(value, VerbatimFloat):
        return value.text
    if isinstance(value, dict) and all(isinstance(name, str) for name in value):
        return "{" + ",".join(f"{default(name)}:{dumps(each, default)}" for name, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(dumps(each, default) for each in value) + "]"
    return default(value)
