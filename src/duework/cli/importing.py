"""The `duework import` command, which checks the whole file before it sends any row."""

import json
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import IO, Annotated, Any, Literal

import typer

from duework.cli import human_time, options, output
from duework.cli.command import REFUSED, DryRun, Service, command
from duework.cli.import_check import check_file
from duework.cli.import_columns import Columns
from duework.cli.import_file import Reader
from duework.cli.import_kinds import KINDS, Kind, Row
from duework.client import Client
from duework.errors import BatchError, Conflict, NotFound
from duework_core.domain import numbers
from duework_core.domain.times import zone

app = typer.Typer()

_CANCEL_OUTCOMES = ("cancelled", "with_nothing_to_cancel")
As = Annotated[Literal["reminders", "timers", "pools"], typer.Option("--as", help="Timers can be moved.")]
CancelIf = Annotated[
    list[str] | None,
    typer.Option(help="As in Status=cancelled. Such a row cancels its timer or reminder. The value * matches any."),
]


@command(app, "import")
def import_(
    service: Service,
    file: Annotated[Path, typer.Argument(help="CSV or JSON Lines, in UTF-8.", dir_okay=False)],
    timezone: options.Timezone = None,
    date_order: Annotated[human_time.DateOrder | None, typer.Option(help="How to read 03/04/2026.")] = None,
    destination: Annotated[str | None, typer.Option("--destination", "--to", help="For rows that name none.")] = None,
    ignore: Annotated[list[str] | None, typer.Option(help="A column to leave out.")] = None,
    column: Annotated[list[str] | None, typer.Option(help="As in key=Booking, or 'due_at=Date+Time'.")] = None,
    cancel_if: CancelIf = None,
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
    *,
    window: options.Window,
    dry_run: DryRun = False,
) -> None:
    """Create reminders, or set timers or pools, from a file. It is checked first, and safe to run again."""
    if (step or calendar) and as_ != "timers":
        raise ValueError("Only a timer has steps and a calendar. Pass --as timers.")
    if lead and as_ == "timers":
        raise ValueError("A timer's lead is a step, as in --step day-before=-1d.")
    kind = KINDS[as_]
    message = options.Wording(title=title, text=text, html=html).message(None)
    given: dict[str, Any] = {"destination": destination, "steps": options.steps(step, send_if_past), "message": message}
    given |= {"calendar": calendar, "window": window.field()}
    given |= {"event_type": event_type, "locale": locale, "unsubscribe_url": unsubscribe_url}
    defaults = {name: value for name, value in given.items() if value}
    if as_ == "pools" and (defaults or lead or cancel_if):
        raise ValueError("A pool has only a name and a capacity. Leave out the options that say what to send.")
    status = service.client.status()
    for name in filter(None, (window.window, calendar)):
        service.client.get_calendar(name)

    @cache
    def channel_of(name: str) -> str | None:
        try:
            return service.client.get_destination(name).channel
        except NotFound:
            return None

    reader = Reader(
        timezone and zone(timezone).key,
        date_order,
        Columns(kind, column or [], ignore or [], cancel_if or []),
        _country(country),
        options.seconds(lead) or 0,
        kind,
        defaults,
        channel_of(destination) if destination else None,
    )
    with tempfile.TemporaryFile("w+", encoding="utf-8") as checked, output.progress() as progress:
        task = progress.add_task("Checking", total=None)
        total, cancel_count = check_file(file, reader, channel_of, checked, now=status.now)
        checked.seek(0)
        if dry_run:
            progress.stop()
            if service.json:
                rows = map(json.loads, checked)
                output.as_json([row | {"cancel": True} if is_cancel else row for _, row, is_cancel in rows])
            else:
                cancels = f", and {cancel_count} more would be cancelled or left out" if cancel_if else ""
                output.say(f"{output.counted(total, kind.noun)} passed the check{cancels}. Nothing was created.")
            return
        progress.update(task, description="Creating", total=total + cancel_count)
        counts = Counter(dict.fromkeys((*kind.outcomes, *(_CANCEL_OUTCOMES if cancel_if else ()), "refused"), 0))
        counts.update(_send(service.client, kind, checked, partial(progress.advance, task)))
    service.show(counts, lambda _: output.say(", ".join(f"{n} {what.replace('_', ' ')}" for what, n in counts.items())))
    if counts["refused"]:
        raise typer.Exit(REFUSED)


def _send(client: Client, kind: Kind, checked: IO[str], advance: Callable[[int], None]) -> Counter[str]:
    """Send the checked rows, and count their outcomes. Print each refusal, and each warning once."""
    counts = Counter[str]()
    lines_by_warning: dict[str, list[int]] = defaultdict(list)
    try:
        while batch := [numbers.loads(line) for line in islice(checked, 100)]:
            counts.update(_cancel(client, kind, row, f"Line {n}: ") for n, row, is_cancel in batch if is_cancel)
            rows = {number: row for number, row, is_cancel in batch if not is_cancel}
            try:
                results = kind.send(client, list(rows.values()))
            except BatchError as error:
                results = error.results
            for number, sent in zip(rows, results, strict=True):
                if sent.status > 201:
                    output.warn(f"Line {number}: {sent.detail} [{sent.code}]")
                counts["refused" if sent.status > 201 else kind.outcome(sent, f"Line {number}: ")] += 1
                for warning in getattr(sent, "warnings", ()):
                    lines_by_warning[warning].append(number)
            advance(len(batch))
    finally:
        for warning, lines in lines_by_warning.items():
            output.warn(f"Line {output.first_and_more(lines)}: {warning}")
    return counts


def _cancel(client: Client, kind: Kind, row: Row, prefix: str) -> str:
    """Cancel what a row names, and return the word under which it is counted."""
    cancelled, nothing_to_cancel = _CANCEL_OUTCOMES
    try:
        return cancelled if kind.cancel(client, row, prefix) else nothing_to_cancel
    except NotFound:
        return nothing_to_cancel
    except Conflict as error:
        output.warn(f"{prefix}{error}")
        return "refused"


def _country(code: str | None) -> str | None:
    if code is None:
        return None
    from phonenumbers import SUPPORTED_REGIONS

    if code.upper() not in SUPPORTED_REGIONS:
        raise ValueError(f"--country: {code!r} is not a country's two-letter ISO code, such as US, GB or DE.")
    return code.upper()
