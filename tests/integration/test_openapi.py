"""The OpenAPI document: that it is valid, and that the service keeps to it."""

import json
import re

from jsonschema import Draft202012Validator
from openapi_spec_validator import validate

from duework_core.channels import CHANNELS


def test_document_is_valid_and_defines_all_that_it_refers_to(world):
    document = dict(world.get("/v1/openapi.json"))
    validate(document)
    shapes = document["components"]["schemas"]
    assert set(re.findall(r'"#/components/schemas/([^"]+)"', json.dumps(document))) == set(shapes)
    assert set(shapes["Destination"]["properties"]["channel"]["x-extensible-enum"]) == set(CHANNELS)
    assert set(shapes["Reminder"]["properties"]["type"]["x-extensible-enum"]) == set(document["webhooks"])
    assert "enum" not in shapes["Reminder"]["properties"]["state"]


def test_each_webhook_body_is_as_described_with_nothing_more(world, shop):
    world.webhook("refusing", reports={"destination": "shop"}).answer = 400
    world.put("/v1/pools/seats", capacity=1)
    words = {"recipient": "r", "message": {"title": "t", "text": "t", "html": "h"}, "payload": {"n": 1}, "subject": "s"}
    world.remind(destination="refusing", fallback={"destination": "shop"}, **words)
    world.hold(items=[{"pool": "seats", "quantity": 1}], **words)
    world.rule(cron="5 14 * * *", message={"text": "t"})
    world.put("/v1/timers/t", destination="shop", delay_seconds=5)
    world.advance(1900)
    document = dict(world.get("/v1/openapi.json"))
    for shape in document["components"]["schemas"].values():
        shape["additionalProperties"] = False
    for request in shop.requests:
        body = document["webhooks"][request.event["type"]]["post"]["requestBody"]["content"]["application/json"]
        Draft202012Validator(document | body["schema"]).validate(request.event)
    assert (len(shop.requests), len({request.event["type"] for request in shop.requests})) == (6, 5)
