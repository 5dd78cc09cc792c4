"""The `duework timers` commands."""

from datetime import datetime
from functools import partial
from itertools import islice
from typing import Annotated, Any

import typer

from duework.cli import options, output, spans
from duework.cli.changes import put_and_report_changes
from duework.cli.command import DryRun, Limit, Service, command
from duework.client import Client
from duework_core.domain.times import stamp
from duework_core.models.timers import PutTimer, SavedTimer, Timer, TimerRevision

app = typer.Typer(help="Named times that can be moved and paused, with steps before and after.", no_args_is_help=True)

Sequence = Annotated[int | None, typer.Option(help="Your own version of the thing. A lower one is refused.")]
HappenedAt = Annotated[str | None, typer.Option("--at", help="When it happened. Default: now.")]
Pauses = Annotated[
    list[str] | None,
    typer.Option(help="FROM..TO, or FROM.. if it is not over, or none. With --started-at. Default: the stored ones."),
]


def heading(timer: Timer) -> str:
    at = f" for {stamp(timer.at)}" if timer.at and timer.state != "paused" else ""
    remaining = ""
    if timer.remaining_seconds is not None and timer.state != "done":
        word = "overdue" if timer.remaining_seconds < 0 else "remaining"
        remaining = f", {output.span(abs(timer.remaining_seconds))} {word}"
    return f"{timer.name}: {timer.state}{at}{remaining}, revision {timer.revision}"


def _parse_pauses(given: list[str] | None, timezone: str | None) -> list[dict[str, datetime | None]] | None:
    pauses = []
    for text in given or []:
        if text != "none":
            start, dots, end = (part.strip() for part in text.partition(".."))
            if not (start and dots):
                raise ValueError(f"--pause {text}: write FROM..TO, or FROM.. for a pause that is not over.")
            pauses.append({"from": options.when(start, timezone), "to": options.when(end or None, timezone)})
    return pauses if given else None


def _show_summary(timer: SavedTimer) -> None:
    output.say(f"{heading(timer)} ({timer.result})")
    if timer.steps:
        rows = (
            [step.name, step.due_at, step.sends_at, step.sent_at, step.destination, step.state, step.key]
            for step in timer.steps
        )
        output.grid(["name", "due at", "sends at", "sent at", "destination", "state", "key"], rows)
    for step in timer.steps:
        if timer.state in ("set", "done") and step.state != "delivered" and step.sends_at != step.due_at:
            output.say(f"{step.name}: {step.why}")


def _describe_revision(revision: TimerRevision, before: TimerRevision | None) -> str:
    if revision.state == "cancelled":
        return "cancelled"
    at = revision.at and stamp(revision.at)
    is_paused = revision.state == "paused"
    if before is None or before.at is None:
        return "set, and paused" if is_paused else f"set for {at}"
    changes = []
    told = ["at", "state"]
    if before.state == "cancelled":
        changes.append("set again")
    if is_paused != (before.state == "paused"):
        changes.append("paused" if is_paused else f"resumed, for {at}")
        told.append("pauses")
    elif "at" in revision.changed:  # A paused timer has no fixed time to show.
        changes.append("moved while paused" if is_paused else f"moved from {stamp(before.at)} to {at}")
    if others := [name for name in revision.changed if name not in told]:
        changes.append(f"changed {', '.join(others)}")
    return "; ".join(changes)


def describe_revisions(found: list[TimerRevision]) -> list[tuple[TimerRevision, str]]:
    """Return each of a timer's revisions, which come oldest first, with what it changed."""
    return [(each, _describe_revision(each, before)) for each, before in zip(found, [None, *found], strict=False)]


def latest_changes(client: Client, name: str, limit: int) -> list[tuple[TimerRevision, str]]:
    """Return a timer's last revisions, oldest first. One more is read, to say what the first of them changed."""
    found = list(islice(client.list_timer_revisions(name, order="desc"), limit + 1))
    return describe_revisions(found[::-1])[-limit:]


def show_changes(changes: list[tuple[TimerRevision, str]]) -> None:
    rows = [[each.revised_at, each.revision, each.sequence, what, each.revised_by] for each, what in changes]
    output.grid(["when", "revision", "sequence", "what", "by"], rows)


@command(app)
def put(
    service: Service,
    name: str,
    destination: options.To,
    at: options.At = None,
    in_: options.In = None,
    timezone: options.Timezone = None,
    started_at: Annotated[str | None, typer.Option(help="Count --in from this time, and not from now.")] = None,
    pause: Pauses = None,
    restart: Annotated[bool, typer.Option("--restart", help="Start --in again each time, as a heartbeat.")] = False,
    step: options.Steps = None,
    send_if_past: options.SendIfPast = None,
    sequence: Sequence = None,
    max_lateness: options.MaxLateness = None,
    calendar: options.Calendar = None,
    event_type: options.EventType = None,
    *,
    content: options.Content,
    dry_run: DryRun = False,
) -> None:
    """Set a timer, or change it: options left out are reset. A repeat changes nothing, unless it has --restart."""
    options.require_one_time(at, in_)
    zone = options.work_zone(timezone, at, started_at)
    counts_days = bool(zone or calendar)
    save = partial(
        service.client.put_timer,
        name,
        destination=destination,
        at=options.when(at, timezone),
        started_at=options.when(started_at, timezone),
        pauses=_parse_pauses(pause, timezone),
        restart=restart,
        steps=options.steps(step, send_if_past, counts_days=counts_days),
        sequence=sequence,
        calendar=calendar,
        max_lateness_seconds=options.seconds(max_lateness),
        event_type=event_type,
        dry_run=dry_run,
        **({} if in_ is None else spans.parse(in_).field("delay", counts_days=counts_days)),
        **content.fields_in_zone(zone),
    )
    get = partial(service.client.get_timer, name)
    # The summary gives the time, which would differ on every put of a heartbeat or of a paused timer.
    service.show(put_and_report_changes(PutTimer, get, save, ignore=["at"]), _show_summary)


@command(app)
def move(
    service: Service,
    name: str,
    at: options.At = None,
    in_: options.In = None,
    by: Annotated[str | None, typer.Option(help="A span from its present time, as in 2h or -30m.")] = None,
    timezone: options.Timezone = None,
    sequence: Sequence = None,
    dry_run: DryRun = False,
) -> None:
    """Move a timer to --at a time, to --in a span from now, or --by a span. Spans count on its calendar."""
    if [at, in_, by].count(None) != 2:
        raise ValueError("Give either --at or --in or --by.")
    span = {} if at is not None else _span_of_move(service, name, in_, by, timezone)
    timer = service.client.move_timer(name, at=options.when(at, timezone), sequence=sequence, dry_run=dry_run, **span)
    service.show(timer, _show_summary)


def _span_of_move(service: Service, name: str, in_: str | None, by: str | None, timezone: str | None) -> dict[str, Any]:
    field, span = ("delay", spans.parse(in_ or "")) if by is None else ("by", spans.signed(by))
    timer = service.client.get_timer(name) if span.days else None
    if timer is None or timer.calendar or timer.timezone:
        return span.field(field, counts_days=True)
    since = timer.at if by and timer.at else spans.now(service.client)
    return {f"{field}_seconds": span.seconds_from(since, timezone or (timer.message or {}).get("timezone"))}


@command(app)
def pause(
    service: Service,
    name: str,
    at: HappenedAt = None,
    timezone: options.Timezone = None,
    sequence: Sequence = None,
    dry_run: DryRun = False,
) -> None:
    """Stop a timer's clock. No step starts until it is resumed."""
    timer = service.client.pause_timer(name, at=options.when(at, timezone), sequence=sequence, dry_run=dry_run)
    service.show(timer, _show_summary)


@command(app)
def resume(
    service: Service,
    name: str,
    at: HappenedAt = None,
    timezone: options.Timezone = None,
    sequence: Sequence = None,
    dry_run: DryRun = False,
) -> None:
    """Let a paused timer go on with the time that it had left."""
    timer = service.client.resume_timer(name, at=options.when(at, timezone), sequence=sequence, dry_run=dry_run)
    service.show(timer, _show_summary)


@command(app)
def cancel(
    service: Service,
    name: str,
    at: HappenedAt = None,
    timezone: options.Timezone = None,
    sequence: Sequence = None,
    dry_run: DryRun = False,
) -> None:
    """Cancel a timer, and its steps that have not started. It keeps the time that it had left."""
    timer = service.client.cancel_timer(name, at=options.when(at, timezone), sequence=sequence, dry_run=dry_run)
    service.show(timer, _show_summary)


@command(app)
def get(service: Service, name: str) -> None:
    """Show every field of a timer."""
    service.show(service.client.get_timer(name))


@command(app, "list")
def list_(service: Service, subject: options.Subject = None, state: str | None = None, limit: Limit = 100) -> None:
    """List timers."""
    found = output.first(service.client.list_timers(subject=subject, state=state), limit)
    service.show(found, output.columns("name", "state", "at", "revision", "destination", "subject"))


@command(app)
def revisions(service: Service, name: str) -> None:
    """List who changed a timer, when, and what."""
    service.show(list(service.client.list_timer_revisions(name)), lambda found: show_changes(describe_revisions(found)))
