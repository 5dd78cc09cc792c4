"""Showing and listing holds. A hold that is overdue is expired before it is shown."""

from datetime import datetime
from functools import partial
from typing import Literal

from aws_lambda_powertools.event_handler.api_gateway import Router

from duework_core.api import pages
from duework_core.api.call import Call, Cursor, Limit, PathName, QueryName, QueryText, current
from duework_core.api.reservations import of_pool
from duework_core.api.views import content_of, show_each, show_record
from duework_core.domain import states
from duework_core.domain.errors import NotFound
from duework_core.domain.times import EPOCH
from duework_core.models import reservations as models
from duework_core.models.common import Page
from duework_core.sending import due_owners
from duework_core.store import indexes, pools
from duework_core.store.items import MAIN, IndexRow
from duework_core.store.lanes import read_lanes
from duework_core.store.pools import Pool
from duework_core.store.reservations import Reservation

router = Router()


@router.get("/v1/reservations")
def list_reservations(
    subject: QueryText = None,
    state: Literal["held", "confirmed", "cancelled", "expired", "released"] | None = None,
    pool: QueryName = None,
    limit: Limit = 100,
    cursor: Cursor = None,
) -> Page[models.Reservation]:
    """List reservations. A page may be short, or empty, and still have a next one."""
    call = current.get()
    stored = pools.read([pool]).get(pool) if pool else None
    stored_pool = stored if isinstance(stored, Pool) else None

    def may_match(row: IndexRow) -> bool:
        return (row.kind, row.sk) == (Reservation.KIND, MAIN) and (state is None or row.state in (state, states.HELD))

    def matches(hold: Reservation) -> bool:
        is_in_pool = pool is None or hold.quantity_of(pool, stored_pool.generation if stored_pool else None) > 0
        return subject in (None, hold.subject) and is_in_pool and (state is None or hold.state in (state, states.HELD))

    def shown(hold: Reservation) -> models.Reservation:
        is_due = hold.is_due(call.runtime.settings, call.now())
        return view(call, require_and_expire_if_due(call, hold.id, call.now()) if is_due else hold)

    position: object
    if pool and (state == states.HELD or not subject):
        since = call.now() if state == states.HELD and not read_lanes(call.runtime, []).is_restoring else EPOCH
        read_pool = partial(of_pool.read, call, pool, stored_pool, ending_from=since)
        found, position = pages.filtered(read_pool, matches, pages.start(cursor), limit)
    elif state == states.HELD and not subject:
        shards = read_lanes(call.runtime, []).shards_of([Reservation.LANE])
        read = partial(pages.read_in_order, Reservation, shards, "open")
        found, position = pages.filtered(read, matches, pages.start(cursor, pages.InOrder), limit)
    else:
        sources = indexes.of_subject(subject, Reservation.pk_of("")) if subject else indexes.whole_table()
        keep = None if subject else may_match
        found, position = pages.read_records(Reservation, sources, pages.start(cursor), limit, keep)
    items = [item for item in show_each(call, shown, list(filter(matches, found))) if state in (None, item.state)]
    return Page[models.Reservation](items=items, next_cursor=pages.cursor(position))


@router.get("/v1/reservations/<id>")
def get_reservation(id: PathName) -> models.Reservation:
    """Get a reservation."""
    call = current.get()
    return view(call, require_and_expire_if_due(call, id, call.now()))


def view(call: Call, hold: Reservation) -> models.Reservation:
    return show_record(
        models.Reservation,
        hold,
        content_of(call, hold),
        version=hold.public_version,
        reminders=hold.reminder_keys,
        actions=_actions(hold),
    )


def _actions(hold: Reservation) -> dict[str, str]:
    """Return a sentence for each of an operator's actions that applies, by its name."""
    if hold.state == states.HELD:
        return {"cancel": "The hold ends now."}
    return {"release": "The booking is undone for good."} if hold.state == states.CONFIRMED else {}


def require_and_expire_if_due(call: Call, id: str, now: datetime) -> Reservation:
    hold = due_owners.get_hold_and_expire_if_due(call.runtime, id, now=now)
    if hold is None:
        raise NotFound(f"reservation {id}")
    return hold
