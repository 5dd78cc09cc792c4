"""Reading one pool's reservations, for its list and for its check."""

from datetime import datetime

from duework_core.api import pages
from duework_core.api.call import Call
from duework_core.domain.times import EPOCH
from duework_core.store import earlier_formats, indexes, pool_links, table
from duework_core.store.items import MAIN
from duework_core.store.lanes import read_lanes
from duework_core.store.pools import Pool
from duework_core.store.reservations import Reservation


def _is_linked(call: Call, pool: Pool | None) -> bool:
    """Say whether all of the pool's reservations have links. Those of earlier releases get them from a migration."""
    is_new = pool is not None and not earlier_formats.may_lack_links(pool)
    return is_new or bool(read_lanes(call.runtime, []).tick_state.has_linked_holds)


def read(
    call: Call, name: str, pool: Pool | None, position: pages.InSource | None, limit: int, ending_from: datetime = EPOCH
) -> tuple[list[Reservation], pages.InSource | None]:
    """Read a page of them, each once. If there is no such pool, they are those of any that had its name."""
    generation = pool.generation if pool else None
    whole_table = indexes.whole_table()
    if position[0] in whole_table if position else not _is_linked(call, pool):
        holds, position = pages.read_records(
            Reservation, whole_table, position, limit, lambda row: (row.kind, row.sk) == (Reservation.KIND, MAIN)
        )
        return [hold for hold in holds if hold.quantity_of(name, generation)], position
    links, position = pages.read(pool_links.of_pool(name, generation, ending_from=ending_from), position, limit)
    retention = call.runtime.settings.retention
    holds = table.get_many(call.runtime, Reservation, (link.hold_id for link in links))
    by_link = {(link.pk, link.sk): hold for hold in holds for link in hold.links(retention)}
    return [by_link[link.pk, link.sk] for link in links if (link.pk, link.sk) in by_link], position
