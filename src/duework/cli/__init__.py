"""The `duework` command, which reaches a running service only through the HTTP API."""

from typing import Annotated

import typer

from duework.cli import (
    archive,
    calendars,
    destinations,
    importing,
    local,
    operations,
    opt_outs,
    pools,
    reminders,
    reservations,
    restore,
    rules,
    smoke,
    timers,
)
from duework.cli.command import JsonOption, StackOption, UrlOption
from duework_core import __version__

app = typer.Typer(
    help="Reminders and expiring holds on AWS.",
    epilog="Exit codes: 0 done, 1 refused, 2 bad input, 3 not found, 4 no answer, 5 not allowed, 6 work is late.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"duework {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    context: typer.Context,
    url: UrlOption = None,
    stack: StackOption = None,
    json: JsonOption = False,
    version: Annotated[bool, typer.Option("--version", help="Print the version.", callback=_print_version)] = False,
) -> None:
    context.obj = (url, stack, json)


for commands in (operations.app, importing.app, local.app, smoke.app):
    app.add_typer(commands)
app.add_typer(reminders.app, name="reminders")
app.add_typer(timers.app, name="timers")
app.add_typer(reservations.app, name="reservations")
app.add_typer(pools.app, name="pools")
app.add_typer(rules.app, name="rules")
app.add_typer(calendars.app, name="calendars")
app.add_typer(destinations.app, name="destinations")
app.add_typer(opt_outs.app, name="opt-outs")
app.add_typer(operations.subjects, name="subjects")
app.add_typer(archive.app, name="archive")
app.add_typer(restore.app, name="restore")


def main() -> None:
    app(prog_name="duework")
