"""The CPU time that TLS costs a function, against a loopback server in a process of its own."""

import json
import multiprocessing
import os
import ssl
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median
from types import SimpleNamespace

import trustme
from botocore.awsrequest import AWSResponse
from botocore.httpsession import get_cert_path
from botocore.session import Session

from duework_core.channels import http
from duework_core.runtime import aws
from duework_core.runtime.settings import Settings
from duework_core.runtime.threads import MAX_THREADS, Threads

ROUNDS = 61


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        connection = b"close" if self.close_connection else b"keep-alive"
        self.wfile.write(b"HTTP/1.1 200 OK\r\nConnection: %s\r\nContent-Length: 2\r\n\r\n{}" % connection)

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 100


@contextmanager
def _server(authority):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1", key_type=trustme.KeyType.RSA).configure_cert(context)
    with _Server(("127.0.0.1", 0), _Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        process = multiprocessing.get_context("fork").Process(target=server.serve_forever)
        process.start()
        try:
            yield f"https://127.0.0.1:{server.server_port}"
        finally:
            process.kill()


def _client(url, fixed):
    """Milliseconds of CPU for each of 20 requests at once."""
    if fixed:
        aws.load_certificates_once()
    clients = aws.Aws(Session(), Settings(*["x"] * 9, endpoint_url=url))

    def each_ms(request):
        began = time.process_time()
        Threads().each(lambda _: request(), range(MAX_THREADS))
        return 1000 * (time.process_time() - began) / MAX_THREADS

    canned = Session().create_client("dynamodb", endpoint_url=url)
    reply = SimpleNamespace(stream=lambda: [b"{}"])
    canned.meta.events.register("before-send", lambda **_: AWSResponse(url, 200, {}, reply))
    requests = {
        "canned": canned.list_tables,
        "AWS call, new connection": clients.provider("dynamodb", reuses_connections=False).list_tables,
        "AWS call, open connection": clients.provider("dynamodb", reuses_connections=True).list_tables,
        "webhook": lambda: http.post(url, {}, b"{}", deadline_seconds=15, private_ranges="127.0.0.0/8"),
    }
    # In turn, so that a slow spell of the machine falls on all of them: the simulation takes their differences.
    rounds = [{name: each_ms(request) for name, request in requests.items()} for _ in range(ROUNDS)]
    return {name: round(median(each[name] for each in rounds), 2) for name in requests}


def measure():
    authority = trustme.CA(key_type=trustme.KeyType.RSA)
    with tempfile.NamedTemporaryFile() as bundle, _server(authority) as url:
        Path(bundle.name).write_bytes(Path(get_cert_path(True)).read_bytes() + authority.cert_pem.bytes())
        environ = os.environ | dict.fromkeys(("AWS_CA_BUNDLE", "SSL_CERT_FILE"), bundle.name)
        environ |= dict.fromkeys(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"), "local")
        return {
            name: json.loads(subprocess.check_output([sys.executable, "-m", __name__, url, name], env=environ))
            for name in ("stock", "duework")
        }


if __name__ == "__main__":
    print(json.dumps(_client(sys.argv[1], fixed=sys.argv[2] == "duework")))
