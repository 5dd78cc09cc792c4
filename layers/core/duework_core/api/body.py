"""Checks a request body's size, syntax and depth before it is parsed into a model."""

import base64
import math
from codecs import BOM_UTF8
from typing import Any

from pydantic_core import from_json

from duework_core.domain.errors import Invalid, TooLarge

MAX_BYTES = 2 * 1024 * 1024
MAX_DEPTH = 32


def checked(event: dict[str, Any]) -> dict[str, Any]:
    """Return the event with its body decoded, checked and labelled as JSON.

    The request's own Content-Type is ignored, because curl labels a body as a form by default.
    """
    text = event.get("body") or ""
    data = base64.b64decode(text) if event.get("isBase64Encoded") else text.encode()
    if len(data) > MAX_BYTES:
        raise TooLarge(f"The body is over {MAX_BYTES} bytes. Send fewer items at a time.")
    data = data.removeprefix(BOM_UTF8).strip()
    if data in (b"", b"[]"):  # PHP writes an empty object as []
        data = b"{}"
    check(data)
    headers = (event.get("headers") or {}) | {"content-type": "application/json"}
    return event | {"body": data.decode(), "isBase64Encoded": False, "headers": headers}


def check(data: bytes) -> None:
    """Raise Invalid unless `data` is a JSON object that is at most MAX_DEPTH deep and has only finite numbers."""
    try:
        document = from_json(data, allow_inf_nan=False)
    except ValueError as error:
        raise Invalid(f"The body is not valid JSON in UTF-8, at most {MAX_DEPTH} deep: {error}.") from None
    if not isinstance(document, dict):
        raise Invalid("The body must be a JSON object.")
    level: list[Any] = [document]  # the objects and arrays at one depth
    for _ in range(MAX_DEPTH):
        values = [value for each in level for value in (each.values() if isinstance(each, dict) else each)]
        if any(isinstance(value, float) and math.isinf(value) for value in values):
            raise Invalid("The body holds a number that is too large for JSON readers.")
        level = [value for value in values if isinstance(value, dict | list)]
    if level:
        raise Invalid(f"The body is nested more than {MAX_DEPTH} deep.")
