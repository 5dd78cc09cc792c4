"""What the batch routes share."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from duework_core.actions.responses import BatchResult, BatchResults
from duework_core.api import fields, problems
from duework_core.api.call import current
from duework_core.domain.errors import Invalid

M = TypeVar("M", bound=BaseModel)
Saved = tuple[BaseModel, bool] | Exception  # what was saved and whether it is new, or why it was not


def save_each(items: Sequence[object], model: type[M], save: Callable[[list[M]], Sequence[Saved]]) -> BatchResults:
    """Check each item alone, save those that are valid, and return a result for every item, in order."""
    parsed = [_parsed(item, model) for item in items]
    results = iter(save([item for item in parsed if isinstance(item, model)]))
    return BatchResults(items=[_result(item if isinstance(item, Invalid) else next(results)) for item in parsed])


def _parsed(item: object, model: type[M]) -> M | Invalid:
    try:
        return model.model_validate(item)
    except ValidationError as error:
        return Invalid(fields.explain(error.errors()))


def _result(saved: Saved) -> BatchResult:
    if isinstance(saved, Exception):
        return BatchResult.model_validate(problems.of(current.get(), saved))
    view, created = saved
    return BatchResult(status=201 if created else 200, **view.model_dump(mode="json"))
