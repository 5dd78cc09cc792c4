"""How the stack stands, and what operators have done to it."""

from datetime import datetime
from math import ceil

from duework_core import __version__
from duework_core.actions import cursors, views
from duework_core.actions.call import Call, View
from duework_core.actions.cursors import Paging
from duework_core.domain import states
from duework_core.domain.times import seconds_between
from duework_core.runtime.services import Runtime
from duework_core.sending import active_shards, backlog, decisions
from duework_core.sending.backlog import Backlog
from duework_core.store import entries, indexes, lanes, owners, table, tallies
from duework_core.store.items import Entry
from duework_core.store.lanes import Destination, Lanes
from duework_core.store.learned import Learned

MAX_LISTED = 100
# The status must answer within the API's timeout, so it measures only the first of the active shards.
MAX_MEASURED_SHARDS = 1000


def get(call: Call, prefix: str | None = None) -> View:
    """`prefix` chooses which destinations are listed. The other figures are the whole stack's."""
    runtime, now = call.runtime, call.now()
    shards = [each.shard for each in active_shards.read(runtime, now=now)[:MAX_MEASURED_SHARDS]]
    known = lanes.read(runtime, (shard.lane for shard in shards))
    is_capped = (known.every.in_use or 0) > MAX_LISTED
    if not is_capped:
        known = lanes.read_page(runtime)[0]
    elif prefix:
        known = lanes.read(runtime, [*known.destinations, *known.damaged, *lanes.names_from(prefix, MAX_LISTED + 1)])
    listed = [each for each in known.in_use() if each.name.startswith(prefix or "")]
    if prefix or not is_capped:  # release 1.1 did not list a shard for unknown outcomes that page nobody
        shards = list(dict.fromkeys([*shards, *known.shards_of(each.name for each in listed if each.pages_nobody)]))
    backlogs = backlog.measure(runtime, shards, now=now)

    def how_bad(name: str) -> tuple[float, ...]:
        own = backlogs.get(name, Backlog())
        return own.age_seconds, own.due.number, own.unknown.number, known.learned(name).health(now) != "healthy"

    if is_capped:  # so that customers' dead endpoints cannot crowd out the one that is paging
        listed.sort(
            key=lambda each: (known.pages(each.name) and any(how_bad(each.name)), how_bad(each.name)), reverse=True
        )
    worst = max(filter(known.pages, backlogs), key=how_bad)
    heads = [backlogs.get(name, Backlog()).due.oldest for name in (worst, *(each.name for each in listed[:MAX_LISTED]))]
    key_by_pk = {record.pk: record.owed_key for record in table.records(runtime, [head.pk for head in heads if head])}

    def age(of: Backlog) -> View:
        return {
            "oldest_due_age_seconds": of.age_seconds,
            "oldest_due_key": of.due.oldest and key_by_pk.get(of.due.oldest.pk),
            "last_pass_at": known.heartbeat.last_pass_at,
        }

    def of_destination(destination: Destination) -> View:
        own = backlogs.get(destination.name, Backlog())
        return age(own) | _destination(runtime, destination, known, own, now)

    return {
        **age(backlogs[worst]),
        **{f"overdue_{kind.KIND}s": backlogs[lane].due.number for lane, kind in owners.LANES.items()},
        "version": __version__,
        "now": now,
        "paused": bool(known.every.paused),
        "allowed_lateness_seconds": runtime.settings.allowed_lateness_seconds,
        "destination_count": known.every.in_use if is_capped else len(known.in_use()),
        "destinations_capped": len(listed) > MAX_LISTED if prefix else is_capped,
        "destinations": runtime.threads.each(of_destination, listed[:MAX_LISTED]),
    }


def health(learned: Learned, now: datetime) -> View:
    state = learned.health(now)
    return {
        "health": state,
        "health_since": {"failing": learned.failing_since, "slow": learned.slow_since}.get(state),
        "last_answer": None if state == "healthy" else learned.last_answer,
        "next_try_at": learned.next_try_at(now),
    }


def _destination(runtime: Runtime, destination: Destination, known: Lanes, own: Backlog, now: datetime) -> View:
    name, learned = destination.name, known.learned(destination.name)
    failed = indexes.count(runtime, known.shards_of([name]), states.FAILED)
    counts = {"backlog": own.due, "unknown": own.unknown, "failed": failed}
    troubles = tallies.recent_troubles(name, now=now)
    wait = decisions.held_up(known, name, now=now)
    wait_seconds = seconds_between(now, wait.until) if wait and wait.until else 0
    is_throttled = learned.throttled_until and learned.throttled_until > now
    return {
        **{what: counted.number for what, counted in counts.items()},
        **{f"{what}_capped": counted.capped for what, counted in counts.items()},
        **health(learned, now),
        "name": name,
        "channel": destination.channel,
        "paused": known.is_paused(name),
        "pages": known.pages(name),
        "rate_per_second": destination.rate_per_second,
        "drain_seconds": ceil(wait_seconds + own.due.number / destination.rate_per_second) if own.due.number else 0,
        "throttled_until": learned.throttled_until if is_throttled else None,
        "slow": learned.is_slow(now),
        "throttled_last_hour": troubles.throttled,
        "rejected_last_hour": troubles.rejected,
        "unanswered_last_hour": troubles.unanswered,
        "last_trouble": troubles.last_reason,
        "has_own_pause": known.has_own_pause(destination),
    }


def audit(call: Call, paging: Paging) -> View:
    found, next_cursor = cursors.page("audit", entries.of_kind(Entry.AUDIT, Entry.AUDIT, newest_first=True), paging)
    return cursors.paged(views.facts(call, found), next_cursor)
