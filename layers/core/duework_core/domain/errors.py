"""The errors that a caller can act on. The API turns each into a response."""


class Refusal(Exception):
    """A refused request. `code` is stable, `detail` explains the cause, and `extra` adds fields to the response."""

    def __init__(self, code: str, detail: str, **extra: object) -> None:
        super().__init__(detail)
        self.code = code
        self.detail = detail
        self.extra = extra


class Invalid(Refusal):
    def __init__(self, detail: str) -> None:
        super().__init__("invalid", detail)


class TooLarge(Refusal):
    def __init__(self, detail: str) -> None:
        super().__init__("too_large", detail)


class NotFound(Refusal):
    def __init__(self, what: str) -> None:
        super().__init__("not_found", f"There is no {what}.")


class Forbidden(Refusal):
    def __init__(self, detail: str) -> None:
        super().__init__("forbidden", detail)


class Conflict(Refusal):
    """The request is valid, but the stored state does not allow it."""


class IndexNotReady(Refusal):
    def __init__(self) -> None:
        detail = "DynamoDB is still building the history index, as it does once after an upgrade. Try again later."
        super().__init__("index_not_ready", detail)


def unreadable(what: str) -> Conflict:
    return Conflict("unreadable", f"The {what} is damaged, or in the format of a later release.")


def copy_unfinished() -> Conflict:
    return Conflict("copy_unfinished", "The backup is not all copied. Run `duework restore copy` to its end first.")
