"""One request to the API, and what every route shares."""

from contextvars import ContextVar
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal, TypeVar

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.openapi.params import Path, Query
from botocore.exceptions import BotoCoreError, ClientError
from pydantic import BaseModel
from pynamodb.exceptions import PynamoDBException

from duework_core.models.fields import NAME_PATTERN, TimeIn
from duework_core.runtime.services import Runtime
from duework_core.store import entries
from duework_core.store.items import Entry
from duework_core.store.writes import LostRace

T = TypeVar("T", bound=BaseModel)

PathName = Annotated[str, Path(pattern=NAME_PATTERN)]
QueryName = Annotated[str | None, Query(pattern=NAME_PATTERN)]
QueryText = Annotated[str | None, Query(min_length=1, max_length=256)]
QueryTime = Annotated[TimeIn | None, Query()]
Order = Literal["asc", "desc"] | None
Limit = Annotated[int, Query(ge=1, le=100)]
Cursor = Annotated[str | None, Query(max_length=4096)]


@dataclass(frozen=True)
class Call:
    runtime: Runtime
    actor: str
    traceparent: str | None
    event: dict[str, Any]  # from API Gateway

    def now(self) -> datetime:
        return self.runtime.now()

    def audit(self, action: str, **details: object) -> Entry:
        """Return an audit entry, to be saved in the same transaction as the change that it records."""
        return entries.audit(self.runtime, self.actor, action, now=self.now(), **details)


current: ContextVar[Call] = ContextVar("call")


def is_transient(error: Exception) -> bool:
    """Say whether the store was busy or down, so that the same request may yet succeed."""
    return isinstance(error, LostRace | PynamoDBException | BotoCoreError | ClientError)


def reply(status: int, body: T) -> Response[T]:
    return Response(status, "application/json", body)


def saved(view: T, created: bool) -> Response[T]:
    return reply(201 if created else 200, view)


def replies(model: type | None, descriptions: dict[int, str]) -> Any:
    """Describe a route's statuses for the OpenAPI document."""
    content = {"content": {"application/json": {"model": model}}} if model else {}
    return {status: {"description": description, **content} for status, description in descriptions.items()}
