class Problem(Exception):
    """A refusal that the caller can act on. The API turns it into an RFC 9457 problem."""

    def __init__(self, status: int, code: str, detail: str, **extra: object) -> None:
        super().__init__(detail)
        self.status = status
        self.code = code
        self.detail = detail
        self.extra = extra


def invalid(detail: str) -> Problem:
    return Problem(422, "invalid", detail)


def too_large(detail: str) -> Problem:
    return Problem(413, "too_large", detail)


def not_found(what: str) -> Problem:
    return Problem(404, "not_found", f"There is no {what}.")


def conflict(code: str, detail: str, **extra: object) -> Problem:
    return Problem(409, code, detail, **extra)
