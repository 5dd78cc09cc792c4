"""The `duework import` command, which checks the whole file before it sends any row."""

import json
import tempfile
from collections import Counter
from collections.abc import Callable
from datetime import datetime
from functools import cache
from itertools import islice
from pathlib import Path
from typing import IO, Annotated, Any, Literal

import typer
from pydantic import ValidationError

from duework.cli import human_time, options, output
from duework.cli.command import REFUSED, DryRun, Service, command
from duework.cli.import_columns import Columns
from duework.cli.import_file import Reader
from duework.cli.import_kinds import KINDS, CheckedRow, Kind
from duework.errors import NotFound, error_for
from duework_core.actions.responses import BatchResult
from duework_core.api import body, fields
from duework_core.channels import CHANNELS
from duework_core.domain import content, numbers
from duework_core.domain.errors import Refusal
from duework_core.domain.times import zone

app = typer.Typer()

MAX_ERRORS_SHOWN = 20
As = Annotated[Literal["reminders", "timers", "pools"], typer.Option("--as", help="Timers can be moved.")]
ChannelOf = Callable[[str], str | None]


@command(app, "import")
def import_(
    service: Service,
    file: Annotated[Path, typer.Argument(help="CSV or JSON Lines, in UTF-8.", dir_okay=False)],
    timezone: options.Timezone = None,
    date_order: Annotated[human_time.DateOrder | None, typer.Option(help="How to read 03/04/2026.")] = None,
    destination: Annotated[str | None, typer.Option("--destination", "--to", help="For rows that name none.")] = None,
    ignore: Annotated[list[str] | None, typer.Option(help="A column to leave out.")] = None,
    column: Annotated[list[str] | None, typer.Option(help="As in key=Booking, or 'due_at=Date+Time'.")] = None,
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
    window: options.Window = None,
    window_timezone: options.WindowTimezone = None,
    when_closed: options.WhenClosed = None,
    dry_run: DryRun = False,
) -> None:
    """Create reminders, or set timers or pools, from a file. It is checked first, and safe to run again."""
    if (step or calendar) and as_ != "timers":
        raise ValueError("Only a timer has steps and a calendar. Pass --as timers.")
    if lead and as_ == "timers":
        raise ValueError("A timer's lead is a step, as in --step day-before=-1d.")
    kind, message = KINDS[as_], options.content(None, None, title, text, html, None, None, None, None)["message"]
    given: dict[str, Any] = {"destination": destination, "steps": options.steps(step, send_if_past), "message": message}
    given |= {"calendar": calendar, "window": options.window(window, window_timezone, when_closed)}
    given["event_type"] = event_type
    defaults = {name: value for name, value in given.items() if value}
    if as_ == "pools" and (defaults or lead):
        raise ValueError("A pool has only a name and a capacity. Leave out the options that say what to send.")
    columns = Columns(kind, column or [], ignore or [])
    reader = Reader(
        timezone and zone(timezone).key,
        date_order,
        columns,
        _country(country),
        options.seconds(lead) or 0,
        kind,
        defaults,
    )
    status = service.client.status()
    for name in filter(None, (window, calendar)):
        service.client.get_calendar(name)

    @cache
    def channel_of(name: str) -> str | None:
        try:
            return service.client.get_destination(name).channel
        except NotFound:
            return None

    with tempfile.TemporaryFile("w+", encoding="utf-8") as checked, output.progress() as progress:
        task = progress.add_task("Checking", total=None)
        total = _check_file(file, reader, channel_of, checked, now=status.now)
        checked.seek(0)
        if dry_run:
            progress.stop()
            if service.json:
                output.as_json([json.loads(line)[1] for line in checked])
            else:
                output.say(f"{output.counted(total, kind.noun)} passed the check. Nothing was created.")
            return
        progress.update(task, description="Creating", total=total)
        counts = Counter(dict.fromkeys((*kind.outcomes, "refused"), 0))
        while batch := [numbers.loads(line) for line in islice(checked, 100)]:
            for (number, _), sent in zip(batch, kind.send(service.client, [row for _, row in batch]), strict=True):
                counts[_report(kind, sent, f"Line {number}: ")] += 1
            progress.advance(task, len(batch))
    service.show(counts, lambda _: output.say(", ".join(f"{n} {what.replace('_', ' ')}" for what, n in counts.items())))
    if counts["refused"]:
        raise typer.Exit(REFUSED)


def _report(kind: Kind, sent: BatchResult, prefix: str) -> str:
    """Print a row's refusal or warnings, and return the word under which it is counted."""
    if sent.status > 201:
        output.warn(f"{prefix}{sent.detail} [{sent.code}]")
        return "refused"
    output.warnings(sent, prefix)
    return kind.outcome(sent, prefix)


def _country(code: str | None) -> str | None:
    if code is None:
        return None
    from phonenumbers import SUPPORTED_REGIONS

    if code.upper() not in SUPPORTED_REGIONS:
        raise ValueError(f"--country: {code!r} is not a country's two-letter ISO code, such as US, GB or DE.")
    return code.upper()


def _check_file(file: Path, reader: Reader, channel_of: ChannelOf, checked: IO[str], *, now: datetime) -> int:
    """Write each valid row to `checked`, and return how many there are. Raise an error if any row is invalid."""
    first_seen: dict[str, tuple[int, str]] = {}
    error_count, past_due_count = 0, 0
    shown: list[dict[str, Any]] = []
    try:
        with file.open(encoding="utf-8-sig", newline="") as text:
            for number, row in reader.rows(text):
                try:
                    valid = _check_row(reader.kind, row, channel_of)
                    line, fingerprint = first_seen.setdefault(valid.name, (number, valid.fingerprint))
                    if line == number:
                        checked.write(numbers.dumps([number, row]) + "\n")
                        if valid.at and valid.at < now:
                            past_due_count += 1
                    elif fingerprint != valid.fingerprint:
                        name, noun = reader.kind.name, reader.kind.noun
                        raise ValueError(f"{name}: line {line} has the same {name} for a different {noun}")
                except (ValueError, Refusal) as error:
                    error_count += 1
                    if error_count <= MAX_ERRORS_SHOWN:
                        output.warn(f"Line {number}: {error}")
                        shown.append({"line": number, "detail": str(error)})
    except UnicodeDecodeError:
        raise ValueError(f'{file} is not UTF-8 text. In Excel, save it as "CSV UTF-8". Nothing was created.') from None
    if error_count:
        raise error_for(422, "invalid", f"{error_count} of the rows cannot be used. Nothing was created.", rows=shown)
    if past_due_count:
        count = output.counted(past_due_count, reader.kind.noun)
        output.note(f"Due in the past, so sent at once unless already there: {count}.")
    return len(first_seen)


def _check_row(kind: Kind, row: dict[str, Any] | ValueError, channel_of: ChannelOf) -> CheckedRow:
    """Run the API's checks on a row, except for those that need stored data."""
    if isinstance(row, ValueError):
        raise row
    body.check(json.dumps({"items": [row]}).encode())
    try:
        valid = kind.check(row)
    except ValidationError as error:
        raise ValueError(fields.explain(error.errors())) from None
    content.encode(valid.content)
    sends = dict(valid.sends)
    for prefix, (_, parts, times) in valid.sends.items():
        if "fallback" in parts:
            sends[f"{prefix}fallback."] = (parts["fallback"]["destination"], content.for_fallback(parts), times)
    for prefix, (destination, parts, times) in sends.items():
        try:
            if (name := channel_of(destination)) is None:
                raise ValueError(f"destination: there is no destination {destination}")
            if channel := CHANNELS.get(name):  # a later release may have more
                channel.check_content(parts, times)
        except ValueError as error:
            raise ValueError(f"{prefix}{error}") from None
    return valid
