"""The HTTP API: registers the routes, checks each request's identity and body, and turns errors into responses."""

import json
from functools import cache
from importlib import import_module
from typing import Any

from aws_lambda_powertools.event_handler import APIGatewayHttpResolver, Response
from aws_lambda_powertools.event_handler.exceptions import NotFoundError
from aws_lambda_powertools.event_handler.middlewares import NextMiddleware
from aws_lambda_powertools.event_handler.openapi.exceptions import RequestValidationError, ResponseValidationError

from duework_core.api import body, openapi, problems, route_table
from duework_core.api.call import Call, current
from duework_core.domain import numbers, traces
from duework_core.domain.errors import Forbidden, Invalid, NotFound, Refusal
from duework_core.domain.keys import compact_json
from duework_core.models import fields
from duework_core.runtime.services import Runtime

# The modules that have routes, each with the words that follow /v1/ in its paths.
MODULES = {
    "calendars": ["calendars"],
    "destinations.changes": ["destinations"],
    "destinations.views": ["destinations"],
    "destinations.secrets": ["destinations"],
    "destinations.switches": ["pause", "resume", "rate"],
    "reminders.changes": ["reminders"],
    "reminders.views": ["reminders"],
    "reminders.lists": ["reminders"],
    "reminders.replays": ["reminders"],
    "reminders.receipts": ["reminders"],
    "opt_outs": ["opt-outs"],
    "reservations.changes": ["reservations"],
    "reservations.views": ["reservations"],
    "pools": ["pools"],
    "rules.changes": ["rules"],
    "rules.views": ["rules", "schedules"],
    "rules.occurrences": ["rules"],
    "timers.changes": ["timers"],
    "timers.views": ["timers"],
    "status": ["status", "audit"],
    "restores": ["restore"],
    "erasures": ["subjects", "destinations"],
    "retention": ["archive", "retention"],
}

# `compact_json` does not escape to ASCII. If it did, a full page of content could exceed Lambda's limit on a response.
app = APIGatewayHttpResolver(
    serializer=compact_json,
    json_body_deserializer=numbers.loads,
    enable_validation=True,
    response_validation_error_http_code=500,
)


def load_routes(path: str | None = None) -> None:
    """Register the routes that may serve a path, or all of them. Their models take a quarter of a cold start."""
    for module, nouns in MODULES.items():
        if path is None or path.removeprefix("/v1/").partition("/")[0] in nouns:
            _include(module)


@cache
def _include(module: str) -> None:
    app.include_router(import_module(f"duework_core.api.{module}").router)


@app.get("/v1/openapi.json")
def get_openapi() -> dict[str, Any]:
    """This document."""
    load_routes()
    return openapi.document(app)


def _refuse_unknown_parameters(app: APIGatewayHttpResolver, next_middleware: NextMiddleware) -> Response[Any]:
    """Refuse a query parameter that the route does not take. A misspelt filter would otherwise list everything."""
    known = route_table.query_parameter_names(app)
    for name in app.current_event.query_string_parameters:
        if name not in known:
            raise Invalid(f"{name[:64]}: is not a parameter of this route, which takes {', '.join(known) or 'none'}.")
    return next_middleware(app)


app.use([_refuse_unknown_parameters])


@app.exception_handler([Exception, NotFoundError, RequestValidationError, ResponseValidationError])  # type: ignore[untyped-decorator]
def _problem(error: Exception) -> Response[str]:
    if isinstance(error, NotFoundError):
        error = NotFound("such route. GET /v1/openapi.json lists them")
    if isinstance(error, RequestValidationError):
        error = Invalid(fields.explain(error.errors()))
    problem = problems.of(current.get(), error)
    headers = {"Retry-After": "1"} if problem["status"] == 503 else {}
    return Response(problem["status"], "application/problem+json", json.dumps(problem), headers)


def handle(runtime: Runtime, event: dict[str, Any], context: Any) -> dict[str, Any]:
    """Answer one event from API Gateway."""
    identity = (event["requestContext"].get("authorizer") or {}).get("iam") or {}
    actor = identity.get("userArn") or ""
    # API Gateway may leave a name's ":" or "@" percent-encoded.
    event = event | {"rawPath": event["rawPath"].replace("%3A", ":").replace("%3a", ":").replace("%40", "@")}
    current.set(Call(runtime, actor, traces.parse((event.get("headers") or {}).get("traceparent")), event))
    with runtime.invocation():
        try:
            if not actor:  # the route's authorizer is off, or something other than the API invoked the function
                raise Forbidden("The request has no IAM identity. Sign it with SigV4.")
            event |= body.checked(event)
        except Refusal as error:
            refusal = _problem(error)
            return {"statusCode": refusal.status_code, "headers": refusal.headers, "body": refusal.body}
        load_routes(event["rawPath"])
        return app.resolve(event, context)
