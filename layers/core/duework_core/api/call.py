"""What every route shares."""

from contextvars import ContextVar
from typing import Annotated, Any, TypeVar

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.openapi.params import Path, Query
from pydantic import BaseModel

from duework_core.actions.call import Call, View
from duework_core.api.fields import NAME_PATTERN

T = TypeVar("T", bound=BaseModel)

PathName = Annotated[str, Path(pattern=NAME_PATTERN)]
QueryName = Annotated[str | None, Query(pattern=NAME_PATTERN)]
QueryText = Annotated[str | None, Query(min_length=1, max_length=256)]
Limit = Annotated[int, Query(ge=1, le=100)]
Cursor = Annotated[str | None, Query(max_length=4096)]

current: ContextVar[Call] = ContextVar("call")


def reply(status: int, body: T) -> Response[T]:
    return Response(status, "application/json", body)


def saved(shape: type[T], result: tuple[View, bool]) -> Response[T]:
    view, created = result
    return reply(201 if created else 200, shape(**view))


def replies(model: type | None, descriptions: dict[int, str]) -> Any:
    content = {"content": {"application/json": {"model": model}}} if model else {}
    return {status: {"description": description, **content} for status, description in descriptions.items()}
