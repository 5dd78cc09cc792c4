"""The `duework reminders` commands."""

from datetime import datetime
from functools import partial
from typing import Annotated, Any, Literal

import typer

from duework.cli import history, options, output, spans
from duework.cli.changes import create_once
from duework.cli.command import DryRun, Limit, Service, Yes, command, confirm
from duework_core.models.reminders import Reminder

app = typer.Typer(help="Create, find, cancel, retry and replay reminders.", no_args_is_help=True)

ById = Annotated[bool, typer.Option("--id", help="KEY is the reminder's id.")]
AllowDuplicate = Annotated[bool, typer.Option("--allow-duplicate", help="Also one that may have been sent.")]
ExpectedAttempts = Annotated[
    int | None, typer.Option(min=0, help="The attempts that you saw. It is refused if there has been another since.")
]
USE_A_TIMER = "A key is used once. For a time that can move, or come back, use a timer: see `duework timers`."


def _target(key: str, by_id: bool) -> dict[str, Any]:
    return {"id" if by_id else "key": key}


def _show_summary(reminder: Reminder) -> None:
    output.say(f"{reminder.key}: {reminder.state}. {reminder.why}")


@command(app)
def create(
    service: Service,
    key: str,
    destination: options.To,
    at: options.At = None,
    in_: options.In = None,
    timezone: options.Timezone = None,
    deliver_by: Annotated[str | None, typer.Option(help="Do not send it after this time.")] = None,
    event_type: options.EventType = None,
    *,
    content: options.Content,
) -> None:
    """Create a reminder. The same command again is safe."""
    options.require_one_time(at, in_)
    client = service.client

    def save(now: datetime, zone: str | None) -> Reminder:
        return client.create_reminder(
            key,
            destination=destination,
            due_at=options.when(at, timezone),
            delay_seconds=None if in_ is None else spans.parse(in_).seconds_from(now, zone),
            deliver_by=options.when(deliver_by, timezone),
            event_type=event_type,
            **(content.fields_in_zone(zone) if zone else content.fields(timezone)),
        )

    get = partial(client.get_reminder, key)
    reminder = create_once(client, save, get, options.work_zone(timezone, at), has_days=spans.has_days(in_))
    service.show(reminder, _show_summary)
    if reminder.state == "cancelled":
        output.warn(f"NOTHING WILL BE SENT: the key {key} belongs to a cancelled reminder. {USE_A_TIMER}")


@command(app)
def get(service: Service, key: str, by_id: ById = False) -> None:
    """Show every field of a reminder."""
    service.show(service.client.get_reminder(**_target(key, by_id)))


@command(app, "list")
def list_(
    service: Service,
    subject: options.Subject = None,
    state: str | None = None,
    destination: str | None = None,
    due: Annotated[bool, typer.Option("--due", help="With --state open: only the backlog.")] = False,
    maybe_sent: Annotated[bool, typer.Option("--maybe-sent", help="With --destination: only those in doubt.")] = False,
    limit: Limit = 100,
) -> None:
    """List reminders."""
    found = service.client.list_reminders(
        subject=subject, state=state, destination=destination, due=due, maybe_sent=maybe_sent
    )
    service.show(output.first(found, limit), output.columns("key", "state", "destination", "due_at", "why"))


@command(app)
def cancel(service: Service, key: str, by_id: ById = False) -> None:
    """Cancel a reminder."""
    service.show(service.client.cancel_reminder(**_target(key, by_id)), _show_summary)


@command(app)
def retry(
    service: Service,
    key: str,
    by_id: ById = False,
    allow_duplicate: AllowDuplicate = False,
    expected_attempt_count: ExpectedAttempts = None,
) -> None:
    """Send a failed or unknown reminder again, under the same id."""
    retried = service.client.retry_reminder(
        **_target(key, by_id), allow_duplicate=allow_duplicate, expected_attempt_count=expected_attempt_count
    )
    service.show(retried, _show_summary)


@command(app)
def retry_all(
    service: Service,
    destination: str,
    state: Literal["failed", "unknown"] = "failed",
    allow_duplicate: AllowDuplicate = False,
    dry_run: DryRun = False,
    yes: Yes = False,
) -> None:
    """Retry every failed, or every unknown, reminder of a destination."""
    now = service.client.status(destination=destination).now
    run = partial(service.client.retry_all, destination, state=state, allow_duplicate=allow_duplicate)
    keys = run(dry_run=True)
    if keys and not dry_run:
        confirm(f"Retry {output.counted(len(keys), f'{state} reminder')} of {destination}?", yes)
        keys = run(keys=keys, unchanged_since=now)
    service.show(keys, output.keys("Would retry" if dry_run else "Retried"))


command(app)(history.replay)


@command(app)
def resolve(
    service: Service,
    key: str,
    state: Literal["delivered", "failed"],
    note: Annotated[str, typer.Option(help="How you know. It is kept for good, so put no personal data in it.")],
    by_id: ById = False,
    expected_attempt_count: ExpectedAttempts = None,
) -> None:
    """Settle an unknown reminder."""
    resolved = service.client.resolve_reminder(
        **_target(key, by_id), state=state, note=note, expected_attempt_count=expected_attempt_count
    )
    service.show(resolved, _show_summary)


@command(app)
def receipt(
    service: Service, key: str, status: Literal["accepted_by_server", "bounced", "complained"], by_id: ById = False
) -> None:
    """Say what became of a sent message. A bounce makes its fallback, and a complaint opts its recipient out."""
    service.show(service.client.add_receipt(**_target(key, by_id), status=status), _show_summary)
