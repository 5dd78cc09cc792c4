"""What each row of a backup becomes in the restored stack."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from duework.restore.storage import Row, Storage
from duework_core.domain import states
from duework_core.domain.retention import Retention
from duework_core.domain.times import END_OF_TIME, from_millis, to_millis
from duework_core.store import earlier_formats, restores, wake_notes
from duework_core.store import reminder_transitions as transitions
from duework_core.store.destinations import EVERY_LANE, Destination
from duework_core.store.hints import TickState
from duework_core.store.items import MAIN, ContentItem, Damaged, Item, Marker, Shard, lane_of
from duework_core.store.record import Record
from duework_core.store.reminders import Reminder
from duework_core.store.reservations import Reservation
from duework_core.store.rules import Rule
from duework_core.store.timers import Timer
from duework_core.store.wake_notes import WakeNote

# A stale circuit breaker or count would delay the first hours, so the new stack learns these afresh.
_REBUILT = {"learned", "wake", "follow-up", "permits", "refusals", "canary", restores.Restore.KIND}
_RECORDS: dict[str, type[Record]] = {kind.KIND: kind for kind in (Reminder, Reservation, Rule, Timer)}
_ACTOR = "restore"
_TICK = TickState.of(EVERY_LANE)
_LONGEST = Retention(
    *[timedelta(days=3650)] * 3
)  # the copy does not know the stack's own, and a stale link is harmless


def is_rebuilt(row: Row) -> bool:
    return row["pk"]["S"].partition("#")[0] in _REBUILT


def written_at(row: Row) -> datetime:
    """Return when a row was last written, or EPOCH. The tick's own row tells the time of an idle stack."""
    is_tick = (row["pk"]["S"], row["sk"]["S"]) == (_TICK.pk, _TICK.sk)
    millis = row.get((TickState.last_pass_at if is_tick else Record.updated_at).attr_name, {}).get("N", "")
    return from_millis(int(millis) if millis.isdigit() and int(millis) < to_millis(END_OF_TIME) else 0)


def with_changes(row: Row, changed: Item) -> Row:
    """Return a row with what its parsed copy has changed. Attributes that this release does not know are kept."""
    names = {changed.get_attributes()[name].attr_name for name in changed.changed_fields}
    values = changed.serialize(null_check=False)
    return {name: value for name, value in row.items() if name not in names} | {
        name: values[name] for name in names & values.keys()
    }


@dataclass(frozen=True)
class Backup:
    storage: Storage
    erasures: dict[str, datetime]  # the time of the last one, by `restores.erasure_id`

    def restored(self, row: Row, now: datetime) -> list[Row]:
        """Return the rows to write for one of the backup's."""
        key = row["pk"]["S"], row["sk"]["S"]
        is_content = key[1] == ContentItem.SK and key[0] != Destination.KIND
        # The copy begins with the stack's own row, and content goes only with its record.
        if is_rebuilt(row) or key == (Destination.KIND, EVERY_LANE) or is_content:
            return []
        if key[0] == Destination.KIND:
            return [earlier_formats.without_hints(row)]
        if key[1] != MAIN or not (kind := _RECORDS.get(key[0].partition("#")[0])):
            return [row]
        stored = kind.from_raw_data(row)
        item = stored.salvaged(kind) if isinstance(stored, Damaged) else stored
        if isinstance(stored, Reminder) and stored.state in states.OPEN:
            row = row | {Reminder.from_restore.attr_name: {"BOOL": True}}
            if stored.is_pending and stored.was_deferred_to(stored.next_attempt_at):
                row = with_changes(row, item := _undeferred(stored))
        if erased_at := self._erased_at(item):
            item = item.erased(erased_at) if isinstance(stored, Damaged) else _erased(item, erased_at)
            row = with_changes(row, item)
            row.pop(Record.content.attr_name, None)  # even if it was too damaged to be parsed
        others = [self.storage.get(item.pk, ContentItem.SK)] if item.content_apart else []
        if isinstance(stored, Reservation) and stored.earlier_row:
            others += [link.serialize() for link in stored.links(_LONGEST)]
        if "ended_at" in item.changed_fields:
            others.append(Marker.of(item, item.ended_at).serialize())
        if (partition := item.open_key or item.due_key) and item.shard is not None:
            at = max(item.open_at or item.wake_at or now, now)
            others.append(WakeNote.of(Shard(lane_of(partition), item.shard), wake_notes.minute_of(at)).serialize())
        return [*filter(None, others), row]

    def _erased_at(self, record: Record) -> datetime | None:
        """Return when the record was erased, if that was after the backup."""
        names: list[tuple[str, str | None]] = [("subject", record.subject), ("destination", record.destination)]
        copy = record
        # A fallback or a replay has the content of the reminder that it was made from.
        while self.erasures and isinstance(copy, Reminder) and (first := copy.fallback_for or copy.replay_of):
            if not (isinstance(first, dict) and (row := self.storage.get(Reminder.pk_of(first.get("id", "")), MAIN))):
                break
            copy = Reminder.from_raw_data(row)
            names.append(("destination", copy.destination))
        times = (self.erasures.get(restores.erasure_id(kind, name)) for kind, name in names if name)
        at = max(filter(None, times), default=None)
        # An owner can be put again after an erasure, and then has new content.
        made_at = record.created_at if isinstance(record, Reminder) else record.updated_at
        return at if at and not record.erased_at and (made_at or at) <= at else None


def _undeferred(reminder: Reminder) -> Reminder:
    """Make one that waits for its window due again, since the finish looks only at what is due."""
    row = reminder.copy()
    row.next_attempt_at = row.wake_at = row.opened_at = max(reminder.due_at, reminder.updated_at)
    row.derive()
    return row


def _erased(record: Record, at: datetime) -> Record:
    row = _ended(record.erased(at), at)
    row.derive()
    return row


def _ended(record: Record, at: datetime) -> Record:
    """End a record as its erasure did. A hold is left to the finish, since its end also changes its pools."""
    match record:
        case Timer() if record.is_open:
            return record.cancelled(_ACTOR, {step.key for step in record.steps if step.key and step.due_at > at}, at)
        case Rule() if record.is_open:
            return record.deleted(record.next_at, at)
        case Reminder() if record.timer_name and record.is_waiting and record.due_at > at:
            return transitions.suppress(record, "timer_cancelled", _ACTOR, now=at)
        case Reminder() if record.state in states.UNRESOLVED and not (record.is_notice or record.is_report):
            record.maybe_sent = record.maybe_sent or record.due_at <= at or None
            return transitions.cancel(record, _ACTOR, now=at)
    return record
