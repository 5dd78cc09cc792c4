"""The commands that show what a destination was sent, and send it again."""

import re
import secrets
import shlex
from collections.abc import Iterable
from functools import partial
from itertools import chain, islice
from typing import Annotated, Any, Literal

import typer

from duework.cli import options, output, periods
from duework.cli.command import DryRun, Service, Yes, confirm
from duework_core.domain.times import stamp
from duework_core.models.reminders import Reminder, Replay

COLUMNS = (
    *("due_at", "key", "type", "state", "reason", "attempt_count", "ended_at", "event_id", "replay_of"),
    *("subject", "recipient", "message", "payload", "why", "would_send"),
)
# A spreadsheet would read these as numbers, and drop their leading zeros or round them.
_LOSES_DIGITS = re.compile(r"0\d+|\d{12,}|\d+[eE]\d+")
_LEFT_OUT = {
    "not_delivered": "not delivered (for failed ones, use `duework reminders retry-all`)",
    "purged": "whose content is no longer kept",
    "erased": "whose content was erased",
    "is_replay": "made by another replay",
    "key_taken": "whose replay's key belongs to another reminder",
    "unreadable": "that cannot be read",
}


def would_send(reminder: Reminder) -> str | None:
    """Return what a shadow has withheld, in one line."""
    if not (parts := reminder.would_send):
        return None
    recipient = parts["recipient"] and f"To {parts['recipient']}"
    return ": ".join(filter(None, [recipient, parts["title"], parts["text"]])) or None


def _row(reminder: Reminder, timezone: str | None) -> dict[str, Any]:
    """Return a reminder's columns, with the type and the id that its receiver saw."""
    first = reminder.replay_of or {}
    return reminder.model_dump(include=set(COLUMNS)) | {
        "due_at": periods.local(reminder.due_at, timezone),
        "ended_at": reminder.ended_at and periods.local(reminder.ended_at, timezone),
        "type": reminder.event_type or reminder.type,
        "event_id": first.get("id", reminder.id),
        "replay_of": first.get("key"),
        "would_send": would_send(reminder),
    }


def _cell(value: Any) -> Any:
    if isinstance(value, dict):
        return output.format_value(value)
    return f"'{value}" if isinstance(value, str) and _LOSES_DIGITS.fullmatch(value) else value


def history(
    service: Service,
    name: str,
    since: periods.Since = None,
    until: periods.Until = None,
    timezone: options.Timezone = None,
    state: str | None = None,
    order: Annotated[Literal["asc", "desc"], typer.Option(help="desc gives the newest first.")] = "desc",
    limit: Annotated[int | None, typer.Option(min=0, help="0 shows all. Default: 100, or all as CSV.")] = None,
    as_csv: Annotated[bool, typer.Option("--csv", help="Write CSV to standard output, with the content.")] = False,
) -> None:
    """List a destination's reminders in any state, by due time."""
    if as_csv and service.json:
        raise ValueError("Give --csv or --json, not both.")
    period = periods.period(service.client, since, until, timezone)
    rest = service.client.list_reminders(
        destination=name, state=state, since=period.since, until=period.until, order=order
    )
    if not (head := list(islice(rest, 1))):
        service.client.get_destination(name)  # A misspelt name must not pass for an empty history.
    if since or until:
        output.note(f"These are {period.in_words(timezone)}.")
    found: Iterable[Reminder] = chain(head, rest)
    if as_csv:
        rows = (_row(each, timezone) for each in islice(found, limit or None))
        output.as_csv(COLUMNS, ([_cell(row[column]) for column in COLUMNS] for row in rows))
    else:
        found = output.first(found, 100 if limit is None else limit)
        withheld = ["would_send"] if any(map(would_send, found)) else []
        show = output.columns("due_at", "key", "type", "state", "why", *withheld)
        service.show(found, lambda items: show([_row(each, timezone) for each in items]))


def _describe(replay: Replay, verb: str) -> list[str]:
    left_out = [f"Left out: {count} {_LEFT_OUT.get(reason, reason)}." for reason, count in replay.left_out.items()]
    return [f"{verb} {output.counted(len(replay.items), 'reminder')}.", *left_out]


def replay(
    service: Service,
    destination: str,
    since: periods.Since,
    until: periods.Until = None,
    timezone: options.Timezone = None,
    key: Annotated[str | None, typer.Option(help="Names this replay, so that a repeat sends nothing more.")] = None,
    dry_run: DryRun = False,
    yes: Yes = False,
) -> None:
    """Send a destination's delivered reminders again, each with its first body and id."""
    period = periods.period(service.client, since, until, timezone)
    key = f"cli-{secrets.token_hex(6)}" if key is None else key
    run = partial(service.client.replay_reminders, destination, key=key, since=period.since, until=period.until)

    def show(result: Replay) -> None:
        for line in _describe(result, "Would replay" if dry_run else "Replayed"):
            output.say(line)

    output.note(f"Looking at the reminders that were {period.in_words(timezone)}.")
    if dry_run or not yes:
        counted = run(dry_run=True)
        if dry_run or not counted.items:
            service.show(counted, show)
            return
        for line in _describe(counted, "Would replay"):
            output.note(line)
        confirm(f"Send {output.counted(len(counted.items), 'reminder')} to {destination} again?", yes)
        run = partial(run, keys=[each.key for each in counted.items])
    # The times are spelled out, because '2h ago' would later be another span, which this key would refuse.
    times = [f"--{flag}={stamp(at)}" for flag, at in (("since", period.since), ("until", period.until)) if at]
    output.note(f"If this stops, finish it with: {shlex.join([f'--key={key}', *times])}")
    service.show(run(), show)
