"""The `duework smoke` command, which runs real work through a stack and sends only to its own event bus."""

import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated
from urllib.parse import urlsplit

import typer
import urllib3

from duework.cli import output
from duework.cli.account import Account
from duework.cli.command import REFUSED, Service, command
from duework.client import Client
from duework.errors import DueworkError, NotFound
from duework.transport import describe_stack, new_session
from duework_core.domain import keys
from duework_core.domain.times import after

app = typer.Typer()

DESTINATION = "duework-smoke"


def _checks(client: Client, name: str) -> dict[str, Callable[[], bool]]:
    """Create the test's records, and return the conditions to wait for, by their descriptions."""
    client.put_destination(DESTINATION, channel="eventbridge")
    began_at = client.status().now
    client.create_reminder(name, destination=DESTINATION, delay_seconds=1, subject=name)
    client.put_pool(name, capacity=1)
    items = [{"pool": name, "quantity": 1}]
    client.create_reservation(
        name, destination=DESTINATION, hold_seconds=20, remind_before_seconds=[18], subject=name, items=items
    )
    was_taken = client.get_pool(name).available == 0
    first_at = after(client.status().now, 10)
    client.put_rule(
        name, destination=DESTINATION, schedule={"every_seconds": 86400, "starts_at": first_at}, subject=name
    )
    client.put_timer(name, destination=DESTINATION, delay_seconds=3600, subject=name)
    [step] = client.move_timer(name, at=first_at).steps

    def delivered(key: str) -> Callable[[], bool]:
        def check() -> bool:
            with suppress(NotFound):
                return client.get_reminder(key).state == "delivered"
            return False

        return check

    checks = {
        "a reminder is delivered": delivered(name),
        "a hold is reminded": delivered(keys.hold_reminder_key(name, 1)),
        "a timer that was moved fires": delivered(step.key or ""),
        "a rule fires": delivered(keys.occurrence_key(name, first_at)),
        "the hold expires with a notice": delivered(keys.notice_key(name)),
        "its stock was taken, and is back": lambda: was_taken and client.get_pool(name).available == 1,
        "the schedule runs a pass": lambda: (client.status().last_pass_at or began_at) > began_at,
        "the archive can be searched": lambda: not list(client.search_archive(key=name, since=began_at.date())),
    }
    if urlsplit(client.url).scheme == "https":
        checks["an unsigned request is refused"] = lambda: (
            urllib3.request("GET", f"{client.url}/v1/status").status == 403
        )
    return checks


def _check_account(service: Service) -> None:
    if not service.stack:
        output.note("The AWS account was not checked. That needs --stack.")
        return
    session = new_session()
    senders = [each.sender for each in service.client.list_destinations() if each.sender and "@" in each.sender]
    for warning in Account(session.client, describe_stack(service.stack, session), senders).warnings():
        output.warn(f"Warning: {warning}")


@command(app)
def smoke(service: Service, wait: Annotated[int, typer.Option(min=1, help="Seconds to wait in all.")] = 180) -> None:
    """Check a stack end to end, with the operator policy. Takes up to two minutes, and cleans up after itself."""
    client = service.client
    name = f"smoke:{uuid.uuid4().hex[:8]}@duework"  # a gateway may encode these two in a path
    deadline = time.monotonic() + wait
    results = {}
    try:
        for what, check in _checks(client, name).items():
            while not (passed := check()) and time.monotonic() < deadline:
                time.sleep(1)
            results[what] = passed
            if not service.json:
                output.say(f"{'ok    ' if passed else 'FAILED'} {what}", "green" if passed else "red")
    finally:
        with suppress(DueworkError):
            client.erase_subject(name)
            client.delete_pool(name)
            client.delete_destination(DESTINATION)
    _check_account(service)
    service.show(results, lambda _: None)
    if not all(results.values()):
        output.warn(f"Start with `duework reminders list --subject {name}` and the functions' logs.")
        raise typer.Exit(REFUSED)
