"""The routes for reservations."""

from typing import Literal

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.api_gateway import Router

from duework_core.actions import reservation_views, reservations
from duework_core.actions.cursors import Paging
from duework_core.actions.reservations import HoldPatch, HoldSpec
from duework_core.actions.responses import Page, Reservation
from duework_core.api.call import Cursor, Limit, PathName, QueryName, QueryText, current, replies, saved
from duework_core.api.requests.reservations import Cancel, Extend, NewReservation, Transition, Update, quantities
from duework_core.domain import states

router = Router()


@router.post("/v1/reservations", responses=replies(Reservation, {200: "Created before", 201: "Created"}))
def create_reservation(body: NewReservation) -> Response[Reservation]:
    """Create a hold and its reminders. The same request again is safe."""
    spec = HoldSpec(
        envelope=body.envelope(),
        expires_at=body.expires_at,
        hold_seconds=body.hold_seconds,
        remind_before_seconds=body.remind_before_seconds,
        expiry_destination=body.expiry_destination,
        notify_on=body.notify_on,
        items=quantities(body.items),
    )
    return saved(reservations.create(current.get(), body.id, spec))


@router.get("/v1/reservations")
def list_reservations(
    subject: QueryText = None,
    state: Literal["held", "confirmed", "cancelled", "expired", "released"] | None = None,
    pool: QueryName = None,
    limit: Limit = 100,
    cursor: Cursor = None,
) -> Page[Reservation]:
    """List reservations. A page may be short, or empty, and still have a next one."""
    return reservation_views.find(current.get(), Paging(limit, cursor), subject=subject, state=state, pool=pool)


@router.get("/v1/reservations/<id>")
def get_reservation(id: PathName) -> Reservation:
    """Get a reservation."""
    return reservation_views.get(current.get(), id)


@router.patch("/v1/reservations/<id>")
def update_reservation(id: PathName, body: Update) -> Reservation:
    """Change a hold's end, items, warnings or content. Its open reminders are replaced."""
    items = None if body.items is None else quantities(body.items)
    patch = HoldPatch(body.parts(), body.expires_at, body.remind_before_seconds, items)
    return reservations.update(current.get(), id, patch, body.expected_version)


@router.post("/v1/reservations/<id>/confirm")
def confirm_reservation(id: PathName, body: Transition) -> Reservation:
    """Confirm a hold before it expires."""
    return reservations.end(current.get(), id, states.CONFIRMED, body.expected_version)


@router.post("/v1/reservations/<id>/cancel")
def cancel_reservation(id: PathName, body: Cancel) -> Reservation:
    """Cancel a hold before it expires, and give its items back."""
    return reservations.end(current.get(), id, states.CANCELLED, body.expected_version, notify=body.notify)


@router.post("/v1/reservations/<id>/release")
def release_reservation(id: PathName, body: Transition) -> Reservation:
    """Undo a confirmed reservation, and give its items back. The same request again is safe."""
    return reservations.release(current.get(), id, body.expected_version)


@router.post("/v1/reservations/<id>/extend")
def extend_reservation(id: PathName, body: Extend) -> Reservation:
    """Move a hold's end later. Its open reminders are suppressed, and new ones made."""
    return reservations.extend(current.get(), id, body.expires_at, body.expected_version)
