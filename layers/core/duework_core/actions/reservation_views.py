"""Showing and listing holds. A hold that is overdue is expired before it is shown."""

from datetime import datetime

from duework_core.actions import cursors, responses, views
from duework_core.actions.call import Call
from duework_core.actions.cursors import Paging
from duework_core.actions.responses import Page
from duework_core.domain import states
from duework_core.domain.errors import NotFound
from duework_core.sending import due_owners
from duework_core.store import indexes, pools, table
from duework_core.store.items import MAIN, IndexRow
from duework_core.store.lanes import read_lanes
from duework_core.store.reservations import Reservation

# A pool's holds stand among all others, so a page that has none of them is followed by further reads.
MAX_READS = 10


def view(call: Call, hold: Reservation) -> responses.Reservation:
    return responses.Reservation(
        **views.record_fields(hold, views.content_of(call, hold)),
        destination=hold.destination,
        version=hold.public_version,
        expires_at=hold.expires_at,
        expiry_destination=hold.expiry_destination,
        remind_before_seconds=hold.remind_before_seconds,
        reminders=hold.reminder_keys,
        items=hold.items,
        notify_on=hold.notify_on or [],
        ended_by=hold.ended_by,
        actions=_actions(hold),
    )


def _actions(hold: Reservation) -> dict[str, str]:
    """Return a sentence for each of an operator's actions that applies, by its name."""
    stock = "Its stock goes back to its pools. " if hold.shares else ""
    untold = "No notice is sent, so its caller is not told."
    if hold.state == states.HELD:
        return {"cancel": stock + ("Its caller is sent a notice." if "cancelled" in (hold.notify_on or []) else untold)}
    return {"release": f"The booking is undone for good. {stock}{untold}"} if hold.state == states.CONFIRMED else {}


def require_and_expire_if_due(call: Call, id: str, now: datetime) -> Reservation:
    hold = due_owners.get_hold_and_expire_if_due(call.runtime, id, now=now)
    if hold is None:
        raise NotFound(f"reservation {id}")
    return hold


def get(call: Call, id: str) -> responses.Reservation:
    return view(call, require_and_expire_if_due(call, id, call.now()))


def find(
    call: Call, paging: Paging, *, subject: str | None, state: str | None, pool: str | None
) -> Page[responses.Reservation]:
    """List holds. No index has them by pool, so that filter only leaves holds out of the page that was read."""
    runtime = call.runtime
    # Without a pool, the listing keeps the form that the cursors of earlier releases are bound to.
    listing = ("reservations", subject, state, pool) if pool else ("reservations", subject, state)

    generation = next((each.generation for each in pools.read([pool] if pool else []).values()), None)

    def may_match(row: IndexRow) -> bool:
        return (row.kind, row.sk) == (Reservation.KIND, MAIN) and (state is None or row.state in (state, states.HELD))

    def matches(hold: Reservation) -> bool:
        in_pool = any(share.pool == pool and generation in (None, share.generation) for share in hold.shares)
        return subject in (None, hold.subject) and (pool is None or in_pool)

    def shown(hold: Reservation) -> responses.Reservation:
        return get(call, hold.id) if hold.is_due(runtime.settings, call.now()) else view(call, hold)

    if state == states.HELD and (pool or not subject):
        shards = read_lanes(runtime, []).shards_of([Reservation.LANE])
        next_cursor = paging.cursor
        for _ in range(MAX_READS if pool else 1):
            page = Paging(paging.limit, next_cursor)
            holds, next_cursor = cursors.in_order(call, listing, Reservation, shards, "open", page)
            if next_cursor is None or any(map(matches, holds)):
                break
    else:
        sources = indexes.of_subject(subject, Reservation.pk_of("")) if subject else indexes.whole_table()
        candidates, next_cursor = cursors.page(listing, sources, paging, None if subject else may_match)
        holds = table.get_many(runtime, Reservation, (row.id for row in candidates))
    holds = [hold for hold in holds if matches(hold)]
    items = [item for item in views.each(call, shown, holds) if state in (None, item.state)]
    return Page[responses.Reservation](items=items, next_cursor=next_cursor)
