"""Saves a World the part of botocore's work that an in-process call does not need.

All use of botocore's private names by the World is here. The sandbox takes none of these shortcuts, so its tests cover
the whole SDK, as do those of a World with `shortcuts=False`.
"""

import json
import uuid
from collections import defaultdict
from contextlib import contextmanager
from contextvars import ContextVar
from types import SimpleNamespace
from unittest import mock

from duework.local.emulator import Call
from duework_core.store import binding

_SUCCESS = SimpleNamespace(status_code=200)
_RETRY_QUOTA = 500  # what a new client starts with
_clients = defaultdict(dict)  # by the settings that configure them
_first_try = ContextVar("first_try", default=None)


def _release_retry_quota(client, **context):
    """Tell a client that a call has succeeded, which gives back a part of its retry quota."""
    service = client.meta.service_model.service_id.hyphenize()
    client.meta.events.emit(f"after-call.{service}", http_response=_SUCCESS, parsed={}, model=None, context=context)


def reuse_clients(runtime):
    """Give a runtime the clients of earlier ones, each with a full retry quota so that no test affects the next."""
    settings = runtime.settings
    runtime.aws._clients = _clients[settings.attempt_deadline_seconds, settings.endpoint_url]
    for client in runtime.aws._clients.values():
        _release_retry_quota(client, retry_quota_capacity=_RETRY_QUOTA)


@contextmanager
def direct_dynamodb(emulator):
    """Send the first try of each DynamoDB call straight to the emulator, without building an HTTP request.

    If that try does not succeed, botocore makes the call and gets the same outcome as its own first try. So botocore
    still parses each error and decides each retry, and the emulator sees each try once.
    Binary values, which duework does not store, are not supported.
    """
    client, answer = binding.connection().client, emulator.answer
    through_botocore = client._make_api_call

    def make_api_call(operation, params):
        if operation == "TransactWriteItems":  # botocore would add the token, and send the same one with each try
            params.setdefault("ClientRequestToken", str(uuid.uuid4()))
        headers = {"x-amz-target": f"DynamoDB_20120810.{operation}"}
        call = Call("dynamodb", "POST", "/", headers, json.dumps(params).encode())
        try:
            outcome = answer(call)
        except Exception as error:
            outcome = error
        if isinstance(outcome, tuple) and outcome[0] == 200:
            _release_retry_quota(client)
            return {name: value for name, value in json.loads(outcome[2]).items() if value is not None}
        _first_try.set(outcome)
        return through_botocore(operation, params)

    def answer_or_replay(call):
        outcome = _first_try.get()
        _first_try.set(None)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome or answer(call)

    with (
        mock.patch.object(client, "_make_api_call", make_api_call),
        mock.patch.object(emulator, "answer", answer_or_replay),
    ):
        yield
