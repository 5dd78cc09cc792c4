"""Gives each command its connection to the service, and turns errors into exit codes without a traceback."""

import inspect
import os
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, is_dataclass
from functools import cached_property, wraps
from typing import Annotated, Any, NoReturn

import typer
from botocore.exceptions import BotoCoreError

from duework import errors
from duework.cli import output
from duework.client import Client

_PANEL = "Service"
UrlOption = Annotated[str | None, typer.Option(help="The API's URL. Default: DUEWORK_URL.", rich_help_panel=_PANEL)]
StackOption = Annotated[str | None, typer.Option(help="A deployed stack's name.", rich_help_panel=_PANEL)]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.", rich_help_panel=_PANEL)]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would change, and change nothing.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
Limit = Annotated[int, typer.Option(min=0, help="The most to show. 0 shows all.")]

REFUSED, BAD_INPUT, NOT_FOUND, NO_ANSWER, NOT_ALLOWED, LATE = range(1, 7)
_EXIT_CODES = {
    errors.Invalid: BAD_INPUT,
    errors.TooLarge: BAD_INPUT,
    errors.NotFound: NOT_FOUND,
    errors.Unavailable: NO_ANSWER,
    errors.Forbidden: NOT_ALLOWED,
}


@dataclass
class Service:
    """The service that the options name, and whether to print its replies as JSON."""

    url: str | None
    stack: str | None
    json: bool

    @cached_property
    def client(self) -> Client:
        if self.url and self.stack:
            raise ValueError("Give --url or --stack, not both.")
        if self.stack:
            return Client.from_stack(self.stack)
        if url := self.url or os.environ.get("DUEWORK_URL"):
            return Client(url, token=os.environ.get("DUEWORK_TOKEN"))
        raise ValueError("Name the service with --stack, --url or DUEWORK_URL. `duework dev` starts a local one.")

    def show(self, data: Any, human: Callable[[Any], None] = output.fields) -> None:
        """Print a reply on standard output, and its warnings on standard error."""
        if self.json:
            output.as_json(data)
        else:
            human(data)
            output.effects(data)
        output.warnings(data)


def fail(message: str, code: int) -> NoReturn:
    output.warn(f"Error: {message}")
    raise typer.Exit(code)


def confirm(question: str, yes: bool) -> None:
    if yes:
        return
    if not sys.stdin.isatty():
        raise ValueError(f"{question} Pass --yes to agree, or --dry-run to look.")
    typer.confirm(output.safe(question), abort=True, err=True)


def _parameters(function: Any) -> list[inspect.Parameter]:
    return list(inspect.signature(function).parameters.values())


def _flags(parameters: Iterable[inspect.Parameter]) -> Iterator[inspect.Parameter]:
    """Yield the parameters, with the flags of each group in place of that group."""
    for parameter in parameters:
        if is_dataclass(parameter.annotation):
            yield from _flags(_parameters(parameter.annotation))
        else:
            yield parameter.replace(kind=parameter.KEYWORD_ONLY)


def _grouped(parameters: Iterable[inspect.Parameter], values: dict[str, Any]) -> dict[str, Any]:
    """Return an argument for each parameter, and build each group from the values of its flags."""
    arguments = {}
    for parameter in parameters:
        group: Any = parameter.annotation
        if is_dataclass(parameter.annotation):
            arguments[parameter.name] = group(**_grouped(_parameters(group), values))
        else:
            arguments[parameter.name] = values[parameter.name]
    return arguments


def _as_problem(error: Exception) -> errors.DueworkError:
    if isinstance(error, errors.DueworkError):
        return error
    if isinstance(error, BotoCoreError):
        return errors.error_for(403, "no_credentials", str(error))
    if isinstance(error, OSError) and error.strerror:
        return errors.error_for(422, "invalid", ": ".join(map(str, filter(None, [error.filename, error.strerror]))))
    return errors.error_for(422, "invalid", str(error))


def command(app: typer.Typer, name: str | None = None) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Register a command whose first argument is a Service. Its options may come before or after the command's name.

    A parameter whose type is a dataclass is a group: each of its fields is a flag, or another group.
    """

    def register(function: Callable[..., None]) -> Callable[..., None]:
        own = _parameters(function)[1:]

        @wraps(function)
        def run(context: typer.Context, url: str | None, stack: str | None, json: bool, **arguments: Any) -> None:
            global_url, global_stack, global_json = context.obj  # those given before the command's name
            service = Service(url or global_url, stack or global_stack, json or global_json)
            try:
                with warnings.catch_warnings(action="always", category=errors.DueworkWarning):
                    warnings.showwarning = lambda message, *_, **__: output.warn(str(message))
                    function(service, **_grouped(own, arguments))
            except BrokenPipeError:
                raise
            except (errors.DueworkError, BotoCoreError, ValueError, OSError) as caught:
                error = _as_problem(caught)
                if service.json:
                    output.as_json(error.problem)
                fail(str(error), _EXIT_CODES.get(type(error), REFUSED))

        def shared(
            *, context: typer.Context, url: UrlOption = None, stack: StackOption = None, json: JsonOption = False
        ) -> None: ...

        signature = inspect.Signature([*_flags(own), *_parameters(shared)])
        run.__dict__["__signature__"] = signature
        run.__annotations__ = {each.name: each.annotation for each in signature.parameters.values()}
        return app.command(name)(run)

    return register
