"""What a destination's answers say about it."""

from duework_core.domain.times import after
from duework_core.runtime.services import Runtime
from duework_core.runtime.settings import BATCH_SIZE
from duework_core.sending.attempt import Attempted
from duework_core.store import hints
from duework_core.store.lanes import Destination, Learned

SLOW_SECONDS = 5
SLOW_FOR_SECONDS = 300


def learn(
    runtime: Runtime, destination: Destination, learned: Learned, done: list[Attempted], *, waited_seconds: float
) -> None:
    """`waited_seconds` is how long these had waited for a worker."""
    settings, now, name = runtime.settings, runtime.now(), destination.name
    results = [each.result for each in done if each.result]
    waits = [result.wait_seconds for result in results if result.outcome == "throttled"]
    if waits:
        hints.throttle(name, after(now, min(max(1, *waits), settings.backoff_cap_seconds)))
    longest_seconds = max((each.seconds for each in done), default=0)
    needs_half_the_workers = longest_seconds * destination.rate_per_second > settings.workers * BATCH_SIZE / 2
    is_slow = longest_seconds > SLOW_SECONDS or (waited_seconds > SLOW_SECONDS and needs_half_the_workers)
    if is_slow and not learned.is_slow(after(now, SLOW_FOR_SECONDS / 2)):
        hints.mark_slow(name, after(now, SLOW_FOR_SECONDS))
    rejected = sum(result.outcome in ("retryable", "permanent") for result in results)
    if waits or rejected:
        hints.tally_refusals(name, throttled=len(waits), rejected=rejected, now=now)
