"""What every route shares."""

from contextvars import ContextVar
from dataclasses import dataclass
from datetime import datetime
from http import HTTPStatus
from typing import Annotated, Any, TypeVar

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.openapi.params import Path, Query
from botocore.exceptions import BotoCoreError, ClientError
from pynamodb.exceptions import PynamoDBException

from duework_core.api.fields import NAME_PATTERN
from duework_core.domain.problems import Problem
from duework_core.runtime import Runtime
from duework_core.store.table import Conflict, Table

T = TypeVar("T")

PathName = Annotated[str, Path(pattern=NAME_PATTERN)]
QueryName = Annotated[str | None, Query(pattern=NAME_PATTERN)]
QueryText = Annotated[str | None, Query(min_length=1, max_length=256)]
Limit = Annotated[int, Query(ge=1, le=100)]
Cursor = Annotated[str | None, Query(max_length=4096)]


@dataclass(frozen=True)
class Call:
    runtime: Runtime
    actor: str

    @property
    def table(self) -> Table:
        return self.runtime.table

    def now(self) -> datetime:
        return self.runtime.clock.now()


current: ContextVar[Call] = ContextVar("call")


def reply(status: int, body: T) -> Response[T]:
    return Response(status, "application/json", body)


def replies(model: type | None, descriptions: dict[int, str]) -> Any:
    content = {"content": {"application/json": {"model": model}}} if model else {}
    return {status: {"description": description, **content} for status, description in descriptions.items()}


def problem_of(call: Call, error: Exception) -> dict[str, Any]:
    if not isinstance(error, Problem):
        call.runtime.report("request failed", error)
        if isinstance(error, Conflict | PynamoDBException | BotoCoreError | ClientError):
            error = Problem(503, "unavailable", "The store is busy or down. The same request is safe to send again.")
        else:
            error = Problem(500, "internal", "This is a fault in duework. The API function's log has its place.")
    title = HTTPStatus(error.status).phrase
    fields = {"type": "about:blank", "title": title, "status": error.status, "code": error.code}
    return fields | {"detail": error.detail, **error.extra}
