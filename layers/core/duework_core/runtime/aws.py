import threading
from functools import cache
from typing import Any

import botocore.httpsession
from botocore.config import Config
from botocore.session import Session

from duework_core.runtime.settings import Settings
from duework_core.runtime.threads import MAX_OPEN_SENDS

# All three tries fit inside a lease.
CONNECT_SECONDS, READ_SECONDS, TRIES = 1, 3, 3


def load_certificates_once() -> None:
    """botocore has the CA bundle parsed again for each new connection. After this, clients share one parse.

    It reaches only the clients that are made later.
    """
    context, lock = botocore.httpsession.create_urllib3_context(), threading.Lock()
    load = cache(context.load_verify_locations)

    def load_once(*places: Any) -> None:
        with lock:
            load(*places)

    def shared() -> Any:
        return context

    context.load_verify_locations = load_once
    botocore.httpsession.create_urllib3_context = shared  # type: ignore[assignment]


class Aws:
    """One client a service, made on first use, with timeouts that fit inside a lease."""

    def __init__(self, session: Session, settings: Settings) -> None:
        self._session = session
        self._deadline = settings.attempt_deadline_seconds
        self._endpoint = settings.endpoint_url or None
        self._lock = threading.Lock()  # a session is not thread-safe, though its clients are
        self._clients: dict[object, Any] = {}

    def client(self, service: str) -> Any:
        with self._lock:
            if service not in self._clients:
                self._clients[service] = self._make(service, CONNECT_SECONDS, READ_SECONDS, TRIES)
            return self._clients[service]

    def provider(self, service: str, *, reuses_connections: bool) -> Any:
        """A provider has no idempotency token, so a resend by the SDK would be a second email."""
        key = (service, reuses_connections)
        with self._lock:
            if key not in self._clients:
                self._clients[key] = self._make(service, self._deadline / 5, self._deadline * 4 / 5, tries=1)
                if not reuses_connections:
                    self._clients[key].meta.events.register_first("before-send", _close_after)
            return self._clients[key]

    def _make(self, service: Any, connect_seconds: float, read_seconds: float, tries: int) -> Any:
        config = Config(
            connect_timeout=connect_seconds,
            read_timeout=read_seconds,
            retries={"mode": "standard", "total_max_attempts": tries},
            max_pool_connections=MAX_OPEN_SENDS,
        )
        return self._session.create_client(service, endpoint_url=self._endpoint, config=config)


def _close_after(request: Any, **_: Any) -> None:
    request.headers["Connection"] = "close"
