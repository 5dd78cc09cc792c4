"""What follows when a reminder ends: its report and its fallback, made in the write that ends it."""

from datetime import datetime

from duework_core.domain import content, keys, states
from duework_core.runtime.services import Runtime
from duework_core.store import lanes, table
from duework_core.store.lanes import Lanes
from duework_core.store.reminder import Reminder


def with_followers(runtime: Runtime, moved: Reminder, known: Lanes, *, now: datetime) -> Reminder:
    """To be committed together with its `followers`."""
    followers = []
    if _falls_back(moved):
        followers.append(fallback := _fallback(runtime, moved, now))
        moved = moved.changed(fallback_key=fallback.key)
    destination = known.destinations.get(moved.destination)
    reports = destination and destination.reports
    # Two dead webhooks would otherwise report each other for ever.
    if reports and moved.state in reports["on"] and not moved.is_report:
        followers.append(_report(runtime, moved, reports["destination"], known, now))
    moved.followers = followers
    return moved


def _falls_back(ended: Reminder) -> bool:
    in_doubt = ended.maybe_sent and ended.reason != "resolved"
    stopped = ended.cancel_asked or ended.erased_at or ended.fallback_key
    return ended.state == states.FAILED and bool(ended.fallback_to) and not in_doubt and not stopped


def _fallback(runtime: Runtime, failed: Reminder, now: datetime) -> Reminder:
    return Reminder.new(
        keys.follower_key("fallback", failed.id, runtime.token()),
        lanes.read(runtime, [failed.fallback_to]),
        destination=failed.fallback_to,
        content=keys.compact(content.for_fallback(content.decode(table.content(failed)))),
        fallback_for=failed.values("id", "key"),
        now=now,
        **failed.values("type", "due_at", "deliver_by", *Reminder.OF_ITS_OWNER) | failed.passed_on(fallback=False),
    )


def _report(runtime: Runtime, ended: Reminder, to: str, known: Lanes, now: datetime) -> Reminder:
    return Reminder.new(
        keys.follower_key("report", ended.id, runtime.token()),
        known,
        type=f"reminder.{ended.state}",
        destination=to,
        due_at=now,
        subject=ended.subject,
        content="{}",
        report_of=ended.values("id", "key", "destination", "state", "reason", "attempt_count"),
        now=now,
    )
