"""What a destination's answers say about it: throttled, slow, failing, or well again."""

from datetime import datetime
from typing import Any

from duework_core.domain.times import after
from duework_core.runtime.services import Runtime
from duework_core.runtime.settings import TICK_SECONDS
from duework_core.sending import passes
from duework_core.sending.attempt import Attempted
from duework_core.sending.watch import SLOW_SECONDS
from duework_core.store import tallies
from duework_core.store.lanes import Lanes
from duework_core.store.learned import Learned
from duework_core.store.tallies import Troubles

SLOW_FOR_SECONDS = 300
# So many reminders in a row must fail to get through.
FAILING_AFTER = 5
# Neither state is entered or left again sooner, so that a receiver that is only erratic does not flap.
STEADY_SECONDS = 10
# A queue that is so far behind is too small for a destination with so high a rate for each worker.
BEHIND_SECONDS, HEAVY_RATE = 2, 30


def learn(
    runtime: Runtime, known: Lanes, name: str, done: list[Attempted], *, waited_seconds: float, hops: int
) -> None:
    """`waited_seconds` is how long these had waited for a worker."""
    asked = [each for each in done if each.was_asked]
    if not asked:
        return
    learned, now, settings = known.learned(name), runtime.now(), runtime.settings
    waits = [each.result.wait_seconds for each in asked if each.result.outcome == "throttled"]
    if waits:
        until = after(now, min(max(1, *waits), settings.backoff_cap_seconds))
        learned.note(
            throttled_until=until, only_if=Learned.throttled_until.does_not_exist() | (Learned.throttled_until < until)
        )
    if any(map(_got_through, asked)):
        _recover(runtime, known, name, now, hops)
    elif _is_failing_anew(learned, asked, now) and learned.probe_gap_seconds < TICK_SECONDS:
        passes.ask_for(runtime, [(name, 0)], hops=hops, delay_seconds=round(learned.probe_gap_seconds))
    is_heavy = known.destinations[name].rate_per_second > HEAVY_RATE * settings.workers
    _judge_speed(learned, asked, now, crowds_the_queue=is_heavy and waited_seconds > BEHIND_SECONDS)
    if troubled := [each for each in asked if each.result.outcome != "delivered"]:
        unanswered = sum(each.result.outcome == "unknown" for each in troubled)
        seen = Troubles(len(waits), len(troubled) - len(waits) - unanswered, unanswered, _answer(troubled[-1]))
        tallies.count_troubles(name, seen, now=now)


def _got_through(attempt: Attempted) -> bool:
    return attempt.result.outcome not in ("retryable", "unknown") and not attempt.result.is_gone


def _answer(attempt: Attempted) -> str:
    return attempt.result.reason or attempt.result.outcome


def _recover(runtime: Runtime, known: Lanes, name: str, now: datetime, hops: int) -> None:
    learned = known.learned(name)
    mended: dict[str, Any] = {
        "failures": None,
        "failing_since": None,
        "probe": None,
        "probed_at": None,
        "recovered_at": now,
    }
    if learned.failing_since:
        learned.replan(now=now, **mended)
        passes.ask_for(runtime, known.shards_of([name]), hops=hops)
    elif learned.failures:
        learned.note(**mended)


def _is_failing_anew(learned: Learned, failed: list[Attempted], now: datetime) -> bool:
    """Counts the failures. True if they make it failing, or one of them was its probe."""
    latest: dict[str, Any] = {"failed_at": now, "last_answer": _answer(failed[-1])}
    if learned.failing_since:
        learned.note(**latest)
        return bool(learned.failing_since) and any((learned.probe or "").startswith(each.id) for each in failed)
    # One that was failing already when another got through is itself the trouble.
    since = learned.recovered_at
    ids = {each.id[-8:] for each in failed if not since or each.first_attempt_at >= since}
    if ids - (learned.failures or set()):
        learned.note(Learned.failures.add(ids), **latest)
    is_steady = not learned.recovered_at or after(learned.recovered_at, STEADY_SECONDS) <= now
    if len(learned.failures or ()) < FAILING_AFTER or not is_steady:
        return False
    return learned.note(failing_since=now, only_if=Learned.failures.exists() & Learned.failing_since.does_not_exist())


def _judge_speed(learned: Learned, asked: list[Attempted], now: datetime, *, crowds_the_queue: bool) -> None:
    slowest = max(asked, key=lambda each: each.seconds)
    answers = any(each.result.outcome != "unknown" for each in asked)
    if slowest.seconds > SLOW_SECONDS or crowds_the_queue:
        if not learned.is_slow(after(now, SLOW_FOR_SECONDS / 2)) or answers != bool(learned.answers):
            mark_slow(learned, now=now, answers=answers, last_answer=_answer(slowest))
    elif learned.is_slow(now) and slowest.seconds <= SLOW_SECONDS / 2:
        if after(learned.slow_until, STEADY_SECONDS - SLOW_FOR_SECONDS) <= now:
            learned.note(slow_since=None, slow_until=None, answers=None)
        elif answers and not learned.answers:
            learned.note(answers=True)


def mark_slow(learned: Learned, *, now: datetime, answers: bool, last_answer: str) -> None:
    since = learned.slow_since if learned.is_slow(now) else now
    until = after(now, SLOW_FOR_SECONDS)
    learned.note(slow_since=since, slow_until=until, answers=answers or None, last_answer=last_answer)
