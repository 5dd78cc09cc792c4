"""The two ways to ask for a pass: a fan-out over many shards, and a follow-up for one."""

from collections import defaultdict
from datetime import datetime
from math import ceil

from duework_core.domain.times import after, seconds_between, to_millis
from duework_core.runtime.queues import PassRequest
from duework_core.runtime.services import Runtime
from duework_core.runtime.threads import MAX_THREADS
from duework_core.sending.active_shards import ActiveShard
from duework_core.store import follow_ups
from duework_core.store.items import Shard


def grouped(runtime: Runtime, listed: list[ActiveShard]) -> list[list[ActiveShard]]:
    """Divide shards among passes, in their order. Two of one destination never share a pass, which would slow both."""
    size = min(MAX_THREADS, runtime.settings.page_size)
    groups: list[list[ActiveShard]] = []
    filling: dict[int, list[ActiveShard]] = defaultdict(list)  # by the shards' number
    for each in listed:
        group = filling[each.shard.number]
        if not group:
            groups.append(group)
        group.append(each)
        if len(group) == size:
            del filling[each.shard.number]
    return groups


def fan_out(runtime: Runtime, groups: list[list[ActiveShard]]) -> None:
    """Ask for a pass over each group, now."""

    def ask(group: list[ActiveShard]) -> None:
        shards = [[*each.shard, each.old_notes] for each in group]
        with runtime.best_effort("fan-out"):
            _send(runtime, PassRequest(*group[0].shard, at=to_millis(runtime.now()), shards=shards), 0)

    runtime.threads.each(ask, groups)


def ask_now(runtime: Runtime, shards: list[Shard]) -> None:
    """Ask for passes over these shards, so that an operator's change takes effect before the next tick."""
    fan_out(runtime, grouped(runtime, [ActiveShard(shard) for shard in shards]))


def follow_up(runtime: Runtime, shard: Shard, at: datetime, *, min_delay_seconds: int = 1) -> None:
    """Ask for a pass over one shard at `at`, unless one will come sooner.

    The least delay keeps a pass that can do nothing from spinning, and lets the index catch up with the asker's writes.
    """
    now = runtime.now()
    delay_seconds = max(min_delay_seconds, ceil(seconds_between(now, at)))
    if runtime.rehearsal or delay_seconds > runtime.settings.look_ahead_seconds:  # a tick will come first
        return
    at = after(now, delay_seconds)
    with runtime.best_effort("follow-up", destination=shard.lane):
        if follow_ups.reserve(runtime, shard, at, now=now):
            _send(runtime, PassRequest(*shard, at=to_millis(at)), delay_seconds)


def _send(runtime: Runtime, request: PassRequest, delay_seconds: int) -> None:
    refused = runtime.queues.send(runtime.settings.pass_queue_url, [(request, request.lane, delay_seconds)])
    runtime.meter.count("Errors", len(refused))
