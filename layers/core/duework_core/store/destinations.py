"""What operators do to destinations."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from duework_core.channels import CHANNELS
from duework_core.channels.webhook import make_secret
from duework_core.domain import pacing, states
from duework_core.domain.errors import Conflict, NotFound, unreadable
from duework_core.domain.times import after, to_millis
from duework_core.runtime.services import Runtime
from duework_core.store import entries, hints, indexes, lanes, table
from duework_core.store.items import Item
from duework_core.store.lanes import Destination, Lanes
from duework_core.store.reminder import Reminder
from duework_core.store.table import LostRace, rereading

MOST_DESTINATIONS = 100
# A deleted destination keeps its lane, which every pass reads.
MOST_NAMES = 300
# Every tick queries every shard, and shards never shrink.
MOST_SHARDS = 400
MOST_SECRETS = 10
OVERLAP_SECONDS = 24 * 3600


@dataclass(frozen=True)
class Saved:
    destination: Destination
    created: bool = False
    secret: str | None = None  # if this set one


def require(known: Lanes, name: str) -> Destination:
    if name in known.damaged:
        raise unreadable("destination")
    destination = known.destinations.get(name)
    if destination is None or destination.deleted:
        raise NotFound(f"destination {name}")
    return destination


def signing_secrets(destination: Destination, now: datetime) -> list[str]:
    """Ids, newest first."""
    return [id for id, until in destination.secrets if until is None or to_millis(now) < until]


@rereading
def put(runtime: Runtime, name: str, actor: str, secret: str | None, *, now: datetime, **fields: Any) -> Saved:
    """With no channel, it only edits."""
    known = lanes.read(runtime)
    if "channel" not in fields:
        fields["channel"] = require(known, name).channel
    stored = known.destinations.get(name) or known.damaged.get(name)
    created = stored is None or bool(stored.deleted)
    if stored and stored.readable and not created and stored.channel != fields["channel"]:
        detail = f"Its reminders were checked for {stored.channel}. Create a destination under another name."
        raise Conflict("channel_conflict", detail)
    changed = stored or Destination(Destination.KIND, name)
    if created or not changed.created_at:
        changed = changed.changed(deleted=None, paused=None, created_at=now)
    changed = changed.changed(shards=max(changed.shards, pacing.shards_for(fields["rate_per_second"])), **fields)
    _check_room(known, changed, created=created)
    if not changed.secrets and CHANNELS[changed.channel].signs:
        secret = secret or make_secret()
    elif secret and secret == runtime.secrets.get(changed.secrets[0][0]):
        secret = None
    if stored and stored.readable and not changed.dirty and not secret:
        return Saved(stored)
    if "rate_per_second" in changed.dirty:
        hints.clear_bookings(name)
    what = sorted(changed.dirty & set(fields)) + (["secret"] if secret else [])
    details = {"destination": name, "rate_per_second": changed.rate_per_second, "changed": what}
    audit = entries.audit(runtime, actor, "destination.put", now=now, **details)
    # Every put moves this version, so two puts cannot both take the last place.
    every = known.every.changed(shards=max(known.every.shards, changed.shards))
    return Saved(_commit(runtime, changed, secret, now, every, audit), created, secret)


def _check_room(known: Lanes, destination: Destination, *, created: bool) -> None:
    if created and len(known.in_use()) >= MOST_DESTINATIONS:
        raise Conflict("limit_reached", f"A stack has at most {MOST_DESTINATIONS} destinations. Delete one.")
    if destination.version is None and len(known.destinations) >= MOST_NAMES:
        raise Conflict("limit_reached", f"A stack remembers {MOST_NAMES} names. Reuse a deleted one.")
    others = sum(each.shards for each in known.destinations.values() if each.name != destination.name)
    built_in = 2 * max(known.every.shards, destination.shards)
    if others + destination.shards + built_in > MOST_SHARDS:
        detail = f"That rate would take the stack past {MOST_SHARDS} shards. Choose a lower one."
        raise Conflict("limit_reached", detail)


@rereading
def rotate(runtime: Runtime, name: str, actor: str, secret: str, *, now: datetime) -> None:
    destination = require(lanes.read(runtime, [name]), name)
    if not destination.secrets:
        raise Conflict("no_secret", f"Only a webhook has a secret, and {name} is {destination.channel}.")
    if secret != runtime.secrets.get(destination.secrets[0][0]):
        audit = entries.audit(runtime, actor, "destination.rotate_secret", now=now, destination=name)
        _commit(runtime, destination, secret, now, audit)


def _commit(
    runtime: Runtime, destination: Destination, secret: str | None, now: datetime, *others: Item
) -> Destination:
    destination = destination.changed(updated_at=now)
    if secret is None:
        return table.commit(runtime, destination, *others)
    signing = signing_secrets(destination, now)
    if len(signing) >= MOST_SECRETS:
        raise Conflict("limit_reached", f"{MOST_SECRETS} secrets are signing. Each lapses a day after its rotation.")
    ends = to_millis(after(now, OVERLAP_SECONDS))
    kept = [[id, until or ends] for id, until in destination.secrets if id in signing]
    lapsed = [id for id, _ in destination.secrets if id not in signing]
    id = runtime.token() + runtime.token()
    runtime.secrets.put(id, secret)  # first, so that the table never names a secret that SSM lacks
    try:
        destination = table.commit(runtime, destination.changed(secrets=[[id, None], *kept]), *others)
    except LostRace:
        runtime.secrets.discard([id])
        raise
    runtime.secrets.discard(lapsed)
    return destination


@rereading
def delete(runtime: Runtime, name: str, actor: str, *, now: datetime) -> None:
    destination = require(lanes.read(runtime, [name]), name)
    if reminder := _first_unresolved(runtime, destination):
        detail = f"Unresolved reminders use it, such as {reminder.key!r}. Cancel them, or let them end."
        raise Conflict("destination_in_use", detail)
    emptied: dict[str, Any] = dict.fromkeys(destination.options) | {"secrets": [], "paused": None}
    deleted = destination.changed(deleted=True, updated_at=now, **emptied)
    table.commit(runtime, deleted, entries.audit(runtime, actor, "destination.delete", now=now, destination=name))
    runtime.secrets.discard([id for id, _ in destination.secrets])


def _first_unresolved(runtime: Runtime, destination: Destination) -> Reminder | None:
    for shard in range(destination.shards):
        for group in ("open", states.UNKNOWN):
            for row in indexes.oldest(destination.name, shard, group):
                for reminder in table.get_many(runtime, Reminder, [row.id]):
                    if reminder.state in states.UNRESOLVED:
                        return reminder
    return None


@rereading
def set_paused(runtime: Runtime, name: str | None, actor: str, *, paused: bool, now: datetime) -> None:
    """Resuming all lifts every pause, a single destination's too."""
    known = lanes.read(runtime)
    switch = require(known, name) if name else known.every
    if name and not paused and known.every.paused:
        raise Conflict("all_paused", "Every destination is paused. Resume without naming one.")
    if not paused:
        for each in [switch] if name else known.in_use():
            # What was booked before the pause has been put back, and would hold the seconds for nothing.
            if known.is_paused(each.name) and known.learned(each.name).booked:
                hints.clear_bookings(each.name)
            if each.paused and not name:
                table.commit(runtime, each.changed(paused=None))
    audit = entries.audit(runtime, actor, "pause" if paused else "resume", now=now, destination=name)
    table.commit(runtime, switch.changed(paused=paused or None), audit)
