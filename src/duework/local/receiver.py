"""A webhook receiver that verifies signatures, and fails when a test tells it to."""

import json
import socket
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from standardwebhooks.webhooks import Webhook, WebhookVerificationError
from werkzeug import Request, Response

from duework.loopback import LOOPBACK, LoopbackServer
from duework_core.channels.webhook import make_secret


@dataclass(frozen=True)
class Delivery:
    """One request that arrived with a valid signature."""

    at: datetime
    id: str
    event: dict[str, Any]
    headers: dict[str, str]
    status: int | None  # None if the response was lost


class Receiver:
    def __init__(self, now: Callable[[], datetime], host: str = LOOPBACK) -> None:
        self.secret = make_secret()
        self.deliveries: list[Delivery] = []
        """Every request with a good signature, in order."""
        self.on_delivery: Callable[[Delivery], object] | None = None
        """Called before the response is sent. It may call the API."""
        self._callback_errors: list[BaseException] = []
        self._now = now
        self._scripted: deque[Response | None] = deque()
        is_remote = host != LOOPBACK  # others can then reach it, but they cannot sign
        self._server = LoopbackServer(self._respond, host="0.0.0.0" if is_remote else LOOPBACK, any_name=is_remote)
        self.url = f"http://{host}:{self._server.port}/webhook"

    @property
    def events(self) -> list[dict[str, Any]]:
        """Return the accepted events, one for each id. These are what a receiver that deduplicates would act on."""
        return list({each.id: each.event for each in self.deliveries if (each.status or 200) < 300}.values())

    def fail(self, status: int = 500, *, times: int = 1, retry_after: int | str | None = None, text: str = "") -> None:
        """Answer the next requests with `status`."""
        headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
        self._scripted += [Response(text, status, headers) for _ in range(times)]

    def lose_response(self, *, times: int = 1) -> None:
        """Accept the next requests, and hang up without an answer."""
        self._scripted += [None] * times

    def recover(self) -> None:
        """Forget the failures that are still to come."""
        self._scripted.clear()

    def _respond(self, request: Request) -> Response:
        headers = {name.lower(): value for name, value in request.headers}
        try:
            Webhook(self.secret).verify(request.get_data(), headers)
        except WebhookVerificationError:
            return Response("bad signature", 401)
        response = self._scripted.popleft() if self._scripted else Response(status=204)
        status = None if response is None else response.status_code
        delivery = Delivery(self._now(), headers["webhook-id"], json.loads(request.get_data()), headers, status)
        self.deliveries.append(delivery)
        try:
            if self.on_delivery:
                self.on_delivery(delivery)
        except BaseException as error:  # what pytest.fail() raises is not an Exception
            self._callback_errors.append(error)
            self.deliveries[self.deliveries.index(delivery)] = replace(delivery, status=500)
            return Response(status=500)
        if response is None:
            request.environ["werkzeug.socket"].shutdown(socket.SHUT_RDWR)
        return response or Response()

    def _raise_callback_error(self) -> None:
        """Raise the first error from `on_delivery`, which would fail no test on the server's own thread."""
        raised = self._callback_errors
        self._callback_errors = []
        if raised:
            raise raised[0]

    def close(self) -> None:
        self._server.close()
