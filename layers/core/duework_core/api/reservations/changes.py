"""Creating, changing and ending holds. Each change saves the hold, its pools and its new reminders together."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from functools import partial

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.api_gateway import Router

from duework_core.api import checks, saving
from duework_core.api.call import Call, PathName, current, replies, saved
from duework_core.api.dry_runs import takes_dry_run
from duework_core.api.reservations.views import get_reservation, require_and_expire_if_due, view
from duework_core.api.views import content_of
from duework_core.domain import content, holds, keys, states, stock
from duework_core.domain.content import Content
from duework_core.domain.errors import Conflict, Invalid
from duework_core.domain.stock import Share
from duework_core.domain.times import after, stamp
from duework_core.models import reservations as models
from duework_core.sending import claims, endings, hold_endings, superseding
from duework_core.sending.replacement import save_and_replace
from duework_core.store import pools, table
from duework_core.store.lanes import Lanes, read_lanes
from duework_core.store.record import Change, Record
from duework_core.store.reminders import Reminder
from duework_core.store.reservations import Reservation
from duework_core.store.writes import LostRace, Update, retry_lost_race, save_change

router = Router()

DEFAULT_HOLD_SECONDS = 1800


@router.post("/v1/reservations", responses=replies(models.Reservation, {200: "Created before", 201: "Created"}))
@retry_lost_race
def create_reservation(body: models.NewReservation) -> Response[models.Reservation]:
    """Create a hold and its reminders. The same request again is safe."""
    call = current.get()
    save_new = partial(_save_new, call, body)
    hold, created = saving.create_once(call, Reservation, body.id, body.fingerprint(), save_new, id_field="id")
    return saved(view(call, hold) if created else get_reservation(body.id), created)


def _save_new(call: Call, body: models.NewReservation) -> Reservation:
    notices_to = body.expiry_destination or body.destination
    lanes = read_lanes(call.runtime, [*body.destinations, notices_to])
    now = call.now()
    checks.destination(lanes, body.destination)
    if not checks.channel(lanes, notices_to, "expiry_destination").reaches_a_program:
        raise Invalid("expiry_destination: the notice releases your stock, so name a webhook, a queue or the bus.")
    expires_at = body.expires_at or after(now, body.hold_seconds or DEFAULT_HOLD_SECONDS)
    if expires_at <= lanes.earliest(now):
        raise Invalid(f"expires_at: must be later than now, {stamp(now)}.")
    warning_times = holds.warning_times(expires_at, body.remind_before_seconds)
    times = [{"due_at": at, "expires_at": expires_at} for at in (expires_at, *warning_times)]
    checks.check_request(lanes, body, times[0], times[1:])
    hold = Reservation.new(body.id, lanes, expires_at=expires_at, now=now)
    saving.fill_record(call, lanes, hold, body, "expires_at")
    hold.expiry_destination = notices_to
    hold.notify_on = sorted(set(body.notify_on)) or None
    hold.stored_shares, updates = _exchange_stock(call, [], body.items)
    change = _with_warnings(
        call, hold, [at for at in warning_times if at >= lanes.earliest(now)], hold.content, lanes, now
    )
    change = save_change(call.runtime, change, updates=updates)
    claims.hand_off(call.runtime, change.rows, lanes)
    return change.row


@router.post("/v1/reservations/<id>/confirm")
def confirm_reservation(id: PathName, body: models.Transition) -> models.Reservation:
    """Confirm a hold before it expires."""
    return _end(id, states.CONFIRMED, body, notify=False)


@router.post("/v1/reservations/<id>/cancel")
@takes_dry_run
def cancel_reservation(id: PathName, body: models.Cancel) -> models.Reservation:
    """Cancel a hold before it expires, and give its items back."""
    return _end(id, states.CANCELLED, body, notify=body.notify)


@retry_lost_race
def _end(id: str, state: str, body: models.Transition, *, notify: bool) -> models.Reservation:
    call = current.get()
    now = call.now()
    hold = require_and_expire_if_due(call, id, now)
    change = Change(hold)
    if hold.state != state:
        holds.check_held(hold.state)
        holds.check_version(hold.public_version, body.expected_version)
        wants_notice = notify or state in (hold.notify_on or [])
        change = hold_endings.end(call.runtime, hold, state, call.actor, notify=wants_notice, now=now)
    # This only lets reads show it: a worker checks the hold before it starts a warning.
    with call.runtime.best_effort("suppressing reminders", id=id):
        _suppress_warnings(call, change.row, now)
    return _reply(call, change)


def _suppress_warnings(call: Call, hold: Reservation, now: datetime) -> None:
    lanes = read_lanes(call.runtime, [hold.destination])
    reports = list[Record]()
    for warning in _warnings_of(call, hold):
        if warning.is_waiting:
            with suppress(LostRace):
                ended = endings.refused(call.runtime, warning, "reservation_not_held", lanes, call.actor, now=now)
                reports += endings.save(call.runtime, ended, lanes).made
    claims.hand_off(call.runtime, reports, lanes)


@router.post("/v1/reservations/<id>/release")
@takes_dry_run
@retry_lost_race
def release_reservation(id: PathName, body: models.Release) -> models.Reservation:
    """Undo a confirmed reservation, and give its items back. The same request again is safe."""
    call = current.get()
    hold = require_and_expire_if_due(call, id, call.now())
    if hold.state == states.RELEASED:
        return view(call, hold)
    holds.check_confirmed(hold.state)
    holds.check_version(hold.public_version, body.expected_version)
    audit = call.audit("reservation.release", reservation=id)
    return _reply(call, hold_endings.rebook(call.runtime, hold, None, call.actor, audit, now=call.now()))


@router.post("/v1/reservations/<id>/extend")
@retry_lost_race
def extend_reservation(id: PathName, body: models.Extend) -> models.Reservation:
    """Move a hold's end later. Its open reminders are suppressed, and new ones made."""
    call = current.get()
    now = call.now()
    hold = require_and_expire_if_due(call, id, now)
    holds.check_held(hold.state)
    if body.expires_at == hold.expires_at:
        return _reply(call, Change(hold))
    holds.check_version(hold.public_version, body.expected_version)
    holds.check_extension(hold.expires_at, body.expires_at)
    extended = hold.revised(body.expires_at, now)
    lanes = read_lanes(call.runtime, [hold.destination])
    return _save_revision(call, extended, table.content(hold), "reservation_extended", lanes, [], now)


@router.patch("/v1/reservations/<id>")
@takes_dry_run
@retry_lost_race
def update_reservation(id: PathName, body: models.Update) -> models.Reservation:
    """Change a hold's end, items, warnings or content. Of a confirmed one, only the items can change."""
    call = current.get()
    now = call.now()
    hold = require_and_expire_if_due(call, id, now)
    if hold.state == states.CONFIRMED and body.items is not None:
        return _move_booking(call, hold, body, body.items)
    holds.check_held(hold.state)
    stored = content_of(call, hold)
    parts = {name: part for name, part in (stored | body.parts()).items() if part is not None}
    if (
        body.expires_at in (None, hold.expires_at)
        and body.remind_before_seconds in (None, hold.remind_before_seconds)
        and body.timezone in (None, hold.timezone)
        and (body.items is None or _quantities(body.items) == _quantities(hold.shares))
        and keys.fingerprint(parts) == keys.fingerprint(stored)
    ):
        return _reply(call, Change(hold))  # so that a repeat succeeds, whatever version it expects
    holds.check_version(hold.public_version, body.expected_version)
    patched = hold.revised(body.expires_at or hold.expires_at, now)
    expires_at = patched.expires_at
    lanes = read_lanes(call.runtime, filter(None, [hold.destination, hold.fallback_to]))
    if expires_at <= lanes.earliest(now):
        raise Invalid(f"expires_at: must be later than now, {stamp(now)}. To end it now, cancel it.")
    if not hold.erased_at:  # a restore leaves an erased hold open until its finish, and it must stay erased
        patched.set_content(content.encode(parts))
        patched.timezone = body.timezone or _zone_after_patch(hold, stored, parts)
        if body.parts():  # what is stored is never refused
            times = {"due_at": expires_at, "expires_at": expires_at}
            checks.check_content(lanes, hold.destination, parts, times, patched.timezone)
    if body.remind_before_seconds is not None:
        patched.remind_before_seconds = body.remind_before_seconds
    updates: list[Update] = []
    if body.items is not None:
        patched.stored_shares, updates = _exchange_stock(call, hold.shares, body.items)
    return _save_revision(call, patched, patched.content, "reservation_changed", lanes, updates, now)


def _move_booking(call: Call, hold: Reservation, body: models.Update, items: list[models.Item]) -> models.Reservation:
    if others := sorted(body.model_fields_set - {"items", *models.Release.model_fields}):
        detail = f"The reservation is confirmed, so only its items can change. Leave out {', '.join(others)}."
        raise Conflict("reservation_not_held", detail, state=hold.state)
    shares, _ = _exchange_stock(call, hold.shares, items)
    if set(shares or []) == set(hold.shares):
        return view(call, hold)
    holds.check_version(hold.public_version, body.expected_version)
    holds.check_reminder_count(len(hold.reminder_keys) + 1)
    audit = call.audit("reservation.change", reservation=hold.id)
    return _reply(call, hold_endings.rebook(call.runtime, hold, shares or [], call.actor, audit, now=call.now()))


def _zone_after_patch(hold: Reservation, old: Content, new: Content) -> str | None:
    """Return the hold's zone, which follows its message's if that is where it came from."""
    before, now = (each.get("message", {}).get("timezone") for each in (old, new))
    return now if now and now != before and hold.timezone in (None, before) else hold.timezone


def _save_revision(
    call: Call, hold: Reservation, text: str | None, reason: str, lanes: Lanes, updates: list[Update], now: datetime
) -> models.Reservation:
    """Save a changed hold, and replace its warnings. One that has been tried stays, if its time is still wanted."""
    earlier = {each.due_at: each for each in _warnings_of(call, hold)}
    times = holds.warning_times(hold.expires_at, hold.remind_before_seconds)
    kept = {at: each.id for at, each in earlier.items() if at in times and (each.tried_at or not each.is_waiting)}
    # A change that leaves the time of a waiting warning alone must not lose it, however late it is.
    wanted = [at for at in times if at not in kept and (at >= lanes.earliest(now) or at in earlier)]
    change = _with_warnings(call, hold, wanted, text, lanes, now, kept.values())
    change = save_and_replace(
        call.runtime,
        call.actor,
        change.row,
        earlier=earlier.values(),
        new=change.made,
        too_late_at_by_id=dict.fromkeys(change.row.allowed_ids or (), hold.expires_at),
        was_allowed=hold.allowed_ids or set(),
        reason=reason,
        lanes=lanes,
        updates=updates,
        now=now,
    )
    return _reply(call, change)


def _reply(call: Call, change: Change[Reservation]) -> models.Reservation:
    claims.hand_off(call.runtime, change.rows)
    return view(call, change.row)


def _warnings_of(call: Call, hold: Reservation) -> list[Reminder]:
    return table.get_many(call.runtime, Reminder, sorted(hold.allowed_ids or ()))


def _with_warnings(
    call: Call,
    hold: Reservation,
    times: list[datetime],
    text: str | None,
    lanes: Lanes,
    now: datetime,
    kept: Iterable[str] = (),
) -> Change[Reservation]:
    """Return the hold with a new warning for each of these times. Only those, and the `kept` ids, may then start."""
    holds.check_reminder_count(hold.reminder_count + len(times))
    hold = hold.copy()
    made = []
    for at in times:
        key = hold.take_next_warning_key(lanes.number_floor)
        warning = hold.new_reminder(key, lanes, type=states.EXPIRING, due_at=at, now=now)
        warning.set_content(text)
        made.append(warning)
    superseding.chain_warnings(call.runtime, made, lanes, now=now)
    hold.allowed_ids = {*kept, *(each.id for each in made)} or None
    return Change(hold, made)


def _quantities(items: Iterable[models.Item | Share]) -> dict[str, int]:
    return {item.pool: item.quantity for item in items}


def _exchange_stock(call: Call, had: list[Share], items: list[models.Item]) -> tuple[list[Share] | None, list[Update]]:
    """Return a hold's new shares, and the updates of their pools. Raise, before any write, if one is sold out."""
    wanted = _quantities(items)
    found = {name: pool for name, stored in pools.read(wanted).items() if (pool := table.checked(stored))}
    for name in wanted:
        if name not in found:
            raise Invalid(f"items: there is no pool {name}. Check the name, or create the pool first.")
    held = hold_endings.pools_of(call.runtime, had)
    found |= {pool.id: pool for pool, _ in held}
    available = {name: pool.available for name, pool in found.items()}
    amounts = stock.amounts_to_take({pool.id: quantity for pool, quantity in held}, wanted, available)
    shares = [Share(name, quantity, found[name].generation) for name, quantity in wanted.items()]
    return shares or None, [found[name].add(available=-amount, held=amount) for name, amount in amounts.items()]
