"""What follows from a reminder's end: whether it falls back, and what is reported.

An event here is a state that the reminder has just reached, or the status of a receipt that has just come.
"""

from collections.abc import Iterable

from duework_core.domain import receipts, states


def events_of(state: str, receipt_statuses: Iterable[str]) -> list[str]:
    """Return the events of reaching a state. Receipts that came before a delivery was recorded take effect with it."""
    return [state, *receipt_statuses] if state == states.DELIVERED else [state]


def needs_fallback(events: list[str], *, maybe_sent: bool, reason: str | None) -> bool:
    """Say whether the reminder has surely not arrived, and a fallback would not be too late as well."""
    is_in_doubt = maybe_sent and reason != "resolved"
    has_failed = states.FAILED in events and reason != "too_late"
    is_unwanted_there = states.SUPPRESSED in events and reason == states.OPTED_OUT
    return receipts.BOUNCED in events or ((has_failed or is_unwanted_there) and not is_in_doubt)


def may_fall_back(*, has_fallback: bool, has_content: bool, has_fallen_back: bool, was_cancelled: bool) -> bool:
    return has_fallback and has_content and not has_fallen_back and not was_cancelled


def to_report(events: list[str], wanted: list[str], *, is_report: bool) -> list[str]:
    """Return the events that get a report. A report gets none, or two dead webhooks would never stop."""
    return [] if is_report else [event for event in events if event in wanted]
