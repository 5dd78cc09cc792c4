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
    connection()  # each kind of row then inherits it, and need not build its own


def connection() -> Connection:
    """Return the models' own connection, for transactions and Powertools, with its client built only once.

    PynamoDB has no public way to it, and a second connection would build a second client at each cold start.
    """
    shared = Item._get_connection().connection
    with _lock:
        assert shared.client
    return shared
