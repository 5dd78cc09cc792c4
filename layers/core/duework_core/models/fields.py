"""The field types that the models share, and the wording of their validation errors."""

import re
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer

from duework_core.domain import keys, times
from duework_core.domain.times import stamp

TEN_YEARS_SECONDS = 3660 * 86400
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def parse_time(value: object) -> datetime:
    return times.read(value.isoformat() if isinstance(value, datetime) else str(value))


def _int_as_text(value: object) -> object:
    """Accept an integer where text is expected, since ids are often numbers in the caller's own tables."""
    return str(value) if type(value) is int else value


def as_object(value: object) -> object:
    """Accept [] where an object is expected, since PHP writes an empty object that way."""
    return {} if value == [] else value


def _printable(text: str) -> str:
    if _UNPRINTABLE.search(text):
        raise ValueError("must be printable text, with no line breaks or control characters")
    return text


def _zone(name: str) -> str:
    return times.zone(name).key


Time = Annotated[datetime, PlainSerializer(stamp, when_used="json")]
TimeIn = Annotated[Time, BeforeValidator(parse_time)]
NAME_PATTERN = f"^{keys.NAME}$"
Name = Annotated[str, Field(pattern=NAME_PATTERN), BeforeValidator(_int_as_text)]
Text = Annotated[str, Field(min_length=1, max_length=256), AfterValidator(_printable), BeforeValidator(_int_as_text)]
ShortText = Annotated[
    str, Field(min_length=1, max_length=128), AfterValidator(_printable), BeforeValidator(_int_as_text)
]
Payload = Annotated[dict[str, Any], BeforeValidator(as_object)]
Zone = Annotated[str, Field(max_length=64), AfterValidator(_zone)]
Seconds = Annotated[int, Field(strict=True, ge=1, le=TEN_YEARS_SECONDS)]
Rate = Annotated[int, Field(strict=True, ge=1, le=5000)]
Flag = Annotated[bool, Field(strict=True)]
WarningsIfAny = Annotated[list[str], Field(exclude_if=lambda warnings: not warnings, description="Left out if empty.")]
Actions = Annotated[dict[str, str], Field(description="The actions that apply now, each with what it would do.")]


def extensible(*values: str) -> Any:
    """Document the values of a string that this release gives. A later one may add more."""
    return Field(json_schema_extra={"x-extensible-enum": list(values)})


def explain(errors: Iterable[Mapping[str, Any]]) -> str:
    """Describe Pydantic's first five errors, in one sentence each that names the field and omits the caller's value."""
    sentences = []
    for error in list(errors)[:5]:
        path = list(error["loc"])
        if path and path[0] in ("body", "query", "path"):
            del path[0]
        words = {"extra_forbidden": "is not a known field", "missing": "is required"}
        message = words.get(error["type"], error["msg"].removeprefix("Value error, "))
        field = ".".join(str(part)[:64] for part in path)
        sentence = f"{field}: {message}" if field else message
        sentences.append(sentence if sentence.endswith("?") else sentence.rstrip(".") + ".")
    return " ".join(sentences)
