"""The commands that run something on this machine: `dev`, `demo` and `console`."""

import gc
import json
import re
import threading
import webbrowser
from contextlib import closing, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import typer

from duework import console as console_page
from duework.cli import output
from duework.cli.command import BAD_INPUT, Service, command, fail
from duework.loopback import LOOPBACK
from duework_core.domain.times import stamp
from duework_core.models.fields import parse_time

app = typer.Typer()


def _require_extra() -> None:
    if not all(map(find_spec, ("moto", "greenlet", "sortedcontainers"))):
        fail("This needs the `local` extra. Install duework again as duework[local].", BAD_INPUT)


def _wait_for_interrupt() -> None:
    with suppress(KeyboardInterrupt):
        threading.Event().wait()


def _print_log(line: dict[str, Any]) -> None:
    if line.get("message") in ("attempt", "suppressed") or line.get("level") == "ERROR":
        noise = ("message", "level", "location", "timestamp", "service")
        facts = (f"{name}={json.dumps(value)}" for name, value in line.items() if name not in noise)
        output.say(" ".join([line["message"], *facts]))


@app.command()
def dev(
    port: Annotated[int, typer.Option(min=0, max=65534, help="The next port serves the emulated AWS. 0 picks.")] = 8600,
    clock: Annotated[str | None, typer.Option(help="Start here, and move only on POST /dev/clock.")] = None,
    data: Annotated[Path | None, typer.Option(help="Keep everything in this folder between runs.")] = None,
    host: Annotated[str, typer.Option(help="The address to serve on, such as 0.0.0.0. Needs --token.")] = LOOPBACK,
    token: Annotated[str | None, typer.Option(envvar="DUEWORK_TOKEN", help="What each request must carry.")] = None,
) -> None:
    """Run the whole service on this machine, for development. It never touches AWS."""
    _require_extra()
    from duework.local import resources, server
    from duework.local.clock import ManualClock
    from duework.local.disk import Disk, UnusableFolder
    from duework.local.stack import LocalStack
    from duework_core.runtime.clock import Clock

    if host != LOOPBACK and not token:
        fail("--host lets others reach the stack, so it needs --token.", BAD_INPUT)
    if token and not re.fullmatch(r"[\w.~-]{8,}", token, re.ASCII):
        fail("--token must be 8 or more letters, digits, dots, hyphens and underscores.", BAD_INPUT)
    try:
        time = ManualClock(parse_time(clock)) if clock else Clock()
        disk = Disk(data) if data else None
    except UnusableFolder as error:
        fail(str(error), BAD_INPUT)
    except ValueError as error:
        fail(f"--clock {error}.", BAD_INPUT)
    overrides: dict[str, Any] = {} if host == LOOPBACK else {"private_ranges": resources.CONTAINER_RANGES}
    try:
        with (
            LocalStack(time, disk=disk, on_line=_print_log, **overrides) as stack,
            closing(server.serve_api(stack, port, host=host, token=token)) as api,
            closing(server.serve_aws(stack, port + 1 if port else 0)) as aws,
        ):
            gc.freeze()  # a full collection over moto's objects would hold up deliveries
            output.say(f"duework dev is at {api.url} (API under /v1, console at /)", "bold")
            output.say("It is for development only: one process, on an emulator of AWS. Don't run a business on it.")
            output.say(f"Its data is kept in {data}." if data else "Its data is in memory, and gone when you stop it.")
            output.say(
                "Requests need its token. Open the console at /?token=…" if token else "Requests need no signature."
            )
            standing = f"The clock stands at {stamp(time.now())} until you POST /dev/clock."
            output.say(standing if clock else "It runs on real time.")
            output.say(f"Emulated AWS: {aws.url}")
            output.say(f"  export DUEWORK_URL={api.url}")
            _wait_for_interrupt()
    except OSError as error:
        fail(
            f"Cannot listen on {host}, ports {port} and {port + 1}: {error.strerror}. Choose another --port.", BAD_INPUT
        )


@app.command()
def demo() -> None:
    """Watch a hold and a rule go through the service, in seconds."""
    _require_extra()
    from duework.local.demo import play

    play(print)


@command(app)
def console(
    service: Service,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 0,
    open_: Annotated[bool, typer.Option("--open/--no-open", help="Open it in the browser.")] = True,
) -> None:
    """Serve the operator's page on this machine, signed with your own credentials."""
    service.client.status()  # a wrong stack or missing right shows here, not in the browser
    server, link = console_page.serve(service.client._transport, port)
    with closing(server):
        output.say(f"The console for {service.client.url} is at {link}")
        if open_:
            webbrowser.open(link)
        _wait_for_interrupt()
