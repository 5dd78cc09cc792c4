"""AWS clients whose every request the emulator answers in this process, so that none can reach the network."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any
from unittest import mock
from urllib.parse import urlsplit

import botocore.handlers
import botocore.session
from botocore.awsrequest import AWSResponse
from moto.core.botocore_stubber import MockRawResponse
from moto.core.models import botocore_stubber

from duework.local.emulator import Call, Emulator, as_bytes
from duework.local.resources import REGION
from duework_core.store import binding

_SIGNING_NAMES = {"sesv2": "ses", "eventbridge": "events", "pinpoint-sms-voice-v2": "sms-voice"}
# PynamoDB keeps its clients for the life of the process, so they ask here which stack is running now.
_running: list[Emulator] = []


def connect(emulator: Emulator) -> botocore.session.Session:
    """Point PynamoDB at the emulator, and return a session for the other services."""
    _running[:] = [emulator]
    with _intercept_new_sessions():  # PynamoDB makes a session of its own for each client, on first use
        binding.bind(emulator.settings)
        return _session()


@cache
def _session() -> botocore.session.Session:
    """Return a session that reads none of the user's profiles, files or credentials, even for a client made later."""
    fixed = {
        "profile": None,
        "config_file": os.devnull,
        "credentials_file": os.devnull,
        "ignore_configured_endpoint_urls": True,
        "defaults_mode": "legacy",
        "use_fips_endpoint": False,
        "use_dualstack_endpoint": False,
    }
    # Each is (config file key, environment variable, default, converter), so only the default can apply.
    core = botocore.session.Session({name: (None, None, value, None) for name, value in fixed.items()})
    core.set_credentials("local", "local")
    core.set_config_variable("region", REGION)
    return core


@contextmanager
def _intercept_new_sessions() -> Iterator[None]:
    """Make each botocore session that is created in this block send its requests to the emulator."""
    # Leave out moto's own handler. Otherwise a user's mock_aws would apply each call a second time.
    handlers: list[Any] = [each for each in botocore.handlers.BUILTIN_HANDLERS if each[1] is not botocore_stubber]
    handlers += [("before-send", _intercept), ("choose-signer", lambda **_: botocore.UNSIGNED)]
    environ = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
    environ |= {"AWS_ACCESS_KEY_ID": "local", "AWS_SECRET_ACCESS_KEY": "local", "AWS_DEFAULT_REGION": REGION}
    environ |= {"AWS_CONFIG_FILE": os.devnull, "AWS_SHARED_CREDENTIALS_FILE": os.devnull}
    with mock.patch("botocore.handlers.BUILTIN_HANDLERS", handlers), mock.patch.dict(os.environ, environ, clear=True):
        yield


def _intercept(request: Any, event_name: str, **_: Any) -> AWSResponse:
    service = event_name.split(".")[1]
    url = urlsplit(request.url)
    headers = {name.lower(): as_bytes(value).decode() for name, value in request.headers.items()}
    body = request.body.read() if hasattr(request.body, "read") else request.body or b""
    target = f"{url.path}?{url.query}" if url.query else url.path
    call = Call(_SIGNING_NAMES.get(service, service), request.method, target, headers, as_bytes(body))
    status, headers, data = _running[0].answer(call)
    return AWSResponse(request.url, status, headers, MockRawResponse(data))  # type: ignore[arg-type]
