"""Sending a destination's delivered reminders again. A replay is a new reminder with the first one's event."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from duework_core.actions import checks, cursors, responses, views
from duework_core.actions.call import Call
from duework_core.actions.cursors import Paging
from duework_core.actions.history import Period
from duework_core.channels.channel import Channel
from duework_core.domain import keys, numbers, states
from duework_core.domain.errors import Conflict, Invalid, unreadable
from duework_core.domain.reminders import why_not_replayed
from duework_core.domain.times import MILLISECOND, stamp
from duework_core.sending import claims, event
from duework_core.store import indexes, table
from duework_core.store.items import Entry
from duework_core.store.lanes import Lanes, read_lanes
from duework_core.store.record import Record
from duework_core.store.reminders import Reference, Reminder
from duework_core.store.writes import retry_lost_race, save


def replay(
    call: Call, key: str, destination: str, period: Period, paging: Paging, *, dry_run: bool
) -> responses.Replay:
    """Replay a page of a destination's history."""
    period.check()
    lanes = read_lanes(call.runtime, [destination])
    channel = checks.channel(lanes, destination)
    if not channel.reaches_a_program:
        raise Invalid("destination: a person cannot ignore a repeat, so name a webhook, a queue or the bus.")
    # Nothing that is due later than now can have been delivered.
    until = min(filter(None, [period.until, max(call.now(), period.since or call.now()) + MILLISECOND]))
    sources = indexes.of_destination(destination, period.since, until)
    candidates, next_cursor = cursors.page(("replay", key, destination, period), sources, paging)
    began_at = _begin(call, key, destination, period, dry_run=dry_run)
    page = _Page(call, key, lanes, channel, began_at, dry_run)
    found = [row for row in table.records(call.runtime, [row.pk for row in candidates]) if page.takes(row)]
    results = call.runtime.threads.each(page.replay_one, found)
    claims.hand_off(call.runtime, [each for each in results if isinstance(each, Reminder) and not dry_run], lanes)
    items = [
        responses.Replayed(id=first.id, key=first.key, due_at=first.due_at, replay_key=result.key)
        for first, result in zip(found, results, strict=True)
        if isinstance(first, Reminder) and isinstance(result, Reminder)
    ]
    left_out = Counter(each for each in results if isinstance(each, str))
    return responses.Replay(items=items, next_cursor=next_cursor, left_out=dict(left_out))


@retry_lost_race
def _begin(call: Call, key: str, destination: str, period: Period, *, dry_run: bool) -> datetime:
    """Record what this key replays, unless that is done. Return when it was first used."""
    times = {"since": period.since, "until": period.until}
    facts = {"destination": destination, **{name: stamp(at) for name, at in times.items() if at}}
    entry = Entry(f"replay#{key}", "replay#terms", ended_at=call.now(), facts=facts)
    earlier = table.read(Entry, entry.pk, entry.sk)
    if earlier is None or not table.is_live(call.runtime, earlier):
        if not dry_run:
            save(call.runtime, entry, call.audit("reminder.replay", replay=key, **facts))
        return entry.ended_at
    if not earlier.readable:
        raise unreadable("replay")
    if earlier.facts != facts:
        raise Conflict("key_conflict", "A different replay has this key. Repeat that request, or use a new key.")
    return earlier.ended_at


@dataclass(frozen=True)
class _Page:
    call: Call
    key: str
    lanes: Lanes
    channel: Channel
    began_at: datetime  # what was delivered later is left out, so that a repeat sends nothing more
    dry_run: bool

    def takes(self, row: Record) -> bool:
        """Leave out what this replay has made, and what went to an earlier destination of the name."""
        is_its_own = isinstance(row, Reminder) and row.key == keys.replay_key(self.key, _replayed_id(row))
        return not is_its_own and not self.lanes.was_replaced(row.destination, row)

    @retry_lost_race
    def replay_one(self, candidate: Record) -> Reminder | str:
        """Return a reminder's replay, which may have been made before, or else the reason that it has none."""
        runtime = self.call.runtime
        key = keys.replay_key(self.key, candidate.id)
        found = {row.pk: row for row in table.records(runtime, [candidate.pk, Reminder.pk_of_key(key)])}
        first = found.get(candidate.pk)
        made = found.get(Reminder.pk_of_key(key))
        if not (isinstance(first, Reminder) and first.readable):
            return "unreadable" if first else "purged"
        if isinstance(made, Reminder):
            return made if _replayed_id(made) == first.id else "key_taken"
        if reason := why_not_replayed(
            is_replay=first.replay_of is not None,
            was_delivered=first.state == states.DELIVERED and first.ended_at <= self.began_at,
            is_erased=first.erased_at is not None,
            has_content=views.has_content(self.call, first),
        ):
            return reason
        try:
            new = self._new_replay(first, key)
        except (Conflict, ValueError):  # its content is damaged
            return "unreadable"
        # The first names its replay in the same write, so an erasure either stops the copy or finds it.
        replayed = first.copy()
        replayed.replay_key = key
        return new if self.dry_run else save(runtime, new, replayed)

    def _new_replay(self, first: Reminder, key: str) -> Reminder:
        now = self.call.now()
        rendered, body = event.of(first, self.channel, views.content_of(self.call, first))
        new = Reminder.new(key, self.lanes, type=states.DUE, destination=first.destination, due_at=now, now=now)
        new.replay_of = Reference(id=first.id, key=first.key)
        new.repeats = first.repeats
        new.replay_key = first.replay_key
        new.subject = first.subject
        new.event_type = event.type_of(first)
        new.traceparent = first.traceparent
        new.content = numbers.dumps(rendered | {"body": body})
        return new


def _replayed_id(row: Reminder) -> str:
    return row.replay_of["id"] if row.replay_of else ""
