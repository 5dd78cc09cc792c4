"""The commands for whoever is on call, such as `status` and `pause`."""

from typing import Annotated

import typer

from duework.cli import output, why
from duework.cli.command import LATE, DryRun, Limit, Service, Yes, command, confirm
from duework_core.domain.times import seconds_between, stamp
from duework_core.models.operations import DestinationStatus, Status
from duework_core.models.subjects import Receipt

app = typer.Typer()
subjects = typer.Typer(help="Cancel or erase everything about a subject.", no_args_is_help=True)

Scope = Annotated[str | None, typer.Argument(help="Every destination if left out.")]
_show_records = output.columns("kind", "key", "state", "in_flight")
MAX_PASS_AGE_SECONDS = 180  # A test holds this equal to the copy in the console's status.js.


def _passes_stopped(status: Status) -> bool:
    return status.last_pass_at is None or seconds_between(status.last_pass_at, status.now) > MAX_PASS_AGE_SECONDS


def _is_late(status: Status) -> bool:
    return status.oldest_due_age_seconds > status.allowed_lateness_seconds


def _describe_state(each: DestinationStatus) -> str:
    details = {
        "throttled": f" until {stamp(each.throttled_until)}" if each.throttled_until else "",
        "paused": f" by {each.paused_by}" if each.paused_by else "",
        "retrying": f" after {each.last_answer}",
    }
    flags = dict.fromkeys(
        [*each.troubles, *(["paused"] if each.paused else []), *(["IN SHADOW"] if each.shadow else [])]
    )
    state = ", ".join(flag + details.get(flag, "") for flag in flags) or "on"
    return state + ("" if each.pages else " (pages nobody)")


def _describe_drain(each: DestinationStatus, status: Status) -> str:
    if each.backlog and (status.restoring or each.paused or {"retrying", "failing"} & set(each.troubles)):
        return "not draining"
    return _mark_capped(output.span(each.drain_seconds), each.backlog_capped)


def _describe_health(each: DestinationStatus) -> str:
    since = f" since {stamp(each.health_since)}" if each.health_since else ""
    next_try = f" The next try is about {stamp(each.next_try_at)}." if each.next_try_at else ""
    return f"{each.name} has been {each.health}{since}. Its last answer: {each.last_answer}.{next_try}"


def _mark_capped(value: int | str, is_capped: bool) -> str:
    return f"{value}+" if is_capped else str(value)


def _some_of(names: list[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if names[3:] else "")


def _show_status(status: Status) -> None:
    if status.restoring:
        output.say(
            "RESTORING: nothing is sent, no hold expires and no rule runs until `duework restore finish`.", "bold red"
        )
    late = _is_late(status)
    allowed = output.span(status.allowed_lateness_seconds)
    verdict = f"LATE, over the {allowed} allowed" if late else f"on time, {allowed} allowed"
    losses = f", but work is FAILING at {_some_of(status.losing_work)}" if status.losing_work else ""
    output.say(
        f"Oldest due age: {output.span(status.oldest_due_age_seconds)} ({verdict}){losses}",
        "bold red" if late or losses else "bold green",
    )
    if status.oldest_due_key:
        output.say(f"Oldest: {status.oldest_due_key}")
    last = f"{output.span(seconds_between(status.last_pass_at, status.now))} ago" if status.last_pass_at else "never"
    output.say(f"Last pass: {last}", "red" if _passes_stopped(status) else "")
    output.say(f"Version: {status.version}")
    if status.paused:
        output.say("Every destination is paused.", "red")
    if status.overdue_reservations or status.overdue_rules:
        holds = output.counted(status.overdue_reservations, "hold")
        rules = output.counted(status.overdue_rules, "rule")
        output.say(f"Overdue: {holds}, {rules}")
    for edit in status.calendar_edits:
        since = stamp(edit.edited_at)
        output.say(f"Applying the edit of calendar {edit.calendar} from {since}: {edit.moved_count} moved so far.")
    output.say()
    output.grid(
        [
            "destination",
            "state",
            "age",
            "backlog",
            "rate/s",
            "drain",
            "failed",
            "unknown",
            "throttled/rejected/unanswered 1h",
        ],
        (
            [
                each.name,
                _describe_state(each),
                output.span(each.oldest_due_age_seconds),
                _mark_capped(each.backlog, each.backlog_capped),
                each.rate_per_second,
                _describe_drain(each, status),
                _mark_capped(each.failed, each.failed_capped),
                _mark_capped(each.unknown, each.unknown_capped),
                f"{each.throttled_last_hour}/{each.rejected_last_hour}/{each.unanswered_last_hour}",
            ]
            for each in status.destinations
        ),
    )
    if status.destinations_capped:
        output.say(f"These are the worst off of {status.destination_count} destinations.")
    if status.troubled_left_out:
        output.say(f"Not listed: {status.troubled_left_out} more in trouble. --prefix finds them.", "red")
    for each in status.destinations:
        if each.shadow:
            output.say(
                f"{each.name} is in shadow, and withholds its reminders. See: duework destinations history {each.name}",
                "yellow",
            )
        if each.health != "healthy":
            output.say(_describe_health(each))
        if each.name in status.losing_work and each.last_failed_at:
            how = "duework reminders list --state failed"
            output.say(f"A reminder to {each.name} last failed at {stamp(each.last_failed_at)}. See: {how}")


@command(app)
def status(
    service: Service,
    check: Annotated[
        bool,
        typer.Option("--check", help="Exit 6 if work is late or failing, no pass runs or a restore is unfinished."),
    ] = False,
    prefix: Annotated[str | None, typer.Option(help="List only destinations whose names start so.")] = None,
) -> None:
    """The age of the oldest due work, and each destination's backlog and troubles, worst first."""
    found = service.client.status(prefix=prefix, worst_first=not service.json)  # programs rely on the order by name
    service.show(found, _show_status)
    if check and (_is_late(found) or _passes_stopped(found) or found.restoring or found.losing_work):
        raise typer.Exit(LATE)


command(app)(why.why)


@command(app)
def pause(service: Service, destination: Scope = None) -> None:
    """Stop claims and sends. Holds still expire."""
    switch = service.client.pause_all() if destination is None else service.client.pause_destination(destination)
    service.show(switch, lambda _: output.say(f"Paused {destination or 'everything'}."))


@command(app)
def resume(service: Service, destination: Scope = None) -> None:
    """Resume one destination and clear its throttle and health, or lift every pause."""
    switch = service.client.resume_all() if destination is None else service.client.resume_destination(destination)
    service.show(switch, lambda _: output.say(f"Resumed {destination or 'everything'}."))


@command(app)
def rate(
    service: Service, per_second: int, destination: Scope = None, dry_run: DryRun = False, yes: Yes = False
) -> None:
    """Change a rate, with no deploy."""
    columns = output.columns("name", "rate_per_second")
    if dry_run:
        client = service.client
        service.show(
            [client.get_destination(destination)] if destination else list(client.list_destinations()), columns
        )
        return
    confirm(f"Set every destination to {per_second} a second?", yes or destination is not None)
    if destination is None:
        service.show(service.client.set_all_rates(per_second), columns)
    else:
        service.show([service.client.set_destination_rate(destination, per_second)], columns)


@command(app)
def audit(service: Service, limit: Limit = 50) -> None:
    """Operator actions and purge summaries, newest first."""
    service.show(output.first(service.client.list_audit(), limit), output.columns("at", "actor", "action", "details"))


@command(app)
def openapi(service: Service) -> None:
    """Print the OpenAPI document."""
    output.as_json(service.client.openapi())


@command(subjects)
def cancel(service: Service, subject: str, dry_run: DryRun = False, yes: Yes = False) -> None:
    """End a subject's open reminders, timers, rules and holds."""
    found = service.client.cancel_subject(subject, dry_run=True)
    if found and not dry_run:
        confirm(f"End {output.counted(len(found), 'record')} of {subject}?", yes)
        found = service.client.cancel_subject(subject)
    service.show(found, _show_records)


def _show_receipt(receipt: Receipt) -> None:
    if receipt.items:
        _show_records(receipt.items)
        output.say(f"Erased at {stamp(receipt.erased_at)}." if receipt.erased_at else "Nothing was changed.")
    else:
        output.say(f"No record has the subject {receipt.subject!r}, so nothing was erased. Check its spelling.", "red")
    for place in receipt.not_reached:
        output.say(f"Not reached: {place}")


@command(subjects)
def erase(service: Service, subject: str, dry_run: DryRun = False, yes: Yes = False) -> None:
    """End them, and remove their content and attempt details for good."""
    receipt = service.client.erase_subject(subject, dry_run=True)
    if not dry_run:
        confirm(f"Erase {output.counted(len(receipt.items), 'record')} of {subject}? It cannot be undone.", yes)
        receipt = service.client.erase_subject(subject)
    service.show(receipt, _show_receipt)
