"""The two ways to ask for a pass: a fan-out over many shards, and a follow-up where work was left behind."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime
from functools import partial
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


def fan_out(runtime: Runtime, groups: list[list[ActiveShard]], *, rivals: int) -> None:
    """Ask for a pass over each group, now."""

    def ask(group: list[ActiveShard]) -> None:
        shards = [[*each.shard, each.old_notes] for each in group]
        with runtime.best_effort("fan-out"):
            _send(runtime, PassRequest(*group[0].shard, at=to_millis(runtime.now()), shards=shards, rivals=rivals), 0)

    runtime.threads.each(ask, groups)


def ask_now(runtime: Runtime, shards: list[Shard]) -> None:
    """Ask for passes over these shards, so that an operator's change takes effect before the next tick."""
    fan_out(runtime, grouped(runtime, [ActiveShard(shard) for shard in shards]), rivals=len(shards))


def follow_up(runtime: Runtime, shard: Shard, at: datetime, *, min_delay_seconds: int = 1) -> None:
    """Ask for a pass over one shard at `at`, unless one will come sooner."""
    follow_up_together(runtime, {shard: at}, min_delay_seconds=min_delay_seconds)


def follow_up_together(
    runtime: Runtime, times: Mapping[Shard, datetime], *, min_delay_seconds: int = 1, is_slow: bool = False
) -> None:
    """Ask for a pass over each shard at its time, unless one will come sooner. Those of one second share passes.

    The least delay keeps a pass that can do nothing from spinning, and lets the index catch up with the asker's writes.
    """
    if runtime.rehearsal:
        return
    now = runtime.now()
    by_delay: dict[int, list[Shard]] = defaultdict(list)
    for shard, at in sorted(times.items()):
        by_delay[max(min_delay_seconds, ceil(seconds_between(now, at)))].append(shard)

    def reserve(at: datetime, shard: Shard) -> ActiveShard | None:
        with runtime.best_effort("follow-up", destination=shard.lane):
            if follow_ups.reserve(runtime, shard, at, is_slow=is_slow, now=now):
                return ActiveShard(shard)
        return None

    def ask(delay_seconds: int) -> None:
        at = after(now, delay_seconds)
        reserved = runtime.threads.each(partial(reserve, at), by_delay[delay_seconds])
        for first, *rest in grouped(runtime, list(filter(None, reserved))):
            others = [list(each.shard) for each in rest]
            with runtime.best_effort("follow-up", destination=first.shard.lane):
                _send(runtime, PassRequest(*first.shard, to_millis(at), others=others, is_slow=is_slow), delay_seconds)

    # A tick will come before any that is later.
    runtime.threads.each(ask, [each for each in by_delay if each <= runtime.settings.look_ahead_seconds])


def _send(runtime: Runtime, request: PassRequest, delay_seconds: int) -> None:
    # Fair queuing holds back a noisy lane's group, so a request for several shards must not go under any lane's.
    group = f"_with-{request.lane}" if request.others or len(request.shards) > 1 else request.lane
    refused = runtime.queues.send(runtime.settings.pass_queue_url, [(request, group, delay_seconds)])
    runtime.meter.count("Errors", len(refused))
