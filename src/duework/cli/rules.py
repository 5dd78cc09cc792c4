"""The `duework rules` commands."""

from dataclasses import asdict, dataclass
from functools import partial
from typing import Annotated, Any, Literal

import typer

from duework.cli import human_time, options, output, spans
from duework.cli.changes import put_and_report_changes
from duework.cli.command import DryRun, Limit, Service, Yes, command, confirm
from duework_core.domain.times import stamp, zone, zone_of
from duework_core.models.rules import Occurrences, PutRule, Rule

app = typer.Typer(help="Recurring reminders.", no_args_is_help=True)

OnGap = Annotated[Literal["run", "skip"], typer.Option(help="For a time that a clock change skips.")]


@dataclass(kw_only=True)
class Schedule:
    cron: Annotated[str | None, typer.Option(help="Five fields, as in '0 9 * * mon-fri'.")] = None
    every: Annotated[
        str | None, typer.Option(help="A span, with --starts-at. In a zone, days keep the local time.")
    ] = None
    timezone: options.Timezone = None
    starts_at: str | None = None
    ends_at: str | None = None
    on_gap: OnGap = "run"
    rrule: Annotated[str | None, typer.Option(help="RFC 5545, with any EXDATE lines. It needs --starts-at.")] = None
    calendar: Annotated[str | None, typer.Option(help="Fire only on days that this calendar is open.")] = None
    on_closed: Annotated[Literal["skip", "next", "previous"] | None, typer.Option(help="Default: skip.")] = None

    def field(self) -> dict[str, Any]:
        if [self.cron, self.every, self.rrule].count(None) != 2:
            raise ValueError("Give either --cron or --every or --rrule.")
        parts = asdict(self)
        if (every := parts.pop("every")) is not None:
            has_zone = bool(options.work_zone(self.timezone, self.starts_at, self.ends_at))
            parts |= spans.parse(every).field("every", counts_days=has_zone)
        if days := parts.pop("every_days", None):
            if not self.starts_at:
                raise ValueError("--every needs --starts-at, the first occurrence.")
            parts["rrule"] = f"FREQ=DAILY;INTERVAL={days}"
        for name in ("starts_at", "ends_at"):
            if not zone_of(parts[name] or ""):  # the API reads a zone in brackets itself
                parts[name] = options.when(parts[name], self.timezone)
        return {name: part for name, part in parts.items() if part is not None}


def _show_summary(rule: Rule) -> None:
    next_time = f" Next at {stamp(rule.next_at)}." if rule.next_at else ""
    output.say(f"{rule.id}: {rule.state}, revision {rule.revision}. {rule.description}.{next_time}")
    if rule.open_reminders and rule.effects is None:
        output.say(f"Already made, and left as they are: {', '.join(rule.open_reminders)}")


@command(app)
def put(
    service: Service,
    id: str,
    destination: options.To,
    schedule: Schedule,
    catch_up: Literal["latest", "all", "skip"] = "latest",
    max_lateness: options.MaxLateness = None,
    event_type: options.EventType = None,
    *,
    content: options.Content,
) -> None:
    """Create a rule, or replace it with a new revision: options left out are reset."""
    save = partial(
        service.client.put_rule,
        id,
        destination=destination,
        schedule=schedule.field(),
        catch_up=catch_up,
        max_lateness_seconds=options.seconds(max_lateness),
        event_type=event_type,
        **content.fields(schedule.timezone),
    )
    service.show(put_and_report_changes(PutRule, partial(service.client.get_rule, id), save), _show_summary)


@command(app)
def preview(service: Service, schedule: Schedule, after: str | None = None, count: int = 5) -> None:
    """Put a schedule into words, and list its next occurrences."""

    def show(preview: Occurrences) -> None:
        output.say(preview.description)
        for at in preview.occurrences:
            output.say(f"{stamp(at)}  {at.astimezone(zone(preview.timezone)):%a %d %b %Y %H:%M %Z}")

    since = options.when(after, schedule.timezone)
    service.show(service.client.preview_schedule(schedule.field(), after=since, count=count), show)


@command(app)
def get(service: Service, id: str) -> None:
    """Show every field of a rule."""
    service.show(service.client.get_rule(id))


@command(app, "list")
def list_(service: Service, subject: options.Subject = None, limit: Limit = 100) -> None:
    """List rules."""
    found = output.first(service.client.list_rules(subject=subject), limit)
    service.show(found, output.columns("id", "state", "next_at", "destination", "description"))


@command(app)
def pause(service: Service, id: str, dry_run: DryRun = False) -> None:
    """Pause a rule."""
    service.show(service.client.pause_rule(id, dry_run=dry_run), _show_summary)


@command(app)
def resume(service: Service, id: str, dry_run: DryRun = False) -> None:
    """Resume a rule. Nothing is made up."""
    service.show(service.client.resume_rule(id, dry_run=dry_run), _show_summary)


@command(app)
def skip(
    service: Service,
    id: str,
    at: Annotated[str, typer.Option(help="The occurrence's time.")],
    timezone: options.Timezone = None,
) -> None:
    """Drop one coming occurrence."""
    service.show(service.client.skip_occurrence(id, at=human_time.instant(at, timezone)), _show_summary)


@command(app)
def backfill(
    service: Service,
    id: str,
    since: Annotated[str, typer.Option(help="The first time to look at.")],
    until: Annotated[str, typer.Option(help="The last.")],
    timezone: options.Timezone = None,
    dry_run: DryRun = False,
    yes: Yes = False,
) -> None:
    """Send the occurrences that were missed, or passed over while the rule was paused."""
    first = human_time.instant(since, timezone)
    last = human_time.instant(until, timezone)
    keys = service.client.backfill_rule(id, since=first, until=last, dry_run=True)
    if keys and not dry_run:
        confirm(f"Send {output.counted(len(keys), 'reminder')} of {id} now?", yes)
        keys = service.client.backfill_rule(id, since=first, until=last)
    service.show(keys, output.keys("Would make" if dry_run else "Made"))


@command(app)
def delete(service: Service, id: str) -> None:
    """Delete a rule."""
    service.client.delete_rule(id)
    service.show({"deleted": id})


@command(app)
def revisions(service: Service, id: str) -> None:
    """List who changed a rule, and when."""
    found = list(service.client.list_revisions(id))
    service.show(found, output.columns("revision", "revised_at", "revised_by", "destination", "schedule"))


@command(app)
def compare(
    service: Service,
    id: str,
    since: Annotated[str | None, typer.Option(help="Default: 7 days ago.")] = None,
    until: Annotated[str | None, typer.Option(help="Default: now.")] = None,
    timezone: options.Timezone = None,
    limit: Limit = 100,
) -> None:
    """Set a rule's expected occurrences beside the reminders that it made, and explain each difference."""
    found = service.client.list_occurrences(
        id, since=options.when(since, timezone), until=options.when(until, timezone)
    )
    service.show(output.first(found, limit), output.columns("at", "finding", "state", "why"))
