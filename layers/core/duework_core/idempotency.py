"""Powertools idempotency around the send, so that a success survives the worker that saw it."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from aws_lambda_powertools.utilities.idempotency import DynamoDBPersistenceLayer, IdempotencyConfig, idempotent_function
from aws_lambda_powertools.utilities.idempotency.exceptions import (
    IdempotencyAlreadyInProgressError,
    IdempotencyInconsistentStateError,
    IdempotencyPersistenceLayerError,
)

from duework_core.domain.outcomes import Result
from duework_core.domain.times import to_millis
from duework_core.runtime import Runtime
from duework_core.store.items import Reminder

KEY_PREFIX = "send"


class _NotDelivered(Exception):
    """Powertools would store any returned value as a success."""


@lru_cache(maxsize=1)
def _store(runtime: Runtime) -> DynamoDBPersistenceLayer:
    """Only one: each new layer adds a handler to the client, and so lengthens every later request."""
    return DynamoDBPersistenceLayer(runtime.settings.idempotency_table, boto3_client=runtime.aws.client("dynamodb"))


class SendOnce:
    """One for each invocation, made before its threads start."""

    def __init__(self, runtime: Runtime, context: Any) -> None:
        self._runtime = runtime
        self._config = IdempotencyConfig(
            expires_after_seconds=2 * runtime.settings.retry_max_seconds + 86400, raise_on_no_idempotency_key=True
        )
        self._config.register_lambda_context(context)
        self._store = _store(runtime)
        self._store.configure(self._config, key_prefix=KEY_PREFIX)

    def run(self, lease: Reminder, send: Callable[[], Result | None]) -> Result | None:
        """Call `send` unless a success is stored for this reminder. None if nothing was sent or learned."""
        captured: Result | None = None  # outside the decorator, which can fail after a good send

        def deliver(reminder: dict[str, object]) -> str:
            nonlocal captured
            captured = send()
            if captured is None or captured.outcome != "delivered":
                raise _NotDelivered
            return captured.outcome

        once = idempotent_function(
            deliver,
            data_keyword_argument="reminder",
            persistence_store=self._store,
            config=self._config,
            key_prefix=KEY_PREFIX,
        )
        try:
            # A key can be used again once its outcome is gone, so the id alone does not name the reminder.
            once(reminder={"id": lease.id, "created_at": to_millis(lease.created_at)})
            return captured or Result("delivered")
        except (_NotDelivered, IdempotencyAlreadyInProgressError, IdempotencyInconsistentStateError):
            return captured
        except IdempotencyPersistenceLayerError as error:
            self._runtime.report("the idempotency table failed", error, id=lease.id)
            return captured
