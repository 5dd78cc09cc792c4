"""The reconcile function. It runs the schedule's tick, and the passes that are asked for on the pass queue.

A tick reads the list of active shards and divides them among passes. It runs the first pass itself, so a small stack
needs no fan-out. Its own work is bounded, however many shards there are.
"""

from datetime import datetime
from functools import partial
from typing import Any

from duework_core.domain.pacing import HORIZON_SECONDS
from duework_core.domain.times import after, from_millis
from duework_core.duties import migration
from duework_core.runtime import queues
from duework_core.runtime.queues import PassRequest
from duework_core.runtime.services import Runtime
from duework_core.runtime.settings import TICK_SECONDS
from duework_core.sending import active_shards, backlog, calendar_edits, pass_requests
from duework_core.sending.active_shards import ActiveShard
from duework_core.sending.messages import Outbox, TimedOutbox
from duework_core.sending.passes import Pass
from duework_core.store import canary, follow_ups, owner_kinds
from duework_core.store.items import Shard
from duework_core.store.lanes import read_lanes


def handle(runtime: Runtime, event: dict[str, Any], context: object) -> None:
    with runtime.invocation():
        if "Records" not in event:
            _tick(runtime, now=runtime.now())
        for record in event.get("Records", []):
            _answer(runtime, queues.parse(PassRequest, record["body"]))


def _tick(runtime: Runtime, *, now: datetime) -> None:
    tick_state = read_lanes(runtime, []).tick_state
    last_tick_at = tick_state.last_pass_at
    listed = active_shards.read(runtime, now=now)
    sweep = partial(active_shards.sweep, runtime, tick_state.sweep_cursor, listed, now=now)
    lost, sweep_cursor = runtime.try_or_none("sweep", sweep) or ([], None)  # so a damaged cursor fails only once
    listed += lost
    with runtime.best_effort("recording the tick"):  # before any pass, since rules judge by it what they have missed
        tick_state.record_tick(runtime.settings, sweep_cursor=sweep_cursor, now=now)
    rivals = sum(each.shard.lane not in owner_kinds.LANES for each in listed)
    own, *others = pass_requests.grouped(runtime, listed)
    pass_requests.fan_out(runtime, others, rivals=rivals)
    handed_out = [each for group in others for each in group]
    # A zero from here would keep the alarm quiet for a tick that then fails to measure its own shards.
    if unserved_seconds := active_shards.unserved_seconds(handed_out, last_tick_at=last_tick_at, now=now):
        runtime.meter.peak("OldestDueAge", unserved_seconds)
    _serve(runtime, own, Pass(runtime, TimedOutbox(runtime), rivals))
    with runtime.best_effort("resuming calendars' edits"):
        calendar_edits.resume_stalled(runtime, now=now)
    with runtime.best_effort("testing the purge"):
        runtime.meter.count("PurgeSilent", canary.is_overdue(tick_state, now=now))
        canary.send(tick_state, now=now)
    with runtime.best_effort("migrating"):
        migration.link_earlier_holds(runtime, tick_state, now=now)


def _answer(runtime: Runtime, request: PassRequest) -> None:
    asked_for = from_millis(request.at) if request.at else runtime.now()
    if after(asked_for, TICK_SECONDS) < runtime.now():
        return  # A tick has listed its shards again since. Dropping it keeps requests from piling up.
    if request.shards:
        listed = [ActiveShard(Shard(lane, number), old_notes) for lane, number, old_notes in request.shards]
        _serve(runtime, listed, Pass(runtime, Outbox(runtime), request.rivals))
    else:
        _follow_up(runtime, request, asked_for)


def _follow_up(runtime: Runtime, request: PassRequest, asked_for: datetime) -> None:
    shards = [Shard(request.lane, request.shard), *(Shard(*each) for each in request.others)]
    with runtime.best_effort("follow-up", destination=request.lane):
        runtime.threads.each(partial(follow_ups.take, at=asked_for), shards)
    if shards == [calendar_edits.SHARD]:
        with runtime.best_effort("applying a calendar's edit"):  # the next tick takes it up again
            calendar_edits.run(runtime)
        return
    now = runtime.now()
    count = partial(follow_ups.count, is_slow=request.is_slow, until=after(now, HORIZON_SECONDS), now=now)
    waiting = runtime.try_or_none("counting follow-ups", count) or 0
    Pass(runtime, Outbox(runtime), len(shards) + waiting).run(shards)


def _serve(runtime: Runtime, listed: list[ActiveShard], the_pass: Pass) -> None:
    """Publish the shards' age, claim their work, and bring the list up to date."""
    shards = [each.shard for each in listed]
    now = runtime.now()
    with_work = runtime.try_or_none("measuring the backlog", partial(backlog.publish, runtime, shards, now=now))
    the_pass.run(shards)
    if with_work is not None:
        with runtime.best_effort("renewing the list"):
            active_shards.renew(runtime, listed, with_work=with_work, now=runtime.now())
