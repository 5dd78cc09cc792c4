from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Any

from duework_core.actions import creation, cursors, views
from duework_core.actions.call import Call, View
from duework_core.actions.cursors import Paging
from duework_core.domain import content, keys, states
from duework_core.domain.content import Content, Envelope
from duework_core.domain.errors import Invalid, NotFound
from duework_core.domain.times import after, stamp
from duework_core.runtime.services import Runtime
from duework_core.sending import claims, waking
from duework_core.store import indexes, lanes, reservations, table
from duework_core.store.items import MAIN, Glimpse
from duework_core.store.owner import Change
from duework_core.store.reservations import Reservation
from duework_core.store.table import rereading

HOLD_SECONDS = 1800


def view(call: Call, hold: Reservation) -> View:
    own = hold.values("expires_at", "expiry_destination", "remind_before_seconds", "items", "ended_by")
    own["notify_on"] = hold.notify_on or []
    return views.record(call, hold) | own | {"version": hold.public_version, "reminders": hold.made_keys}


def _current(call: Call, id: str, now: datetime) -> Reservation:
    hold = waking.current(call.runtime, Reservation, id, now=now)
    if hold is None:
        raise NotFound(f"reservation {id}")
    return hold


@rereading
def create(
    call: Call,
    id: str,
    envelope: Envelope,
    *,
    expires_at: datetime | None,
    hold_seconds: int | None,
    remind_before_seconds: list[int],
    expiry_destination: str | None,
    notify_on: list[str],
    items: dict[str, int],
) -> tuple[View, bool]:
    notices_to = expiry_destination or envelope.destination

    def store() -> Reservation:
        known, now = lanes.read(call.runtime, [*envelope.destinations, notices_to]), call.now()
        creation.destination(known, envelope.destination)
        if not creation.channel(known, notices_to, "expiry_destination").reaches_a_program:
            raise Invalid("expiry_destination: the notice releases your stock, so name a webhook, a queue or the bus.")
        ends_at = expires_at or after(now, hold_seconds or HOLD_SECONDS)
        if ends_at <= now:
            raise Invalid(f"expires_at: must be later than now, {stamp(now)}.")
        times = {"due_at": ends_at, "expires_at": ends_at}
        change = reservations.create(
            call.runtime,
            id,
            known,
            items,
            notify_on=sorted(set(notify_on)) or None,
            expiry_destination=notices_to,
            expires_at=ends_at,
            remind_before_seconds=remind_before_seconds,
            now=now,
            **creation.checked(known, envelope, times),
        )
        claims.hand_off(call.runtime, [change.owner, *change.made], known)
        return change.owner

    hold, created = creation.once(call, Reservation, id, envelope.fingerprint, store, "id")
    return view(call, hold if created else _current(call, id, call.now())), created


def get(call: Call, id: str) -> View:
    return view(call, _current(call, id, call.now()))


def find(call: Call, paging: Paging, *, subject: str | None, state: str | None) -> View:
    runtime = call.runtime

    def may_match(row: Glimpse) -> bool:
        return (row.kind, row.sk) == (Reservation.KIND, MAIN) and (state is None or row.state in (state, states.HELD))

    def shown(hold: Reservation) -> View:
        return get(call, hold.id) if hold.is_ripe(runtime, call.now()) else view(call, hold)

    of = ("reservations", subject, state)
    if state == states.HELD and not subject:
        shards = lanes.read(runtime, []).shards_of([Reservation.LANE])
        holds, next_cursor = cursors.in_order(call, of, Reservation, shards, "open", paging)
    else:
        sources = indexes.of_subject(subject, Reservation.pk_of("")) if subject else indexes.whole_table()
        nominees, next_cursor = cursors.page(of, sources, paging, None if subject else may_match)
        holds = table.get_many(runtime, Reservation, (row.id for row in nominees))
    items = views.each(call, shown, holds)
    return cursors.paged([item for item in items if state in (None, item["state"])], next_cursor)


@rereading
def _change(call: Call, id: str, transition: Callable[..., Change[Reservation]]) -> View:
    now = call.now()
    change = transition(call.runtime, _current(call, id, now), now=now)
    with call.runtime.best_effort("suppressing reminders", id=id):
        known = lanes.read(call.runtime, [change.owner.destination])
        suppressed = reservations.suppress_stale(call.runtime, change.owner, known, call.actor, now=now)
        claims.hand_off(call.runtime, suppressed, known)
    claims.hand_off(call.runtime, [change.owner, *change.made])
    return view(call, change.owner)


def settle(call: Call, id: str, state: str, expected_version: int | None, *, notify: bool = False) -> View:
    transition = partial(
        reservations.settle, state=state, expected_version=expected_version, actor=call.actor, notify=notify
    )
    return _change(call, id, transition)


def extend(call: Call, id: str, expires_at: datetime, expected_version: int | None) -> View:
    return _change(call, id, partial(reservations.extend, expires_at=expires_at, expected_version=expected_version))


def update(
    call: Call, id: str, parts: Content, items: dict[str, int] | None, expected_version: int | None, **terms: Any
) -> View:
    """A part that is None is removed. What is left out stays."""

    def transition(runtime: Runtime, hold: Reservation, *, now: datetime) -> Change[Reservation]:
        reservations.require_held(hold, None)
        stored = views.content_of(call, hold)
        wanted = {name: part for name, part in (stored | parts).items() if part is not None}
        has_items = items is None or items == {share.pool: share.quantity for share in hold.shares}
        if has_items and not hold.changed(**terms).dirty and keys.fingerprint(wanted) == keys.fingerprint(stored):
            return Change(hold)  # so that a repeat succeeds, whatever version it expects
        reservations.require_held(hold, expected_version)
        if (ends_at := terms.get("expires_at", hold.expires_at)) <= now:
            raise Invalid(f"expires_at: must be later than now, {stamp(now)}. To end it now, cancel it.")
        known, text = lanes.read(runtime, filter(None, [hold.destination, hold.fallback_to])), content.encode(wanted)
        creation.check(known, hold.destination, wanted, {"due_at": ends_at, "expires_at": ends_at})
        return reservations.patch(runtime, hold, known, items, call.actor, now=now, content=text, **terms)

    return _change(call, id, transition)
