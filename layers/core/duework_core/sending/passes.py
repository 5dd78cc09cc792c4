"""Asking for a pass before the next tick."""

from dataclasses import replace

from duework_core.runtime.queues import MOST_HOPS, FollowUp
from duework_core.runtime.services import Runtime
from duework_core.runtime.settings import BATCH_SIZE
from duework_core.store.indexes import Shard


def ask_for(runtime: Runtime, shards: list[Shard], *, hops: int = 0, delay_seconds: int = 0) -> None:
    send(runtime, [FollowUp(*shard, hops) for shard in shards], delay_seconds)


def send(runtime: Runtime, asked: list[FollowUp], delay_seconds: int = 0) -> None:
    messages = [(replace(each, hops=each.hops + 1), delay_seconds) for each in asked if each.hops + 1 < MOST_HOPS]
    with runtime.best_effort("follow-up"):
        for n in range(0, len(messages), BATCH_SIZE):
            runtime.queues.send(runtime.settings.pass_queue_url, "passes", messages[n : n + BATCH_SIZE])
