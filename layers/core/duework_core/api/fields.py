"""Field types of the wire contract."""

import re
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer

from duework_core.domain import keys, times

TEN_YEARS_SECONDS = 3660 * 86400
_RFC_3339 = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(?P<offset>Z|[+-]\d\d:?\d\d)?", re.ASCII)
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def parse_time(value: object) -> datetime:
    text = value.isoformat() if isinstance(value, datetime) else value
    match = _RFC_3339.fullmatch(text.upper()) if isinstance(text, str) else None
    if match is None:
        raise ValueError("must be an RFC 3339 time, as in 2026-10-24T14:30:00Z")
    if not match["offset"]:
        raise ValueError("has no UTC offset, so it could mean any time zone. Add Z, or an offset such as +02:00")
    at = datetime.fromisoformat(match[0])
    if not times.EPOCH <= at < times.END_OF_TIME:
        raise ValueError(f"must be between {times.EPOCH.year} and {times.END_OF_TIME.year}")
    return times.from_millis(times.to_millis(at))


def _printable(text: str) -> str:
    if _UNPRINTABLE.search(text):
        raise ValueError("must be printable text, with no line breaks or control characters")
    return text


def _zone(name: str) -> str:
    return times.zone(name).key


Time = Annotated[datetime, PlainSerializer(times.stamp, when_used="json")]
TimeIn = Annotated[Time, BeforeValidator(parse_time)]
NAME_PATTERN = f"^{keys.NAME}$"
Name = Annotated[str, Field(pattern=NAME_PATTERN)]
Text = Annotated[str, Field(min_length=1, max_length=256), AfterValidator(_printable)]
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
