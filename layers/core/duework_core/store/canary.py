"""A daily test of the purge. One that is never invoked logs no error, so it is sent a marker that it must answer."""

from datetime import datetime, timedelta

from duework_core.store.destinations import EVERY_LANE
from duework_core.store.hints import TickState
from duework_core.store.items import Item
from duework_core.store.writes import mark_for_purge

KEY = ("canary", "daily")
EVERY = timedelta(days=1)
# TTL usually takes up to two days.
OVERDUE_AFTER = timedelta(days=4)


def send(state: TickState, *, now: datetime) -> None:
    if state.canary_sent_at is None or state.canary_sent_at + EVERY <= now:
        since = state.canary_unanswered_since or now
        state.record(TickState.canary_sent_at.set(now), TickState.canary_unanswered_since.set(since))
        mark_for_purge(Item(*KEY), since)


def answer() -> None:
    TickState.of(EVERY_LANE).record(TickState.canary_unanswered_since.remove())


def is_overdue(state: TickState, *, now: datetime) -> bool:
    return state.canary_unanswered_since is not None and state.canary_unanswered_since + OVERDUE_AFTER < now
