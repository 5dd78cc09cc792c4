from functools import partial
from math import ceil

from aws_lambda_powertools.event_handler.api_gateway import Router

from duework_core import backlog, reconcile
from duework_core.api import creation, paging, requests, views
from duework_core.api.call import Call, Cursor, Limit, current
from duework_core.api.responses import AuditEntry, Destination, DestinationStatus, Page, Status, Switch
from duework_core.domain import keys, states
from duework_core.domain.times import seconds_between
from duework_core.store import destinations, entries, indexes, lanes
from duework_core.store.items import EXPIRIES, RULES, Entry, Lane, Record, Reminder, Rule
from duework_core.store.lanes import Lanes

router = Router()


def _key_of(record: Record) -> str:
    """For an overdue hold or rule, the key of the reminder that it owes."""
    if isinstance(record, Rule):
        return keys.occurrence_key(record.id, record.next_at) if record.next_at else record.id
    return record.key if isinstance(record, Reminder) else keys.notice_key(record.id)


@router.get("/v1/status")
def get_status() -> Status:
    """The age of the oldest due work, and each destination's backlog."""
    call, known = current.get(), lanes.read()
    now = call.now()
    backlogs = backlog.measure(call.runtime, known, now=now)
    heads = call.table.records([each.oldest.pk for each in backlogs.values() if each.oldest])
    key_by_pk = {record.pk: _key_of(record) for record in heads}

    def age(each: backlog.Backlog) -> dict[str, object]:
        key = key_by_pk.get(each.oldest.pk) if each.oldest else None
        last_pass_at = known.every.last_pass_at
        return {
            "oldest_due_age_seconds": each.age_seconds,
            "oldest_due_key": key,
            "last_pass_at": last_pass_at,
        }

    def of(lane: Lane) -> DestinationStatus:
        own = backlogs[lane.name]
        counts = {
            "backlog": own.due,
            "unknown": own.unknown,
            "failed": indexes.count(lane.name, lane.shards, states.FAILED),
        }
        throttled, rejected = lanes.recent_refusals(lane, now=now)
        wait = seconds_between(now, lane.throttled_until) if lane.is_throttled(now) else 0
        return DestinationStatus.model_validate(
            age(own)
            | {name: counted.number for name, counted in counts.items()}
            | {f"{name}_capped": counted.capped for name, counted in counts.items()}
            | {
                "name": lane.name,
                "channel": lane.channel,
                "paused": known.is_paused(lane.name),
                "rate_per_second": lane.rate_per_second,
                "drain_seconds": ceil(wait + own.due.number / lane.rate_per_second) if own.due.number else 0,
                "throttled_until": lane.throttled_until if lane.is_throttled(now) else None,
                "slow": lane.is_slow(now),
                "throttled_last_hour": throttled,
                "rejected_last_hour": rejected,
            }
        )

    return Status.model_validate(
        age(max(backlogs.values(), key=lambda each: (each.age_seconds, each.due.number)))
        | {
            "now": now,
            "paused": bool(known.every.paused),
            "allowed_lateness_seconds": call.runtime.settings.allowed_lateness_seconds,
            "overdue_reservations": backlogs[EXPIRIES].due.number,
            "overdue_rules": backlogs[RULES].due.number,
            "destinations": call.runtime.clock.each(of, known.in_use()),
        }
    )


def _scope(name: str | None) -> tuple[Lanes, list[str]]:
    known = lanes.read()
    return known, [creation.destination(known, name).name] if name else [lane.name for lane in known.in_use()]


def _switch(call: Call, name: str | None, *, paused: bool) -> Switch:
    known, names = _scope(name)
    destinations.set_paused(call.table, name, call.actor, paused=paused, now=call.now())
    if not paused:
        reconcile.ask_for_passes(call.runtime, reconcile.shards_of(known, names), hops=0)
    return Switch(destination=name, paused=paused)


@router.post("/v1/pause")
def pause(body: requests.Scope) -> Switch:
    """Stop claims and sends. Holds still expire, and the age still grows."""
    return _switch(current.get(), body.destination, paused=True)


@router.post("/v1/resume")
def resume(body: requests.Scope) -> Switch:
    """Resume one destination, or lift every pause."""
    return _switch(current.get(), body.destination, paused=False)


@router.post("/v1/rate")
def set_rate(body: requests.SetRate) -> Page[Destination]:
    """Change the rate of one destination, or of each."""
    call = current.get()
    known, names = _scope(body.destination)
    rate, secrets = body.rate_per_second, call.runtime.secrets
    saved = [
        destinations.put(call.table, secrets, name, call.actor, None, now=call.now(), rate_per_second=rate)[0]
        for name in names
    ]
    reconcile.ask_for_passes(call.runtime, reconcile.shards_of(known, names), hops=0)
    return Page[Destination](items=[Destination(**views.destination(lane, known)) for lane in saved])


@router.get("/v1/audit")
def list_audit(limit: Limit = 100, cursor: Cursor = None) -> Page[AuditEntry]:
    """Operator actions and purge summaries, newest first."""
    query = partial(Entry.query, entries.AUDIT, Entry.sk.startswith(entries.AUDIT), scan_index_forward=False)
    found, next_cursor = paging.page({entries.AUDIT: query}, limit, cursor)
    items = [AuditEntry(**entry.facts) for entry in found if current.get().table.is_live(entry)]
    return Page[AuditEntry](items=items, next_cursor=next_cursor)
