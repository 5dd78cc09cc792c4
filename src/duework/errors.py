"""The exceptions that the client raises, and the warning that it issues."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from duework_core.models.common import BatchResult


class DueworkError(Exception):
    """The base of the client's errors. `code` is stable, and `problem` holds every field of the reply."""

    def __init__(self, problem: dict[str, Any]) -> None:
        super().__init__(problem)
        self.problem = problem
        self.status: int = problem["status"]
        self.code: str = problem["code"]
        self.detail: str = problem["detail"]

    def __str__(self) -> str:
        return f"{self.detail} [{self.code}]"


class Forbidden(DueworkError):
    """There are no AWS credentials, or IAM refused them (403)."""


class NotFound(DueworkError):
    """The thing that was named does not exist (404)."""


class Conflict(DueworkError):
    """The request conflicts with what is stored (409). `code` says how: key_conflict, already_finished and so on."""


class TooLarge(DueworkError):
    """The request is over a size limit (413)."""


class Invalid(DueworkError):
    """The request is not valid (422)."""


class Unavailable(DueworkError):
    """There was no answer, or a 429 or 5xx, even after the retries. The request may have taken effect."""


class BatchError(DueworkError):
    """Some items of a batch were refused. `results` has every item's result in order, and `status` is their highest."""

    def __init__(self, problem: dict[str, Any], results: Iterable["BatchResult"] = ()) -> None:
        super().__init__(problem)  # results hold payloads and recipients, so they stay out of `args` and the repr
        self.results = list(results)


class DueworkWarning(UserWarning):
    """The service has warned about a list or a bulk action, such as that a list is not in order."""


_BY_STATUS = {403: Forbidden, 404: NotFound, 409: Conflict, 413: TooLarge, 422: Invalid, 429: Unavailable}


def error_for(status: int, code: str, detail: str, **extra: Any) -> DueworkError:
    """Return the exception that matches an HTTP status."""
    kind = Unavailable if status >= 500 else _BY_STATUS.get(status, DueworkError)
    return kind({"status": status, "code": code, "detail": detail, **extra})
