"""`sam deploy` of the real template to ministack."""

import json
from contextlib import closing
from datetime import UTC, datetime, timedelta
from unittest import mock

import pytest
import urllib3
from typer.testing import CliRunner

from duework import Forbidden
from duework.cli import app
from duework.local import events
from duework.local.receiver import Receiver
from duework.transport import url_of_stack
from tests.deploy import restoring
from tests.deploy.stacks import NAME, eventually


def test_real_template_deploys_and_does_its_work(stack, build):
    stack.deploy(build)
    aws, url, ids, outputs = stack.aws, stack.url, stack.ids, stack.outputs
    assert url_of_stack(NAME, aws) == outputs["ApiUrl"]
    operator, producer = stack.client("operator"), stack.client("producer")

    # IAM guards the routes.
    assert urllib3.request("GET", f"{url}/v1/status").status == 403
    with pytest.raises(Forbidden):
        producer.pause_all()

    with closing(Receiver(lambda: datetime.now(UTC))) as receiver:
        operator.put_destination("shop", url=receiver.url, secret=receiver.secret)
        receiver.lose_response()
        now = datetime.now(UTC)
        producer.create_reminder("soon", destination="shop", delay_seconds=1, payload={"dock": 7})
        # Beyond the look-ahead, and alone in its shard, so only the schedule can bring it on.
        operator.put_destination("quiet", url=receiver.url, secret=receiver.secret)
        producer.create_reminder("by the tick", destination="quiet", delay_seconds=155)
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

        stack.deploy(build, overrides="AllowedLatenessSeconds=180")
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

    # A second stack in the same region, which takes over from the first.
    stack.deploy(build, "--config-env", "prod", "--no-confirm-changeset")
    assert url_of_stack("duework-prod", aws) != outputs["ApiUrl"]
    stack.find("duework-prod")
    restoring.rehearse(stack, operator, outputs, ids, receiver.secret)
