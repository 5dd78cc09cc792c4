"""How the stack stands, and what operators have done to it."""

from datetime import datetime
from math import ceil

from duework_core import __version__
from duework_core.actions import cursors, responses, views
from duework_core.actions.call import Call
from duework_core.actions.cursors import Paging
from duework_core.actions.responses import Page
from duework_core.domain import states
from duework_core.domain.times import seconds_between
from duework_core.runtime.services import Runtime
from duework_core.sending import active_shards, backlog, decisions
from duework_core.sending.backlog import Backlog
from duework_core.store import counters, destinations, entries, indexes, table
from duework_core.store.destinations import Destination
from duework_core.store.items import Entry, Shard
from duework_core.store.lanes import Lanes, read_lanes, read_lanes_page
from duework_core.store.reservations import Reservation
from duework_core.store.rules import Rule

MAX_LISTED = 100
# The status must answer within the API's timeout, so it measures only the first of the active shards.
MAX_MEASURED_SHARDS = 1000


def get(call: Call, prefix: str | None = None) -> responses.Status:
    """Return the status. `prefix` chooses the listed destinations. The other figures are the whole stack's."""
    runtime, now = call.runtime, call.now()
    shards = [each.shard for each in active_shards.read(runtime, now=now)[:MAX_MEASURED_SHARDS]]
    lanes, listed, is_capped = _choose_destinations(runtime, shards, prefix)
    if prefix or not is_capped:
        # Release 1.1 kept no wake note for the unknown outcomes of a destination with `pages: false`. Its shards may
        # therefore be missing from the active ones, and those outcomes would go uncounted.
        shards = list(dict.fromkeys([*shards, *lanes.shards_of(each.name for each in listed if each.pages_nobody)]))
    backlogs = backlog.measure(runtime, shards, now=now)

    def how_bad(name: str) -> tuple[float, ...]:
        own = backlogs.get(name, Backlog())
        return own.age_seconds, own.due.number, own.unknown.number, lanes.hints(name).health(now) != "healthy"

    def is_in_trouble(name: str) -> bool:
        """Say whether the destination counts toward the alarms, and is behind or unhealthy."""
        return lanes.raises_alarms(name) and any(how_bad(name))

    if is_capped:  # so that customers' dead endpoints cannot crowd out the one that is paging
        listed.sort(key=lambda each: (is_in_trouble(each.name), how_bad(each.name)), reverse=True)
    worst = max(filter(lanes.raises_alarms, backlogs), key=how_bad)
    heads = [backlogs.get(name, Backlog()).due.oldest for name in (worst, *(each.name for each in listed[:MAX_LISTED]))]
    key_by_pk = {
        record.pk: record.overdue_key for record in table.records(runtime, [head.pk for head in heads if head])
    }

    def oldest_due_key(own: Backlog) -> str | None:
        return key_by_pk.get(own.due.oldest.pk) if own.due.oldest else None

    def of_destination(destination: Destination) -> responses.DestinationStatus:
        own = backlogs.get(destination.name, Backlog())
        return _destination_status(runtime, destination, lanes, own, oldest_due_key(own), now)

    return responses.Status(
        paused=bool(lanes.stack_row.paused),
        last_pass_at=lanes.tick_state.last_pass_at,
        oldest_due_age_seconds=backlogs[worst].age_seconds,
        oldest_due_key=oldest_due_key(backlogs[worst]),
        version=__version__,
        now=now,
        allowed_lateness_seconds=runtime.settings.allowed_lateness_seconds,
        overdue_reservations=backlogs[Reservation.LANE].due.number,
        overdue_rules=backlogs[Rule.LANE].due.number,
        destinations=runtime.threads.each(of_destination, listed[:MAX_LISTED]),
        destination_count=lanes.stack_row.destination_count if is_capped else len(lanes.in_use()),
        destinations_capped=len(listed) > MAX_LISTED if prefix else is_capped,
    )


def _choose_destinations(
    runtime: Runtime, active: list[Shard], prefix: str | None
) -> tuple[Lanes, list[Destination], bool]:
    """Return the lanes that were read, the destinations to list, and whether the stack has too many to list them all.

    If it has, only those with an active shard are read, and the first that start with `prefix`.
    """
    lanes = read_lanes(runtime, (shard.lane for shard in active))
    is_capped = (lanes.stack_row.destination_count or 0) > MAX_LISTED
    if not is_capped:
        lanes = read_lanes_page(runtime)[0]
    elif prefix:
        matching = destinations.names_from(prefix, MAX_LISTED + 1)
        lanes = read_lanes(runtime, [*lanes.destinations, *lanes.damaged, *matching])
    return lanes, [each for each in lanes.in_use() if each.name.startswith(prefix or "")], is_capped


def _destination_status(
    runtime: Runtime, destination: Destination, lanes: Lanes, own: Backlog, oldest_due_key: str | None, now: datetime
) -> responses.DestinationStatus:
    name, hints = destination.name, lanes.hints(destination.name)
    failed = indexes.count(runtime, lanes.shards_of([name]), states.FAILED)
    troubles, health = counters.recent_troubles(name, now=now), hints.health(now)
    wait = decisions.destination_wait(lanes, name, now=now)
    wait_seconds = seconds_between(now, wait.until) if wait and wait.until else 0
    is_throttled = hints.throttled_until and hints.throttled_until > now
    return responses.DestinationStatus(
        name=name,
        channel=destination.channel,
        paused=lanes.is_paused(name),
        has_own_pause=lanes.has_own_pause(destination),
        pages=lanes.raises_alarms(name),
        rate_per_second=destination.rate_per_second,
        last_pass_at=lanes.tick_state.last_pass_at,
        oldest_due_age_seconds=own.age_seconds,
        oldest_due_key=oldest_due_key,
        backlog=own.due.number,
        backlog_capped=own.due.capped,
        failed=failed.number,
        failed_capped=failed.capped,
        unknown=own.unknown.number,
        unknown_capped=own.unknown.capped,
        drain_seconds=ceil(wait_seconds + own.due.number / destination.rate_per_second) if own.due.number else 0,
        throttled_until=hints.throttled_until if is_throttled else None,
        slow=hints.is_slow(now),
        health=health,
        health_since={"failing": hints.failing_since, "slow": hints.slow_since}.get(health),
        last_answer=None if health == "healthy" else hints.last_answer,
        next_try_at=hints.next_try_at(now),
        throttled_last_hour=troubles.throttled,
        rejected_last_hour=troubles.rejected,
        unanswered_last_hour=troubles.unanswered,
        last_trouble=troubles.last_reason,
    )


def audit(call: Call, paging: Paging) -> Page[responses.AuditEntry]:
    found, next_cursor = cursors.page("audit", entries.of_kind(Entry.AUDIT, Entry.AUDIT, newest_first=True), paging)
    items = [responses.AuditEntry.model_validate(facts) for facts in views.facts(call, found)]
    return Page[responses.AuditEntry](items=items, next_cursor=next_cursor)
