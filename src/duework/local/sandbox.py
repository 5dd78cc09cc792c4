"""The sandbox that `duework.testing` gives to users' tests."""

from contextlib import ExitStack
from datetime import datetime
from typing import Any, Self

from duework.client import Client
from duework.local.answers import Answer, Outcome
from duework.local.clock import ManualClock
from duework.local.receiver import Receiver
from duework.local.server import serve_api
from duework.local.stack import LocalStack
from duework_core.models.fields import parse_time


class Sandbox:
    """The embedded stack on a manual clock, with a client and receivers. A process can run only one at a time."""

    def __init__(self, *, start: datetime | str = "2026-10-24T14:00:00Z") -> None:
        self._cleanup = ExitStack()
        self._stack = self._cleanup.enter_context(LocalStack(ManualClock(parse_time(start))))
        server = serve_api(self._stack)
        self._cleanup.callback(server.close)
        self.url = server.url
        self.client = Client(self.url)
        self._receivers: list[Receiver] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    @property
    def now(self) -> datetime:
        return self._stack.clock.now()

    @property
    def outbox(self) -> list[dict[str, Any]]:
        """Return the emails, texts, queue messages and bus events that were sent."""
        return self._stack.emulator.outbox

    def advance(self, seconds: float, *, outage: bool = False) -> None:
        """Run all that falls due in the next `seconds`. In an outage, time passes and nothing runs."""
        if seconds < 0:
            raise ValueError("the clock only moves forward")
        self._stack.advance(seconds, outage=outage)
        for receiver in self._receivers:
            receiver._raise_callback_error()

    def answer(self, recipient: str, outcome: Outcome, *, times: int = 1) -> None:
        """Set the outcome of the next emails or texts to `recipient`.

        An `unknown` one arrives, but the provider's answer is lost. `bounced` and `complained` are receipts, which come
        two seconds after an email.
        """
        self._stack.emulator.script.add(Answer(recipient=recipient, outcome=outcome, times=times))

    def webhook(self, name: str, *, rate_per_second: int | None = None, on_unknown: str | None = None) -> Receiver:
        """Start a receiver, and create a destination that sends to it."""
        receiver = Receiver(self._stack.clock.now)
        self._receivers.append(receiver)
        self._cleanup.callback(receiver.close)
        self.client.put_destination(
            name, url=receiver.url, secret=receiver.secret, rate_per_second=rate_per_second, on_unknown=on_unknown
        )
        return receiver
