"""JSON that keeps each number as its author wrote it: a price of 19.90 is not 19.9."""

import json
from collections.abc import Callable
from typing import Any, Self

from duework_core.domain.keys import compact


class Written(float):
    """To everything else it is a float, so a request's fingerprint does not depend on the spelling."""

    text: str

    @classmethod
    def of(cls, text: str) -> Self:
        number = cls(text)
        number.text = text
        return number


def loads(text: str, whole: Callable[[str], object] = int) -> Any:
    return json.loads(text, parse_float=Written.of, parse_int=whole)


def dumps(value: object, plain: Callable[[object], str] = compact) -> str:
    """The json module cannot be told how to write a float."""
    if isinstance(value, Written):
        return value.text
    if isinstance(value, dict) and all(isinstance(name, str) for name in value):
        return "{" + ",".join(f"{plain(name)}:{dumps(each, plain)}" for name, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(dumps(each, plain) for each in value) + "]"
    return plain(value)
