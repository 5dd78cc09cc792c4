"""The OpenAPI document: that it is valid, and that the service keeps to it."""

import json
import re
import subprocess
import sys
from pathlib import Path

from jsonschema import Draft202012Validator
from openapi_spec_validator import validate

from duework_core.api.app import app
from duework_core.channels import CHANNELS

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
# Without names that exist, nearly every request would end at 404 or 422.
CONFIG = """
[parameters]
"path.name" = "bus"
"path.id" = "known"
"""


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


def test_schemathesis_finds_no_server_error_and_no_reply_off_the_schema(duework_sandbox, tmp_path):
    client = duework_sandbox.client
    client.put_destination("bus", channel="eventbridge")
    client.create_reminder("known", destination="bus", delay_seconds=600, subject="known")
    client.create_reservation("known", destination="bus")
    client.put_timer("bus", destination="bus", delay_seconds=600)
    client.put_calendar("bus", timezone="UTC")
    client.put_pool("bus", capacity=10)
    client.put_rule("known", destination="bus", schedule={"cron": "@daily"})
    (tmp_path / "schemathesis.toml").write_text(CONFIG)
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{duework_sandbox.url}/v1/openapi.json"]
    command += ["--url", duework_sandbox.url, "--checks", CHECKS, "--seed", "1", "--max-examples", "15"]
    command += ["--phases", "examples,coverage,fuzzing", "--suppress-health-check", "all", "--no-color"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout[-6000:]
    assert f"Tested: {len(app._static_routes + app._dynamic_routes) - 1}" in run.stdout
