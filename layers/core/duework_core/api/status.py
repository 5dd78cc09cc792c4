"""How the stack stands, and what operators have done to it."""

from collections import defaultdict
from datetime import datetime

from aws_lambda_powertools.event_handler.api_gateway import Router

from duework_core import __version__
from duework_core.api import pages
from duework_core.api.call import Cursor, Limit, QueryName, current
from duework_core.api.destinations.standing import Standing
from duework_core.api.views import facts_of, show
from duework_core.domain.times import after
from duework_core.models import operations as models
from duework_core.models.common import Page
from duework_core.runtime.services import Runtime
from duework_core.sending import active_shards, backlog
from duework_core.sending.backlog import Backlog
from duework_core.store import calendars, destinations, earlier_formats, entries, table, trouble_notes
from duework_core.store.items import Damaged, Entry
from duework_core.store.lanes import Lanes, read_lanes, read_lanes_page
from duework_core.store.reservations import Reservation
from duework_core.store.rules import Rule
from duework_core.store.trouble_notes import TroubleNote

router = Router()

MAX_LISTED = 100
# The status must answer within the API's timeout, so it measures only the first of the active shards.
MAX_MEASURED_SHARDS = 1000
MAX_MEASURED_NOTES = 1000  # and of the destinations that may be in trouble


@router.get("/v1/status")
def get_status(prefix: QueryName = None, destination: QueryName = None, worst_first: bool = False) -> models.Status:
    """The age of the oldest due work, and how each destination stands: all, one, or those that start with `prefix`."""
    runtime = current.get().runtime
    now = runtime.now()

    def is_asked_for(each: str) -> bool:
        return each.lower().startswith((prefix or "").lower()) and destination in (None, each)

    active = [each.shard for each in active_shards.read(runtime, now=now)[:MAX_MEASURED_SHARDS]]
    notes = [note for note in trouble_notes.read() if is_asked_for(note.destination)]
    unmeasured = notes[MAX_MEASURED_NOTES:]
    notes = notes[:MAX_MEASURED_NOTES]
    names = [*(shard.lane for shard in active), *(note.destination for note in notes), *filter(None, [destination])]
    lanes, is_capped = _read_destinations(runtime, names, prefix)
    candidates = [each for each in lanes.in_use() if is_asked_for(each.name)]
    unlisted = lanes.shards_of(each.name for each in candidates if earlier_formats.may_lack_notes(each))
    shards = list(dict.fromkeys([*active, *unlisted]))
    backlogs = defaultdict(Backlog, backlog.measure(runtime, shards, now=now))

    standings = runtime.threads.each(
        lambda each: Standing.measure(runtime, each, lanes, backlogs.get(each.name, Backlog()), now), candidates
    )
    _remove_stale_notes(runtime, notes, standings, lanes, now)
    if is_capped or worst_first:
        standings.sort(key=lambda each: (each.name == prefix, each.how_bad), reverse=True)
    listed = standings[:MAX_LISTED]
    left_out = standings[MAX_LISTED:]
    unmeasured_count = sum(note.destination not in lanes.destinations for note in unmeasured)

    worst = max(filter(lanes.raises_alarms, backlogs), key=lambda lane: backlogs[lane].age_seconds)
    heads = {lane: backlogs[lane].due.oldest for lane in (worst, *(each.name for each in listed))}
    rows = table.records_even_damaged(runtime, [head.pk for head in heads.values() if head])
    key_by_pk = {row.pk: row.handle if isinstance(row, Damaged) else row.overdue_key for row in rows}
    oldest_keys = {lane: key_by_pk.get(head.pk) for lane, head in heads.items() if head}
    return models.Status(
        paused=bool(lanes.stack_row.paused),
        last_pass_at=lanes.tick_state.last_pass_at,
        oldest_due_age_seconds=backlogs[worst].age_seconds,
        oldest_due_key=oldest_keys.get(worst),
        restoring=lanes.is_restoring,
        version=__version__,
        now=now,
        allowed_lateness_seconds=runtime.settings.allowed_lateness_seconds,
        overdue_reservations=backlogs[Reservation.LANE].due.number,
        overdue_rules=backlogs[Rule.LANE].due.number,
        destinations=runtime.threads.each(lambda each: each.view(oldest_keys.get(each.name)), listed),
        destination_count=lanes.stack_row.destination_count if is_capped else len(lanes.in_use()),
        destinations_capped=bool(left_out) if prefix or destination else is_capped,
        troubled_left_out=sum(bool(each.troubles) for each in left_out) + unmeasured_count,
        losing_work=[each.name for each in standings if each.is_losing_work and lanes.raises_alarms(each.name)],
        calendar_edits=[show(models.CalendarEdit, edit) for edit in calendars.edits()],
        own_pauses={each.name: each.destination.paused_by for each in standings if "paused" in each.troubles},
    )


def _read_destinations(runtime: Runtime, names: list[str], prefix: str | None) -> tuple[Lanes, bool]:
    """Read all destinations, and say whether there are too many for that.

    If there are, only the named ones are read, and the first that start with `prefix`. A query by key minds case,
    so it is made for each usual spelling.
    """
    if (read_lanes(runtime, []).stack_row.destination_count or 0) <= MAX_LISTED:
        return read_lanes_page(runtime)[0], False
    spellings = sorted({prefix, prefix.lower(), prefix.upper(), prefix.capitalize(), prefix.title()}) if prefix else []
    found = [name for each in spellings for name in destinations.names_from(each, MAX_LISTED + 1)]
    return read_lanes(runtime, [*names, *found]), True


def _remove_stale_notes(
    runtime: Runtime, notes: list[TroubleNote], standings: list[Standing], lanes: Lanes, now: datetime
) -> None:
    troubled = {each.name for each in standings if each.troubles or each.is_losing_work} | lanes.damaged.keys()
    # A note is written before its row, and is not written again within its minute.
    settled = [note for note in notes if after(note.noted_at, active_shards.GRACE_SECONDS) <= now]
    with runtime.best_effort("removing trouble notes"):
        runtime.threads.each(trouble_notes.remove, [note for note in settled if note.destination not in troubled])


@router.get("/v1/audit")
def list_audit(limit: Limit = 100, cursor: Cursor = None) -> Page[models.AuditEntry]:
    """Operator actions and purge summaries, newest first."""
    sources = entries.of_kind(Entry.AUDIT, Entry.AUDIT, newest_first=True)
    found, position = pages.read(sources, pages.start(cursor), limit)
    items = [models.AuditEntry(**facts) for facts in facts_of(current.get(), found)]
    return Page[models.AuditEntry](items=items, next_cursor=pages.cursor(position))
