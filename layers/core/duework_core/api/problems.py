"""Turns an error into an HTTP status and a problem details body."""

from http import HTTPStatus
from typing import Any

from duework_core.api.call import Call, is_transient
from duework_core.domain.errors import Conflict, Forbidden, IndexNotReady, Invalid, NotFound, Refusal, TooLarge

STATUSES: dict[type[Refusal], int] = {
    Forbidden: 403,
    NotFound: 404,
    Conflict: 409,
    TooLarge: 413,
    Invalid: 422,
    IndexNotReady: 503,
}


def of(call: Call, error: Exception) -> dict[str, Any]:
    """Return the problem for an error. Any error other than a Refusal is also logged and counted."""
    if isinstance(error, Refusal):
        return _problem(STATUSES[type(error)], error.code, error.detail) | error.extra
    call.runtime.report("request failed", error)
    if is_transient(error):
        return _problem(503, "unavailable", "The store is busy or down. The same request is safe to send again.")
    return _problem(500, "internal", "This is a fault in duework. See the API function's log for the stack trace.")


def _problem(status: int, code: str, detail: str) -> dict[str, Any]:
    return {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status, "code": code, "detail": detail}
