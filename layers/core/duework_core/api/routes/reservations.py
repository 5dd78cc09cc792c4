from collections.abc import Callable
from datetime import datetime
from typing import Literal

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.api_gateway import Router

from duework_core import claims, reconcile
from duework_core.api import creation, paging, requests, responses, views
from duework_core.api.call import Call, Cursor, Limit, PathName, QueryText, current, replies, reply
from duework_core.api.responses import Page
from duework_core.domain import content, states
from duework_core.domain.problems import invalid
from duework_core.domain.times import after, stamp
from duework_core.store import lanes, reservations
from duework_core.store.items import EXPIRIES, MAIN, Record, Reservation
from duework_core.store.table import rereading

router = Router()

HOLD_SECONDS = 1800


def read(call: Call, id: str, now: datetime) -> Reservation:
    """Whoever first meets an overdue hold expires it, so that nobody sees `expired` turn into `confirmed`."""
    hold, notice = reservations.current(call.table, id, now=now)
    claims.hand_off(call.runtime, [notice] if notice else [])
    return hold


@router.post("/v1/reservations", responses=replies(responses.Reservation, {200: "Created before", 201: "Created"}))
def create_reservation(body: requests.NewReservation) -> Response[responses.Reservation]:
    """Create a hold and its reminders. The same request again is safe."""
    call, fingerprint = current.get(), body.fingerprint()
    notices_to = body.expiry_destination or body.destination

    def create() -> Reservation:
        known, now = lanes.read([body.destination, notices_to]), call.now()
        lane = creation.destination(known, body.destination)
        if creation.destination(known, notices_to, "expiry_destination").channel not in content.NOTICE_CHANNELS:
            raise invalid("expiry_destination: the notice releases your stock, so name a webhook or the event bus.")
        expires_at = body.expires_at or after(now, body.hold_seconds or HOLD_SECONDS)
        if expires_at <= now:
            raise invalid(f"expires_at: must be later than now, {stamp(now)}.")
        hold, made = reservations.new(
            body.id,
            known,
            destination=lane.name,
            expiry_destination=notices_to,
            expires_at=expires_at,
            remind_before_seconds=body.remind_before_seconds,
            subject=body.subject,
            content=content.encode(body.content(), lane.channel, due_at=expires_at, expires_at=expires_at),
            fingerprint=fingerprint,
            now=now,
        )
        claims.hand_off(call.runtime, [call.table.commit(hold, *made), *made], known)
        return hold

    hold, created = creation.once(call.table, Reservation, body.id, fingerprint, create)
    return reply(201 if created else 200, views.reservation(call, hold if created else read(call, body.id, call.now())))


@router.get("/v1/reservations")
def list_reservations(
    subject: QueryText = None,
    state: Literal["held", "confirmed", "cancelled", "expired"] | None = None,
    limit: Limit = 100,
    cursor: Cursor = None,
) -> Page[responses.Reservation]:
    """List reservations. A page may be short, or empty, and still have a next one."""
    call, prefix = current.get(), Reservation.pk_of("")

    def may_match(row: Record) -> bool:
        return row.sk == MAIN and row.pk.startswith(prefix) and (state in (None, row.state) or row.state == states.HELD)

    keep: Callable[[Record], bool] | None = None
    if subject:
        sources = paging.of_subject(subject, prefix)
    elif state == states.HELD:
        sources = paging.of_group(reconcile.shards_of(lanes.read([]), [EXPIRIES]), "open")
    else:
        sources, keep = paging.whole_table(), may_match
    nominees, next_cursor = paging.page(sources, limit, cursor, keep)
    holds, now = call.table.get_many(Reservation, (row.id for row in nominees)), call.now()
    holds = [read(call, hold.id, now) if reservations.is_overdue(hold, now) else hold for hold in holds]
    items = [views.reservation(call, hold) for hold in holds if state in (None, hold.state)]
    return Page[responses.Reservation](items=items, next_cursor=next_cursor)


@router.get("/v1/reservations/<id>")
def get_reservation(id: PathName) -> responses.Reservation:
    """Get a reservation."""
    call = current.get()
    return views.reservation(call, read(call, id, call.now()))


@rereading
def _end(call: Call, id: str, state: str, expected_version: int | None) -> responses.Reservation:
    now = call.now()
    hold = reservations.end(call.table, read(call, id, now), state, expected_version, now=now)
    with call.runtime.best_effort("suppressing reminders", id=id):
        reservations.suppress_stale(call.table, hold, now=now)
    return views.reservation(call, hold)


@router.post("/v1/reservations/<id>/confirm")
def confirm_reservation(id: PathName, body: requests.Transition) -> responses.Reservation:
    """Confirm a hold before it expires."""
    return _end(current.get(), id, states.CONFIRMED, body.expected_version)


@router.post("/v1/reservations/<id>/cancel")
def cancel_reservation(id: PathName, body: requests.Transition) -> responses.Reservation:
    """Cancel a hold before it expires. No notice is sent."""
    return _end(current.get(), id, states.CANCELLED, body.expected_version)


@rereading
def _extend(call: Call, id: str, body: requests.Extend) -> responses.Reservation:
    now = call.now()
    hold, made = reservations.extend(call.table, read(call, id, now), body.expires_at, body.expected_version, now=now)
    with call.runtime.best_effort("suppressing reminders", id=id):
        reservations.suppress_stale(call.table, hold, now=now)
    claims.hand_off(call.runtime, [hold, *made])
    return views.reservation(call, hold)


@router.post("/v1/reservations/<id>/extend")
def extend_reservation(id: PathName, body: requests.Extend) -> responses.Reservation:
    """Move a hold's end later. Its open reminders are suppressed, and new ones made."""
    return _extend(current.get(), id, body)
