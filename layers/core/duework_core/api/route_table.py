"""Reads Powertools' routes. It has no public way to list them, or to get the Route that matched a request.

Every use of its private names is in this module, and tests/unit/test_route_table.py fails if an upgrade changes them.
"""

from aws_lambda_powertools.event_handler import APIGatewayHttpResolver
from aws_lambda_powertools.event_handler.api_gateway import Route


def all_routes(app: APIGatewayHttpResolver) -> list[Route]:
    return [*app._static_routes, *app._dynamic_routes]


def query_parameter_names(app: APIGatewayHttpResolver) -> list[str]:
    """Return the query parameters that the current request's route takes. Call it from a middleware or a route."""
    route: Route = app.context["_route"]
    return [parameter.alias for parameter in route.dependant.query_params]
