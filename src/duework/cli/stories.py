"""What `duework why` tells of a reminder, a timer, a rule or a subject. Each story has what the console shows."""

from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from duework.cli import output, timers
from duework.cli.history import would_send
from duework.client import Client
from duework_core.domain.times import stamp, zone
from duework_core.models.reminders import Reminder
from duework_core.models.rules import Occurrence, Rule
from duework_core.models.timers import Timer

COMING_RUNS = 10


class Story(NamedTuple):
    data: Any  # for --json
    show: Callable[[], None]


def _by(actor: str | None) -> str:
    return f" by {actor}" if actor else ""


def _outcome(reminder: Reminder) -> str:
    """Return its state. A message that bounced is stored as delivered, and must not read so."""
    status = reminder.receipt.status if reminder.receipt else ""
    return status if status in ("bounced", "complained") else reminder.state


def _local(at: datetime, timezone: str) -> str:
    return f"{at.astimezone(zone(timezone)):%a %Y-%m-%d %H:%M %Z}"


def _named_time(reminder: Reminder) -> str | None:
    """Return the timer's time that a step named, also as its recipient read it."""
    at = reminder.timer_at
    timezone = (reminder.message or {}).get("timezone", reminder.timezone)
    if at is None:
        return None
    return f"{stamp(at)} ({_local(at, timezone)})" if timezone else stamp(at)


def of_reminder(reminder: Reminder) -> Story:
    return Story(reminder, partial(_show_reminder, reminder))


def _show_reminder(reminder: Reminder) -> None:
    output.say(f"{reminder.key}: {_outcome(reminder)}", "bold")
    output.say(reminder.why)
    if withheld := would_send(reminder):
        output.say(f"What would have gone: {withheld}")
    if reminder.note:
        output.say(f"The operator's note: {reminder.note}")
    if reminder.fallback_for:
        output.say(f"It is the fallback for {reminder.fallback_for['key']}.")
    if reminder.replay_of:
        first = reminder.replay_of
        output.say(f"Its receiver sees the id {first['id']}: see `duework why {first['key']}`.")
    if reminder.report_of:
        output.say(f"It reports that {reminder.report_of['key']} ended as {reminder.type.partition('.')[2]}.")
    for key in reminder.report_keys:
        output.say(f"It was reported as {key}.")
    if reminder.timer_name:
        output.say(
            f"It is a step of a timer, and names {_named_time(reminder)}: see `duework why {reminder.timer_name}`."
        )
    output.say()
    type = reminder.event_type or reminder.type
    history = [(reminder.created_at, f"created as {type} for {reminder.destination}, id {reminder.id}")]
    ended_early = reminder.ended_at and reminder.ended_at < reminder.due_at
    history.append((reminder.due_at, "would have been due" if ended_early else "due"))
    history += [
        (each.at, f"resolved as {each.state}{_by(each.by)}: {each.note}") for each in reminder.earlier_resolutions
    ]
    history += [(retry.at, f"retried by {retry.by}") for retry in reminder.retries]
    for each in reminder.attempts:
        facts = filter(None, [each.outcome or "in flight", each.reason, each.detail])
        history.append((each.started_at, f"attempt {each.number}: {', '.join(facts)}"))
    if reminder.ended_at:
        reason = f": {reminder.reason}" if reminder.reason else ""
        by = f", by {reminder.ended_by}" if reminder.ended_by else ""
        history.append((reminder.ended_at, f"{reminder.state}{reason}{by}"))
    output.grid(["", ""], sorted(history, key=lambda event: event[0]))
    if dropped_count := reminder.attempt_count - len(reminder.attempts):
        output.say(f"The details of {dropped_count} attempts are no longer kept.")


def of_timer(client: Client, timer: Timer, limit: int) -> Story:
    changes = timers.latest_changes(client, timer.name, limit)
    sent = output.first(client.list_timer_sent(timer.name), limit)

    def show() -> None:
        output.say(timers.heading(timer), "bold")
        if timer.started_at:
            output.say(f"Started at {stamp(timer.started_at)}.")
        for pause in timer.pauses:
            start, end = (output.format_value(pause.get(name)) for name in ("from", "to"))
            output.say(f"Paused from {start} to {end}." if pause.get("to") else f"Paused since {start}.")
        for step in timer.steps:
            output.say(f"{step.name}, due {stamp(step.due_at)}: {step.why}")
        if sent:
            output.say()
            rows = ([each.key, _named_time(each), each.why] for each in sent)
            output.grid(["sent or tried, newest first", "time that it named", "why"], rows)
        output.say()
        timers.show_changes(changes)

    return Story(timer.model_dump() | {"revisions": [each for each, _ in changes], "sent": sent}, show)


def of_rule(client: Client, id: str, rule: Rule | None, limit: int) -> Story:
    """Tell of a rule's coming and past runs. `rule` is None if it has been deleted."""
    now = client.status(destination="none").now
    runs = partial(client.list_occurrences, id, include_closed=True)
    coming = list(islice(runs(since=now, until=now + timedelta(days=366)), COMING_RUNS)) if rule else []
    past = output.first(runs(until=now, order="desc"), limit)
    timezone = rule.schedule.get("timezone", "UTC") if rule else "UTC"

    def show_runs(title: str, found: list[Occurrence]) -> None:
        if found:
            output.say()
            rows = ([_local(each.at, timezone), each.finding, each.why] for each in found)
            output.grid([title, "finding", "why"], rows)

    def show() -> None:
        output.say(f"{id}: {rule.state}. {rule.description}." if rule else f"{id}: deleted.", "bold")
        for warning in rule.warnings if rule else []:
            output.say(warning)
        if rule and rule.skipped_count:
            output.say(f"Skipped: {rule.skipped_count}{'+' if rule.skipped_capped else ''}")
        show_runs("coming runs", coming)
        show_runs("past runs, newest first", past)

    fields = rule.model_dump() if rule else {"id": id, "state": "deleted"}
    return Story(fields | {"coming": coming, "past": past}, show)


def of_subject(client: Client, subject: str, limit: int) -> Story | None:
    """Put a subject's timers, holds, rules and reminders on one timeline. Return None if it has none."""
    own_timers = output.first(client.list_timers(subject=subject), limit)
    holds = output.first(client.list_reservations(subject=subject), limit)
    rules = output.first(client.list_rules(subject=subject, include_deleted=True), limit)
    reminders = output.first(client.list_reminders(subject=subject, order="desc"), limit)
    if not (own_timers or holds or rules or reminders):
        return None

    def show() -> None:
        events: list[tuple[datetime | None, str]] = []
        for timer in own_timers:
            changes = timers.latest_changes(client, timer.name, limit)
            events += [(each.revised_at, f"timer {timer.name} {what}{_by(each.revised_by)}") for each, what in changes]
            events.append((timer.ended_at if timer.state == "done" else None, f"timer {timer.name} done"))
        for hold in holds:
            end = f"{hold.state}{_by(hold.ended_by)}" if hold.ended_at else "expires"
            events += [
                (hold.created_at, f"hold {hold.id} made"),
                (hold.ended_at or hold.expires_at, f"hold {hold.id} {end}"),
            ]
        for rule in rules:
            events.append((rule.created_at, f"rule {rule.id} made, and now {rule.state}: {rule.description}"))
            events.append((rule.next_at, f"rule {rule.id} runs next"))
            events.append((rule.ended_at, f"rule {rule.id} {rule.state}{_by(rule.ended_by)}"))
        for each in reminders:
            naming = f", naming {_named_time(each)}" if each.timer_at else ""
            what = f"reminder {each.key} {_outcome(each)}{_by(each.ended_by)}{naming}. {each.why}"
            events.append((each.ended_at or each.due_at, what))
        output.say(f"The subject {subject}, newest first", "bold")
        output.grid(["", ""], sorted(((at, what) for at, what in events if at), key=lambda event: event[0])[::-1])

    found = {"timers": own_timers, "reservations": holds, "rules": rules, "reminders": reminders}
    return Story({"subject": subject, **found}, show)
