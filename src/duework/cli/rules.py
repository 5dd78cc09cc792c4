from functools import partial
from typing import Annotated, Any, Literal

import typer

from duework.cli import options, output
from duework.cli.command import Limit, Service, command, replacing
from duework_core.api.responses import Occurrences, Rule
from duework_core.domain.times import stamp, zone

app = typer.Typer(help="Recurring reminders.", no_args_is_help=True)

Cron = Annotated[str | None, typer.Option(help="Five fields, as in '0 9 * * mon-fri'.")]
Every = Annotated[str | None, typer.Option(help="A span of elapsed time, with --starts-at.")]
OnGap = Annotated[Literal["run", "skip"], typer.Option(help="For a time that a clock change skips.")]


def _schedule(
    cron: str | None, every: str | None, timezone: str | None, starts_at: str | None, ends_at: str | None, on_gap: str
) -> dict[str, Any]:
    if (cron is None) == (every is None):
        raise ValueError("Give either --cron or --every.")
    fields: dict[str, Any] = {
        "cron": cron,
        "every_seconds": options.seconds(every),
        "timezone": timezone,
        "on_gap": on_gap,
    }
    fields |= {"starts_at": options.when(starts_at, timezone), "ends_at": options.when(ends_at, timezone)}
    return {name: value for name, value in fields.items() if value is not None}


def _brief(rule: Rule) -> None:
    coming = f" Next at {stamp(rule.next_at)}." if rule.next_at else ""
    output.say(f"{rule.id}: {rule.state}, revision {rule.revision}. {rule.description}.{coming}")
    if rule.open_reminders:
        output.say(f"Already made, and left as they are: {', '.join(rule.open_reminders)}")


@command(app)
def put(
    service: Service,
    id: str,
    destination: options.To,
    cron: Cron = None,
    every: Every = None,
    timezone: options.Timezone = None,
    starts_at: str | None = None,
    ends_at: str | None = None,
    on_gap: OnGap = "run",
    catch_up: Literal["latest", "all", "skip"] = "latest",
    subject: options.Subject = None,
    recipient: options.Recipient = None,
    title: options.Title = None,
    text: options.Words = None,
    payload: options.Payload = None,
    fallback_to: options.FallbackTo = None,
    fallback_recipient: options.FallbackRecipient = None,
) -> None:
    """Create a rule, or replace it with a new revision: options left out are reset."""
    save = partial(
        service.client.put_rule,
        id,
        destination=destination,
        schedule=_schedule(cron, every, timezone, starts_at, ends_at, on_gap),
        catch_up=catch_up,
        fallback=options.fallback(fallback_to, fallback_recipient),
        **options.content(subject, recipient, title, text, payload, timezone),
    )
    names = ("destination", "schedule", "catch_up", "subject", "recipient", "message", "payload", "fallback")
    service.show(replacing(partial(service.client.get_rule, id), save, *names), _brief)


@command(app)
def preview(
    service: Service,
    cron: Cron = None,
    every: Every = None,
    timezone: options.Timezone = None,
    starts_at: str | None = None,
    ends_at: str | None = None,
    on_gap: OnGap = "run",
    after: str | None = None,
    count: int = 5,
) -> None:
    """Put a schedule into words, and list its next occurrences."""

    def listed(preview: Occurrences) -> None:
        output.say(preview.description)
        for at in preview.occurrences:
            output.say(f"{stamp(at)}  {at.astimezone(zone(timezone or 'UTC')):%a %d %b %Y %H:%M %Z}")

    schedule = _schedule(cron, every, timezone, starts_at, ends_at, on_gap)
    service.show(service.client.preview_schedule(schedule, after=options.when(after, timezone), count=count), listed)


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
def pause(service: Service, id: str) -> None:
    """Pause a rule."""
    service.show(service.client.pause_rule(id), _brief)


@command(app)
def resume(service: Service, id: str) -> None:
    """Resume a rule. Nothing is made up."""
    service.show(service.client.resume_rule(id), _brief)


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
