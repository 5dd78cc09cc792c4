"""Collects metrics, and describes errors in a form that is safe to log."""

import json
import threading
import traceback
from collections import defaultdict
from collections.abc import Callable
from pathlib import PurePath

from aws_lambda_powertools.metrics import EphemeralMetrics, MetricUnit

NAMESPACE = "duework"

# Every metric of a stack. CloudWatch bills for each series, so no name that a caller chooses becomes a dimension.
METRICS = {
    "OldestDueAge": MetricUnit.Seconds,
    "DueCount": MetricUnit.Count,
    "UnknownWaiting": MetricUnit.Count,
    "Lateness": MetricUnit.Seconds,
    "LeaseAge": MetricUnit.Seconds,
    "RetryAge": MetricUnit.Seconds,
    "SendsPerKey": MetricUnit.Count,
    "Attempts": MetricUnit.Count,
    "Delivered": MetricUnit.Count,
    "RetriesThrottled": MetricUnit.Count,
    "RetriesRejected": MetricUnit.Count,
    "UnknownOutcomes": MetricUnit.Count,
    "TerminalFailures": MetricUnit.Count,
    "FailedNotices": MetricUnit.Count,
    "ClaimConflicts": MetricUnit.Count,
    "TransitionConflicts": MetricUnit.Count,
    "LeaseExpirations": MetricUnit.Count,
    "Errors": MetricUnit.Count,
    "Purged": MetricUnit.Count,
    "PurgeFailures": MetricUnit.Count,
    "PurgeSilent": MetricUnit.Count,
    "ArchiveLookupFailures": MetricUnit.Count,
}


class Meter:
    """Aggregates one value for each metric across threads, since Powertools' Metrics is not thread-safe."""

    def __init__(self, stack: str, write: Callable[[str], object]) -> None:
        self._stack = stack
        self._write = write
        self._lock = threading.Lock()
        self._values: dict[str, float] = defaultdict(int)

    def count(self, name: str, number: int = 1) -> None:
        with self._lock:
            if number:
                self._values[name] += number

    def peak(self, name: str, value: float) -> None:
        """Record a value, keeping only the highest since the last flush."""
        with self._lock:
            self._values[name] = max(self._values[name], value)

    def flush(self) -> None:
        with self._lock:
            values = self._values
            self._values = defaultdict(int)
        if values:
            metrics = EphemeralMetrics(namespace=NAMESPACE, service=self._stack)
            for name, value in values.items():
                metrics.add_metric(name, METRICS[name], value)
            self._write(json.dumps(metrics.serialize_metric_set()))


def aws_code(error: BaseException) -> str | None:
    """Return the AWS error code of a botocore or PynamoDB error, if it has one.

    PynamoDB's own cause_response_code raises on a timeout, whose response is None.
    """
    response = getattr(getattr(error, "cause", None) or error, "response", None) or {}
    code: str | None = response.get("Error", {}).get("Code")
    return code


def describe(error: BaseException) -> dict[str, object]:
    """Return an error's type, AWS code and stack, for the log. Its message is left out, since it can quote content."""
    cause = getattr(error, "cause", None) or error
    frames = traceback.extract_tb(error.__traceback__)
    return {
        "error": type(cause).__name__,
        "aws_code": aws_code(error),
        "stack": [f"{PurePath(frame.filename).name}:{frame.lineno} {frame.name}" for frame in frames],
    }
