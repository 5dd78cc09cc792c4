"""How the stack stands, and what operators have done to it."""

from datetime import datetime
from math import ceil

from duework_core.actions import cursors, views
from duework_core.actions.call import Call, View
from duework_core.actions.cursors import Paging
from duework_core.domain import states
from duework_core.domain.times import seconds_between
from duework_core.sending import backlog, decisions
from duework_core.sending.backlog import Backlog
from duework_core.store import entries, hints, indexes, lanes, owners, table
from duework_core.store.items import Entry
from duework_core.store.lanes import Destination, Lanes


def get(call: Call) -> View:
    runtime, known = call.runtime, lanes.read(call.runtime)
    now = call.now()
    backlogs = backlog.measure(runtime, known, now=now)
    heads = table.records(runtime, [each.oldest.pk for each in backlogs.values() if each.oldest])
    key_by_pk = {record.pk: record.owed_key for record in heads}

    def age(of: Backlog) -> View:
        return {
            "oldest_due_age_seconds": of.age_seconds,
            "oldest_due_key": of.oldest and key_by_pk.get(of.oldest.pk),
            "last_pass_at": known.heartbeat.last_pass_at,
        }

    def of_destination(destination: Destination) -> View:
        own = backlogs[destination.name]
        return age(own) | _destination(destination, known, own, now)

    return {
        **age(max(backlogs.values(), key=lambda each: (each.age_seconds, each.due.number))),
        **{f"overdue_{kind.KIND}s": backlogs[lane].due.number for lane, kind in owners.LANES.items()},
        "now": now,
        "paused": bool(known.every.paused),
        "allowed_lateness_seconds": runtime.settings.allowed_lateness_seconds,
        "destinations": runtime.threads.each(of_destination, known.in_use()),
    }


def _destination(destination: Destination, known: Lanes, own: Backlog, now: datetime) -> View:
    name, learned = destination.name, known.learned(destination.name)
    failed = indexes.count(name, destination.shards, states.FAILED)
    counts = {"backlog": own.due, "unknown": own.unknown, "failed": failed}
    throttled, rejected = hints.recent_refusals(name, now=now)
    wait = decisions.held_up(known, name, now=now)
    wait_seconds = seconds_between(now, wait.until) if wait and wait.until else 0
    is_throttled = learned.throttled_until and learned.throttled_until > now
    return {
        **{what: counted.number for what, counted in counts.items()},
        **{f"{what}_capped": counted.capped for what, counted in counts.items()},
        "name": name,
        "channel": destination.channel,
        "paused": known.is_paused(name),
        "rate_per_second": destination.rate_per_second,
        "drain_seconds": ceil(wait_seconds + own.due.number / destination.rate_per_second) if own.due.number else 0,
        "throttled_until": learned.throttled_until if is_throttled else None,
        "slow": learned.is_slow(now),
        "throttled_last_hour": throttled,
        "rejected_last_hour": rejected,
    }


def audit(call: Call, paging: Paging) -> View:
    found, next_cursor = cursors.page("audit", entries.of_kind(Entry.AUDIT, Entry.AUDIT, newest_first=True), paging)
    return cursors.paged(views.facts(call, found), next_cursor)
