"""The rules of a hold: what may change it, and when it warns."""

from collections.abc import Iterable
from datetime import datetime

from duework_core.domain import keys, states
from duework_core.domain.errors import Conflict
from duework_core.domain.times import after, stamp

MAX_REMINDERS = 1000  # in its life


def warning_times(expires_at: datetime, remind_before_seconds: list[int]) -> list[datetime]:
    return sorted({after(expires_at, -seconds) for seconds in remind_before_seconds})


def warning_key(id: str, position: int, number_floors: Iterable[tuple[int, int]]) -> str:
    """Return the key of a hold's nth warning. A restore adds a floor to the numbers of those that follow it."""
    floor = max((floor for made, floor in number_floors if made < position), default=0)
    return keys.hold_reminder_key(id, floor + position)


def check_held(state: str) -> None:
    if state != states.HELD:
        raise Conflict("reservation_not_held", f"The reservation is {state}.", state=state)


def check_confirmed(state: str) -> None:
    if state != states.CONFIRMED:
        detail = f"The reservation is {state}, and only a confirmed one can be released."
        raise Conflict("reservation_not_confirmed", detail, state=state)


def check_version(version: int, expected: int | None) -> None:
    if expected not in (None, version):
        detail = f"The reservation is at version {version}, not {expected}. Read it again."
        raise Conflict("version_conflict", detail, version=version)


def check_extension(expires_at: datetime, wanted: datetime) -> None:
    if wanted < expires_at:
        detail = f"expires_at must be no earlier than {stamp(expires_at)}. A PATCH can shorten a hold."
        raise Conflict("cannot_shorten", detail)


def check_reminder_count(count: int) -> None:
    if count > MAX_REMINDERS:
        raise Conflict("limit_reached", f"A reservation makes at most {MAX_REMINDERS} reminders in its life.")
