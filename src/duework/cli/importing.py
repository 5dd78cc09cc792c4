"""The `duework import` command, which checks the whole file before it sends any row."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import time
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from duework.cli import human_time, import_sending, import_stored, options, output, spans
from duework.cli.command import REFUSED, DryRun, Service, command
from duework.cli.import_cancels import Conditions
from duework.cli.import_check import Checker
from duework.cli.import_columns import Columns
from duework.cli.import_file import open_file
from duework.cli.import_kinds import KINDS
from duework.cli.import_rows import Builder, Row
from duework.cli.import_sending import CANCEL_OUTCOMES, OUTCOMES
from duework.cli.pools import AllowOverbooked
from duework.errors import error_for
from duework_core.domain.times import zone

app = typer.Typer()

As = Annotated[Literal["reminders", "timers", "pools"], typer.Option("--as", help="Timers can be moved.")]
CancelIf = Annotated[
    list[str] | None,
    typer.Option(help="As in Status=cancelled. Such a row cancels its timer or reminder. The value * matches any."),
]
SendIf = Annotated[list[str] | None, typer.Option(help="As in Status=booked. Values that no flag names are refused.")]
Past = Annotated[Literal["send", "skip"] | None, typer.Option(help="For new rows whose time passed over an hour ago.")]


@command(app, "import")
def import_(
    service: Service,
    file: Annotated[Path, typer.Argument(help="CSV or JSON Lines, in UTF-8.", dir_okay=False)],
    timezone: options.Timezone = None,
    date_order: Annotated[human_time.DateOrder | None, typer.Option(help="How to read 03/04/2026.")] = None,
    date_format: Annotated[str | None, typer.Option(help="For strptime, as in '%d/%b/%y %I:%M %p'.")] = None,
    time_: Annotated[str | None, typer.Option("--time", help="For cells that have only a date, as in 09:00.")] = None,
    past: Past = None,
    destination: Annotated[str | None, typer.Option("--destination", "--to", help="For rows that name none.")] = None,
    ignore: Annotated[list[str] | None, typer.Option(help="A column to leave out.")] = None,
    column: Annotated[list[str] | None, typer.Option(help="As in key=Booking, or 'due_at=Date+Time'.")] = None,
    cancel_if: CancelIf = None,
    send_if: SendIf = None,
    lead: Annotated[str | None, typer.Option(help="Send this long before each row's time, as in 1d.")] = None,
    country: Annotated[str | None, typer.Option(help="Of phone numbers with no country code, as in GB.")] = None,
    as_: As = "reminders",
    step: options.Steps = None,
    send_if_past: options.SendIfPast = None,
    calendar: options.Calendar = None,
    event_type: options.EventType = None,
    title: options.Title = None,
    text: options.Text = None,
    html: options.Html = None,
    locale: options.Locale = None,
    unsubscribe_url: options.UnsubscribeUrl = None,
    allow_overbooked: AllowOverbooked = False,
    *,
    window: options.Window,
    dry_run: DryRun = False,
) -> None:
    """Create reminders, or set timers or pools, from a file. It is checked first, and safe to run again."""
    if (step or calendar) and as_ != "timers":
        raise ValueError("Only a timer has steps and a calendar. Pass --as timers.")
    if lead and as_ == "timers":
        raise ValueError("A timer's lead is a step, as in --step day-before=-1d.")
    if allow_overbooked and as_ != "pools":
        raise ValueError("Only a pool can be overbooked. Pass --as pools.")
    kind = KINDS[as_]
    steps = options.steps(step, send_if_past, counts_days=True)
    message = options.Wording(title=title, text=text, html=html).message(None)
    given: dict[str, Any] = {"destination": destination, "steps": steps, "message": message}
    given |= {"calendar": calendar, "window": window.field()}
    given |= {"event_type": event_type, "locale": locale, "unsubscribe_url": unsubscribe_url}
    defaults = {name: value for name, value in given.items() if value}
    if as_ == "pools" and (defaults or lead or cancel_if):
        raise ValueError("A pool has only a name and a capacity. Leave out the options that say what to send.")
    if allow_overbooked:
        defaults["allow_overbooked"] = True
    client = service.client
    now = client.status().now
    for name in filter(None, (window.window, calendar)):
        client.get_calendar(name)
    notation = human_time.Notation(date_order, date_format, _time_of_day(time_))
    span = spans.parse(lead or "0s")
    timezone = timezone and zone(timezone).key
    builder = Builder(kind, timezone, notation, _country(country), span, defaults)
    conditions = Conditions(cancel_if or [], send_if or [])
    records = open_file(file, Columns(kind, column or [], ignore or [], conditions.headings), conditions)

    def rows(lines: set[int]) -> Iterator[Row]:
        return (builder.row(line, *read()) for line, read in records if line in lines)

    with output.progress() as progress:
        task = progress.add_task("Checking", total=None)
        checked = Checker(client, builder, now).check(records)
        doubtful = rows(set() if past == "send" else checked.past)
        skipped = import_stored.new_lines(client, doubtful)
        if skipped and past is None:
            detail = (
                f"Line {output.first_and_more(skipped)}: the time passed over an hour ago. Pass --past skip to leave "
                "such rows out, or --past send to create them. Nothing was created."
            )
            raise error_for(422, "invalid", detail, lines=skipped)
        for heading, values in conditions.unnamed.items():
            if len(values) > 1:
                output.note(f"Rows are sent if {heading} is {', '.join(map(repr, sorted(values)[:20]))}.")
        if too_late := checked.too_late.difference(skipped):
            output.note(f"Line {output.first_and_more(sorted(too_late))}: too late, so this import does not send it.")
        saves = checked.saves.difference(skipped)
        wanted = rows(saves | checked.cancels)
        if dry_run:
            progress.stop()
            if service.json:
                output.as_json([row.request | {"cancel": True} if row.is_cancel else row.request for row in wanted])
            else:
                more = f", and {len(checked.cancels)} more would be cancelled or left out" if cancel_if else ""
                more += f", and {len(skipped)} more would be skipped" if skipped else ""
                output.say(f"{output.counted(len(saves), kind.noun)} passed the check{more}. Nothing was created.")
            return
        progress.update(task, description="Creating", total=len(saves) + len(checked.cancels))
        counts = Counter(dict.fromkeys((*OUTCOMES[kind], *(CANCEL_OUTCOMES if cancel_if else ())), 0))
        counts.update({"skipped": len(skipped), "refused": 0} if past == "skip" else {"refused": 0})
        counts.update(import_sending.send(client, kind, wanted, partial(progress.advance, task)))
    service.show(counts, lambda _: output.say(", ".join(f"{n} {what.replace('_', ' ')}" for what, n in counts.items())))
    if counts["refused"]:
        raise typer.Exit(REFUSED)


def _time_of_day(text: str | None) -> time | None:
    if text is None:
        return None
    with suppress(ValueError):
        if human_time.has_time_of_day(text):
            return human_time.parse_wall_time(f"2000-01-01 {text}", None).time()
    raise ValueError(f"--time: {text!r} is not a time of day, such as 09:00.")


def _country(code: str | None) -> str | None:
    if code is None:
        return None
    from phonenumbers import SUPPORTED_REGIONS

    if code.upper() not in SUPPORTED_REGIONS:
        raise ValueError(f"--country: {code!r} is not a country's two-letter ISO code, such as US, GB or DE.")
    return code.upper()
