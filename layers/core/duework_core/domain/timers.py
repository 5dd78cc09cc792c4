"""A timer's steps, the order of its caller's requests, and which steps a change keeps."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime

from duework_core.domain import steps
from duework_core.domain.errors import Conflict

MAX_STEPS = 10


@dataclass(frozen=True)
class StepSpec:
    """A step as its caller describes it, apart from its content."""

    name: str
    offset_seconds: int = 0
    destination: str | None = None  # if it is not the timer's


@dataclass(frozen=True)
class Step:
    spec: StepSpec
    due_at: datetime
    key: str | None = None  # of its reminder, unless it was skipped


@dataclass(frozen=True)
class Numbered:
    """A request's position in its caller's order, if it has one."""

    sequence: int | None
    fingerprint: str | None


def is_repeat(stored: Numbered, asked: Numbered) -> bool:
    """Say whether a request is the stored one again. Raise if it is out of date, or reuses the stored sequence."""
    if asked.sequence is None or stored.sequence is None or asked.sequence > stored.sequence:
        return False
    if asked.sequence < stored.sequence:
        detail = f"The timer is at sequence {stored.sequence}, so {asked.sequence} is out of date. Nothing was changed."
        raise Conflict("stale_sequence", detail, sequence=stored.sequence)
    if asked.fingerprint != stored.fingerprint:
        detail = f"Another request had the sequence {stored.sequence}. Give each change a higher one."
        raise Conflict("sequence_conflict", detail, sequence=stored.sequence)
    return True


def plan_steps(
    wanted: list[Step], earlier: list[Step], statuses: Mapping[str, steps.Status], *, at: datetime, now: datetime
) -> list[tuple[Step, steps.Fate]]:
    """Decide what becomes of each wanted step. One that keeps its reminder comes back with that reminder's key.

    `statuses` has those of the earlier steps' reminders, by key. One that is missing ended so long ago that it has
    been purged.
    """
    earlier_keys = {(step.spec.name, step.due_at): step.key for step in earlier}
    planned = []
    for step in wanted:
        key = earlier_keys.get((step.spec.name, step.due_at))
        fate = steps.fate(step.due_at, at, statuses.get(key, "spent") if key else "none", now=now)
        planned.append((replace(step, key=key if fate == "keep" else None), fate))
    return planned
