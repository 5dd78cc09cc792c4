"""The `duework opt-outs` commands."""

from pathlib import Path
from typing import Annotated

import typer

from duework.cli import address_file, output
from duework.cli.command import BAD_INPUT, NO_ANSWER, Service, command
from duework.errors import BatchError
from duework_core.domain.times import stamp
from duework_core.models.opt_outs import OptOut

app = typer.Typer(help="The addresses to which nothing more is sent.", no_args_is_help=True)


def _country(code: str | None) -> str | None:
    from phonenumbers import SUPPORTED_REGIONS  # slow to import

    if code and code.upper() not in SUPPORTED_REGIONS:
        raise typer.BadParameter(f"{code!r} is not a country's two-letter ISO code, such as US, GB or DE.")
    return code and code.upper()


To = Annotated[str | None, typer.Option("--to", help="One destination. Every destination if left out.")]
Country = Annotated[
    str | None, typer.Option(help="Of phone numbers with no country code, as in GB.", callback=_country)
]
Columns = Annotated[list[str] | None, typer.Option(help="The heading of a column to load, if there are several.")]


def _whole(recipient: str, country: str | None) -> str:
    return address_file.address(recipient, country) or recipient


def _show(found: OptOut) -> None:
    if found.at:
        output.say(f"Opted out of {found.destination or 'every destination'} at {stamp(found.at)}, by {found.by}.")
    others = [name for name in found.destinations if name != found.destination]
    if others:
        output.say(f"{'Also opted out of' if found.at else 'Opted out only of'} {', '.join(others)}.")
    elif not found.at:
        output.say("Not opted out.")


@command(app)
def add(service: Service, recipient: str, destination: To = None, country: Country = None) -> None:
    """Send nothing more to an address, even of what is already scheduled."""
    service.show(service.client.add_opt_out(_whole(recipient, country), destination=destination), _show)


@command(app)
def remove(service: Service, recipient: str, destination: To = None, country: Country = None) -> None:
    """Undo the opt-out that was added with the same --to, and show any that remain."""
    service.show(service.client.remove_opt_out(_whole(recipient, country), destination=destination), _show)


@command(app)
def check(service: Service, recipient: str, destination: To = None, country: Country = None) -> None:
    """Say whether an address has opted out, when, and by whom."""
    service.show(service.client.check_opt_out(_whole(recipient, country), destination=destination), _show)


@command(app)
def load(service: Service, file: Path, destination: To = None, country: Country = None, column: Columns = None) -> None:
    """Opt out each address of a list or a CSV file. A bad line stops no other. The same command again is safe."""
    lines: dict[str, int] = {}
    problems: list[tuple[int, str]] = []
    for number, found in address_file.read(file, column or [], country, takes_ids=bool(destination)):
        if isinstance(found, ValueError):
            problems.append((number, str(found)))
        else:
            lines.setdefault(found, number)
    try:
        results = service.client.add_opt_outs({"recipient": each, "destination": destination} for each in lines)
    except BatchError as error:
        results = error.results
    refused = [(number, each) for number, each in zip(lines.values(), results, strict=True) if each.status >= 400]
    problems = sorted(problems + [(number, str(each.detail)) for number, each in refused])
    for number, problem in problems:
        output.warn(f"Line {number}: {problem}")
    counts = {"opted_out": len(lines) - len(refused), "not_loaded": len(problems)}
    service.show(counts, lambda _: output.say("Opted out: {opted_out}. Not loaded: {not_loaded}.".format(**counts)))
    if problems:
        raise typer.Exit(BAD_INPUT if all(each.status == 422 for _, each in refused) else NO_ANSWER)
