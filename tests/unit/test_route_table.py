"""If these fail after an upgrade of Powertools, it has changed the private names that api/route_table.py reads."""

import json
from pathlib import Path
from typing import Annotated

import pytest
from aws_lambda_powertools.event_handler import APIGatewayHttpResolver
from aws_lambda_powertools.event_handler.openapi.params import Query

from duework_core.api import route_table

GET_STATUS = json.loads((Path(__file__).parents[2] / "events/api.json").read_text())


@pytest.fixture
def app():
    app = APIGatewayHttpResolver(enable_validation=True)

    @app.get("/v1/status")
    def static(limit: int = 1, since: Annotated[str, Query(alias="from")] = "") -> list[str]:
        return route_table.query_parameter_names(app)

    @app.put("/v1/pools/<name>")
    def dynamic(name: str, force: bool = False) -> None: ...

    return app


def test_powertools_still_lets_us_list_every_route(app):
    listed = [(route.method, route.openapi_path, route.func.__name__) for route in route_table.all_routes(app)]
    assert listed == [("GET", "/v1/status", "static"), ("PUT", "/v1/pools/{name}", "dynamic")]


def test_powertools_still_lets_us_read_the_query_parameters_of_the_matched_route(app):
    assert json.loads(app.resolve(GET_STATUS, None)["body"]) == ["limit", "from"]
