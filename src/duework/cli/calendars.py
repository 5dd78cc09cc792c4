"""The `duework calendars` commands."""

import re
from datetime import timedelta
from functools import partial
from typing import Annotated

import typer

from duework.cli import output
from duework.cli.command import Service, command, put_and_report_changes
from duework_core.actions.responses import Calendar
from duework_core.domain import calendars
from duework_core.domain.times import stamp

app = typer.Typer(help="Opening hours and closed days.", no_args_is_help=True)


def _parse_hours(text: str) -> dict[str, str]:
    found = re.fullmatch(r"\s*(\D+?)[\s=]+([\d:]+)\s*[-\u2013]\s*([\d:]+)\s*", text)
    if not found:
        raise ValueError(f"--hours {text}: write it as 'mon-fri 09:00-17:00'")
    return {"days": found[1], "from": found[2], "to": found[3]}


def _time_of_day(since_midnight: timedelta) -> str:
    hours, minutes = divmod(since_midnight // timedelta(minutes=1), 60)
    if since_midnight > calendars.DAY:
        hours -= 24
    return f"{hours:02}:{minutes:02}"


def _show(calendar: Calendar) -> None:
    week = calendars.Calendar.of(calendar.model_dump(include={"timezone", "hours"}, exclude_none=True))
    state = "open now" if calendar.is_open else "closed now"
    if calendar.next_open_at and not calendar.is_open:
        state += (
            f", opens {calendar.next_open_at.astimezone(week.zone):%a %d %b %H:%M} ({stamp(calendar.next_open_at)})"
        )
    output.say(f"{calendar.name}, in {calendar.timezone}: {state}", "bold")
    hours = (
        ", ".join(f"{_time_of_day(opens)}-{_time_of_day(closes)}" for opens, closes in sorted(day))
        for day in week.hours
    )
    output.grid(
        ["", ""], ([name.title(), spans or "closed"] for name, spans in zip(calendars.DAYS, hours, strict=True))
    )
    if calendar.closed_days:
        output.say()
        output.grid(["closed on", ""], ([f"{day.date:%a %Y-%m-%d}", day.name] for day in calendar.closed_days))


@command(app)
def put(
    service: Service,
    name: str,
    timezone: Annotated[str, typer.Option(help="An IANA zone, as in Europe/Berlin.")],
    hours: Annotated[list[str] | None, typer.Option(help="As in 'mon-fri 09:00-17:00'. Default: always.")] = None,
    holidays: Annotated[str | None, typer.Option(help="A country or subdivision, as in DE-BY.")] = None,
    closed: Annotated[list[str] | None, typer.Option(help="A date, as in 2026-12-24.")] = None,
    open_: Annotated[list[str] | None, typer.Option("--open", help="A holiday on which it opens.")] = None,
) -> None:
    """Create or replace a calendar: options left out are reset."""
    week = [_parse_hours(each) for each in hours] if hours else None
    client = service.client
    save = partial(
        client.put_calendar, name, timezone=timezone, hours=week, holidays=holidays, closed=closed, open=open_
    )
    service.show(
        put_and_report_changes(
            partial(client.get_calendar, name), save, "timezone", "hours", "holidays", "closed", "open"
        ),
        _show,
    )


@command(app)
def get(service: Service, name: str) -> None:
    """Show a week's hours, and the closed days of the coming year."""
    service.show(service.client.get_calendar(name), _show)


@command(app, "list")
def list_(service: Service) -> None:
    """List calendars."""
    service.show(list(service.client.list_calendars()), output.columns("name", "timezone", "holidays", "is_open"))


@command(app)
def delete(service: Service, name: str) -> None:
    """Delete a calendar. What still names it goes on using its last form."""
    service.client.delete_calendar(name)
    service.show({"deleted": name})
