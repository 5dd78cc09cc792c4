"""Points PynamoDB at the stack's table. Its own defaults would wait for longer than a lease."""

import threading
from functools import cache
from typing import Any

from pynamodb.connection import Connection

from duework_core.runtime import aws
from duework_core.runtime.settings import Settings
from duework_core.runtime.threads import MOST_WAITING
from duework_core.store.items import Item

_lock = threading.Lock()


def _options(settings: Settings) -> dict[str, Any]:
    return {
        "host": settings.endpoint_url or None,
        "connect_timeout_seconds": aws.CONNECT_SECONDS,
        "read_timeout_seconds": aws.READ_SECONDS,
        "max_retry_attempts": aws.TRIES - 1,
        "max_pool_connections": MOST_WAITING,
    }


def bind(settings: Settings) -> None:
    for name, value in (_options(settings) | {"table_name": settings.table}).items():
        setattr(Item.Meta, name, value)
    # Never read, so never sent. It gives Item its connection, which each kind then inherits and need not build.
    Item.query("")


def connection(settings: Settings) -> Connection:
    """For transactions, which ignore a model's settings. Its client is built once, however many threads ask."""
    with _lock:
        return _connection(**_options(settings))


@cache
def _connection(**options: Any) -> Connection:
    made = Connection(**options)
    assert made.client
    return made
