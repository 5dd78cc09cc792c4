"""The `duework archive` commands."""

import json
import sys
from collections.abc import Iterable
from datetime import datetime
from tempfile import TemporaryFile
from typing import Annotated, Any

import typer

from duework.cli import options, output
from duework.cli.command import Service, command

app = typer.Typer(help="Outcomes that the purge has archived.", no_args_is_help=True)

Day = Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], help="The UTC day that the record ended on.")]
# Programs may read these by position, so they always come first. Any other field of the lines follows them.
_FIRST_COLUMNS = (
    *("kind", "id", "key", "subject", "type", "destination", "state", "reason", "attempt_count"),
    *("possible_duplicate", "maybe_sent", "reservation_id", "rule_id", "fingerprint", "created_at", "due_at"),
    *("expires_at", "first_attempt_at", "ended_at", "facts"),
)


def _write_csv(lines: Iterable[dict[str, Any]]) -> None:
    """Write a column for every field that a line has. The lines wait on disk until the header is known."""
    names = set[str]()
    with TemporaryFile("w+") as spool:
        for line in lines:
            names.update(line)
            spool.write(json.dumps(line) + "\n")
        spool.seek(0)
        columns = [*_FIRST_COLUMNS, *sorted(names.difference(_FIRST_COLUMNS, ["format"]))]
        output.as_csv(columns, (map(json.loads(text).get, columns) for text in spool))


@command(app)
def export(
    service: Service,
    since: Day = None,
    until: Day = None,
    key: str | None = None,
    subject: options.Subject = None,
    as_csv: Annotated[bool, typer.Option("--csv", help="CSV in place of JSON Lines.")] = False,
) -> None:
    """Write archived outcomes to standard output."""
    days = {"since": since and since.date(), "until": until and until.date()}
    lines = service.client.search_archive(key=key, subject=subject, **days)
    if as_csv:
        _write_csv(lines)
    else:
        sys.stdout.writelines(json.dumps(line) + "\n" for line in lines)


@command(app)
def sweep(service: Service) -> None:
    """Have the purge look again at every row that it should have reached. Reads the whole table."""
    service.show(service.client.sweep(), lambda marked: output.say(f"Marked {len(marked)} rows for the purge."))
