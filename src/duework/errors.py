from typing import Any


class DueworkError(Exception):
    """A problem. `code` is stable, and `problem` holds every field of the reply."""

    def __init__(self, problem: dict[str, Any]) -> None:
        super().__init__(problem)
        self.problem = problem
        self.status: int = problem["status"]
        self.code: str = problem["code"]
        self.detail: str = problem["detail"]

    def __str__(self) -> str:
        return f"{self.detail} [{self.code}]"


class Forbidden(DueworkError):
    """No AWS credentials, or IAM refused them."""


class NotFound(DueworkError):
    """404."""


class Conflict(DueworkError):
    """409. `code` says which: key_conflict, reservation_not_held, already_finished and so on."""


class TooLarge(DueworkError):
    """413."""


class Invalid(DueworkError):
    """422."""


class Unavailable(DueworkError):
    """No answer, or a 429 or 5xx, after the retries. The request may have taken effect."""


_BY_STATUS = {403: Forbidden, 404: NotFound, 409: Conflict, 413: TooLarge, 422: Invalid, 429: Unavailable}


def error_for(status: int, code: str, detail: str, **extra: Any) -> DueworkError:
    kind = Unavailable if status >= 500 else _BY_STATUS.get(status, DueworkError)
    return kind({"status": status, "code": code, "detail": detail, **extra})
