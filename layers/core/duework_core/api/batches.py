"""Running a batch: each item gets its own result, and one that fails spoils no other."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

from aws_lambda_powertools.event_handler import Response
from pydantic import BaseModel, ValidationError

from duework_core.api import problems
from duework_core.api.call import current
from duework_core.domain.errors import Invalid
from duework_core.models import fields
from duework_core.models.common import BatchResult, BatchResults

M = TypeVar("M", bound=BaseModel)


def parse(items: Sequence[object], model: type[M]) -> list[M | Invalid]:
    """Check each item alone."""

    def parsed(item: object) -> M | Invalid:
        try:
            return model.model_validate(item)
        except ValidationError as error:
            return Invalid(fields.explain(error.errors()))

    return [parsed(item) for item in items]


def run(items: list[M | Invalid], save: Callable[[M], Response[Any]], *, key: Callable[[M], str]) -> BatchResults:
    """Save the valid items in parallel, and return a result for every item. Those that share a key keep their order."""
    call = current.get()
    results: dict[int, BatchResult] = {}
    by_key: dict[str, list[tuple[int, M]]] = defaultdict(list)
    for position, item in enumerate(items):
        if isinstance(item, Invalid):
            results[position] = BatchResult(**problems.of(call, item))
        else:
            by_key[key(item)].append((position, item))

    def save_in_order(group: list[tuple[int, M]]) -> None:
        current.set(call)  # a new thread starts with none
        for position, item in group:
            try:
                response = save(item)
                shown = cast(BaseModel, response.body).model_dump(mode="json")
                results[position] = BatchResult(status=response.status_code, **shown)
            except Exception as error:
                results[position] = BatchResult(**problems.of(call, error))

    call.runtime.threads.each(save_in_order, list(by_key.values()))
    return BatchResults(items=[results[position] for position in range(len(items))])
