"""Reading a destination's history: its reminders in any state, in the order of their due times."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from duework_core.actions import cursors
from duework_core.actions.call import Call
from duework_core.actions.cursors import Paging
from duework_core.domain.errors import Invalid
from duework_core.store import indexes, table
from duework_core.store.reminders import Reminder

# The index has no states, so a page that a filter leaves short is topped up by further reads.
MAX_READS = 5


@dataclass(frozen=True)
class Period:
    """The due times from `since` up to, but not including, `until`."""

    since: datetime | None = None
    until: datetime | None = None

    def check(self) -> None:
        if self.since and self.until and self.until <= self.since:
            raise Invalid("until: must be later than since.")

    def __contains__(self, at: datetime) -> bool:
        return (self.since is None or self.since <= at) and (self.until is None or at < self.until)


def read_page(
    call: Call,
    listing: object,
    paging: Paging,
    destination: str,
    period: Period,
    *,
    newest_first: bool,
    keep: Callable[[Reminder], bool],
) -> tuple[list[Reminder], str | None]:
    """Read a page of the history, and return it with the next cursor. Raise IndexNotReady just after an upgrade."""
    sources = indexes.of_destination(destination, period.since, period.until, newest_first=newest_first)
    rows: list[Reminder] = []
    cursor = paging.cursor
    for _ in range(MAX_READS):
        candidates, cursor = cursors.page(listing, sources, Paging(paging.limit - len(rows), cursor))
        rows += filter(keep, table.get_many(call.runtime, Reminder, (row.id for row in candidates)))
        if cursor is None or len(rows) == paging.limit:
            break
    return rows, cursor
