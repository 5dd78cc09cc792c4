"""What follows when a reminder ends: its report and its fallback, made in the write that ends it."""

from datetime import datetime

from duework_core.domain import content, keys, numbers, receipts, states
from duework_core.runtime.services import Runtime
from duework_core.store import lanes, table
from duework_core.store.lanes import Lanes
from duework_core.store.reminder import Reminder


def with_followers(runtime: Runtime, moved: Reminder, known: Lanes, *, now: datetime) -> Reminder:
    """To be committed together with its `followers`. Receipts that came before the finish take effect with it."""
    early = list(moved.receipts or ()) if moved.state == states.DELIVERED else []
    return followed(runtime, moved, [moved.state, *early], known, now=now)


def followed(runtime: Runtime, ended: Reminder, news: list[str], known: Lanes, *, now: datetime) -> Reminder:
    """`news` is the states and the receipts' statuses that this write is the first to tell."""
    followers = []
    # An erasure may have removed the content since the row was read. The commit then fails, and is decided again.
    if _falls_back(runtime, ended, news, now) and (text := table.content(ended)):
        followers.append(fallback := _fallback(runtime, ended, text, now))
        ended = ended.changed(fallback_key=fallback.key)
    destination = known.destinations.get(ended.destination)
    reports = destination and destination.reports
    # Two dead webhooks would otherwise report each other for ever.
    if reports and not ended.is_report:
        told = [each for each in news if each in reports["on"]]
        followers += [_report(runtime, ended, each, reports["destination"], known, now) for each in told]
    ended.followers = followers
    return ended


def _falls_back(runtime: Runtime, ended: Reminder, news: list[str], now: datetime) -> bool:
    in_doubt = ended.maybe_sent and ended.reason != "resolved"
    never_arrived = receipts.BOUNCED in news or (states.FAILED in news and not in_doubt)
    return never_arrived and may_fall_back(runtime, ended, now)


def may_fall_back(runtime: Runtime, ended: Reminder, now: datetime) -> bool:
    stopped = ended.cancel_asked or ended.erased_at or ended.fallback_key
    has_content = ended.keeps_content(runtime.settings.retention, now)
    return bool(ended.fallback_to) and has_content and not stopped


def _fallback(runtime: Runtime, failed: Reminder, text: str, now: datetime) -> Reminder:
    return Reminder.new(
        keys.follower_key("fallback", failed.id, runtime.token()),
        lanes.read(runtime, [failed.fallback_to]),
        destination=failed.fallback_to,
        content=numbers.dumps(content.for_fallback(content.decode(text))),
        fallback_for=failed.values("id", "key"),
        now=now,
        **failed.values("type", "due_at", "deliver_by", *Reminder.OF_ITS_OWNER) | failed.passed_on(fallback=False),
    )


def _report(runtime: Runtime, ended: Reminder, what: str, to: str, known: Lanes, now: datetime) -> Reminder:
    return Reminder.new(
        keys.follower_key("report", ended.id, runtime.token()),
        known,
        type=f"reminder.{what}",
        destination=to,
        due_at=now,
        subject=ended.subject,
        content="{}",
        report_of=ended.values("id", "key", "destination", "state", "reason", "attempt_count"),
        now=now,
    )
