"""One POST, under one total deadline, to an address that the guard has judged.

HTTP libraries time each read, so a trickling reply outlasts them, and they resolve the name themselves.
A connection is never reused: a reset on an idle one could not be told from a request that was lost.
"""

import socket
import ssl
import threading
import time
from concurrent.futures import Future
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from functools import cache
from http.client import HTTPConnection, HTTPException
from typing import Any
from urllib.parse import SplitResult, urlsplit

from duework_core.channels import addresses

MOST_REPLY_BYTES = 1024


@dataclass(frozen=True)
class Answer:
    status: int
    retry_after: str | None = None
    text: str = ""


class NotSent(Exception):
    """No byte of the request left. Its argument is the reason."""


class NoAnswer(Exception):
    """The request may have arrived. Its argument is the reason."""


def post(url: str, headers: dict[str, str], body: bytes, *, deadline_seconds: float, private_ranges: str) -> Answer:
    ends = time.monotonic() + deadline_seconds
    with ExitStack() as cleanup:
        try:
            parts = urlsplit(url)
            connection = _open(parts, ends, private_ranges, cleanup)
            target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
            connection.putrequest("POST", target, skip_host=True)
            for name, value in {"Host": parts.netloc, "Content-Length": str(len(body)), **headers}.items():
                connection.putheader(name, value)
        except NotSent:
            raise
        except Exception as error:  # out of threads or files, say: whatever it was, nothing has left
            raise NotSent("not_prepared") from error
        return _exchange(connection, body, ends)


def _open(parts: SplitResult, ends: float, private_ranges: str, cleanup: ExitStack) -> HTTPConnection:
    tls, host = parts.scheme == "https", parts.hostname or ""
    port = parts.port or (443 if tls else 80)
    found = _resolve(host, port, ends - time.monotonic())
    allowed = [info for info in found if addresses.is_allowed(info[4][0], tls=tls, private_ranges=private_ranges)]
    if not allowed:
        raise NotSent("address_refused")
    raw = cleanup.enter_context(_connect(allowed, ends))
    # TLS takes the socket over, so the timer keeps a duplicate to cut it with.
    timer = threading.Timer(ends - time.monotonic(), _cut, [cleanup.enter_context(raw.dup())])
    timer.start()
    cleanup.callback(timer.cancel)
    connection = cleanup.enter_context(closing(HTTPConnection(host, port)))
    try:
        connection.sock = _tls().wrap_socket(raw, server_hostname=host) if tls else raw
    except OSError:
        raise NotSent("tls_failed") from None
    return connection


def _exchange(connection: HTTPConnection, body: bytes, ends: float) -> Answer:
    try:
        connection.endheaders(body)
        response = connection.getresponse()
    except (OSError, HTTPException):
        raise NoAnswer("timeout" if time.monotonic() >= ends else "connection_lost") from None
    text = ""
    with response, suppress(OSError, HTTPException):  # the status decides; the text is only evidence
        if not 200 <= response.status < 300:
            text = response.read(MOST_REPLY_BYTES).decode(errors="replace")
    return Answer(response.status, response.getheader("Retry-After"), text)


def _resolve(host: str, port: int, seconds: float) -> list[Any]:
    """getaddrinfo takes no timeout."""
    found: Future[list[Any]] = Future()

    def look_up() -> None:
        try:
            found.set_result(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        except (OSError, UnicodeError) as error:
            found.set_exception(error)

    threading.Thread(target=look_up, daemon=True).start()
    try:
        return found.result(seconds)
    except (OSError, UnicodeError):
        raise NotSent("name_not_resolved") from None


def _connect(candidates: list[Any], ends: float) -> socket.socket:
    for tried, (family, kind, protocol, _, address) in enumerate(candidates):
        left = ends - time.monotonic()
        if left <= 0:
            break
        with suppress(OSError), socket.socket(family, kind, protocol) as sock:
            sock.settimeout(left / (len(candidates) - tried))
            sock.connect(address)
            sock.settimeout(None)
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return sock.dup()
    raise NotSent("no_connection")


def _cut(sock: socket.socket) -> None:
    with suppress(OSError):
        sock.shutdown(socket.SHUT_RDWR)


@cache
def _tls() -> ssl.SSLContext:
    return ssl.create_default_context()
