"""Serves the operator's console: static files, and a proxy that signs the page's requests."""

import secrets
from importlib.resources import files

from werkzeug import Request, Response

from duework.errors import DueworkError
from duework.loopback import LoopbackServer, has_token, problem, target_of
from duework.transport import Transport

_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def page(request: Request) -> Response | None:
    """Return the static file that a request asks for, or None if there is none."""
    name = request.path[1:] or "index.html"
    for file in files(__name__).joinpath("static").iterdir():
        if request.method == "GET" and file.name == name:
            return Response(file.read_bytes(), headers=_HEADERS, mimetype=_TYPES[name.rpartition(".")[2]])
    return None


def serve(transport: Transport, port: int = 0) -> tuple[LoopbackServer, str]:
    """Start the console, and return its server and its link. The link's token keeps out the machine's other users."""
    token = secrets.token_urlsafe(24)

    def respond(request: Request) -> Response:
        if static := page(request):
            return static
        if not has_token(request, token):
            return problem(403, "forbidden", "Open the link that `duework console` printed, with its token.")
        try:  # once only: the page asks again by itself
            reply = transport.send(request.method, target_of(request), request.get_data() or None, repeatable=False)
            response = Response(reply.data, reply.status, _HEADERS, content_type="application/json")
        except DueworkError as error:
            response = problem(error.status, error.code, error.detail)
        if response.status_code == 403:
            transport.reload_credentials()
        return response

    server = LoopbackServer(respond, port)
    return server, f"{server.url}/?token={token}"
