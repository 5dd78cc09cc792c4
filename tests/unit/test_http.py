"""The webhook's POST, against raw loopback servers."""

import gzip
import socket
import ssl
import threading
from contextlib import nullcontext, suppress

import pytest
import trustme
from botocore import httpsession
from botocore.exceptions import SSLError
from botocore.session import Session

from duework_core.channels import http
from duework_core.runtime import aws
from duework_core.runtime.settings import Settings

LOOPBACK = "127.0.0.0/8"


@pytest.fixture
def serve():
    listener, over = socket.create_server(("127.0.0.1", 0)), threading.Event()

    def start(behave, tls=None):
        def run():
            with suppress(OSError):
                connection = listener.accept()[0]
                with tls.wrap_socket(connection, server_side=True) if tls else connection as connection:
                    behave(connection, over)

        threading.Thread(target=run, daemon=True).start()
        return listener.getsockname()[1]

    yield start
    over.set()
    listener.close()


def answering(reply, seen=None):
    def behave(connection, over):
        request = b""
        while not request.endswith(b"{}") and (more := connection.recv(4096)):
            request += more
        (seen if seen is not None else []).append(request)
        connection.sendall(reply)

    return behave


def trickling(start):
    def behave(connection, over):
        connection.sendall(start)
        while not over.wait(0.01):
            connection.sendall(b"a")

    return behave


def post(url, seconds=5, private_ranges=LOOPBACK):
    return http.post(url, {}, b"{}", deadline_seconds=seconds, private_ranges=private_ranges)


def test_redirect_is_an_answer_and_is_not_followed(serve):
    seen = []
    port = serve(answering(b"HTTP/1.1 307 Moved\r\nLocation: /other\r\nRetry-After: 3\r\n\r\nmoved", seen))
    assert post(f"http://127.0.0.1:{port}/a?b=1#c") == http.Answer(307, "3", "moved", "/other")
    assert seen[0].startswith(b"POST /a?b=1 HTTP/1.1\r\n") and f"Host: 127.0.0.1:{port}".encode() in seen[0]


def test_reply_is_capped(serve):
    port = serve(answering(b"HTTP/1.1 400 No\r\n\r\n" + b"x" * 100_000))
    assert post(f"http://127.0.0.1:{port}").text == "x" * http.MAX_REPLY_BYTES


def test_trickling_status_line_cannot_outlast_the_deadline(serve):
    with pytest.raises(http.NoAnswer, match="timeout"):
        post(f"http://127.0.0.1:{serve(trickling(b'HTTP/1.'))}", seconds=0.2)


def test_trickling_body_keeps_its_status(serve):
    port = serve(trickling(b"HTTP/1.1 500 No\r\n\r\n"))
    answer = post(f"http://127.0.0.1:{port}", seconds=1)
    assert answer.status == 500 and len(answer.text) < http.MAX_REPLY_BYTES


def test_trickling_handshake_cannot_outlast_the_deadline(serve):
    port = serve(trickling(b"\x16\x03\x03\x3f\xff"))
    with pytest.raises(http.NotSent, match="tls_failed"):
        post(f"https://127.0.0.1:{port}", seconds=0.2)


def test_hang_up_after_the_request_is_no_answer(serve):
    with pytest.raises(http.NoAnswer, match="connection_lost"):
        post(f"http://127.0.0.1:{serve(answering(b''))}")


def test_closed_port_is_not_sent():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(http.NotSent, match="no_connection"):
            post(f"http://127.0.0.1:{unused.getsockname()[1]}")


def resolving_to(monkeypatch, *addresses):
    def getaddrinfo(host, port, type):
        return [(socket.AF_INET, type, 0, "", (address, port)) for address in addresses]

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)


def test_only_addresses_that_the_guard_allows_are_dialled(monkeypatch):
    dialled = []

    def connect(candidates, ends):
        dialled.extend(info[4][0] for info in candidates)
        raise http.NotSent("no_connection")

    monkeypatch.setattr(http, "_connect", connect)
    resolving_to(monkeypatch, "10.0.0.1")
    with pytest.raises(http.NotSent, match="address_refused"):
        post("https://rebound.example.com", private_ranges="")
    resolving_to(monkeypatch, "10.0.0.1", "8.8.8.8")
    with pytest.raises(http.NotSent, match="no_connection"):
        post("https://rebound.example.com", private_ranges="")
    assert dialled == ["8.8.8.8"]


@pytest.mark.parametrize("name", ["hooks.example.com", "other.example.com"])
def test_certificate_must_match_the_name(serve, monkeypatch, name):
    authority, server, client = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), http._tls.__wrapped__()
    authority.issue_cert(name).configure_cert(server)
    authority.configure_trust(client)
    monkeypatch.setattr(http, "_tls", lambda: client)
    resolving_to(monkeypatch, "127.0.0.1")
    url = f"https://hooks.example.com:{serve(answering(b'HTTP/1.1 204 OK' + bytes([13, 10, 13, 10])), server)}"
    if name == "hooks.example.com":
        assert post(url).status == 204
    else:
        with pytest.raises(http.NotSent, match="tls_failed"):
            post(url)


def test_ipv6_literal_is_not_taken_for_a_port(serve, monkeypatch):
    resolving_to(monkeypatch, "127.0.0.1")
    assert post(f"http://[2001:db8::abcd]:{serve(answering(b'HTTP/1.1 204 OK' + bytes([13, 10]) * 2))}").status == 204


@pytest.mark.parametrize(
    "reply",
    [
        b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\nHTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\n\r\n",
        b"HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.1 200 OK\r\nBad Name: x\r\n\r\n",
        b"HTTP/1.0 200\nContent-Length: many\n\n",
    ],
)
def test_success_is_seen_past_hints_and_sloppy_headers(serve, reply):
    assert post(f"http://127.0.0.1:{serve(answering(reply))}").status == 200


@pytest.mark.parametrize("start", [b"-1\r\n", b"-5\r\n", b"fffffff\r\n", b"1;"])
def test_no_framing_makes_it_read_more(serve, monkeypatch, start):
    head, taken = b"HTTP/1.1 500 No\r\nTransfer-Encoding: chunked\r\n\r\n", []
    port, receive = serve(answering(head + start + b"a" * 50_000)), http.h11.Connection.receive_data
    monkeypatch.setattr(
        http.h11.Connection, "receive_data", lambda self, data: (taken.append(data), receive(self, data))
    )
    assert post(f"http://127.0.0.1:{port}").status == 500
    assert sum(map(len, taken)) <= len(head) + http.MAX_REPLY_BYTES


def test_refusal_is_readable(serve):
    reply = b"HTTP/1.1 308 Moved\r\nLocation: /new\r\nContent-Encoding: gzip\r\n\r\n" + gzip.compress(b"No. " * 10**6)
    answer = post(f"http://127.0.0.1:{serve(answering(reply))}")
    assert (answer.location, answer.text) == ("/new", "No. " * 256)


@pytest.mark.parametrize("is_trusted", [True, False])
def test_aws_clients_parse_the_ca_bundle_once_and_still_check_it(serve, monkeypatch, tmp_path, is_trusted):
    authority, server, bundle = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), tmp_path / "ca.pem"
    authority.issue_cert("127.0.0.1").configure_cert(server)
    (authority if is_trusted else trustme.CA()).cert_pem.write_to_path(bundle)
    monkeypatch.setenv("AWS_CA_BUNDLE", str(bundle))
    monkeypatch.setattr(httpsession, "create_urllib3_context", httpsession.create_urllib3_context)  # to restore it
    aws.load_certificates_once()

    def ask():
        port = serve(answering(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}"), server)
        clients = aws.Aws(Session(), Settings(*["x"] * 9, endpoint_url=f"https://127.0.0.1:{port}"))
        return clients.provider("dynamodb", reuses_connections=False).list_tables()

    for _ in range(2):
        with nullcontext() if is_trusted else pytest.raises(SSLError, match="certificate verify failed"):
            ask()
        bundle.write_text("no certificate")
