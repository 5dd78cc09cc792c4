"""One plain sentence on a reminder: what happened, and what happens next."""

from datetime import datetime

from duework_core.domain import receipts, states
from duework_core.domain.decision import End, Wait
from duework_core.domain.times import after, stamp
from duework_core.runtime.settings import SKEW_SECONDS, Settings
from duework_core.sending import decisions
from duework_core.store.lanes import Lanes
from duework_core.store.reminders import Reminder

_REASONS = {
    "reservation_not_held": "its reservation was no longer held",
    "reservation_extended": "its reservation was extended",
    "reservation_changed": "its reservation was changed",
    "rule_inactive": "its rule was paused or deleted",
    "superseded": "a later message to the same person was due",
    "opted_out": "its recipient has opted out",
    "shadow": "its destination is in shadow",
    "window_closed": "its window was closed",
    "timer_changed": "its timer was changed",
    "timer_paused": "its timer was paused",
    "timer_cancelled": "its timer was cancelled",
    "rejected": "the destination rejected it",
    "retries_exhausted": "it reached the retry ceiling",
    "destination_deleted": "its destination was deleted",
    "destination_changed": "its content does not suit the channel that its destination has now",
}
_RECEIPTS = {
    receipts.ACCEPTED: "the recipient's mail server or carrier accepted it",
    receipts.BOUNCED: "but it bounced",
    receipts.COMPLAINED: "the recipient reported it as spam",
}
_OUTCOMES = {"throttled": "was throttled", "unknown": "got no clear answer"}


def why(
    settings: Settings, reminder: Reminder, lanes: Lanes, *, can_retry: bool, refusal: str | None, now: datetime
) -> str:
    """Return the sentence. `refusal` is the reason, if there is one, that it will not be let go."""
    if refusal == states.SHADOW:
        so_far = _state_in_words(settings, reminder, lanes, can_retry=can_retry, now=now)
        return f"{so_far} {reminder.destination} is in shadow, so it will not be sent while that lasts."
    if refusal:
        return f"It will not be sent, because {reason_in_words(reminder, refusal, at=now)}."
    origin = f" It is a replay of {reminder.replay_of['key']}." if reminder.replay_of else ""
    return _state_in_words(settings, reminder, lanes, can_retry=can_retry, now=now) + origin


def _state_in_words(settings: Settings, reminder: Reminder, lanes: Lanes, *, can_retry: bool, now: datetime) -> str:
    state = reminder.state
    count = reminder.attempt_count
    error = f" ({reminder.last_reason})" if reminder.last_reason else ""  # of its last attempt
    why_it_ended = reason_in_words(reminder, reminder.reason, at=reminder.ended_at or now)
    doubt = ", though an earlier attempt may have arrived" if reminder.maybe_sent else ""
    if state == states.DELIVERED:
        was_resolved = reminder.reason == "resolved"
        how = "An operator resolved it as delivered" if was_resolved else f"Delivered on attempt {count}"
        twice = "; an earlier attempt may also have arrived" if reminder.possible_duplicate else ""
        return f"{how} at {stamp(reminder.ended_at)}{twice}{_receipt_in_words(reminder)}."
    if state == states.FAILED:
        then = "an operator can retry it" if can_retry else "it cannot be retried"
        if reminder.fallback_key:
            then = f"its fallback to {reminder.fallback_to} has the key {reminder.fallback_key}"
        elif reminder.fallback_to and reminder.maybe_sent and reminder.reason != "resolved":
            then = f"so its fallback was not sent, and {then}"
        if reminder.reason == "resolved":
            return f"An operator resolved it as failed, after an unknown outcome{error}; {then}."
        if reminder.reason == "too_late":
            tries = f"after attempt {count}{error}" if count else "with no attempt"
            return f"Failed {tries}, because {why_it_ended}{doubt}; {then}."
        if not count:
            return f"Failed with no attempt, because its destination was failing; {then}."
        return f"Failed on attempt {count} because {why_it_ended}{error}{doubt}; {then}."
    if state == states.UNKNOWN and reminder.reason == "restored":
        return "Before a restore, the old stack may have sent it; it waits for an operator to resolve or retry it."
    if state == states.UNKNOWN:
        return f"Attempt {count} may or may not have arrived{error}; it waits for an operator to resolve or retry it."
    if state == states.CANCELLED:
        return f"Cancelled at {stamp(reminder.ended_at)}{doubt}; nothing more will be sent."
    if reminder.reason == states.SHADOW:
        return (
            f"Not sent because its destination was in shadow{doubt}; it would have gone at {stamp(reminder.ended_at)}."
        )
    if state == states.SUPPRESSED:
        again = f"; it was made again as {reminder.remade_key}" if reminder.remade_key else ""
        if reminder.fallback_key:
            again = f"; its fallback to {reminder.fallback_to} has the key {reminder.fallback_key}"
        return f"Not sent because {why_it_ended}{doubt}{again}."
    if state not in states.OPEN:
        return "This release does not know its state, and leaves it alone."
    if reminder.attempt_open:
        then = "a cancel was asked, so none will follow" if reminder.cancel_asked else "its outcome comes next"
        return f"Attempt {count} has started; {then}."
    so_far = (
        f"Attempt {count} {_OUTCOMES.get(reminder.last_outcome or '', 'failed')}{error}" if count else "Not sent yet"
    )
    if reminder.maybe_sent and reminder.last_outcome != "unknown":
        so_far = so_far + doubt if count else "Before a restore, the old stack may have sent it"
    return f"{so_far}; {_what_it_waits_for(settings, reminder, lanes, now)}."


def _receipt_in_words(reminder: Reminder) -> str:
    if not reminder.receipt:
        return ""
    status, at = reminder.receipt
    instead = f"; its fallback to {reminder.fallback_to} has the key {reminder.fallback_key}"
    return f"; {_RECEIPTS[status]} at {stamp(at)}{instead if reminder.fallback_key else ''}"


def reason_in_words(reminder: Reminder, reason: str, *, at: datetime) -> str:
    """Say why the reminder ended, or would end, at this time."""
    if reason == "retries_exhausted" and reminder.fallback_to and not reminder.maybe_sent:
        return "it was still failing when the time for its fallback came"
    if reason != "too_late":
        return _REASONS.get(reason, reason)
    if reminder.deliver_by and reminder.deliver_by < at:
        return "its deliver_by time had passed"
    if reminder.too_late_at and reminder.too_late_at <= after(at, SKEW_SECONDS):
        return "its timer's time had come" if reminder.timer_name else "its reservation had expired"
    return "its window would have opened too late"


def _window_in_words(reminder: Reminder, lanes: Lanes) -> str:
    window = decisions.window_in_force(reminder, lanes)
    return f"its window ({window['calendar']}, in {window['timezone']})" if window else "its window"


def _before_its_time(settings: Settings, reminder: Reminder, lanes: Lanes, until: datetime, now: datetime) -> str:
    """Say when a reminder that is not due yet will be, and warn if it will then not be sent."""
    window = _window_in_words(reminder, lanes)
    if reminder.was_deferred_to(until):
        opens_at = decisions.next_opening(reminder, lanes, max(now, reminder.due_at))  # an edit may be on its way
        return f"it waits for {window}, which opens at {stamp(opens_at or until)}"
    due = f"{'the next is' if reminder.attempt_count else 'it is due'} at {stamp(until)}"
    decision_when_due = decisions.decide(settings, reminder, lanes, now=until)
    if not isinstance(decision_when_due, End):
        return due
    if decision_when_due.reason == "window_closed":
        return f"{due}, but {window} is closed then, so it will be skipped"
    opens_at = decisions.next_opening(reminder, lanes, until)
    cause = f"{window} opens only at {stamp(opens_at)}" if opens_at and opens_at > until else "its deadline comes first"
    return f"{due}, but {cause}, so it will be too late to send"


def _what_it_waits_for(settings: Settings, reminder: Reminder, lanes: Lanes, now: datetime) -> str:
    name = reminder.destination
    hints = lanes.hints(reminder.destination)
    match decisions.decide(settings, reminder, lanes, now=now):
        case End(_, reason):
            return f"it will not be sent, because {reason_in_words(reminder, reason, at=now)}"
        case Wait(until, "window"):
            opens = f"which opens at {stamp(until)}" if until else "whose calendar cannot be read or never opens"
            return f"it waits for {_window_in_words(reminder, lanes)}, {opens}"
        case Wait(until, "failing"):
            since = stamp(hints.failing_since)
            answer = hints.last_answer
            next_at = hints.expected_probe_at(now) or now
            tries = f"one of its waiting reminders is tried about {stamp(next_at)}, and a success frees the rest"
            fallback = f"; otherwise it falls back at {stamp(until)}" if until and reminder.failing_since else ""
            return f"{name} has been failing since {since} ({answer}); {tries}{fallback}"
        case Wait(_, "restoring"):
            return "the stack is being restored, so it waits for an operator to finish the restore"
        case Wait(_, "paused"):
            return f"{name} is paused, so it waits for a resume"
        case Wait(until, "throttled") if until:
            return f"{name} asked for a wait until {stamp(until)}"
        case Wait(until, "not_due") if until:
            return _before_its_time(settings, reminder, lanes, until, now)
    if name not in lanes.destinations:  # a deleted one is still there, since it keeps its lane
        return f"{name} is unreadable, so it waits until an operator puts it again"
    if reminder.state == states.QUEUED and hints.is_slow(now):
        since = stamp(hints.slow_since or now)
        return f"it is on the slow queue, because {name} has been slow since {since} ({hints.last_answer})"
    if reminder.state == states.QUEUED:
        return f"it is queued for a worker, at {name}'s rate of {lanes.destinations[name].rate_per_second} a second"
    if hints.is_unresponsive(now):
        return f"{name} is not answering ({hints.last_answer}), so it waits for one of its open sends to end"
    rate = lanes.destinations[name].rate_per_second
    last_pass_at = lanes.tick_state.last_pass_at
    last = f"last ran at {stamp(last_pass_at)}" if last_pass_at else "has never run"
    turn = f"its turn at {name}'s rate of {rate} a second, and for a pass, which {last}"
    return f"it has been due since {stamp(reminder.next_attempt_at)} and waits for {turn}"
