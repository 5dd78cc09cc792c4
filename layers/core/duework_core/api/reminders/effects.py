"""Which of an operator's actions apply to a reminder now, and what each would do."""

from datetime import datetime

from duework_core.api.call import Call
from duework_core.api.reminders import why
from duework_core.api.views import has_content
from duework_core.domain import states
from duework_core.domain.decision import End, Wait
from duework_core.sending import decisions, endings, superseding, withholding
from duework_core.store import owner_kinds
from duework_core.store import reminder_transitions as transitions
from duework_core.store.lanes import Lanes, read_lanes
from duework_core.store.reminders import Reminder

_WAITS = {
    "not_due": "It waits until it is due.",
    "restoring": "The stack is being restored, so it waits for the finish.",
    "paused": "{name} is paused, so it waits for a resume.",
    "throttled": "{name} has asked for a wait, so it goes after that.",
    "window": "Its window is closed, so it waits for the opening.",
    "failing": "{name} is failing, so it waits until that recovers.",
}


def withheld(call: Call, reminder: Reminder, lanes: Lanes) -> str | None:
    """Return the reason, if there is one, that it would be withheld. A lost key for opt-outs must not hide it."""
    return call.runtime.try_or_none("looking for an opt-out", lambda: withholding.reason(call.runtime, reminder, lanes))


def barred(call: Call, reminder: Reminder, lanes: Lanes) -> str | None:
    """Return the reason, if there is one, that it would end unsent even when its turn has come."""
    return "destination_deleted" if _lost_destination(reminder, lanes) else withheld(call, reminder, lanes)


def _lost_destination(reminder: Reminder, lanes: Lanes) -> bool:
    destination = lanes.destinations.get(reminder.destination)
    return bool(destination and (destination.deleted or destination.is_newer_than(reminder)))


def why_no_retry(call: Call, reminder: Reminder, lanes: Lanes, now: datetime) -> str | None:
    """Return why a retry of a failed or unknown reminder would not be sent, in words, if it would not."""
    if _lost_destination(reminder, lanes):
        return why.reason_in_words(reminder, "destination_deleted", at=now)
    decision = decisions.decide(call.runtime.settings, transitions.retry(reminder, call.actor, now=now), lanes, now=now)
    refusal = owner_kinds.refusals(call.runtime, [reminder], now).get(reminder.id)
    reason = refusal or (decision.reason if isinstance(decision, End) else withheld(call, reminder, lanes))
    return reason and why.reason_in_words(reminder, reason, at=now)


def of(call: Call, reminder: Reminder, lanes: Lanes, now: datetime) -> dict[str, str]:
    """Return a sentence for each action that applies, by its name."""
    effects = {}
    is_unknown = reminder.state == states.UNKNOWN
    may_retry = reminder.state in (states.FAILED, states.UNKNOWN) and not reminder.cancel_asked
    if may_retry and has_content(call, reminder) and not why_no_retry(call, reminder, lanes, now):
        effects["retry"] = of_retry(call, reminder, lanes, now)
    if is_unknown:
        effects["resolve_delivered"] = "Nothing is sent to its recipient."
        effects["resolve_failed"] = _of_failing(call, reminder, lanes, now)
    if reminder.state in states.UNRESOLVED and not (reminder.is_notice or reminder.cancel_asked):
        doubt = " It may already have arrived." if reminder.maybe_sent or reminder.attempt_open else ""
        lasts = "A new time for its timer can send the step again." if reminder.timer_name else "This cannot be undone."
        effects["cancel"] = f"No further attempt is made. {lasts}{doubt}"
    return effects


def of_sending(call: Call, reminder: Reminder, lanes: Lanes, now: datetime) -> str:
    """Say whether a reminder that is opened now goes, waits or is dropped."""
    name = reminder.destination
    decision = decisions.decide(call.runtime.settings, reminder, lanes, now=now)
    if reason := decision.reason if isinstance(decision, End) else withheld(call, reminder, lanes):
        return f"It would not be sent, because {why.reason_in_words(reminder, reason, at=now)}."
    if isinstance(decision, Wait):
        return _WAITS[decision.reason].format(name=name)
    if lanes.hints(name).is_failing(now):
        return f"It goes at once under the same id, though {name} is failing."
    return "It goes at once under the same id."


def of_retry(call: Call, reminder: Reminder, lanes: Lanes, now: datetime) -> str:
    sentences = []
    if reminder.state == states.UNKNOWN:
        again = ", and it has been retried before" if reminder.retries else ""
        sentences.append(f"It may already have arrived{again}, so this can make a duplicate.")
    elif reminder.fallback_key:
        sentences.append("Its fallback was made, so this can make a duplicate.")
    return " ".join([*sentences, of_sending(call, transitions.retry(reminder, call.actor, now=now), lanes, now)])


def _of_failing(call: Call, reminder: Reminder, lanes: Lanes, now: datetime) -> str:
    if reminder.fallback_key:
        return "Nothing more is sent: its fallback was made earlier."
    if not endings.may_fall_back(call.runtime, reminder, now) or withholding.is_in_shadow(reminder, lanes):
        return "Nothing is sent to its recipient."
    superseded_at = superseding.with_present_cutoff(call.runtime, reminder).superseded_at
    if superseded_at and superseded_at <= now:  # which a retry would ignore
        return f"Its fallback would not be sent, because {why.reason_in_words(reminder, 'superseded', at=now)}."
    as_fallback = reminder.copy()  # which has the same owner, window and deadlines
    as_fallback.destination = reminder.fallback_to
    lanes = read_lanes(call.runtime, [reminder.fallback_to])
    if cause := why_no_retry(call, as_fallback, lanes, now):
        return f"Its fallback would not be sent, because {cause}."
    if lanes.overlaps_old_stack(reminder.due_at, now=now) and lanes.parks_unknown(reminder.fallback_to):
        return f"Its fallback to {reminder.fallback_to} then waits for an operator: the old stack may have sent it."
    return f"Its fallback then goes to {reminder.fallback_to}."
