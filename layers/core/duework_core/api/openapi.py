"""Builds the OpenAPI document from the routes and their models."""

import inspect
from typing import Any, get_args

from aws_lambda_powertools.event_handler import APIGatewayHttpResolver
from pydantic.json_schema import models_json_schema

from duework_core import __version__
from duework_core.api import route_table
from duework_core.models.common import ProblemDetails

_SIGV4 = {
    "type": "apiKey",
    "in": "header",
    "name": "Authorization",
    "x-amazon-apigateway-authtype": "awsSigv4",
}
_ACCEPTED = "Accepted. Also answer 2xx to a webhook-id that you have already handled."


def document(app: APIGatewayHttpResolver) -> dict[str, Any]:
    """Return Powertools' document, with our problem responses in place of its errors, and with the webhooks added."""
    generated = app.get_openapi_schema(title="duework", version=__version__)
    spec: dict[str, Any] = generated.model_dump(mode="json", by_alias=True, exclude_none=True)
    schemas = spec["components"]["schemas"]
    for name in ("HTTPValidationError", "ResponseValidationError", "ValidationError"):
        schemas.pop(name, None)
    schemas["Problem"] = ProblemDetails.model_json_schema()
    problem = {"application/problem+json": {"schema": {"$ref": "#/components/schemas/Problem"}}}
    for route in route_table.all_routes(app):
        operation = spec["paths"][route.openapi_path][route.method.lower()]
        operation |= {"operationId": route.func.__name__, "summary": inspect.getdoc(route.func)}
        operation["responses"].pop("422", None)
        operation["responses"] |= {
            status: {"description": "A problem", "content": problem} for status in ("4XX", "500", "503")
        }
    spec["components"]["securitySchemes"] = {"sigv4": _SIGV4}
    spec["security"] = [{"sigv4": []}]
    _add_webhooks(spec)
    return spec


def _add_webhooks(spec: dict[str, Any]) -> None:
    """Add a webhook for each type of event, and the schemas of their bodies."""
    from duework_core.models.events import EVENTS  # imported here, because no other request needs it

    refs, found = models_json_schema(
        [(each, "validation") for each in EVENTS], ref_template="#/components/schemas/{model}"
    )
    spec["components"]["schemas"] |= found["$defs"]
    headers = [
        {"name": f"webhook-{name}", "in": "header", "required": True, "schema": {"type": "string"}}
        for name in ("id", "timestamp", "signature")
    ]
    headers.append({"name": "traceparent", "in": "header", "required": False, "schema": {"type": "string"}})
    spec["webhooks"] = {}
    for event in EVENTS:
        post = {
            "summary": inspect.getdoc(event),
            "security": [],
            "parameters": headers,
            "requestBody": {"required": True, "content": {"application/json": {"schema": refs[event, "validation"]}}},
            "responses": {"2XX": {"description": _ACCEPTED}},
        }
        for event_type in get_args(event.model_fields["type"].annotation):
            spec["webhooks"][event_type] = {"post": post}
