import threading
from typing import Any

import boto3
from botocore.config import Config

from duework_core.runtime.settings import Settings
from duework_core.runtime.threads import MOST_WAITING

# A provider has no idempotency token, so a resend by the SDK would be a second email.
PROVIDERS = ("sesv2", "sns", "events")
# For every other service. All three tries fit inside a lease.
CONNECT_SECONDS, READ_SECONDS, TRIES = 1, 3, 3


class Aws:
    """One client a service, made on first use, with timeouts that fit inside a lease."""

    def __init__(self, session: boto3.Session, settings: Settings) -> None:
        self._session = session
        self._deadline = settings.attempt_deadline_seconds
        self._endpoint = settings.endpoint_url or None
        self._lock = threading.Lock()  # a session is not thread-safe, though its clients are
        self._clients: dict[str, Any] = {}

    def client(self, service: Any) -> Any:
        with self._lock:
            if service not in self._clients:
                self._clients[service] = self._session.client(
                    service, endpoint_url=self._endpoint, config=self._config(service)
                )
            return self._clients[service]

    def _config(self, service: str) -> Config:
        provider = service in PROVIDERS
        return Config(
            connect_timeout=self._deadline / 5 if provider else CONNECT_SECONDS,
            read_timeout=self._deadline * 4 / 5 if provider else READ_SECONDS,
            retries={"mode": "standard", "total_max_attempts": 1 if provider else TRIES},
            max_pool_connections=MOST_WAITING,
        )
