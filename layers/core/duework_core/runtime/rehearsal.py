"""What a dry run would have written."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Rehearsal:
    """Saves come here in place of the table, and reads of records look here first."""

    records: dict[str, Any] = field(default_factory=dict)  # by pk, as each would be stored
    new_pks: set[str] = field(default_factory=set)
    updates: list[Any] = field(default_factory=list)
