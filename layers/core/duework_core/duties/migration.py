"""The one migration that a stack runs by itself: linking the reservations of earlier releases to their pools.

Each tick scans the table for a few seconds. Until that is done, the API finds a pool's reservations by a scan too.
"""

from datetime import datetime

from duework_core.domain.times import after
from duework_core.runtime.services import Runtime
from duework_core.store import indexes, pools
from duework_core.store.hints import TickState
from duework_core.store.reservations import Reservation

TICK_SHARE_SECONDS = 10
DEPLOY_SECONDS = 120  # the old API can still make holds after the first new tick


def link_earlier_holds(runtime: Runtime, state: TickState, *, now: datetime) -> None:
    if state.has_linked_holds:
        return
    if state.linking_from is None:
        has_pools = bool(indexes.list_page(pools.LIST, limit=1, cursor=None)[0])
        begin = TickState.linking_from.set(after(now, DEPLOY_SECONDS))
        state.record(begin if has_pools else TickState.has_linked_holds.set(True))
        return
    deadline = after(runtime.now(), TICK_SHARE_SECONDS)
    while not state.has_linked_holds and state.linking_from <= runtime.now() < deadline:
        scan = Reservation.scan(
            Reservation.pk.startswith(Reservation.pk_of("")) & Reservation.stored_shares.exists(),
            consistent_read=True,
            last_evaluated_key=state.linking_cursor,
        )
        page = next(scan.page_iter)
        holds = [row for row in map(Reservation.from_raw_data, page["Items"]) if isinstance(row, Reservation)]
        links = [link for hold in holds if hold.earlier_row for link in hold.links(runtime.settings.retention)]
        runtime.threads.each(lambda link: link.save(), links)
        cursor = page.get("LastEvaluatedKey")
        state.record(TickState.linking_cursor.set(cursor) if cursor else TickState.has_linked_holds.set(True))
