"""The list of destinations that may be in trouble, which the status reads even if they have nothing due.

Whoever pauses a destination, finds it failing, or ends one of its reminders as failed or unknown first writes its note.
The status removes the note once it finds no trouble. Passes never read this list, so a note costs a tick nothing.
"""

from contextlib import suppress
from datetime import datetime

from pynamodb.exceptions import DeleteError

from duework_core.runtime.services import Runtime
from duework_core.store.attributes import Instant
from duework_core.store.items import Item
from duework_core.store.wake_notes import minute_of, save_once


class TroubleNote(Item):
    KIND = "trouble"

    noted_at = Instant(attr_name="ua")

    @property
    def destination(self) -> str:
        return self.sk


def note(runtime: Runtime, destination: str, *, now: datetime) -> None:
    """Put a destination on the list, unless this process has already done so in this minute."""
    save_once(runtime, TroubleNote(TroubleNote.KIND, destination, noted_at=now), f"{destination}/{minute_of(now)}")


def read() -> list[TroubleNote]:
    """Read the whole list, with the latest trouble first."""
    found = (
        each for each in TroubleNote.query(TroubleNote.KIND, consistent_read=True) if isinstance(each, TroubleNote)
    )
    return sorted(found, key=lambda each: each.noted_at, reverse=True)


def remove(stale: TroubleNote) -> None:
    """Remove a note, unless it has been written again since it was read."""
    with suppress(DeleteError):
        stale.delete(TroubleNote.noted_at == stale.noted_at)
