"""What every route shares."""

from contextvars import ContextVar
from typing import Annotated, Any, Literal, TypeVar

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.openapi.params import Path, Query
from pydantic import BaseModel

from duework_core.actions.call import Call
from duework_core.api.fields import NAME_PATTERN, TimeIn

T = TypeVar("T", bound=BaseModel)

PathName = Annotated[str, Path(pattern=NAME_PATTERN)]
QueryName = Annotated[str | None, Query(pattern=NAME_PATTERN)]
QueryText = Annotated[str | None, Query(min_length=1, max_length=256)]
QueryTime = Annotated[TimeIn | None, Query()]
Order = Literal["asc", "desc"] | None
Limit = Annotated[int, Query(ge=1, le=100)]
Cursor = Annotated[str | None, Query(max_length=4096)]

current: ContextVar[Call] = ContextVar("call")


def reply(status: int, body: T) -> Response[T]:
    return Response(status, "application/json", body)


def saved(result: tuple[T, bool]) -> Response[T]:
    """Reply with what was saved: 201 if it is new, and 200 otherwise."""
    view, created = result
    return reply(201 if created else 200, view)


def replies(model: type | None, descriptions: dict[int, str]) -> Any:
    """Describe a route's statuses for the OpenAPI document."""
    content = {"content": {"application/json": {"model": model}}} if model else {}
    return {status: {"description": description, **content} for status, description in descriptions.items()}
