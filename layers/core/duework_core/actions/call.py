"""One request to the API: who made it, and what it runs on."""

from dataclasses import dataclass
from datetime import datetime

from botocore.exceptions import BotoCoreError, ClientError
from pynamodb.exceptions import PynamoDBException

from duework_core.runtime.services import Runtime
from duework_core.store import entries
from duework_core.store.items import Entry
from duework_core.store.writes import LostRace


@dataclass(frozen=True)
class Call:
    runtime: Runtime
    actor: str
    traceparent: str | None = None

    def now(self) -> datetime:
        return self.runtime.now()

    def audit(self, action: str, **details: object) -> Entry:
        """Return an audit entry, to be saved in the same transaction as the change that it records."""
        return entries.audit(self.runtime, self.actor, action, now=self.now(), **details)


def is_transient(error: Exception) -> bool:
    """Say whether the store was busy or down, so that the same request may yet succeed."""
    return isinstance(error, LostRace | PynamoDBException | BotoCoreError | ClientError)
