from dataclasses import dataclass
from datetime import datetime
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError
from pynamodb.exceptions import PynamoDBException

from duework_core.runtime.services import Runtime
from duework_core.store.table import LostRace

# A record as a caller sees it.
View = dict[str, Any]


@dataclass(frozen=True)
class Call:
    runtime: Runtime
    actor: str

    def now(self) -> datetime:
        return self.runtime.now()


def is_transient(error: Exception) -> bool:
    """Whether the store was busy or down, so that the same request may yet succeed."""
    return isinstance(error, LostRace | PynamoDBException | BotoCoreError | ClientError)
