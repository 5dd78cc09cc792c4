"""Powertools idempotency around the send, so that a success survives the worker that saw it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from aws_lambda_powertools.utilities.idempotency import DynamoDBPersistenceLayer, IdempotencyConfig, idempotent_function
from aws_lambda_powertools.utilities.idempotency.exceptions import (
    IdempotencyAlreadyInProgressError,
    IdempotencyInconsistentStateError,
    IdempotencyPersistenceLayerError,
)

from duework_core.domain.outcomes import Result
from duework_core.domain.times import to_millis
from duework_core.runtime.services import Runtime
from duework_core.store import binding
from duework_core.store.reminders import Reminder

KEY_PREFIX = "send"


@dataclass(frozen=True)
class Answered:
    result: Result
    seconds: float = 0  # that the provider took
    was_asked: bool = False


@dataclass(frozen=True)
class Later:
    """Nothing was sent, so the reminder is to be tried again with no attempt spent."""

    wait_seconds: float = 0


class _NotDelivered(Exception):
    """Raised inside the idempotent function, since Powertools would store any returned value as a success."""


@cache
def _store(client: Any, table: str, expires_after_seconds: int) -> DynamoDBPersistenceLayer:
    """Build the persistence layer once. Each new one adds a handler to the client, which slows every request."""
    store = DynamoDBPersistenceLayer(table, boto3_client=client)
    store.configure(_config(expires_after_seconds), key_prefix=KEY_PREFIX)
    return store


def _config(expires_after_seconds: int) -> IdempotencyConfig:
    return IdempotencyConfig(expires_after_seconds=expires_after_seconds, raise_on_no_idempotency_key=True)


class SendOnce:
    """Runs sends under Powertools' idempotency. Make one for each invocation, before its threads start."""

    def __init__(self, runtime: Runtime, context: Any) -> None:
        settings = runtime.settings
        expires_after_seconds = 2 * settings.retry_max_seconds + 86400
        self._runtime = runtime
        self._config = _config(expires_after_seconds)
        self._config.register_lambda_context(context)
        self._store = _store(binding.connection().client, settings.idempotency_table, expires_after_seconds)

    def run(self, lease: Reminder, send: Callable[[], Answered | Later]) -> Answered | Later:
        """Call `send` unless a success is stored for this reminder."""
        captured: list[Answered | Later] = []  # outside the decorator, which can fail after a good send

        @idempotent_function(
            data_keyword_argument="reminder", persistence_store=self._store, config=self._config, key_prefix=KEY_PREFIX
        )  # type: ignore[untyped-decorator]
        def deliver(reminder: dict[str, object]) -> str:
            captured.append(sent := send())
            if isinstance(sent, Later) or sent.result.outcome != "delivered":
                raise _NotDelivered
            return sent.result.outcome

        try:
            # A key can be used again once its outcome is gone, so the id alone does not name the reminder.
            deliver(reminder={"id": lease.id, "created_at": to_millis(lease.created_at)})
            return captured[0] if captured else Answered(Result("delivered"))
        except (_NotDelivered, IdempotencyAlreadyInProgressError, IdempotencyInconsistentStateError):
            pass
        except Exception as error:
            if not captured and not isinstance(error, IdempotencyPersistenceLayerError):
                raise
            self._runtime.report("the idempotency table failed", error, id=lease.id)
        # After one timeout, any record that is in progress has lapsed.
        return captured[0] if captured else Later(self._runtime.settings.function_timeout_seconds)
