"""Field types of the wire contract."""

import re
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from duework_core.actions.responses import Time
from duework_core.domain import keys, times

TEN_YEARS_SECONDS = 3660 * 86400
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def parse_time(value: object) -> datetime:
    return times.read(value.isoformat() if isinstance(value, datetime) else str(value))


def _digits(value: object) -> object:
    """Ids are often numbers in the caller's own tables."""
    return str(value) if type(value) is int else value


def as_object(value: object) -> object:
    """PHP writes an empty object as []."""
    return {} if value == [] else value


def _printable(text: str) -> str:
    if _UNPRINTABLE.search(text):
        raise ValueError("must be printable text, with no line breaks or control characters")
    return text


def _zone(name: str) -> str:
    return times.zone(name).key


TimeIn = Annotated[Time, BeforeValidator(parse_time)]
NAME_PATTERN = f"^{keys.NAME}$"
Name = Annotated[str, Field(pattern=NAME_PATTERN), BeforeValidator(_digits)]
Text = Annotated[str, Field(min_length=1, max_length=256), AfterValidator(_printable), BeforeValidator(_digits)]
Payload = Annotated[dict[str, Any], BeforeValidator(as_object)]
Zone = Annotated[str, Field(max_length=64), AfterValidator(_zone)]
Seconds = Annotated[int, Field(strict=True, ge=1, le=TEN_YEARS_SECONDS)]
Rate = Annotated[int, Field(strict=True, ge=1, le=5000)]
Flag = Annotated[bool, Field(strict=True)]


def explain(errors: Iterable[Mapping[str, Any]]) -> str:
    """Pydantic's errors as one sentence each, naming the field. The caller's values are left out."""
    sentences = []
    for error in list(errors)[:5]:
        path = list(error["loc"])
        path = path[1:] if path[:1] in (["body"], ["query"], ["path"]) else path
        words = {"extra_forbidden": "is not a known field", "missing": "is required"}
        message = words.get(error["type"], error["msg"].removeprefix("Value error, "))
        field = ".".join(str(part)[:64] for part in path)
        sentences.append(
            (f"{field}: {message}" if field else message).rstrip(".") + ("" if message.endswith("?") else ".")
        )
    return " ".join(sentences)
