"""A purge that is never invoked logs no error and has no lag. So each day it is sent a marker that it must answer."""

from datetime import datetime, timedelta

from duework_core.store import table
from duework_core.store.items import Item
from duework_core.store.learned import EVERY_LANE, Learned

KEY = ("canary", "daily")
EVERY = timedelta(days=1)
# TTL usually takes up to two days.
OVERDUE_AFTER = timedelta(days=4)


def send(heartbeat: Learned, *, now: datetime) -> None:
    if heartbeat.canary_at is None or heartbeat.canary_at + EVERY <= now:
        heartbeat.note(canary_at=now, unanswered_since=heartbeat.unanswered_since or now)
        table.mark(Item(*KEY), heartbeat.unanswered_since or now)


def answer() -> None:
    Learned.of(EVERY_LANE).note(unanswered_since=None)


def is_overdue(heartbeat: Learned, *, now: datetime) -> bool:
    return heartbeat.unanswered_since is not None and heartbeat.unanswered_since + OVERDUE_AFTER < now
