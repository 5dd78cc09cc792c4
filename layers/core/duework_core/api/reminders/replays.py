"""Sending a destination's delivered reminders again. A replay is a new reminder with the first one's event."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from aws_lambda_powertools.event_handler.api_gateway import Router

from duework_core.api import checks, pages
from duework_core.api.call import Call, current
from duework_core.api.reminders import effects
from duework_core.api.views import content_of, has_content, show
from duework_core.channels.channel import Channel
from duework_core.domain import keys, numbers, states
from duework_core.domain.errors import Conflict, Invalid
from duework_core.domain.reminders import why_not_replayed
from duework_core.domain.times import MILLISECOND
from duework_core.models import reminders as models
from duework_core.sending import claims, event
from duework_core.store import indexes, lookups, table
from duework_core.store.items import Damaged, Entry
from duework_core.store.lanes import Lanes, read_lanes
from duework_core.store.record import Record
from duework_core.store.reminders import Reference, Reminder
from duework_core.store.writes import retry_lost_race, save

router = Router()


@router.post("/v1/reminders/replay")
def replay_reminders(body: models.NewReplay) -> models.Replay:
    """Send a page of a destination's delivered reminders again, each with its first body and id."""
    call = current.get()
    runtime = call.runtime
    checks.check_period(body.since, body.until)
    lanes = read_lanes(runtime, [body.destination])
    channel = checks.channel(lanes, body.destination)
    if not channel.reaches_a_program:
        raise Invalid("destination: a person cannot ignore a repeat, so name a webhook, a queue or the bus.")
    # Nothing that is due later than now can have been delivered.
    until = min(filter(None, [body.until, max(call.now(), body.since or call.now()) + MILLISECOND]))
    if body.keys is None:
        sources = indexes.of_destination(body.destination, body.since, until)
        candidates, position = pages.read(sources, pages.start(body.cursor), body.limit)
        pks = [row.pk for row in candidates]
    else:
        named = (row for row in lookups.reminders_by_key(runtime, body.keys) if row.destination == body.destination)
        pks = [row.pk for row in named if (body.since or row.due_at) <= row.due_at < until]
        position = None
    page = _Page(call, body.key, lanes, channel, _begin(call, body), body.dry_run)
    found = list(filter(page.takes, table.records_even_damaged(runtime, pks)))
    results = runtime.threads.each(page.replay_one, found)
    replays = [each for each in results if isinstance(each, Reminder)]
    claims.hand_off(runtime, [] if body.dry_run else replays, lanes)
    pairs = zip(found, results, strict=True)
    return models.Replay(
        items=[
            show(models.Replayed, first, replay_key=made.key) for first, made in pairs if isinstance(made, Reminder)
        ],
        next_cursor=pages.cursor(position),
        left_out=Counter(each for each in results if isinstance(each, str)),
        effects=[page.effect(each) for each in replays] if body.dry_run else None,
    )


@retry_lost_race
def _begin(call: Call, body: models.NewReplay) -> datetime:
    """Record what this key replays, unless that is done. Return when it was first used."""
    facts = body.model_dump(mode="json", include={"destination", "since", "until"}, exclude_none=True)
    entry = Entry(f"replay#{body.key}", "replay#terms", ended_at=call.now(), facts=facts)
    earlier = table.read(Entry, entry.pk, entry.sk)
    if earlier is None or not table.is_live(call.runtime, earlier):
        if not body.dry_run:
            save(call.runtime, entry, call.audit("reminder.replay", replay=body.key, **facts))
        return entry.ended_at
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

    def takes(self, row: Record | Damaged) -> bool:
        """Leave out what this replay has made, and what went to an earlier destination of the name."""
        if not isinstance(row, Reminder):
            return True
        is_its_own = row.key == keys.replay_key(self.key, _replayed_id(row))
        return not is_its_own and not self.lanes.was_replaced(row.destination, row)

    def effect(self, replay: Reminder) -> str:
        if replay.version is not None:
            return "This key has replayed it already."
        return effects.of_sending(self.call, replay, self.lanes, self.call.now())

    @retry_lost_race
    def replay_one(self, candidate: Record | Damaged) -> Reminder | str:
        """Return a reminder's replay, which may have been made before, or else the reason that it has none."""
        runtime = self.call.runtime
        key = keys.replay_key(self.key, candidate.id)
        found = {row.pk: row for row in table.records_even_damaged(runtime, [candidate.pk, Reminder.pk_of_key(key)])}
        first = found.get(candidate.pk)
        made = found.get(Reminder.pk_of_key(key))
        if not isinstance(first, Reminder):
            return "unreadable" if first else "purged"
        if made:
            return made if isinstance(made, Reminder) and _replayed_id(made) == first.id else "key_taken"
        if reason := why_not_replayed(
            is_replay=first.replay_of is not None,
            was_delivered=first.state == states.DELIVERED and first.ended_at <= self.began_at,
            is_erased=first.erased_at is not None,
            has_content=has_content(self.call, first),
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
        rendered, body = event.of(first, self.channel, content_of(self.call, first))
        new = Reminder.new(key, self.lanes, type=states.DUE, destination=first.destination, due_at=now, now=now)
        new.replay_of = Reference(id=first.id, key=first.key)
        new.repeats = first.repeats
        new.replay_key = first.replay_key
        new.subject = first.subject
        new.is_to_person = first.is_to_person
        new.timezone = first.timezone
        new.timer_calendar = first.timer_calendar
        new.event_type = event.type_of(first)
        new.traceparent = first.traceparent
        new.content = numbers.dumps(rendered | {"body": body})
        return new


def _replayed_id(row: Reminder) -> str:
    return row.replay_of["id"] if row.replay_of else ""
