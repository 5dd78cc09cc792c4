import json
import os
import queue
import subprocess
import sys
from contextlib import closing

import pytest
from werkzeug import Response

from duework.local.server import serve_aws
from duework.loopback import LoopbackServer
from tests.deploy.conftest import TOOLS
from tests.support import samples
from tests.support.template import ROOT


def test_template_validates_and_builds_for_arm64(sam, tmp_path):
    sam("validate", "--lint")
    sam("build", "--build-dir", tmp_path)
    layer = tmp_path / "CoreLayer/python"
    machines = {int.from_bytes(path.read_bytes()[18:20], "little") for path in layer.rglob("*.so")}
    assert machines == {183}  # an ELF header's number for AArch64
    assert len(list(layer.rglob("*.cpython-313.pyc"))) == len(list(layer.rglob("*.py")))
    assert (layer / "boto3").is_dir() and (layer / "tzdata").is_dir() and not (layer / "duework").exists()


ENDPOINTS = """
import botocore.session
session = botocore.session.Session()
for service in ("dynamodb", "events", "pinpoint-sms-voice-v2", "s3", "sesv2", "sqs", "ssm", "sts"):
    for region in ("us-east-1", "eu-central-2", "us-gov-west-1", "cn-north-1"):
        meta = session.create_client(service, region).meta
        print(meta.endpoint_url, meta.partition, meta.region_name, meta.config.signature_version)
"""


def test_trimmed_botocore_finds_the_same_endpoints(build):
    environ = os.environ | {"PYTHONPATH": str(build / "CoreLayer/python")}
    trimmed = subprocess.check_output([TOOLS / "ric/bin/python", "-c", ENDPOINTS], env=environ, text=True)
    assert trimmed == subprocess.check_output([sys.executable, "-c", ENDPOINTS], text=True)
    assert "https://email.eu-central-2.amazonaws.com" in trimmed


@pytest.mark.parametrize("event", samples.EVENTS)
def test_built_function_runs_under_awslambdaric_with_only_its_layer(build, new_world, event):
    world, results = samples.prepare(new_world, event), queue.Queue()
    waiting = [(ROOT / f"events/{event}.json").read_text()]

    def runtime_api(request):
        if not request.path.endswith("/next"):
            results.put((request.path.rpartition("/")[2], request.get_data()))
            return Response(status=202)
        headers = {"Aws-Request-Id": "1", "Deadline-Ms": int(world.now.timestamp() + 60) * 1000}
        headers |= {"Invoked-Function-Arn": "arn:aws:lambda:us-east-1:000000008600:function:test"}
        if not waiting:
            return Response(status=500)
        headers = {f"Lambda-Runtime-{name}": value for name, value in headers.items()}
        return Response(waiting.pop(), headers=headers, content_type="application/json")

    with closing(serve_aws(world)) as aws, closing(LoopbackServer(runtime_api)) as api:
        environ = json.loads((ROOT / "events/env.json").read_text())["Parameters"] | {
            "DUEWORK_ENDPOINT_URL": aws.url,
            "AWS_LAMBDA_RUNTIME_API": f"127.0.0.1:{api.port}",
            "AWS_ACCESS_KEY_ID": "testing",
            "AWS_SECRET_ACCESS_KEY": "testing",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "PYTHONPATH": str(build / "CoreLayer/python"),
        }
        command = [TOOLS / "ric/bin/python", "-m", "awslambdaric", "app.handler"]
        with subprocess.Popen(command, cwd=build / f"{event.split('-')[0].title()}Function", env=environ) as process:
            try:
                kind, body = results.get(timeout=60)
            finally:
                process.kill()
    assert kind == "response", body
    samples.check(world, event, json.loads(body))
