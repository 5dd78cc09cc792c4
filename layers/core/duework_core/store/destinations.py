"""What operators do to destinations."""

import base64
import os
from datetime import datetime
from typing import Any

from duework_core.domain import pacing, states
from duework_core.domain.problems import conflict, not_found
from duework_core.domain.times import after, to_millis
from duework_core.store import entries, indexes, lanes
from duework_core.store.items import Lane, Reminder
from duework_core.store.lanes import Lanes
from duework_core.store.secrets import Secrets
from duework_core.store.table import Conflict, Table, rereading

MOST_DESTINATIONS = 100
# A deleted destination keeps its lane, which every pass reads.
MOST_NAMES = 300
# Every tick queries every shard, and shards never shrink.
MOST_SHARDS = 400
MOST_SECRETS = 10
OVERLAP_SECONDS = 24 * 3600


def require(known: Lanes, name: str) -> Lane:
    lane = known.destinations.get(name)
    if lane is None or lane.deleted:
        raise not_found(f"destination {name}")
    return lane


def signing_secrets(lane: Lane, now: datetime) -> list[str]:
    """Ids, newest first."""
    return [id for id, until in lane.secrets if until is None or to_millis(now) < until]


def make_secret() -> str:
    return "whsec_" + base64.b64encode(os.urandom(32)).decode()


@rereading
def put(
    table: Table, secrets: Secrets, name: str, actor: str, secret: str | None, *, now: datetime, **fields: Any
) -> tuple[Lane, bool, str | None]:
    """The destination, whether it is new, and any secret that was set. With no channel, it only edits."""
    known = lanes.read()
    if "channel" not in fields:
        fields["channel"] = require(known, name).channel
    lane = known.destinations.get(name) or Lane(Lane.PK, name, deleted=True)
    created = bool(lane.deleted)
    if created:
        if len(known.in_use()) >= MOST_DESTINATIONS:
            raise conflict("limit_reached", f"A stack has at most {MOST_DESTINATIONS} destinations. Delete one.")
        if lane.version is None and len(known.destinations) >= MOST_NAMES:
            raise conflict("limit_reached", f"A stack remembers {MOST_NAMES} names. Reuse a deleted one.")
        lane = lane.changed(deleted=None, paused=None, created_at=now)
    elif lane.channel != fields["channel"]:
        detail = f"Its reminders were checked for {lane.channel}. Create a destination under another name."
        raise conflict("channel_conflict", detail)
    shards = max(lane.shards, pacing.shards_for(fields["rate_per_second"]))
    others = sum(each.shards for each in known.destinations.values() if each.name != name)
    if others + shards + 2 * max(known.every.shards, shards) > MOST_SHARDS:
        raise conflict(
            "limit_reached", f"That rate would take the stack past {MOST_SHARDS} shards. Choose a lower one."
        )
    changed = lane.changed(shards=shards, **fields)
    if created and fields["channel"] == "webhook":
        secret = secret or make_secret()
    elif secret and secret == secrets.get(lane.secrets[0][0]):
        secret = None
    if not changed.dirty and not secret:
        return lane, False, None
    if "rate_per_second" in changed.dirty:
        changed = changed.changed(booked=None)
    audit = entries.audit(
        table,
        actor,
        "destination.put",
        now=now,
        destination=name,
        rate_per_second=changed.rate_per_second,
        changed=sorted(changed.dirty & set(fields)) + (["secret"] if secret else []),
    )
    # Every put moves this version, so two puts cannot both take the last place.
    every = known.every.changed(shards=max(known.every.shards, shards))
    return _commit(table, secrets, changed, secret, now, every, audit), created, secret


@rereading
def rotate(table: Table, secrets: Secrets, name: str, actor: str, secret: str, *, now: datetime) -> None:
    lane = require(lanes.read([name]), name)
    if lane.channel != "webhook":
        raise conflict("no_secret", f"Only a webhook has a secret, and {name} is {lane.channel}.")
    if secret != secrets.get(lane.secrets[0][0]):
        audit = entries.audit(table, actor, "destination.rotate_secret", now=now, destination=name)
        _commit(table, secrets, lane, secret, now, audit)


def _commit(table: Table, secrets: Secrets, lane: Lane, secret: str | None, now: datetime, *others: Any) -> Lane:
    lane = lane.changed(updated_at=now)
    if secret is None:
        return table.commit(lane, *others)
    signing = signing_secrets(lane, now)
    if len(signing) >= MOST_SECRETS:
        raise conflict("limit_reached", f"{MOST_SECRETS} secrets are signing. Each lapses a day after its rotation.")
    ends = to_millis(after(now, OVERLAP_SECONDS))
    kept = [[id, until or ends] for id, until in lane.secrets if id in signing]
    lapsed = [id for id, _ in lane.secrets if id not in signing]
    id = table.token() + table.token()
    secrets.put(id, secret)  # first, so that the table never names a secret that SSM lacks
    try:
        lane = table.commit(lane.changed(secrets=[[id, None], *kept]), *others)
    except Conflict:
        secrets.discard([id])
        raise
    secrets.discard(lapsed)
    return lane


@rereading
def delete(table: Table, secrets: Secrets, name: str, actor: str, *, now: datetime) -> None:
    lane = require(lanes.read([name]), name)
    for shard in range(lane.shards):
        for group in ("open", states.UNKNOWN):
            for row in indexes.oldest(name, shard, group):
                reminder = table.get(Reminder, row.id)
                if reminder and reminder.state in states.UNRESOLVED:
                    detail = f"Unresolved reminders use it, such as {reminder.key!r}. Cancel them, or let them end."
                    raise conflict("destination_in_use", detail)
    deleted = lane.changed(deleted=True, url=None, sender=None, secrets=[], paused=None, updated_at=now)
    table.commit(deleted, entries.audit(table, actor, "destination.delete", now=now, destination=name))
    secrets.discard([id for id, _ in lane.secrets])


@rereading
def set_paused(table: Table, name: str | None, actor: str, *, paused: bool, now: datetime) -> None:
    """Resuming all lifts every pause, a single destination's too."""
    known = lanes.read()
    lane = require(known, name) if name else known.every
    if name and not paused and known.every.paused:
        raise conflict("all_paused", "Every destination is paused. Resume without naming one.")
    if not name and not paused:
        # What was booked before the pause has been put back, and would hold the seconds for nothing.
        for each in known.in_use():
            if each.paused or (each.booked and lane.paused):
                table.commit(each.changed(paused=None, booked=None))
    changed = lane.changed(paused=paused or None, booked=None)
    table.commit(changed, entries.audit(table, actor, "pause" if paused else "resume", now=now, destination=name))
