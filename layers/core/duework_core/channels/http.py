"""A minimal HTTP client for webhooks: one POST, under one total deadline, to an address that the guard allows.

HTTP libraries don't fit. They time each read, so a reply that trickles in outlasts their timeout, and they resolve the
host name themselves, out of the guard's sight. A connection is never reused, because a reset on an idle one could not
be told from a request that was lost.
"""

import re
import socket
import ssl
import threading
import time
import zlib
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cache
from typing import Any
from urllib.parse import SplitResult, urlsplit

import h11

from duework_core.channels import addresses

MAX_REPLY_BYTES = 1024
MAX_HEAD_BYTES = 64 * 1024
_STATUS_LINE = re.compile(rb"HTTP/1\.\d +([1-9]\d\d)[^\n\d]*\n")


@dataclass(frozen=True)
class Answer:
    status: int
    retry_after: str | None = None
    text: str = ""
    location: str | None = None


class NotSent(Exception):
    """No byte of the request was sent. The argument is the reason."""


class NoAnswer(Exception):
    """The request may have arrived, but no response came. The argument is the reason."""


def post(url: str, headers: dict[str, str], body: bytes, *, deadline_seconds: float, private_ranges: str) -> Answer:
    """Send the request and return the response, whatever its status. Raise NotSent or NoAnswer if there is none."""
    deadline = time.monotonic() + deadline_seconds
    with ExitStack() as cleanup:
        try:
            parts = urlsplit(url)
            target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
            own = {"Host": parts.netloc, "Content-Length": str(len(body)), "Accept-Encoding": "identity"}
            protocol = h11.Connection(h11.CLIENT, max_incomplete_event_size=MAX_HEAD_BYTES)
            head = h11.Request(method="POST", target=target, headers=list((own | headers).items()))
            request = b"".join(protocol.send(each) or b"" for each in (head, h11.Data(body), h11.EndOfMessage()))
            sock = _open(parts, deadline, private_ranges, cleanup)
        except NotSent:
            raise
        except Exception as error:  # such as running out of threads or files; in any case, nothing was sent
            raise NotSent("not_prepared") from error
        try:
            sock.sendall(request)
            return _read_answer(sock, protocol)
        except (OSError, h11.RemoteProtocolError):
            raise NoAnswer("timeout" if time.monotonic() >= deadline else "connection_lost") from None


def _open(parts: SplitResult, deadline: float, private_ranges: str, cleanup: ExitStack) -> socket.socket:
    """Connect to an allowed address of the host, and start a timer that shuts the socket down at the deadline."""
    tls = parts.scheme == "https"
    host = parts.hostname or ""
    port = parts.port or (443 if tls else 80)
    found = _resolve(host, port, deadline - time.monotonic())
    allowed = [info for info in found if addresses.is_allowed(info[4][0], tls=tls, private_ranges=private_ranges)]
    if not allowed:
        raise NotSent("address_refused")
    raw = cleanup.enter_context(_connect(allowed, deadline))
    # TLS takes ownership of the socket, so the timer needs a duplicate of its own.
    timer = threading.Timer(deadline - time.monotonic(), _shut_down, [cleanup.enter_context(raw.dup())])
    timer.start()
    cleanup.callback(timer.cancel)
    try:
        return cleanup.enter_context(_tls().wrap_socket(raw, server_hostname=host)) if tls else raw
    except OSError:
        raise NotSent("tls_failed") from None


def _read_answer(sock: socket.socket, protocol: h11.Connection) -> Answer:
    start = b""  # the first bytes of the response, in case h11 rejects its headers
    try:
        while not isinstance(event := protocol.next_event(), h11.Response):
            if event is h11.NEED_DATA:
                protocol.receive_data(data := sock.recv(MAX_REPLY_BYTES))
                start = (start + data)[:MAX_REPLY_BYTES]
            else:  # a 1xx response, which the final one follows
                start = protocol.trailing_data[0]
    except h11.RemoteProtocolError:
        if line := _STATUS_LINE.match(start):  # a malformed header must not turn a 200 into a second send
            return Answer(int(line[1]))
        raise
    headers = {name.decode(): value.decode(errors="replace") for name, value in event.headers}
    body = b"" if 200 <= event.status_code < 300 else _read_start_of_body(sock, protocol)
    if headers.get("content-encoding", "").lower() in ("gzip", "deflate"):
        body = _decompress(body)
    return Answer(event.status_code, headers.get("retry-after"), body.decode(errors="replace"), headers.get("location"))


def _read_start_of_body(sock: socket.socket, protocol: h11.Connection) -> bytes:
    """Read up to MAX_REPLY_BYTES of the body. It counts raw bytes, so that no chunked framing can make it read more."""
    body = b""
    left = MAX_REPLY_BYTES - len(protocol.trailing_data[0])
    with suppress(OSError, h11.RemoteProtocolError):  # the status decides; the body is only for diagnosis
        while True:
            event = protocol.next_event()
            if isinstance(event, h11.Data):
                body += event.data
            elif event is h11.NEED_DATA and left > 0:
                protocol.receive_data(data := sock.recv(left))
                left -= len(data)
            else:
                break
    return body


def _decompress(body: bytes) -> bytes:
    try:
        return zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(body, MAX_REPLY_BYTES)
    except zlib.error:
        return b""


def _resolve(host: str, port: int, seconds: float) -> list[Any]:
    """Resolve a host name within `seconds`. It uses a thread, because getaddrinfo takes no timeout."""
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


def _connect(candidates: list[Any], deadline: float) -> socket.socket:
    """Try each address in turn, giving each an equal share of the time that is left."""
    for tried, (family, kind, protocol, _, address) in enumerate(candidates):
        left = deadline - time.monotonic()
        if left <= 0:
            break
        with suppress(OSError), socket.socket(family, kind, protocol) as sock:
            sock.settimeout(left / (len(candidates) - tried))
            sock.connect(address)
            sock.settimeout(None)
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return sock.dup()
    raise NotSent("no_connection")


def _shut_down(sock: socket.socket) -> None:
    with suppress(OSError):
        sock.shutdown(socket.SHUT_RDWR)


@cache
def _tls() -> ssl.SSLContext:
    return ssl.create_default_context()
