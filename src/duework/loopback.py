"""An HTTP server, by default on 127.0.0.1, that refuses requests from other websites."""

import json
import secrets
import socket
import threading
from collections.abc import Callable
from http import HTTPStatus
from typing import Any

from werkzeug import Request, Response
from werkzeug.serving import WSGIRequestHandler, make_server

LOOPBACK = "127.0.0.1"
MAX_BODY_BYTES = 6 * 1024 * 1024  # Lambda's own limit


def problem(status: int, code: str, detail: str) -> Response:
    fields = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status, "code": code}
    return Response(json.dumps(fields | {"detail": detail}), status, content_type="application/problem+json")


def target_of(request: Request) -> str:
    """Return the request's path and query, exactly as they were sent."""
    return str(request.environ["RAW_URI"])


def has_token(request: Request, token: str) -> bool:
    return secrets.compare_digest(request.headers.get("X-Duework-Token", "").encode(), token.encode())


class _SilentHandler(WSGIRequestHandler):
    disable_nagle_algorithm = True

    def log(self, type: str, message: str, *args: Any) -> None:
        """Log nothing, because a query string can hold keys and subjects."""


class LoopbackServer:
    def __init__(
        self, respond: Callable[[Request], Response], port: int = 0, *, host: str = LOOPBACK, any_name: bool = False
    ) -> None:
        """Start serving on a background thread.

        `any_name` accepts any Host header. Set it only if `respond` requires a token, which a site that uses DNS
        rebinding does not have.
        """
        self._respond = respond
        self._any_name = any_name
        # Bound here, because werkzeug answers a busy port by exiting the process.
        with socket.create_server((host, port)) as listener:
            self.port: int = listener.getsockname()[1]
            app = Request.application(self._check_and_respond)
            self._server = make_server(
                host, self.port, app, threaded=True, request_handler=_SilentHandler, fd=listener.fileno()
            )
        self.url = f"http://{LOOPBACK if host == '0.0.0.0' else host}:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def _check_and_respond(self, request: Request) -> Response:
        # A foreign Host is DNS rebinding; a foreign Origin is another site's script or form.
        hosts: list[str | None] = [f"{LOOPBACK}:{self.port}", f"localhost:{self.port}"]
        if self._any_name:
            hosts = [request.headers.get("Host")]
        origin = request.headers.get("Origin")
        site = request.headers.get("Sec-Fetch-Site", "none")
        foreign_origin = origin not in (None, *(f"http://{host}" for host in hosts))
        foreign_site = site not in ("none", "same-origin") and request.path != "/"
        if request.headers.get("Host") not in hosts or foreign_origin or foreign_site:
            return problem(403, "forbidden", f"This server answers only its own Host and Origin, {self.url}.")
        request.max_content_length = MAX_BODY_BYTES
        if (request.content_length or 0) > MAX_BODY_BYTES:
            return problem(413, "too_large", f"The body is over {MAX_BODY_BYTES} bytes.")
        return self._respond(request)

    def close(self) -> None:
        self._server.shutdown()
