"""What operators do to destinations."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any
from urllib.parse import urlsplit

from duework_core.channels import CHANNELS
from duework_core.channels.webhook import make_secret
from duework_core.domain import keys, pacing, states
from duework_core.domain.errors import Conflict, Invalid, NotFound, unreadable
from duework_core.domain.times import after, to_millis
from duework_core.runtime.secrets import SecretLost
from duework_core.runtime.services import Runtime
from duework_core.store import entries, indexes, lanes, table
from duework_core.store.items import Item, Shard
from duework_core.store.lanes import Destination, Lanes
from duework_core.store.reminder import Reminder
from duework_core.store.table import rereading

MAX_DESTINATIONS = 10_000
MAX_SECRETS = 10
OVERLAP_SECONDS = 24 * 3600


@dataclass(frozen=True)
class Saved:
    destination: Destination
    created: bool = False
    secret: str | None = None  # if this set one
    changed: frozenset[str] = frozenset()


def require(known: Lanes, name: str) -> Destination:
    if name in known.damaged:
        raise unreadable("destination")
    destination = known.destinations.get(name)
    if destination is None or destination.deleted:
        raise NotFound(f"destination {name}")
    return destination


def signing_secrets(destination: Destination, now: datetime) -> list[tuple[str, str | None]]:
    """Each one's id and sealed form, newest first."""
    ids = [id for id, until in destination.secrets if until is None or to_millis(now) < until]
    return [(id, (destination.sealed or {}).get(id)) for id in ids]


def _headers_id(destination: Destination) -> str:
    """They open only under the id that they were sealed with, and so only for their host."""
    return f"headers/{destination.name}/{urlsplit(destination.url).netloc}"


def sealed_headers(destination: Destination) -> tuple[str, str] | None:
    return (_headers_id(destination), destination.sealed_headers) if destination.sealed_headers else None


def _with_headers(
    runtime: Runtime, destination: Destination, headers: dict[str, str] | None, was_url: str | None
) -> Destination:
    """None keeps those that it has, since no caller can read them back."""
    stored = sealed_headers(destination)
    if headers is None:
        if stored and urlsplit(destination.url)[:2] != urlsplit(was_url or "")[:2]:
            raise Invalid("headers: they would go to another host. Give them again, or {} to remove them.")
        return destination
    text = keys.compact(headers)
    if stored and _opened(runtime, *stored) == text:
        return destination
    sealed = runtime.secrets.seal(_headers_id(destination), text) if headers else None
    return destination.changed(sealed_headers=sealed, header_names=list(headers) or None)


def _is_newest(runtime: Runtime, destination: Destination, secret: str, now: datetime) -> bool:
    return secret == _opened(runtime, *signing_secrets(destination, now)[0])


def _opened(runtime: Runtime, id: str, sealed: str | None) -> str | None:
    try:
        return runtime.secrets.open(id, sealed)
    except SecretLost:
        return None


@rereading
def put(
    runtime: Runtime,
    name: str,
    actor: str,
    secret: str | None,
    *,
    now: datetime,
    headers: dict[str, str] | None = None,
    **fields: Any,
) -> Saved:
    """With no channel, it only edits."""
    known = lanes.read(runtime, [name])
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
    changed = _with_headers(runtime, changed, headers, stored.url if stored else None)
    if not changed.secrets and CHANNELS[changed.channel].signs:
        secret = secret or make_secret()
    elif secret and _is_newest(runtime, changed, secret, now):
        secret = None
    if stored and stored.readable and not changed.dirty and not secret:
        return Saved(stored)
    what = sorted(changed.dirty & set(fields)) + (["secret"] if secret else [])
    what += ["headers"] if "sealed_headers" in changed.dirty else []
    details = {"destination": name, "rate_per_second": changed.rate_per_second, "changed": what}
    audit = entries.audit(runtime, actor, "destination.put", now=now, **details)
    every = _counted(runtime, known, changed, 1 if created else 0)
    saved = _commit(runtime, changed, secret, now, audit, *([every] if every.dirty else []))
    return Saved(saved, created, secret, changed.dirty)


def _counted(runtime: Runtime, known: Lanes, destination: Destination, more: int) -> Destination:
    """EVERY_LANE's row. It is written with each change of the count, so two puts cannot both take the last place."""
    every = known.every
    if every.polled is None:  # what release 1.0 stored was never announced, so it goes on being polled
        earlier = lanes.read_page(runtime)[0]
        every = every.changed(polled=lanes.shard_counts(), in_use=len(earlier.in_use()) + len(earlier.damaged))
    if every.in_use + more > MAX_DESTINATIONS:
        raise Conflict("limit_reached", f"A stack has at most {MAX_DESTINATIONS:,} destinations. Delete one.")
    return every.changed(in_use=every.in_use + more, shards=max(every.shards, destination.shards))


@rereading
def rotate(runtime: Runtime, name: str, actor: str, secret: str, *, now: datetime) -> None:
    destination = require(lanes.read(runtime, [name]), name)
    if not destination.secrets:
        raise Conflict("no_secret", f"Only a webhook has a secret, and {name} is {destination.channel}.")
    if not _is_newest(runtime, destination, secret, now):
        audit = entries.audit(runtime, actor, "destination.rotate_secret", now=now, destination=name)
        _commit(runtime, destination, secret, now, audit)


def _commit(
    runtime: Runtime, destination: Destination, secret: str | None, now: datetime, *others: Item
) -> Destination:
    destination = destination.changed(updated_at=now)
    if secret is None:
        return table.commit(runtime, destination, *others)
    signing = {id: text for id, text in signing_secrets(destination, now) if _opened(runtime, id, text)}
    if len(signing) >= MAX_SECRETS:
        raise Conflict("limit_reached", f"{MAX_SECRETS} secrets are signing. Each lapses a day after its rotation.")
    ends, id = to_millis(after(now, OVERLAP_SECONDS)), runtime.token() + runtime.token()
    kept = [[each, until or ends] for each, until in destination.secrets if each in signing]
    sealed = {each: text for each, text in signing.items() if text} | {id: runtime.secrets.seal(id, secret)}
    saved = table.commit(runtime, destination.changed(secrets=[[id, None], *kept], sealed=sealed), *others)
    runtime.secrets.discard([each for each in _in_ssm(destination) if each not in signing])
    return saved


def _in_ssm(destination: Destination) -> list[str]:
    return [id for id, _ in destination.secrets if id not in (destination.sealed or {})]


@rereading
def delete(runtime: Runtime, name: str, actor: str, *, now: datetime) -> None:
    known = lanes.read(runtime, [name])
    destination = require(known, name)
    if reminder := _first_unresolved(runtime, destination):
        detail = f"Unresolved reminders use it, such as {reminder.key!r}. Cancel them, or let them end."
        raise Conflict("destination_in_use", detail)
    emptied: dict[str, Any] = dict.fromkeys(
        (*destination.options, "sealed", "sealed_headers", "header_names", "paused")
    )
    deleted = destination.changed(deleted=True, updated_at=now, secrets=[], **emptied)
    audit = entries.audit(runtime, actor, "destination.delete", now=now, destination=name)
    table.commit(runtime, deleted, _counted(runtime, known, destination, -1), audit)
    runtime.secrets.discard(_in_ssm(destination))


def _first_unresolved(runtime: Runtime, destination: Destination) -> Reminder | None:
    for shard in range(destination.shards):
        for group in ("open", states.UNKNOWN):
            for row in indexes.oldest(Shard(destination.name, shard), group):
                for reminder in table.get_many(runtime, Reminder, [row.id]):
                    if reminder.state in states.UNRESOLVED:
                        return reminder
    return None


@rereading
def set_paused(runtime: Runtime, name: str | None, actor: str, *, paused: bool, now: datetime) -> None:
    """Resuming all lifts every pause, a single destination's too."""
    known = lanes.read(runtime, [name] if name else [])
    resumes = known.every.resumes or 0
    if name:
        switch = require(known, name).changed(paused=paused or None, resumes=resumes if paused else None)
        if not paused and known.every.paused:
            raise Conflict("all_paused", "Every destination is paused. Resume without naming one.")
    else:
        switch = known.every.changed(paused=paused or None, resumes=resumes if paused else resumes + 1)
    audit = entries.audit(runtime, actor, "pause" if paused else "resume", now=now, destination=name)
    table.commit(runtime, switch, audit)


def lift_unnumbered_pause(runtime: Runtime, destination: Destination) -> None:
    """One of release 1.0, which no count of resumes lifts."""
    if destination.paused and destination.resumes is None:
        table.commit(runtime, destination.changed(paused=None))
