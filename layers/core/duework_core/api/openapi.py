import inspect
from typing import Any

from aws_lambda_powertools.event_handler import APIGatewayHttpResolver

from duework_core.api.responses import ProblemDetails

_SIGV4 = {
    "type": "apiKey",
    "in": "header",
    "name": "Authorization",
    "x-amazon-apigateway-authtype": "awsSigv4",
}


def document(app: APIGatewayHttpResolver) -> dict[str, Any]:
    """Powertools' document, with problems in place of its own error shape."""
    schema = app.get_openapi_schema(title="duework", version="1")
    spec: dict[str, Any] = schema.model_dump(mode="json", by_alias=True, exclude_none=True)
    shapes = spec["components"]["schemas"]
    for name in ("HTTPValidationError", "ValidationError"):
        shapes.pop(name, None)
    shapes["Problem"] = ProblemDetails.model_json_schema()
    problem = {"application/problem+json": {"schema": {"$ref": "#/components/schemas/Problem"}}}
    for route in (*app._static_routes, *app._dynamic_routes):
        operation = spec["paths"][route.openapi_path][route.method.lower()]
        operation |= {"operationId": route.func.__name__, "summary": inspect.getdoc(route.func)}
        operation["responses"].pop("422", None)
        operation["responses"] |= {
            status: {"description": "A problem", "content": problem} for status in ("4XX", "503")
        }
    spec["components"]["securitySchemes"] = {"sigv4": _SIGV4}
    return spec | {"security": [{"sigv4": []}]}
