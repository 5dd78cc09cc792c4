"""Schemathesis against the API's own OpenAPI document."""

import subprocess
import sys
from pathlib import Path

from duework_core.api.app import app
from duework_core.api.route_table import all_routes

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
# Without names that exist, nearly every request would end at 404 or 422.
CONFIG = """
[parameters]
"path.name" = "bus"
"path.id" = "known"
"""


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
    assert f"Tested: {len(all_routes(app)) - 1}" in run.stdout
