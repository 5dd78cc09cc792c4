"""Asking for a pass before the next tick."""

from duework_core.runtime.queues import MOST_HOPS, FollowUp
from duework_core.runtime.services import Runtime
from duework_core.runtime.settings import BATCH_SIZE
from duework_core.store.indexes import Shard


def ask_for(runtime: Runtime, shards: list[Shard], *, hops: int = 0, delay_seconds: int = 0) -> None:
    if hops + 1 >= MOST_HOPS:
        return
    messages = [(FollowUp(lane=lane, shard=shard, hops=hops + 1), delay_seconds) for lane, shard in shards]
    with runtime.best_effort("follow-up"):
        for n in range(0, len(messages), BATCH_SIZE):
            runtime.queues.send(runtime.settings.pass_queue_url, "passes", messages[n : n + BATCH_SIZE])
