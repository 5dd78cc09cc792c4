"""The copy itself. It holds one page of rows at a time, and stores how far it has come after each."""

from collections.abc import Callable, Iterator
from datetime import datetime

from duework.restore.rows import Backup, is_rebuilt, with_changes, written_at
from duework.restore.storage import Row, Storage
from duework_core.domain.times import from_millis
from duework_core.store import opt_outs
from duework_core.store.destinations import EVERY_LANE, Destination, salvaged
from duework_core.store.earlier_formats import without_hints
from duework_core.store.items import MAIN, Entry
from duework_core.store.restores import ERASURES, Restore

# Each restore starts revisions and warning numbers this much higher. A timer that is put each second needs three years.
NUMBERS_PER_RESTORE = 100_000_000
# Beside the record of erasures, so that a second restore from the same backup knows of the first.
FLOORS = "restores/"


def copy(
    source: Storage, target: Storage, *, ran_until: datetime | None, by_default: datetime, now: Callable[[], datetime]
) -> Iterator[Restore]:
    """Copy a backup into an empty stack, or go on with such a copy. Yield the progress after each page.

    Without `ran_until`, it keeps the time that an earlier run stored, and a first run takes `by_default`.
    """
    if all(map(is_rebuilt, _rows(source))):
        raise ValueError(f"{source.name} has no rows of duework. Check its name.")
    old_stack_row = source.get(Destination.KIND, EVERY_LANE) or Destination.new(EVERY_LANE).serialize()
    floor = _next_floor(source, salvaged(Destination.from_raw_data(old_stack_row)))
    restore = _begun(source, target, by_default)
    restore.ran_until = ran_until or restore.ran_until
    _copy_secrets(source, target)
    target.put(restore.serialize())
    if restore.is_copied:
        yield restore
        return
    target.put_empty_objects(
        [*source.object_names(ERASURES), *source.object_names(opt_outs.RECORD), f"{FLOORS}{floor}"]
    )
    last_words = _last_opt_outs(target.object_names(opt_outs.RECORD))
    target.add([_restoring(old_stack_row, floor, has_opt_outs=bool(last_words))])
    if Destination.restoring.attr_name not in (target.get(Destination.KIND, EVERY_LANE) or {}):
        raise _used(target)  # since an earlier run, which stopped before it had set the switch
    target.add(last_words)  # before the backup's own, which may be out of date
    backup = Backup(source, _last_erasures(target.object_names(ERASURES)))
    while not restore.is_copied:
        rows, restore.cursor = source.page(restore.cursor)
        page_at = now()
        by_key = {(each["pk"]["S"], each["sk"]["S"]): each for row in rows for each in backup.restored(row, page_at)}
        target.add(list(by_key.values()))
        restore.backup_at = max([restore.backup_at, *map(written_at, rows)])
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


def _begun(source: Storage, target: Storage, ran_until: datetime) -> Restore:
    """Return the progress of this copy. Raise unless the target is empty, or has a copy of this very source."""
    if stored := target.get(Restore.KIND, MAIN):
        restore = Restore.from_raw_data(stored)
        if restore.source != source.name:
            raise ValueError(f"{target.name} already has a restore of {restore.source}. Copy into an empty stack.")
        return restore
    if any(not is_rebuilt(row) and row["pk"]["S"] != Entry.AUDIT for row in _rows(target)):
        raise _used(target)
    return Restore(Restore.KIND, MAIN, source=source.name, ran_until=ran_until)


def _used(target: Storage) -> ValueError:
    return ValueError(f"{target.name} has been used, and a backup must not be mixed with it. Copy into an empty stack.")


def _copy_secrets(source: Storage, target: Storage) -> None:
    wanted = source.secrets()
    present = target.secrets()
    for name, value in wanted.items():
        if name not in present:
            target.put_secret(name, value)
        elif present[name] != value:
            raise ValueError(f"The new stack already has another {name} for its secrets. Copy into an empty stack.")


def _next_floor(source: Storage, old_stack_row: Destination) -> int:
    floors = [int(name.removeprefix(FLOORS)) for name in source.object_names(FLOORS)]
    return max([*floors, old_stack_row.number_floor or 0]) + NUMBERS_PER_RESTORE


def _restoring(row: Row, floor: int, *, has_opt_outs: bool) -> Row:
    """Return the stack's own row with the switch set. It is written before any other, so nothing runs by itself."""
    switched = salvaged(Destination.from_raw_data(row)).copy()
    switched.restoring = True
    switched.number_floor = floor
    switched.ran_until = None
    switched.has_opt_outs = switched.has_opt_outs or has_opt_outs or None
    switched.version = switched.version or 1
    return with_changes(without_hints(row), switched)


def _last_opt_outs(names: Iterator[str]) -> list[Row]:
    changes = sorted(map(opt_outs.OptOut.from_record_name, names), key=lambda each: each.changed_at)
    return [each.serialize() for each in {(each.pk, each.sk): each for each in changes}.values()]


def _last_erasures(names: Iterator[str]) -> dict[str, datetime]:
    lines = (name.removeprefix(ERASURES).split("/") for name in names)
    return {id: from_millis(millis) for id, millis in sorted((id, int(millis)) for id, millis in lines)}
