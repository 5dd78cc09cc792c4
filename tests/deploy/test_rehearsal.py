"""`sam deploy` of the real template to ministack, with IAM enforced. Its clock is real, so this test waits."""

import json
import os
import signal
import socket
import subprocess
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from unittest import mock

import boto3
import pytest
import urllib3
from samtranslator.yaml_helper import yaml_parse
from typer.testing import CliRunner

from duework import Client, Forbidden
from duework.cli import app
from duework.local import events
from duework.local.receiver import Receiver
from duework.transport import url_of_stack
from tests.deploy.conftest import TOOLS
from tests.support.template import ROOT, listed

STACK = "duework-dev"


def eventually(check, seconds):
    ends = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < ends, "it did not happen in time"
        time.sleep(0.5)
    return result


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def endpoint(tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    monkeypatch.setenv("AWS_ENDPOINT_URL", url)
    environ = os.environ | {
        "GATEWAY_PORT": str(port),
        "BIND_HOST": "127.0.0.1",
        "AUTH": "true",
        "TMPDIR": str(tmp_path),
    }
    environ |= {"SFTP_ENABLED": "0", "IOT_MTLS_ENABLED": "0", "DOCKER_HOST": f"unix://{tmp_path}/no-docker"}
    with open(tmp_path / "ministack.log", "w") as log:
        command = [TOOLS / "ministack/bin/ministack"]
        server = subprocess.Popen(command, env=environ, cwd=tmp_path, stdout=log, stderr=log, start_new_session=True)
    try:
        eventually(lambda: is_listening(port), 60)
        yield url
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def user_with(policy_arn, name):
    iam = boto3.Session().client("iam")
    iam.create_user(UserName=name)
    iam.attach_user_policy(UserName=name, PolicyArn=policy_arn)
    key = iam.create_access_key(UserName=name)["AccessKey"]
    return boto3.Session(key["AccessKeyId"], key["SecretAccessKey"])


def adapt(built):
    """The three places where ministack differs from AWS so much that the template must give way."""
    template = yaml_parse(built.read_text())
    del template["Resources"]["LeasesAndFailuresAlarm"]  # it refuses metric math
    del template["Resources"]["ArchivePolicy"]  # it speaks plain HTTP, which this policy refuses
    for role in ("ApiRole", "ReconcileRole", "DeliverRole"):
        for statement in template["Resources"][role]["Properties"]["Policies"][0]["PolicyDocument"]["Statement"]:
            if "sqs:SendMessage" in (actions := listed(statement.get("Action"))):  # on AWS, this covers the batch
                statement["Action"] = [*actions, "sqs:SendMessageBatch"]
    built.write_text(json.dumps(template))


def test_real_template_deploys_and_does_its_work(sam, build, endpoint):
    def deploy(*arguments, overrides=""):
        overrides += " PrivateRanges=127.0.0.0/8"
        files = ("--template-file", build / "template.yaml", "--config-file", ROOT / "samconfig.toml")
        sam("deploy", *files, "--parameter-overrides", overrides, *arguments, AWS_ENDPOINT_URL=endpoint)
        # CloudFormation turns a Number parameter into a number. ministack leaves it text, and trips on it.
        functions = aws.client("lambda")
        for mapping in functions.list_event_source_mappings()["EventSourceMappings"]:
            if workers := mapping.get("ScalingConfig", {}).get("MaximumConcurrency"):
                functions.update_event_source_mapping(
                    UUID=mapping["UUID"], ScalingConfig={"MaximumConcurrency": int(workers)}
                )

    adapt(build / "template.yaml")
    aws = boto3.Session()
    deploy()
    cloudformation = aws.client("cloudformation")
    outputs = {
        each["OutputKey"]: each["OutputValue"]
        for each in cloudformation.describe_stacks(StackName=STACK)["Stacks"][0]["Outputs"]
    }
    resources = cloudformation.describe_stack_resources(StackName=STACK)["StackResources"]
    ids = {each["LogicalResourceId"]: each["PhysicalResourceId"] for each in resources}
    assert url_of_stack(STACK, aws) == outputs["ApiUrl"]
    url = f"{endpoint}/_aws/execute-api/{ids['Api']}/$default"  # ministack's form of it that needs no DNS
    operator = Client(url, session=user_with(outputs["OperatorPolicyArn"], "operator"))
    producer = Client(url, session=user_with(outputs["ProducerPolicyArn"], "producer"))

    # IAM guards the routes.
    assert urllib3.request("GET", f"{url}/v1/status").status == 403
    with pytest.raises(Forbidden):
        producer.pause()

    with closing(Receiver(lambda: datetime.now(UTC))) as receiver:
        operator.put_destination("shop", url=receiver.url, secret=receiver.secret)
        receiver.lose_response()
        now = datetime.now(UTC)
        producer.create_reminder("soon", destination="shop", delay_seconds=1, payload={"dock": 7})
        # Beyond the look-ahead, so only the schedule can bring it on.
        producer.create_reminder("by the tick", destination="shop", delay_seconds=152)
        producer.create_reservation("8472", destination="shop", hold_seconds=25, remind_before_seconds=[20])
        first_at = (now + timedelta(seconds=15)).replace(microsecond=0)
        producer.put_rule("daily", destination="shop", schedule={"every_seconds": 86400, "starts_at": first_at})
        eventually(lambda: len(receiver.events) == 4, 90)
        types = sorted(event["type"] for event in receiver.events)
        assert types == ["reminder.due", "reminder.due", "reservation.expired", "reservation.expiring"]
        eventually(lambda: producer.get_reminder("by the tick").state == "queued", 130)
        assert operator.status().last_pass_at is not None

        # ministack's TTL emits no stream record, so the row is aged and the purge is given one.
        pk = f"reminder#{producer.get_reminder('soon').id}"
        aws.client("dynamodb").update_item(
            TableName=outputs["TableName"],
            Key={"pk": {"S": pk}, "sk": {"S": "main"}},
            UpdateExpression="SET ea = ea - :days",
            ExpressionAttributeValues={":days": {"N": str(8 * 86_400_000)}},
        )
        payload = json.dumps({"Records": [events.ttl_removal(pk, "purge#main", 1, now)]})
        reply = aws.client("lambda").invoke(FunctionName=ids["PurgeFunction"], Payload=payload)
        assert json.load(reply["Payload"]) == {"batchItemFailures": []}
        assert [line["state"] for line in operator.search_archive(key="soon")] == ["delivered"]

        deploy(overrides="AllowedLatenessSeconds=180")
        assert operator.status().allowed_lateness_seconds == 180
        assert producer.get_reservation("8472").state == "expired"
        assert list(operator.list_audit())[-1].actor.endswith("user/operator")
        with mock.patch("duework.cli.command.Client", return_value=operator):  # loopback is otherwise unsigned
            smoke = CliRunner().invoke(app, ["smoke", "--url", url])
        assert smoke.exit_code == 0, smoke.output
        eventually(lambda: producer.get_reminder("by the tick").state == "delivered", 180)

    # With a right taken from its role, the function fails: so the roles were in force all along.
    aws.client("iam").delete_role_policy(RoleName=ids["PurgeRole"], PolicyName="purge")
    reply = aws.client("lambda").invoke(FunctionName=ids["PurgeFunction"], Payload=payload)
    assert json.load(reply["Payload"])["batchItemFailures"]

    # A second stack in the same region.
    deploy("--config-env", "prod", "--no-confirm-changeset")
    assert url_of_stack("duework-prod", aws) != outputs["ApiUrl"]
