from typing import Literal

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.api_gateway import Router

from duework_core.actions import reservations
from duework_core.actions.cursors import Paging
from duework_core.actions.responses import Page, Reservation
from duework_core.api.call import Cursor, Limit, PathName, QueryText, current, replies, saved
from duework_core.api.requests.reservations import Cancel, Extend, NewReservation, Transition, Update, quantities
from duework_core.domain import states

router = Router()


@router.post("/v1/reservations", responses=replies(Reservation, {200: "Created before", 201: "Created"}))
def create_reservation(body: NewReservation) -> Response[Reservation]:
    """Create a hold and its reminders. The same request again is safe."""
    terms = body.model_dump(
        include={"expires_at", "hold_seconds", "remind_before_seconds", "expiry_destination", "notify_on"}
    )
    terms["items"] = quantities(body.items)
    return saved(Reservation, reservations.create(current.get(), body.id, body.envelope(), **terms))


@router.get("/v1/reservations")
def list_reservations(
    subject: QueryText = None,
    state: Literal["held", "confirmed", "cancelled", "expired"] | None = None,
    limit: Limit = 100,
    cursor: Cursor = None,
) -> Page[Reservation]:
    """List reservations. A page may be short, or empty, and still have a next one."""
    return Page[Reservation](**reservations.find(current.get(), Paging(limit, cursor), subject=subject, state=state))


@router.get("/v1/reservations/<id>")
def get_reservation(id: PathName) -> Reservation:
    """Get a reservation."""
    return Reservation(**reservations.get(current.get(), id))


@router.patch("/v1/reservations/<id>")
def update_reservation(id: PathName, body: Update) -> Reservation:
    """Change a hold's end, items, warnings or content. Its open reminders are replaced."""
    terms = body.model_dump(include={"expires_at", "remind_before_seconds"}, exclude_none=True)
    items = None if body.items is None else quantities(body.items)
    return Reservation(**reservations.update(current.get(), id, body.parts(), items, body.expected_version, **terms))


@router.post("/v1/reservations/<id>/confirm")
def confirm_reservation(id: PathName, body: Transition) -> Reservation:
    """Confirm a hold before it expires."""
    return Reservation(**reservations.settle(current.get(), id, states.CONFIRMED, body.expected_version))


@router.post("/v1/reservations/<id>/cancel")
def cancel_reservation(id: PathName, body: Cancel) -> Reservation:
    """Cancel a hold before it expires, and give its items back."""
    return Reservation(
        **reservations.settle(current.get(), id, states.CANCELLED, body.expected_version, notify=body.notify)
    )


@router.post("/v1/reservations/<id>/extend")
def extend_reservation(id: PathName, body: Extend) -> Reservation:
    """Move a hold's end later. Its open reminders are suppressed, and new ones made."""
    return Reservation(**reservations.extend(current.get(), id, body.expires_at, body.expected_version))
