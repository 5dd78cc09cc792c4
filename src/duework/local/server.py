"""Serves the embedded stack over HTTP: the API, the console and /dev on one port, and emulated AWS on another."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from html import escape
from typing import Any
from urllib.parse import parse_qsl

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from werkzeug import Request, Response

from duework import console
from duework.local.answers import Answer
from duework.local.clock import ManualClock
from duework.local.disk import UnusableFolder
from duework.local.emulator import Call, Reply, is_provider_send, json_reply
from duework.local.stack import LocalStack
from duework.loopback import LOOPBACK, LoopbackServer, has_token, problem, target_of
from duework_core.domain.times import END_OF_TIME, after, stamp
from duework_core.models import fields

_SERVICES = ("dynamodb", "events", "s3", "ses", "sms-voice", "sqs", "ssm")
_EMULATED_OPERATIONS = (
    *("BatchGetItem", "BatchWriteItem", "DeleteItem", "PutItem", "Query", "Scan", "TransactWriteItems", "UpdateItem"),
    *("DeleteMessageBatch", "ReceiveMessage", "SendMessage", "SendMessageBatch"),
    *("DeleteParameters", "PutParameter", "PUT"),
)


class Advance(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    advance_seconds: float = Field(ge=0, le=fields.TEN_YEARS_SECONDS)
    outage: bool = False


class Reset(BaseModel):
    model_config = ConfigDict(extra="forbid")

    start: fields.TimeIn | None = None


def serve_api(stack: LocalStack, port: int = 0, *, host: str = LOOPBACK, token: str | None = None) -> LoopbackServer:
    def respond(request: Request) -> Response:
        if page := console.page(request):
            return page
        if token and not has_token(request, token):
            return problem(
                403,
                "forbidden",
                "This stack needs its token: DUEWORK_TOKEN for the CLI, `token` in a client, or /?token= here.",
            )
        return _if_saved(stack, partial(_route, stack), request)

    return LoopbackServer(respond, port, host=host, any_name=bool(token))


def _if_saved(stack: LocalStack, respond: Callable[[Request], Response], request: Request) -> Response:
    """Return the response to a request, or a 503 if the stack's folder cannot be written before or after it."""
    persistence = stack.emulator.persistence
    try:
        persistence.save_clock()  # a trial write, so that a disk that is already full refuses the request untouched
        persistence.flush()
        response = respond(request)
        persistence.flush()
    except UnusableFolder as error:
        return problem(503, "unavailable", f"{error} The stack goes on by itself once the folder can be written.")
    return response


def _route(stack: LocalStack, request: Request) -> Response:
    route = (request.method, request.path)
    if route == ("POST", "/dev/reset"):
        return _reset(stack, request.get_data())
    if route == ("GET", "/dev/clock"):
        return _json({"now": stamp(stack.clock.now())}) if isinstance(stack.clock, ManualClock) else _real_clock()
    if route == ("POST", "/dev/clock"):
        return _advance(stack, request.get_data())
    if route == ("POST", "/dev/answers"):
        return _add_scripted_answer(stack, request.get_data())
    if route == ("GET", "/dev/outbox"):
        return _json({"items": stack.emulator.outbox, "next_cursor": None})
    reply = stack.request(request.method, target_of(request), request.get_data(), request.headers.get("traceparent"))
    return Response(reply["body"] or b"", reply["statusCode"], reply["headers"])


def _json(body: Any) -> Response:
    return Response(json.dumps(body), content_type="application/json")


def _add_scripted_answer(stack: LocalStack, body: bytes) -> Response:
    try:
        answer = Answer.model_validate_json(body)
    except ValidationError as error:
        return problem(422, "invalid", fields.explain(error.errors()))
    stack.emulator.script.add(answer)
    stack.emulator.save_script(answer.recipient)
    return _json(answer.model_dump())


def _real_clock() -> Response:
    return problem(409, "real_clock", "This stack runs on real time. Start it with --clock to move time.")


def _reset(stack: LocalStack, body: bytes) -> Response:
    try:
        start = Reset.model_validate_json(body or "{}").start
    except ValidationError as error:
        return problem(422, "invalid", fields.explain(error.errors()))
    if start and not isinstance(stack.clock, ManualClock):
        return _real_clock()
    stack.reset(start)
    return _json({"now": stamp(stack.clock.now())})


def _advance(stack: LocalStack, body: bytes) -> Response:
    if not isinstance(stack.clock, ManualClock):
        return _real_clock()
    try:
        asked = Advance.model_validate_json(body)
    except ValidationError as error:
        return problem(422, "invalid", fields.explain(error.errors()))
    if after(stack.clock.now(), asked.advance_seconds) >= END_OF_TIME:
        return problem(422, "invalid", f"advance_seconds: the clock stops at {END_OF_TIME.year}.")
    return _json({"now": stamp(stack.advance(asked.advance_seconds, outage=asked.outage))})


def serve_aws(stack: LocalStack, port: int = 0) -> LoopbackServer:
    """Serve emulated AWS, for a handler in another process whose AWS_ENDPOINT_URL points here."""

    def respond(request: Request) -> Response:
        headers = {name.lower(): value for name, value in request.headers}
        scope = re.search(r"/([a-z0-9-]+)/aws4_request", headers.get("authorization", ""))
        call = Call(scope[1] if scope else "", request.method, target_of(request), headers, request.get_data())
        status, headers, body = _answer_or_refuse(stack, call)
        return Response(body, status, headers)

    return LoopbackServer(partial(_if_saved, stack, respond), port)


def _answer_or_refuse(stack: LocalStack, call: Call) -> Reply:
    """Answer the calls that duework makes and those that only read, which moto handles. Refuse all others."""
    operation = call.operation or dict(parse_qsl(call.body.decode(errors="replace"))).get("Action", call.method)
    is_read = operation.startswith(("List", "Describe", "Get", "GET", "HEAD")) and call.service in _SERVICES
    is_emulated = is_read or operation in _EMULATED_OPERATIONS or is_provider_send(call)
    is_filtered_query = operation == "Query" and b'"FilterExpression"' in call.body  # the emulator would ignore it
    if is_emulated and not is_filtered_query:
        with suppress(Exception):  # such as for a queue that is not the stack's
            return stack.emulator.answer(call)
    message = (
        f"duework dev does not emulate this {call.service} call ({operation}). It serves those that duework makes."
    )
    if call.operation or call.target.startswith("/v2/"):
        return json_reply(400, {"__type": "UnsupportedOperation", "message": message})
    error = f"<Error><Code>UnsupportedOperation</Code><Message>{escape(message)}</Message></Error>"
    return 400, {}, (error if call.service == "s3" else f"<ErrorResponse>{error}</ErrorResponse>").encode()
