"""The `duework calendars` commands."""

import re
from collections.abc import Iterable
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from duework.cli import output
from duework.cli.changes import put_and_report_changes
from duework.cli.command import Service, command
from duework_core.domain import calendars
from duework_core.domain.times import END_OF_TIME, EPOCH, stamp, zone
from duework_core.models.calendars import Calendar, PutCalendar

app = typer.Typer(help="Opening hours and closed days.", no_args_is_help=True)

MAX_CLOSED_DATES = 400
_YEARS_BACK = 1
_YEARS_AHEAD = 3


def _parse_date(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter("write a date, as in 2026-12-24") from None


def _date_option(help: str) -> Any:
    return typer.Option(parser=_parse_date, metavar="DATE", help=help)


def _parse_hours(text: str, field: str, usage: str) -> dict[str, str]:
    """Parse a span of hours, and put the days or the date before it under `field`."""
    found = re.fullmatch(r"\s*(\D+?|[\d-]{10})[\s=]+([\d:.]+)\s*[-\u2013]\s*([\d:.]+)\s*", text)
    if not found:
        raise ValueError(f"{text!r}: write it as {usage}")
    return {field: found[1], "from": found[2], "to": found[3]}


def _days_closed_by(
    service: Service, files: list[Path], kinds: list[str], timezone: str, since: date | None, until: date | None
) -> set[str]:
    """Return the days that these iCalendar files close, and print the span that was read and what was left out."""
    from duework.cli.ics_file import ClosedDays

    year = service.client.status().now.year
    since = since or date(year - _YEARS_BACK, 1, 1)
    until = until or date(year + _YEARS_AHEAD, 12, 31)
    if not EPOCH.date() <= since <= until < END_OF_TIME.date():
        raise ValueError(f"--closed-since {since} and --closed-until {until} must be in order, from 1970 to 2199.")
    found = ClosedDays(zone(timezone), since, until)
    found.add_files(files, kinds)
    for (title, reason), days in found.left_out.items():
        output.warn(f"Left out {title!r} ({output.first_and_more(days)}): {reason}.")
    output.note(f"Found {output.counted(len(found.days), 'closed day')} from {since} to {until}, and read no further.")
    return set(map(str, found.days))


def _time_of_day(since_midnight: timedelta) -> str:
    hours, minutes = divmod(since_midnight // timedelta(minutes=1), 60)
    if since_midnight > calendars.DAY:
        hours -= 24
    return f"{hours:02}:{minutes:02}"


def _spans(shifts: Iterable[calendars.Shift]) -> str:
    return ", ".join(f"{_time_of_day(opens)}-{_time_of_day(closes)}" for opens, closes in sorted(shifts)) or "closed"


def _show(calendar: Calendar) -> None:
    week = calendars.Calendar.of(calendar.model_dump(include={"timezone", "hours", "special_hours"}, exclude_none=True))
    state = "open now" if calendar.is_open else "closed now"
    if calendar.next_open_at and not calendar.is_open:
        state += (
            f", opens {calendar.next_open_at.astimezone(week.zone):%a %d %b %H:%M} ({stamp(calendar.next_open_at)})"
        )
    output.say(f"{calendar.name}, in {calendar.timezone}: {state}", "bold")
    rows = [[name.title(), _spans(shifts)] for name, shifts in zip(calendars.DAYS, week.hours, strict=True)]
    rows += [[f"{day:%a %Y-%m-%d}", _spans(shifts)] for day, shifts in sorted(week.special_hours.items())]
    output.grid(["", ""], rows)
    if calendar.closed_days:
        output.say()
        output.grid(["closed on", ""], ([f"{day.date:%a %Y-%m-%d}", day.name] for day in calendar.closed_days))


@command(app)
def put(
    service: Service,
    name: str,
    timezone: Annotated[str, typer.Option(help="An IANA zone, as in Europe/Berlin.")],
    hours: Annotated[list[str] | None, typer.Option(help="As in 'mon-fri 09:00-17:00'. Default: always.")] = None,
    special_hours: Annotated[list[str] | None, typer.Option(help="As in '2026-12-24 09:00-12:00'.")] = None,
    holidays: Annotated[str | None, typer.Option(help="A country or subdivision, as in DE-BY.")] = None,
    holiday_category: Annotated[list[str] | None, typer.Option(help="As in bank. It adds to the public ones.")] = None,
    closed: Annotated[list[str] | None, typer.Option(help="A date, as in 2026-12-24.")] = None,
    closed_from: Annotated[list[Path] | None, typer.Option(help="An .ics file. Its all-day events close it.")] = None,
    kind: Annotated[
        list[str] | None, typer.Option(help="Which events close it, if a file marks several kinds.")
    ] = None,
    closed_since: Annotated[date | None, _date_option("The first day to read. Default: 1 January last year.")] = None,
    closed_until: Annotated[date | None, _date_option("The last. Default: 31 December in three years.")] = None,
    open_: Annotated[list[str] | None, typer.Option("--open", help="A holiday on which it opens.")] = None,
) -> None:
    """Create or replace a calendar: options left out are reset."""
    week = [_parse_hours(each, "days", "--hours 'mon-fri 09:00-17:00'") for each in hours or []]
    special = [_parse_hours(each, "date", "--special-hours '2026-12-24 09:00-12:00'") for each in special_hours or []]
    if closed_from:
        days = _days_closed_by(service, closed_from, kind or [], timezone, closed_since, closed_until)
        closed = sorted(days.difference(open_ or [], (each["date"] for each in special)).union(closed or []))
        if len(closed) > MAX_CLOSED_DATES:
            raise ValueError(
                f"That makes {len(closed)} closed dates, and a calendar holds {MAX_CLOSED_DATES}. Read fewer with "
                f"--closed-since, or with --closed-until {closed[MAX_CLOSED_DATES - 1]}. Nothing was changed."
            )
    elif kind or closed_since or closed_until:
        raise ValueError("--kind, --closed-since and --closed-until need --closed-from.")
    terms: dict[str, Any] = {"timezone": timezone, "hours": week or None, "special_hours": special or None}
    terms |= {"holidays": holidays, "holiday_categories": holiday_category, "closed": closed, "open": open_}
    get = partial(service.client.get_calendar, name)
    save = partial(service.client.put_calendar, name, **terms)
    service.show(put_and_report_changes(PutCalendar, get, save), _show)


@command(app)
def get(
    service: Service,
    name: str,
    since: Annotated[date | None, _date_option("The first day to look at. It may be in the past.")] = None,
    until: Annotated[date | None, _date_option("The last, which is included.")] = None,
) -> None:
    """Show a calendar's hours, and its closed days, by default those of the coming year."""
    service.show(service.client.get_calendar(name, since=since, until=until), _show)


@command(app, "list")
def list_(service: Service) -> None:
    """List calendars."""
    service.show(list(service.client.list_calendars()), output.columns("name", "timezone", "holidays", "is_open"))


@command(app)
def delete(service: Service, name: str) -> None:
    """Delete a calendar. What still names it goes on using its last form."""
    service.client.delete_calendar(name)
    service.show({"deleted": name})
