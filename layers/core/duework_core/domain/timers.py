"""What a timer's caller asks for, and what becomes of each step when that changes."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from duework_core.domain import states
from duework_core.domain.errors import Conflict

MAX_STEPS = 10

Fate = Literal["keep", "make", "skip"]


@dataclass(frozen=True)
class Numbered:
    """A request's place in its caller's order, if it has one."""

    sequence: int | None
    fingerprint: str | None


def is_repeat(stored: Numbered, asked: Numbered) -> bool:
    """Raises unless the request is the stored one again, or comes after it."""
    if asked.sequence is None or stored.sequence is None or asked.sequence > stored.sequence:
        return False
    if asked.sequence < stored.sequence:
        detail = f"The timer is at sequence {stored.sequence}, so {asked.sequence} is out of date. Nothing was changed."
        raise Conflict("stale_sequence", detail, sequence=stored.sequence)
    if asked.fingerprint != stored.fingerprint:
        detail = f"Another request had the sequence {stored.sequence}. Give each change a higher one."
        raise Conflict("sequence_conflict", detail, sequence=stored.sequence)
    return True


@dataclass(frozen=True)
class Standing:
    """The reminder that a step already has for the same time."""

    state: str
    reason: str | None = None
    started: bool = False
    maybe_sent: bool = False


def fate(due_at: datetime, at: datetime, standing: Standing | None, *, now: datetime) -> Fate:
    is_past_warning = due_at < at and due_at < now
    if standing is None:
        return "skip" if is_past_warning else "make"
    if standing.state in states.OPEN and not standing.started:
        return "make"  # however late it is: it was owed, and a change that leaves its time alone must not lose it
    if standing.reason == "timer_cancelled" and not standing.maybe_sent:
        return "skip" if is_past_warning else "make"
    return "keep"
