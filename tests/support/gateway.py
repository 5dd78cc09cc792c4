"""A stand-in for API Gateway that checks SigV4 as AWS documents it, and can stall or cut a reply."""

import hashlib
import hmac
import json
import re
import socket
import threading
from urllib.parse import quote, unquote

import urllib3
from werkzeug import Response

from duework.loopback import LoopbackServer, target_of


def _canonical_query(query):
    pairs = (pair.partition("=")[::2] for pair in filter(None, query.split("&")))
    return "&".join(map("=".join, sorted([quote(unquote(part), safe="") for part in pair] for pair in pairs)))


def _signature(request, secret, scope, names):
    path, _, query = target_of(request).partition("?")
    headers = "".join(f"{name}:{request.headers[name]}\n" for name in names.split(";"))
    parts = [request.method, quote(path), _canonical_query(query), headers, names]
    canonical = "\n".join([*parts, hashlib.sha256(request.get_data()).hexdigest()])
    text = ["AWS4-HMAC-SHA256", request.headers["X-Amz-Date"], scope, hashlib.sha256(canonical.encode()).hexdigest()]
    key = f"AWS4{secret}".encode()
    for part in (*scope.split("/"), "\n".join(text)):
        key = hmac.digest(key, part.encode(), "sha256")
    return key.hex()


def refusal(status, message):
    return Response(json.dumps({"message": message}), status)


class Gateway:
    """A proxy that checks signatures, which the embedded stack does not.

    The hooks `before` and `after` get each request, and may return a response to send instead.
    """

    def __init__(self, upstream):
        self.upstream = upstream
        self.keys = {"testing": "testing"}
        self.before = self.after = lambda request: None
        self.released = threading.Event()
        self._server = LoopbackServer(self._respond)
        self.url = self._server.url

    def close(self):
        self.released.set()
        self._server.close()

    def hang(self, request):
        self.released.wait(60)

    def cut(self, request):
        """Send the start of a reply, and then close the connection."""
        connection = request.environ["werkzeug.socket"]
        connection.sendall(b'HTTP/1.1 200 OK\r\nContent-Length: 500\r\n\r\n{"state": ')
        connection.shutdown(socket.SHUT_RDWR)
        return Response()

    def _respond(self, request):
        pattern = r"Credential=(\w+)/(\S+/execute-api/aws4_request), SignedHeaders=(\S+), Signature=(\w+)"
        signed = re.search(pattern, request.headers.get("Authorization", ""))
        if not signed:
            return refusal(403, "Forbidden")
        if signed[1] not in self.keys:
            return refusal(403, "The security token included in the request is expired")
        if signed[4] != _signature(request, self.keys[signed[1]], signed[2], signed[3]):
            return refusal(403, "The request signature we calculated does not match the signature you provided.")
        if instead := self.before(request):
            return instead
        reply = urllib3.request(request.method, self.upstream + target_of(request), body=request.get_data() or None)
        return self.after(request) or Response(reply.data, reply.status, content_type="application/json")
