"""Creates and caches the AWS clients, with their timeouts and retries."""

import threading
from functools import cache
from typing import Any

import botocore.httpsession
from botocore.config import Config
from botocore.session import Session

from duework_core.runtime.settings import Settings
from duework_core.runtime.threads import MAX_OPEN_SENDS

# All three tries fit inside a lease.
CONNECT_SECONDS = 1
READ_SECONDS = 3
TRIES = 3


def load_certificates_once() -> None:
    """Make botocore's clients share one TLS context, so that the CA bundle is not parsed again for each connection.

    It affects only the clients that are created afterwards.
    """
    context = botocore.httpsession.create_urllib3_context()
    lock = threading.Lock()
    load = cache(context.load_verify_locations)

    def load_once(*locations: Any) -> None:
        with lock:
            load(*locations)

    def shared() -> Any:
        return context

    context.load_verify_locations = load_once
    botocore.httpsession.create_urllib3_context = shared  # type: ignore[assignment]


class Aws:
    """Holds one client for each service, created on first use, with timeouts that fit inside a lease."""

    def __init__(self, session: Session, settings: Settings) -> None:
        self._session = session
        self._deadline = settings.attempt_deadline_seconds
        self._endpoint = settings.endpoint_url or None
        self._lock = threading.Lock()  # a session is not thread-safe, though its clients are
        self._clients: dict[object, Any] = {}

    def client(self, service: str) -> Any:
        """Return the client for duework's own calls to a service. It retries."""
        with self._lock:
            if service not in self._clients:
                self._clients[service] = self._make(service, CONNECT_SECONDS, READ_SECONDS, TRIES)
            return self._clients[service]

    def provider(self, service: str, *, reuses_connections: bool) -> Any:
        """Return the client with which a channel sends. It never retries.

        These calls take no idempotency token, so a retry by the SDK could be a second email.
        """
        key = (service, reuses_connections)
        with self._lock:
            if key not in self._clients:
                self._clients[key] = self._make(service, self._deadline / 5, self._deadline * 4 / 5, tries=1)
                if not reuses_connections:
                    self._clients[key].meta.events.register_first("before-send", _ask_to_close_connection)
            return self._clients[key]

    def _make(self, service: Any, connect_seconds: float, read_seconds: float, tries: int) -> Any:
        config = Config(
            connect_timeout=connect_seconds,
            read_timeout=read_seconds,
            retries={"mode": "standard", "total_max_attempts": tries},
            max_pool_connections=MAX_OPEN_SENDS,
        )
        return self._session.create_client(service, endpoint_url=self._endpoint, config=config)


def _ask_to_close_connection(request: Any, **_: Any) -> None:
    request.headers["Connection"] = "close"
