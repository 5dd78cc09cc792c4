"""Waking owners, and handing off what they make."""

from datetime import datetime
from functools import partial
from typing import TypeVar

from duework_core.domain.times import after
from duework_core.runtime.services import Runtime
from duework_core.runtime.settings import TICK_SECONDS
from duework_core.sending import claims
from duework_core.store import table
from duework_core.store.owner import Change, Owner, Waker
from duework_core.store.table import LostRace, rereading

W = TypeVar("W", bound=Owner)


@rereading
def current(
    runtime: Runtime, kind: type[W], id: str, *, now: datetime, hops: int = 0, keep: claims.Keep | None = None
) -> W | None:
    """The owner as it stands at `now`, if there is one."""
    owner = table.get(runtime, kind, id)
    if owner is None:
        return None
    change = owner.current(runtime, now=now)
    claims.hand_off(runtime, change.made, hops=hops, keep=keep)
    return change.owner


def wake_each(runtime: Runtime, ripe: list[Waker], *, most: int, hops: int) -> list[Change[Waker]]:
    """One step of each. One that throws is put off, and stops no other."""
    changes = [change for change in runtime.threads.each(partial(_wake, runtime, most), ripe) if change]
    claims.hand_off(runtime, [reminder for change in changes for reminder in change.made], hops=hops)
    return changes


def _wake(runtime: Runtime, most: int, waker: Waker) -> Change[Waker] | None:
    try:
        return waker.wake(runtime, most=most, now=runtime.now())
    except LostRace:
        return None
    except Exception as error:
        runtime.report(f"{waker.KIND} failed", error, id=waker.id)
    later = waker.changed(wake_at=after(runtime.now(), TICK_SECONDS))
    claims.each_row(runtime, partial(table.commit, runtime), [later])
    return None
