"""Builds the OpenAPI document from the routes and their models."""

import inspect
from typing import Any, get_args

from aws_lambda_powertools.event_handler import APIGatewayHttpResolver
from pydantic.json_schema import models_json_schema

from duework_core import __version__
from duework_core.actions.responses import LEFT_OUT_IF_EMPTY, ProblemDetails
from duework_core.api import route_table

_SIGV4 = {
    "type": "apiKey",
    "in": "header",
    "name": "Authorization",
    "x-amazon-apigateway-authtype": "awsSigv4",
}


def document(app: APIGatewayHttpResolver) -> dict[str, Any]:
    """Return Powertools' document, with our problem responses in place of its errors, and with the webhooks added."""
    schema = app.get_openapi_schema(title="duework", version=__version__)
    spec: dict[str, Any] = schema.model_dump(mode="json", by_alias=True, exclude_none=True)
    shapes = spec["components"]["schemas"]
    for name in ("HTTPValidationError", "ResponseValidationError", "ValidationError"):
        shapes.pop(name, None)
    _require_response_fields(shapes)
    shapes["Problem"] = ProblemDetails.model_json_schema()
    problem = {"application/problem+json": {"schema": {"$ref": "#/components/schemas/Problem"}}}
    for route in route_table.all_routes(app):
        operation = spec["paths"][route.openapi_path][route.method.lower()]
        operation |= {"operationId": route.func.__name__, "summary": inspect.getdoc(route.func)}
        operation["responses"].pop("422", None)
        operation["responses"] |= {
            status: {"description": "A problem", "content": problem} for status in ("4XX", "500", "503")
        }
    spec["components"]["securitySchemes"] = {"sigv4": _SIGV4}
    return spec | {"security": [{"sigv4": []}], "webhooks": _webhooks(shapes)}


def _require_response_fields(shapes: dict[str, Any]) -> None:
    """Mark the fields of each response as required. Their defaults are only for clients, and the API sends them all.

    The exceptions are the fields of a BatchResult, a SavedDestination's secret, and lists that say so.
    """
    for name, shape in shapes.items():
        is_response = shape.get("additionalProperties")  # requests forbid unknown fields, and responses allow them
        if is_response and name != "BatchResult":
            optional = {"secret"} if name == "SavedDestination" else set()
            optional |= {
                field for field, each in shape["properties"].items() if each.get("description") == LEFT_OUT_IF_EMPTY
            }
            shape["required"] = [field for field in shape["properties"] if field not in optional]


def _webhooks(shapes: dict[str, Any]) -> dict[str, Any]:
    """Return a webhook for each type of event, and add the schemas of their bodies to `shapes`."""
    from duework_core.api.events import EVENTS  # imported here, because no other request needs it

    refs, found = models_json_schema(
        [(each, "validation") for each in EVENTS], ref_template="#/components/schemas/{model}"
    )
    shapes |= found["$defs"]
    headers = [
        {"name": f"webhook-{name}", "in": "header", "required": True, "schema": {"type": "string"}}
        for name in ("id", "timestamp", "signature")
    ]
    headers.append({"name": "traceparent", "in": "header", "required": False, "schema": {"type": "string"}})
    return {
        type: {
            "post": {
                "summary": inspect.getdoc(event),
                "security": [],
                "parameters": headers,
                "requestBody": {
                    "required": True,
                    "content": {"application/json": {"schema": refs[event, "validation"]}},
                },
                "responses": {"2XX": {"description": "Taken. Answer so to an id that you have seen before, too."}},
            }
        }
        for event in EVENTS
        for type in get_args(event.model_fields["type"].annotation)
    }
