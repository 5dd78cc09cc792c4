"""The copy itself. It holds one page of rows at a time, and stores how far it has come after each."""

from collections.abc import Callable, Iterator
from datetime import datetime

from duework.restore.rows import Backup, is_rebuilt, with_changes
from duework.restore.storage import Row, Storage
from duework_core.domain.times import from_millis
from duework_core.store.destinations import EVERY_LANE, Destination
from duework_core.store.items import MAIN, Entry
from duework_core.store.restores import ERASURES, Restore

# Each restore starts revisions and warning numbers this much higher. A timer that is put each second needs three years.
NUMBERS_PER_RESTORE = 100_000_000
# Beside the record of erasures, so that a second restore from the same backup knows of the first.
FLOORS = "restores/"


def copy(
    source: Storage, target: Storage, *, ran_until: datetime | None, now: Callable[[], datetime]
) -> Iterator[Restore]:
    """Copy a backup into an empty stack, or go on with such a copy. Yield the progress after each page.

    `ran_until` is by default the time at which the copy first began.
    """
    old_stack_row = source.get(Destination.KIND, EVERY_LANE)
    if not any(not is_rebuilt(row) for row in _rows(source)):
        raise ValueError(f"{source.name} has no rows of duework. Check its name.")
    restore = _begun(source, target, now())
    restore.ran_until = ran_until or restore.ran_until
    if not restore.is_copied:
        _copy_secrets(source, target)
    target.put(restore.serialize())
    if restore.is_copied:
        yield restore
        return
    erasure_names = list(source.object_names(ERASURES))
    floor = _next_floor(source, Destination.from_raw_data(old_stack_row) if old_stack_row else None)
    target.put_empty_objects([*erasure_names, f"{FLOORS}{floor}"])
    target.add([_restoring(old_stack_row or Destination.new(EVERY_LANE).serialize(), floor)])
    backup = Backup(source, _last_erasures(erasure_names))
    while not restore.is_copied:
        rows, restore.cursor = source.page(restore.cursor)
        page_at = now()
        by_key = {(each["pk"]["S"], each["sk"]["S"]): each for row in rows for each in backup.restored(row, page_at)}
        target.add(list(by_key.values()))
        restore.row_count += len(rows)
        restore.is_copied = restore.cursor is None or None
        target.put(restore.serialize())
        yield restore


def _rows(storage: Storage) -> Iterator[Row]:
    rows, cursor = storage.page(None)
    yield from rows
    while cursor:
        rows, cursor = storage.page(cursor)
        yield from rows


def _begun(source: Storage, target: Storage, now: datetime) -> Restore:
    """Return the progress of this copy. Raise unless the target is empty, or has a copy of this very source."""
    if stored := target.get(Restore.KIND, MAIN):
        restore = Restore.from_raw_data(stored)
        if restore.source != source.name:
            raise ValueError(f"{target.name} already has a restore of {restore.source}. Copy into an empty stack.")
        return restore
    if any(not is_rebuilt(row) and row["pk"]["S"] != Entry.AUDIT for row in _rows(target)):
        raise ValueError(
            f"{target.name} has been used, and a backup must not be mixed with it. Copy into an empty stack."
        )
    return Restore(Restore.KIND, MAIN, source=source.name, ran_until=now)


def _copy_secrets(source: Storage, target: Storage) -> None:
    wanted, present = source.secrets(), target.secrets()
    for name, value in wanted.items():
        if name not in present:
            target.put_secret(name, value)
        elif present[name] != value:
            raise ValueError(f"The new stack already has another {name} for its secrets. Copy into an empty stack.")


def _next_floor(source: Storage, old_stack_row: Destination | None) -> int:
    floors = [int(name.removeprefix(FLOORS)) for name in source.object_names(FLOORS)]
    return max([*floors, (old_stack_row and old_stack_row.number_floor) or 0]) + NUMBERS_PER_RESTORE


def _restoring(row: Row, floor: int) -> Row:
    """Return the stack's own row with the switch set. It is written before any other, so nothing runs by itself."""
    switched = Destination.from_raw_data(row).copy()
    switched.restoring, switched.number_floor, switched.last_pass_at = True, floor, None
    switched.version = switched.version or 1
    return with_changes(row, switched)


def _last_erasures(names: list[str]) -> dict[str, datetime]:
    lines = (name.removeprefix(ERASURES).split("/") for name in names)
    return {id: from_millis(millis) for id, millis in sorted((id, int(millis)) for id, millis in lines)}
