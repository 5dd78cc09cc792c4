"""The embedded stack over HTTP: the API, the console and /dev on one port, and AWS itself on another."""

import json
import re
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from werkzeug import Request, Response

from duework import console
from duework.local.answers import Answer
from duework.local.clock import ManualClock
from duework.local.emulator import Call
from duework.local.stack import LocalStack
from duework.loopback import LoopbackServer, problem, target_of
from duework_core.api import fields
from duework_core.domain.times import END_OF_TIME, after, stamp


class Advance(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    advance_seconds: float = Field(ge=0, le=fields.TEN_YEARS_SECONDS)
    outage: bool = False


def serve_api(stack: LocalStack, port: int = 0) -> LoopbackServer:
    def respond(request: Request) -> Response:
        route = (request.method, request.path)
        if route == ("POST", "/dev/clock"):
            return _advance(stack, request.get_data())
        if route == ("POST", "/dev/answers"):
            return _script(stack, request.get_data())
        if route == ("GET", "/dev/outbox"):
            return _json({"items": stack.emulator.outbox, "next_cursor": None})
        if page := console.page(request):
            return page
        reply = stack.request(request.method, target_of(request), request.get_data())
        return Response(reply["body"] or b"", reply["statusCode"], reply["headers"])

    return LoopbackServer(respond, port)


def _json(body: Any) -> Response:
    return Response(json.dumps(body), content_type="application/json")


def _script(stack: LocalStack, body: bytes) -> Response:
    try:
        answer = Answer.model_validate_json(body)
    except ValidationError as error:
        return problem(422, "invalid", fields.explain(error.errors()))
    stack.emulator.script.add(answer)
    return _json(answer.model_dump())


def _advance(stack: LocalStack, body: bytes) -> Response:
    if not isinstance(stack.clock, ManualClock):
        return problem(409, "real_clock", "This stack runs on real time. Start it with --clock to move time.")
    try:
        asked = Advance.model_validate_json(body)
    except ValidationError as error:
        return problem(422, "invalid", fields.explain(error.errors()))
    if after(stack.clock.now(), asked.advance_seconds) >= END_OF_TIME:
        return problem(422, "invalid", f"advance_seconds: the clock stops at {END_OF_TIME.year}.")
    return _json({"now": stamp(stack.advance(asked.advance_seconds, outage=asked.outage))})


def serve_aws(stack: LocalStack, port: int = 0) -> LoopbackServer:
    """For a handler in another process, with AWS_ENDPOINT_URL set to this."""

    def respond(request: Request) -> Response:
        headers = {name.lower(): value for name, value in request.headers}
        scope = re.search(r"/([a-z0-9]+)/aws4_request", headers.get("authorization", ""))
        call = Call(scope[1] if scope else "", request.method, target_of(request), headers, request.get_data())
        status, headers, body = stack.emulator.answer(call)
        return Response(body, status, headers)

    return LoopbackServer(respond, port)
