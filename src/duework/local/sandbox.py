"""The sandbox that `duework.testing` gives to users' tests."""

import json
from contextlib import ExitStack, closing
from datetime import datetime
from typing import Any, Self

from duework.client import Client
from duework.errors import error_for
from duework.local.answers import Outcome
from duework.local.clock import ManualClock
from duework.local.receiver import Receiver
from duework.local.server import serve_api
from duework.local.stack import LocalStack
from duework.loopback import LOOPBACK
from duework.transport import Transport
from duework_core.domain.times import stamp
from duework_core.models.fields import parse_time

_LONGEST_ADVANCE_SECONDS = 3600


class Sandbox:
    """The embedded stack on a manual clock, with a client and receivers. A process can run only one at a time."""

    def __init__(self, *, start: datetime | str = "2026-10-24T14:00:00Z") -> None:
        cleanup = ExitStack()
        self._stack = cleanup.enter_context(LocalStack(ManualClock(parse_time(start))))
        self._connect(cleanup, cleanup.enter_context(closing(serve_api(self._stack))).url, None, LOOPBACK)

    @classmethod
    def attach(cls, url: str, *, token: str | None = None, receiver_host: str = LOOPBACK) -> Self:
        """Use a `duework dev --clock` that is already running, and that reaches this machine as `receiver_host`."""
        sandbox = cls.__new__(cls)
        sandbox._connect(ExitStack(), url, token, receiver_host)
        sandbox._ask("GET", "/dev/clock")  # so that a wrong URL or token, or a real clock, shows here
        return sandbox

    def _connect(self, cleanup: ExitStack, url: str, token: str | None, receiver_host: str) -> None:
        self.url = url
        self.client = Client(url, token=token)
        self._cleanup = cleanup
        self._transport = Transport(url, None, 0, _LONGEST_ADVANCE_SECONDS, token)
        self._receiver_host = receiver_host
        self._receivers: list[Receiver] = []
        cleanup.callback(self._close_receivers)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def _ask(self, method: str, path: str, **fields: object) -> Any:
        body = json.dumps(fields).encode() if method == "POST" else None
        response = self._transport.send(method, path, body, repeatable=False)
        if response.status != 200:
            raise error_for(**response.json())
        return response.json()

    def _close_receivers(self) -> None:
        while self._receivers:
            self._receivers.pop().close()

    @property
    def now(self) -> datetime:
        return parse_time(self._ask("GET", "/dev/clock")["now"])

    @property
    def outbox(self) -> list[dict[str, Any]]:
        """Return the emails, texts, queue messages and bus events that were sent."""
        return list(self._ask("GET", "/dev/outbox")["items"])

    def advance(self, seconds: float, *, outage: bool = False) -> None:
        """Run all that falls due in the next `seconds`. In an outage, time passes and nothing runs."""
        if seconds < 0:
            raise ValueError("the clock only moves forward")
        self._ask("POST", "/dev/clock", advance_seconds=seconds, outage=outage)
        for receiver in self._receivers:
            receiver._raise_callback_error()

    def reset(self, *, start: datetime | str | None = None) -> None:
        """Empty the stack, and stop its receivers. With `start`, also set its clock, even to an earlier time."""
        self._ask("POST", "/dev/reset", start=start and stamp(parse_time(start)))
        self._close_receivers()

    def answer(self, recipient: str, outcome: Outcome, *, times: int = 1) -> None:
        """Set the outcome of the next emails or texts to `recipient`.

        An `unknown` one arrives, but the provider's answer is lost. `bounced` and `complained` are receipts, which come
        two seconds later. `opted_out` is a number on the SMS provider's own list.
        """
        self._ask("POST", "/dev/answers", recipient=recipient, outcome=outcome, times=times)

    def webhook(self, name: str, *, rate_per_second: int | None = None, on_unknown: str | None = None) -> Receiver:
        """Start a receiver, and create a destination that sends to it."""
        receiver = Receiver(lambda: self.now, self._receiver_host)
        self._receivers.append(receiver)
        self.client.put_destination(
            name, url=receiver.url, secret=receiver.secret, rate_per_second=rate_per_second, on_unknown=on_unknown
        )
        return receiver
