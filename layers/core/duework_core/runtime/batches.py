"""Builds the partial batch response that tells Lambda which records to deliver again."""

from collections.abc import Callable
from typing import Any


def response(event: dict[str, Any], source: str, has_failed: Callable[[Any], bool]) -> dict[str, Any]:
    """Return the response for a batch whose work is already done.

    Powertools' processor handles records one at a time, so it is used only to report the results.
    """
    # Slow to import, so on a cold start it loads after the sends and not before them.
    from aws_lambda_powertools.utilities.batch import BatchProcessor, EventType, process_partial_response

    def check(record: Any) -> None:
        if has_failed(record):
            raise RuntimeError("see the error logged for this record")

    processor = BatchProcessor(EventType(source), raise_on_entire_batch_failure=False)
    return dict(process_partial_response(event, check, processor))
