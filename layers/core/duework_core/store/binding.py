"""Points PynamoDB at the stack's table. Its own defaults would wait for longer than a lease."""

import threading

from pynamodb.connection import Connection

from duework_core.runtime import aws
from duework_core.runtime.settings import Settings
from duework_core.runtime.threads import MAX_OPEN_SENDS
from duework_core.store.items import Item

_lock = threading.Lock()


def bind(settings: Settings) -> None:
    options = {
        "table_name": settings.table,
        "host": settings.endpoint_url or None,
        "connect_timeout_seconds": aws.CONNECT_SECONDS,
        "read_timeout_seconds": aws.READ_SECONDS,
        "max_retry_attempts": aws.TRIES - 1,
        "max_pool_connections": MAX_OPEN_SENDS,
    }
    for name, value in options.items():
        setattr(Item.Meta, name, value)
    connection()  # which each kind of item then inherits, and need not build


def connection() -> Connection:
    """The models' own, for transactions and Powertools. Its client is built once, however many threads ask."""
    shared = Item._get_connection().connection
    with _lock:
        assert shared.client
    return shared
