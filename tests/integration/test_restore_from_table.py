"""`duework restore copy --from-table`, against moto on loopback. The world is the new stack."""

import re
from contextlib import closing
from datetime import datetime
from functools import cache
from types import SimpleNamespace

import boto3
import pytest
from botocore.loaders import create_loader
from typer.testing import CliRunner
from werkzeug import Response

from duework.cli import app
from duework.local import resources
from duework.local.emulator import Call
from duework.loopback import LoopbackServer, target_of
from duework.restore import storage
from duework.restore.rows import is_rebuilt
from duework_core.domain.times import after, stamp
from duework_core.store.restores import erasure_id
from tests.formats.record import SECRET
from tests.integration.test_channels import verifies
from tests.integration.test_stored_format import SNAPSHOTS, endpoints
from tests.support.restores import finish
from tests.support.world import Endpoint, aws_error

ONE_LOADER = cache(create_loader)  # or each command parses AWS's service models again
NEW = f"--stack {resources.STACK}"
ARN = f"arn:aws:cloudformation:{resources.REGION}:{resources.ACCOUNT}:stack/"
BY_ARN = f"--from-stack {ARN}old/id --stack {ARN}{resources.STACK}/id"
GONE = f"--secrets-path /duework/old --erasures-bucket old-archive {NEW}"


class Account:
    """An old stack's backup, secrets and bucket, beside the world's own. Only CloudFormation is a stand-in."""

    def __init__(self, world):
        self.world, self.refused, self.status = world, None, "ACTIVE"
        own = {"TableName": world.settings.table, "ArchiveBucket": world.settings.archive_bucket, "Version": "2.0.0"}
        self.stacks = {resources.STACK: own, "old": {"ArchiveBucket": "old-archive"}}

    def respond(self, request):
        service = re.search(r"/(\w+)/aws4_request", request.headers["Authorization"])[1]
        if service == "cloudformation":
            return self._describe_stack(request.form["StackName"].removeprefix(ARN).removesuffix("/id"))
        headers = {name.lower(): value for name, value in request.headers}
        call, emulator = Call(service, request.method, target_of(request), headers, request.data), self.world.emulator
        with emulator.lock:
            is_for_rows = call.operation in ("GetItem", "PutItem")  # these keep the world's own indexes
            status, headers, body = emulator.answer(call) if is_for_rows else emulator._ask_moto(call)
        if call.operation == self.refused:
            status, headers, body = aws_error("AccessDeniedException")
        if call.operation == "DescribeTable":
            body = body.replace(b"ACTIVE", self.status.encode())
        return Response(body, status, content_type=headers.get("Content-Type"))

    def _describe_stack(self, name):
        if name not in self.stacks:
            return Response("<ErrorResponse><Error><Code>ValidationError</Code></Error></ErrorResponse>", 400)
        outputs = "".join(
            f"<member><OutputKey>{key}</OutputKey><OutputValue>{value}</OutputValue></member>"
            for key, value in (self.stacks[name] | {"ApiUrl": resources.NOWHERE}).items()
        )
        stacks = f"<Stacks><member><Outputs>{outputs}</Outputs></member></Stacks>"
        return Response(f"<Response><DescribeStacksResult>{stacks}</DescribeStacksResult></Response>")

    def load(self, snapshot):
        aws = boto3.Session()
        aws.client("dynamodb").create_table(TableName="backup", **resources.TABLE)
        self.rows = [item for table, item in snapshot["items"] if table == resources.STACK]
        for item in self.rows:
            self.world.emulator.dynamo.answer("PutItem", {"TableName": "backup", "Item": item})
        for name, value in snapshot["secrets"]:
            aws.client("ssm").put_parameter(Name=name.replace(resources.STACK, "old"), Value=value, Type="SecureString")
        self.world.emulator.backend("s3").create_bucket("old-archive", resources.REGION)

    def copy(self, flags, code=0):
        result = CliRunner().invoke(app, f"restore copy {flags}", catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result.output


@pytest.fixture
def account(request, new_world, monkeypatch):
    snapshot = SNAPSHOTS[getattr(request, "param", "v1")]
    account = Account(world := new_world(start=after(datetime.fromisoformat(*snapshot["now"]), 700), seed=1))
    monkeypatch.setattr("duework.cli.restore.datetime", SimpleNamespace(now=lambda zone: world.now))
    monkeypatch.setattr("botocore.session.create_loader", ONE_LOADER)
    with closing(LoopbackServer(account.respond)) as server:
        monkeypatch.setenv("AWS_ENDPOINT_URL", server.url)
        account.load(snapshot)
        yield account


@pytest.mark.parametrize(
    ("account", "stacks"), [("v1", BY_ARN), ("v2", GONE), ("v3", GONE)], indirect=["account"], ids=["v1", "v2", "v3"]
)
def test_rows_of_each_release_are_restored_and_carry_on(account, stacks, monkeypatch):
    world = account.world
    world.endpoints = endpoints()
    shop = world.endpoints["https://shop.example.com/hook"]
    line = f"erasures/{erasure_id('subject', 'backed off')}/{world.now.timestamp() * 1000:.0f}"
    world.emulator.backend("s3").put_object("old-archive", line, b"")
    monkeypatch.setattr(storage, "PAGE_ROWS", 40)
    world.advance(1)  # its first tick does not make a stack a used one

    assert f"{len(account.rows)} rows read" in account.copy(f"--from-table backup {stacks}")
    for row in account.rows:
        assert is_rebuilt(row) or world.stored(row["pk"]["S"], row["sk"]["S"]), row
    world.advance(120)
    assert (shop.keys, world.emulator.outbox, line in world.archive()) == ([], [], True)

    actions = finish(world)
    assert [actions[key] for key in ("sending", "queued", "pending", "claimed")] == [*["resend"] * 3, "expire"]
    world.advance(3600)
    assert sorted(key.split("/")[0] for key in shop.keys) == [
        *("active", "ended", "pending", "queued", "reservation-claimed-expiry"),
        *("reservation-held-expiry", "reservation-held-reminder", "sending", "sent, not finished"),
    ]
    assert all(verifies(SECRET, request) for request in shop.requests)
    assert (world.reminder("pending")["payload"], world.errors()) == ({"long": "x" * 1100}, [])


def test_each_mistake_is_named_before_anything_is_written(account):
    world, right = account.world, f"--from-table backup --from-stack old {NEW}"
    mistakes = {
        f"--from-table misspelt --from-stack old {NEW}": "There is no table misspelt in us-east-1.",
        f"--from-table {world.settings.idempotency_table} --from-stack old {NEW}": "has other keys",
        f"--from-table backup {NEW}": "Give --from-stack, or",
        f"--from-table backup --from-stack gone {NEW}": "If it is gone, give --secrets-path and --erasures-bucket",
        f"--from-table backup --from-stack {resources.STACK} {NEW}": "is the new stack",
        "--from-table backup --from-stack old --stack old": "runs a release that cannot hold work back",
        f"{right} --erasures-bucket misspelt": "There is no bucket misspelt.",
        f"{right} --ran-until {stamp(after(world.now, 1))}": "--ran-until is later than now",
        f"{right} --ran-until yesterday": "--ran-until ",
    }
    for flags, cause in mistakes.items():
        assert cause in account.copy(flags, code=2)
    account.status = "CREATING"
    assert "still restoring backup" in account.copy(right, code=2)
    account.status, account.refused = "ACTIVE", "Scan"
    assert "AccessDeniedException" in account.copy(right, code=2)
    assert world.emulator.rows() == []

    account.refused = None
    world.put("/v1/pools/dock", capacity=1)
    assert "has been used" in account.copy(right, code=2)


def test_secrets_that_a_misspelt_path_left_behind_come_with_a_second_run(account):
    flags = f"--from-table backup {GONE}"
    assert "there are no secrets under /duework/misspelt" in account.copy(f"{flags} --secrets-path /duework/misspelt")
    account.copy(flags)
    shop = account.world.endpoints["https://shop.example.com/hook"] = Endpoint()
    finish(account.world)
    account.world.advance(5)
    assert verifies(SECRET, shop.requests[0])
