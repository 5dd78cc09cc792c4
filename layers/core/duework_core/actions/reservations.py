"""Creating, changing and ending holds. Each change saves the hold, its pools and its new reminders together."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from duework_core.actions import checks, reservation_views, responses, views
from duework_core.actions.call import Call
from duework_core.actions.replacement import save_and_replace
from duework_core.actions.reservation_views import view
from duework_core.domain import content, holds, keys, states, steps, stock
from duework_core.domain.content import Content, Envelope
from duework_core.domain.errors import Invalid, unreadable
from duework_core.domain.stock import Share
from duework_core.domain.times import after, stamp
from duework_core.sending import claims, endings, hold_endings
from duework_core.store import lookups, pools, table
from duework_core.store.lanes import Lanes, read_lanes
from duework_core.store.record import Change, Record
from duework_core.store.reservations import Reservation
from duework_core.store.writes import LostRace, Update, retry_lost_race, save_change

DEFAULT_HOLD_SECONDS = 1800


@dataclass(frozen=True)
class HoldSpec:
    envelope: Envelope
    expires_at: datetime | None
    hold_seconds: int | None
    remind_before_seconds: list[int]
    expiry_destination: str | None
    notify_on: Sequence[str]
    items: dict[str, int]  # the quantity, by pool


@dataclass(frozen=True)
class HoldPatch:
    """What a caller changes of a hold. None leaves a field as it is."""

    parts: Content  # in here, None removes a part
    expires_at: datetime | None
    remind_before_seconds: list[int] | None
    items: dict[str, int] | None


@retry_lost_race
def create(call: Call, id: str, spec: HoldSpec) -> tuple[responses.Reservation, bool]:
    """Create a hold, unless this request already has. Return it, and whether it is new."""
    save_new = partial(_save_new, call, id, spec)
    hold, created = checks.create_once(call, Reservation, id, spec.envelope.fingerprint, save_new, id_field="id")
    return view(call, hold) if created else reservation_views.get(call, id), created


def _save_new(call: Call, id: str, spec: HoldSpec) -> Reservation:
    envelope = spec.envelope
    notices_to = spec.expiry_destination or spec.envelope.destination
    lanes = read_lanes(call.runtime, [*envelope.destinations, notices_to])
    now = call.now()
    checks.destination(lanes, envelope.destination)
    if not checks.channel(lanes, notices_to, "expiry_destination").reaches_a_program:
        raise Invalid("expiry_destination: the notice releases your stock, so name a webhook, a queue or the bus.")
    expires_at = spec.expires_at or after(now, spec.hold_seconds or DEFAULT_HOLD_SECONDS)
    # During a restore, callers send their lost requests again, and an expiry in one may have passed by then.
    if expires_at <= now and not lanes.is_restoring:
        raise Invalid(f"expires_at: must be later than now, {stamp(now)}.")
    checks.check_envelope(lanes, envelope, {"due_at": expires_at, "expires_at": expires_at})
    warning_times = holds.warning_times(expires_at, spec.remind_before_seconds)
    checks.check_times_in_words(lanes, envelope, ({"due_at": at, "expires_at": expires_at} for at in warning_times))
    hold = Reservation.new(id, lanes, expires_at=expires_at, now=now)
    hold.set_envelope(envelope, call.traceparent)
    hold.expiry_destination = notices_to
    hold.remind_before_seconds = spec.remind_before_seconds
    hold.notify_on = sorted(set(spec.notify_on)) or None
    hold.stored_shares, updates = _exchange_stock(call, [], spec.items)
    change = _with_warnings(hold, _coming_warnings(hold, now), hold.content, lanes, now)
    saved = save_change(call.runtime, change, updates=updates)
    claims.hand_off(call.runtime, saved.rows, lanes)
    return saved.row


def end(
    call: Call, id: str, state: str, expected_version: int | None, *, notify: bool = False
) -> responses.Reservation:
    """Confirm or cancel a hold."""

    def transition(hold: Reservation, now: datetime) -> Change[Reservation]:
        if hold.state == state:
            return Change(hold)
        holds.check_held(hold.state)
        holds.check_version(hold.public_version, expected_version)
        wants_notice = notify or state in (hold.notify_on or [])
        return hold_endings.end(call.runtime, hold, state, call.actor, notify=wants_notice, now=now)

    return _change(call, id, transition)


def release(call: Call, id: str, expected_version: int | None) -> responses.Reservation:
    """Undo a confirmed hold, unless that has been done."""

    def transition(hold: Reservation, now: datetime) -> Change[Reservation]:
        if hold.state == states.RELEASED:
            return Change(hold)
        holds.check_confirmed(hold.state)
        holds.check_version(hold.public_version, expected_version)
        return hold_endings.release(call.runtime, hold, call.actor, now=now)

    return _change(call, id, transition)


def extend(call: Call, id: str, expires_at: datetime, expected_version: int | None) -> responses.Reservation:
    def transition(hold: Reservation, now: datetime) -> Change[Reservation]:
        holds.check_held(hold.state)
        if expires_at == hold.expires_at:
            return Change(hold)
        holds.check_version(hold.public_version, expected_version)
        holds.check_extension(hold.expires_at, expires_at)
        extended = hold.revised(expires_at, now)
        lanes = read_lanes(call.runtime, [hold.destination])
        change = _with_warnings(extended, _coming_warnings(extended, now), table.content(hold), lanes, now)
        if hold.was_patched:
            change.row.allow_only({each.id for each in change.made})
        return save_change(call.runtime, change)

    return _change(call, id, transition)


def update(call: Call, id: str, patch: HoldPatch, expected_version: int | None) -> responses.Reservation:
    def transition(hold: Reservation, now: datetime) -> Change[Reservation]:
        holds.check_held(hold.state)
        stored = views.content_of(call, hold)
        wanted = {name: part for name, part in (stored | patch.parts).items() if part is not None}
        if (
            patch.expires_at in (None, hold.expires_at)
            and patch.remind_before_seconds in (None, hold.remind_before_seconds)
            and patch.items in (None, {share.pool: share.quantity for share in hold.shares})
            and keys.fingerprint(wanted) == keys.fingerprint(stored)
        ):
            return Change(hold)  # so that a repeat succeeds, whatever version it expects
        holds.check_version(hold.public_version, expected_version)
        return _save_patch(call, hold, patch, wanted, now)

    return _change(call, id, transition)


def _save_patch(call: Call, hold: Reservation, patch: HoldPatch, parts: Content, now: datetime) -> Change[Reservation]:
    """Save a patched hold, and replace its warnings.

    For each time that now needs a warning, `steps.fate` says whether to keep the one that it has, make one, or skip it.
    """
    patched = hold.revised(patch.expires_at or hold.expires_at, now)
    expires_at = patched.expires_at
    lanes = read_lanes(call.runtime, filter(None, [hold.destination, hold.fallback_to]))
    if expires_at <= now and not lanes.is_restoring:
        raise Invalid(f"expires_at: must be later than now, {stamp(now)}. To end it now, cancel it.")
    if not hold.erased_at:  # a restore leaves an erased hold open until its finish, and it must stay erased
        patched.set_content(content.encode(parts))
        checks.check_content(lanes, hold.destination, parts, {"due_at": expires_at, "expires_at": expires_at})
    if patch.remind_before_seconds is not None:
        patched.remind_before_seconds = patch.remind_before_seconds
    updates: list[Update] = []
    if patch.items is not None:
        patched.stored_shares, updates = _exchange_stock(call, hold.shares, patch.items)

    recent = lookups.recent_warnings(call.runtime, hold)
    current = {each.due_at: each for each in recent if not Reservation.refusal(hold, each, now)}  # by due time
    fates = {
        at: steps.fate(at, expires_at, current[at].step_status if at in current else "none", now=now)
        for at in holds.warning_times(expires_at, patched.remind_before_seconds)
    }
    change = _with_warnings(patched, [at for at in fates if fates[at] == "make"], patched.content, lanes, now)
    allowed = {each.id for each in change.made} | {current[at].id for at in fates if fates[at] == "keep"}
    change.row.allow_only(allowed)
    return save_and_replace(
        call,
        change.row,
        earlier=current.values(),
        new=change.made,
        too_late_at_by_id=dict.fromkeys(allowed, expires_at),
        was_allowed={each.id for each in current.values()},
        reason="reservation_changed",
        lanes=lanes,
        updates=updates,
        now=now,
    )


@retry_lost_race
def _change(
    call: Call, id: str, transition: Callable[[Reservation, datetime], Change[Reservation]]
) -> responses.Reservation:
    now = call.now()
    change = transition(reservation_views.require_and_expire_if_due(call, id, now), now)
    with call.runtime.best_effort("suppressing reminders", id=id):
        _suppress_refused_warnings(call, change.row, now)
    claims.hand_off(call.runtime, change.rows)
    return view(call, change.row)


def _suppress_refused_warnings(call: Call, hold: Reservation, now: datetime) -> None:
    """Suppress the warnings that the hold no longer wants, so that reads show it.

    If this fails, no harm is done: a worker checks the hold before it starts a warning.
    """
    lanes = read_lanes(call.runtime, [hold.destination])
    reports = list[Record]()
    for warning in lookups.recent_warnings(call.runtime, hold):
        if warning.is_waiting and (reason := Reservation.refusal(hold, warning, now)):
            with suppress(LostRace):
                ended = endings.refused(call.runtime, warning, reason, lanes, call.actor, now=now)
                reports += endings.save(call.runtime, ended, lanes).made
    claims.hand_off(call.runtime, reports, lanes)


def _coming_warnings(hold: Reservation, now: datetime) -> list[datetime]:
    return [at for at in holds.warning_times(hold.expires_at, hold.remind_before_seconds) if at >= now]


def _with_warnings(
    hold: Reservation, times: list[datetime], text: str | None, lanes: Lanes, now: datetime
) -> Change[Reservation]:
    """Return the hold with a new warning for each of these times. Nothing is saved yet."""
    holds.check_reminder_count(hold.reminder_count + len(times))
    hold = hold.copy()
    made = []
    for at in times:
        key = hold.take_next_warning_key(lanes.number_floor)
        warning = hold.new_reminder(key, lanes, type=states.EXPIRING, due_at=at, now=now)
        warning.content = text
        made.append(warning)
    return Change(hold, made)


def _exchange_stock(call: Call, had: list[Share], wanted: Mapping[str, int]) -> tuple[list[Share] | None, list[Update]]:
    """Return a hold's new shares, and the updates of their pools. Raise, before any write, if one is sold out."""
    found = pools.read(wanted)
    for name in wanted:
        if name not in found:
            raise Invalid(f"items: there is no pool {name}. Check the name, or create the pool first.")
        if not found[name].readable:
            raise unreadable("pool")
    held = hold_endings.pools_of(call.runtime, had)
    found |= {pool.id: pool for pool, _ in held}
    available = {name: pool.available for name, pool in found.items()}
    amounts = stock.amounts_to_take({pool.id: quantity for pool, quantity in held}, wanted, available)
    shares = [Share(name, quantity, found[name].generation) for name, quantity in wanted.items()]
    return shares or None, [found[name].add(available=-amount, held=amount) for name, amount in amounts.items()]
