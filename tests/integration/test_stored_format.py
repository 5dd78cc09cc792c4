"""Today's code opens what each release stored, and carries its work on."""

import gzip
import json
from datetime import datetime

import pytest

from duework_core.domain import states
from tests.formats.record import SECRET
from tests.integration.test_channels import verifies
from tests.support.contract import has_all_of
from tests.support.template import ROOT
from tests.support.world import Endpoint

WEBHOOKS = ("shop", "careful", "desk", "down", "acme")
SNAPSHOTS = {path.stem: json.loads(path.read_text()) for path in sorted((ROOT / "tests/formats").glob("v*.json"))}


@pytest.fixture(params=SNAPSHOTS)
def snapshot(request):
    return SNAPSHOTS[request.param]


@pytest.fixture
def world(new_world, snapshot):
    return opened(new_world, snapshot)


def endpoints():
    return {f"https://{name}.example.com/hook": Endpoint() for name in WEBHOOKS}


def opened(new_world, snapshot):
    world = new_world(start=datetime.fromisoformat(*snapshot["now"]), seed=1)
    aws = world.runtime.aws
    for table, item in snapshot["items"]:
        aws.client("dynamodb").put_item(TableName=table, Item=item)
    for name, value in snapshot["secrets"]:
        aws.client("ssm").put_parameter(Name=name, Value=value, Type="SecureString")
    for name, text in snapshot["archive"]:
        aws.client("s3").put_object(Bucket=world.settings.archive_bucket, Key=name, Body=gzip.compress(text.encode()))
    for url, body, visible_at in snapshot["messages"]:
        world.emulator.queues[url].send(body, datetime.fromisoformat(visible_at))
    world.endpoints = endpoints()
    return world


def test_snapshot_has_every_state(snapshot):
    stored = {item["s"]["S"] for _, item in snapshot["items"] if "s" in item}
    owners = ("held", "confirmed", "expired", "active", "paused", "ended", "deleted")
    later = {"set", "done", "released"}  # which format 1 lacks
    assert stored - later == {*states.UNRESOLVED, *states.RESOLVED, *owners}


def test_everything_reads_as_it_did(world, snapshot):
    today = {family: world.items(f"/v1/{family}") for family in dict(snapshot["views"])}
    for family, view in snapshot["views"]:
        words = ("why", "description", "actions")  # they may improve
        view = {name: value for name, value in view.items() if name not in words}
        assert any(has_all_of(view, item) for item in today[family]), view


def test_old_requests_are_still_recognised(world, snapshot):
    assert {world.post("/v1/reminders", **request).status for request in snapshot["requests"]} == {200}


def test_old_secret_signs_until_a_day_after_it_is_rotated(world):
    def signatures(key):
        world.remind(key)
        world.advance(400)
        [request] = (each for each in world.endpoints["https://shop.example.com/hook"].requests if each.key == key)
        return [verifies(secret, request) for secret in (SECRET, new)]

    new = world.post("/v1/destinations/shop/rotate-secret")["secret"]
    assert signatures("soon") == [True, True]
    world.advance(86400)
    assert signatures("later") == [False, True]


def test_work_carries_on(world):
    assert world.post("/v1/reminders/retry", key="failed").status == 200
    world.advance(3600)
    shop, careful, *_ = world.endpoints.values()
    assert sorted(key.split("/")[0] for key in shop.keys) == [
        *("active", "backed off", "ended", "failed", "pending", "queued"),
        *("reservation-claimed-expiry", "reservation-held-expiry", "reservation-held-reminder", "sending"),
    ]
    assert (world.reminder("sent, not finished")["state"], careful.keys) == ("delivered", [])
    world.call("DELETE", "/v1/rules/active")
    world.advance(8 * 86400)
    assert [line["state"] for line in world.items("/v1/archive", key="delivered")] == ["delivered"]
    assert world.errors() == []


@pytest.mark.parametrize("snapshot", ["v2", "v3"], indirect=True)
def test_work_of_format_2_carries_on(world):
    customer = world.endpoints["https://customer.example.com/hook"] = Endpoint()
    world.remind("signed", destination="customer")
    world.advance(3600)
    on_the_bus = sorted(each["type"] for each in world.emulator.outbox if each["channel"] == "eventbridge")
    assert on_the_bus == ["reminder.due", "reservation.expired", "timer.due"]
    assert (world.get("/v1/pools/seats")["available"], world.reminder("bounced")["receipt"]["status"]) == (5, "bounced")
    assert verifies(SECRET, *customer.requests) and customer.requests[0].headers["X-Api-Key"] == "example"


@pytest.mark.parametrize("snapshot", ["v1"], indirect=True)
def test_rows_of_the_first_release_are_counted_once_and_purged(world, snapshot):
    world.advance(3600, outage=True)
    rows = [row for row in world.emulator.rows() if row.get("ok") == "shop#0#open"]
    due = [row for row in rows if int(row["oa"]) <= world.now.timestamp() * 1000]
    [shop] = (each for each in world.get("/v1/status")["destinations"] if each["name"] == "shop")
    assert shop["backlog"] == len(due) > 3
    assert shop["oldest_due_age_seconds"] == world.now.timestamp() - min(int(row["oa"]) for row in due) / 1000
    assert len(world.items("/v1/reminders", state="open", destination="shop", limit=2)) == len(rows)
    world.call("DELETE", "/v1/rules/active")
    world.advance(8 * 86400)
    assert all("ttl" in world.row(pk=row["pk"]) for row in rows)
