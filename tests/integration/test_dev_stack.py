"""`duework dev`: its folder, its token, its reset, and its port for AWS."""

import re
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress

import boto3
import pytest
import urllib3
from botocore.exceptions import ClientError
from typer.testing import CliRunner

from duework import Client, Forbidden, Unavailable
from duework.cli import app
from duework.local import resources
from duework.local.disk import FILE, Disk, UnusableFolder
from duework.local.server import serve_api, serve_aws
from duework.local.stack import LocalStack
from duework_core.channels import addresses
from duework_core.runtime.clock import Clock
from tests.formats.record import SECRET
from tests.integration.test_channels import verifies
from tests.support.template import ROOT
from tests.support.world import Endpoint, World, writes_state

CLOCK = ("--clock", "2026-10-24T14:00:00Z")


@contextmanager
def dev(*options):
    command = [sys.executable, "-m", "duework", "dev", "--port", "0", *map(str, options)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process, ThreadPoolExecutor(1) as reader:
        try:
            url = re.search(r"http://\S+", process.stdout.readline())[0]
            assert "for development only" in process.stdout.readline()
            reader.submit(process.stdout.read)
            yield process, url
        finally:
            process.kill()


def test_killed_among_many_creates_it_sends_all_that_it_acknowledged(tmp_path):
    acknowledged = []
    with dev("--data", tmp_path, *CLOCK) as (process, url):
        client = Client(url, retries=0)
        client.put_destination("bus", channel="eventbridge")

        def create(n):
            with suppress(Unavailable):
                acknowledged.append(client.create_reminder(f"k{n}", destination="bus", delay_seconds=5 * n).key)
            if len(acknowledged) >= 40:
                process.kill()

        second = CliRunner().invoke(app, ["dev", "--port", "0", "--data", str(tmp_path)])
        assert (second.exit_code, "Another duework dev is using" in second.output) == (2, True)
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(create, range(80)))
    with dev("--data", tmp_path, *CLOCK) as (_, url):
        urllib3.request("POST", f"{url}/dev/clock", json={"advance_seconds": 900}, timeout=60)
        sent = [each["detail"]["data"]["key"] for each in urllib3.request("GET", f"{url}/dev/outbox").json()["items"]]
    assert 40 <= len(acknowledged) < 80 and set(acknowledged) <= set(sent) and len(sent) == len(set(sent))


def test_folder_keeps_its_clock_messages_script_and_stream(tmp_path):
    with closing(sqlite3.connect(tmp_path / FILE)) as db:
        db.executescript((ROOT / "tests/formats/folder-1.sql").read_text())
    with World(disk=Disk(tmp_path), seed=1) as world:
        shop = world.endpoints["https://shop.example.com/hook"] = Endpoint()
        assert (world.now.month, len(world.emulator.outbox)) == (11, 2)
        world.advance(6)
        assert shop.keys == ["queued"] and verifies(SECRET, shop.requests[0])
        world.advance(600)
        assert (shop.keys[1:], world.reminder("scripted")["state"]) == (["timer/t/1/due"], "failed")
        assert [len(world.items("/v1/archive", key=key)) for key in ("archived", "marked")] == [1, 1]
        assert world.errors() == []
    with closing(Disk(tmp_path)) as disk:
        assert [list(disk.read(kind)) for kind in ("message", "removal", "script")] == [[], [], []]


def test_folder_that_cannot_be_used_is_refused_and_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / FILE)) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(UnusableFolder, match="later release"):
        Disk(tmp_path)
    (tmp_path / FILE).write_text("a shopping list" * 100)
    for folder in (tmp_path, tmp_path / FILE):
        with pytest.raises(UnusableFolder, match="cannot be used"):
            Disk(folder)
    assert (tmp_path / FILE).read_text() == "a shopping list" * 100


def test_folder_keeps_its_data_out_of_git(tmp_path):
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    with closing(Disk(tmp_path / "data")):
        seen = subprocess.check_output(["git", "ls-files", "--others", "--exclude-standard"], cwd=tmp_path, text=True)
    assert seen.split() == ["data/.gitignore"]


def test_folder_keeps_a_gitignore_of_its_own(tmp_path):
    (tmp_path / ".gitignore").write_text("mine")
    Disk(tmp_path).close()
    assert (tmp_path / ".gitignore").read_text() == "mine"


def fill(disk):
    """Leave SQLite no new pages, which it reports as it does a full disk. Small changes still fit."""
    disk._db.execute("PRAGMA max_page_count = 1")


def make_room(disk):
    disk._db.executescript("PRAGMA max_page_count = 1000000; PRAGMA query_only = OFF")


def refusal(api, method, path, **body):
    reply = urllib3.request(method, api.url + path, json=body or None, retries=False)
    assert (reply.status, reply.json()["code"]) == (503, "unavailable")
    return reply.json()["detail"]


def test_disk_that_fills_during_a_create_shows_nothing_unsaved_and_loses_nothing(tmp_path):
    large = {"destination": "bus", "delay_seconds": 60, "payload": {"text": "x" * 7000}}
    with World(disk=(disk := Disk(tmp_path))) as world, closing(serve_api(world)) as api:
        world.expected.add("UnusableFolder")
        client, began_at = Client(api.url, retries=0), world.now
        client.put_destination("bus", channel="eventbridge")
        client.create_reminder("before", destination="bus", delay_seconds=60)
        fill(disk)
        for detail in (
            refusal(api, "POST", "/v1/reminders", key="during", **large),
            refusal(api, "GET", "/v1/reminders"),
            refusal(api, "POST", "/dev/clock", advance_seconds=60),
        ):
            assert detail.startswith(f"{tmp_path} cannot be written: database or disk is full.")
        assert world.now == began_at
        make_room(disk)
        client.create_reminder("during", **large)
    with World(disk=Disk(tmp_path)) as world:
        world.advance(300)
        assert sorted(each["detail"]["data"]["key"] for each in world.emulator.outbox) == ["before", "during"]


def test_request_to_a_disk_that_takes_no_write_leaves_no_trace(tmp_path):
    with World(disk=(disk := Disk(tmp_path))) as world, closing(serve_api(world)) as api:
        world.webhook()
        disk._db.execute("PRAGMA query_only = ON")
        assert "readonly" in refusal(api, "POST", "/v1/reminders", key="k", destination="shop", delay_seconds=0)
        assert "readonly" in refusal(api, "POST", "/dev/reset")
        make_room(disk)
        assert (len(world.items("/v1/destinations")), world.items("/v1/reminders")) == (1, [])


def test_disk_that_fills_under_a_worker_stops_the_clock_and_sends_nothing_unsaved(tmp_path):
    with World(disk=(disk := Disk(tmp_path))) as world, closing(serve_api(world)) as api:
        world.expected.add("UnusableFolder")
        shop = world.webhook()
        world.remind("k", 30)
        world.before(writes_state("sending"), lambda call: disk._db.execute("PRAGMA query_only = ON"))
        assert str(tmp_path) in refusal(api, "POST", "/dev/clock", advance_seconds=3600)
        assert (shop.keys, round(world.seconds_since_start(world.now))) == ([], 30)
        make_room(disk)
        world.advance(600)
        assert (shop.keys, world.reminder()["state"]) == (["k"], "delivered")


def test_on_real_time_work_goes_on_by_itself_once_there_is_room(tmp_path, monkeypatch):
    monkeypatch.setattr("duework.local.stack.FULL_DISK_RETRY_SECONDS", 0.01)
    disk, refused, ticked = Disk(tmp_path), threading.Event(), threading.Event()
    disk._db.execute("PRAGMA query_only = ON")
    with pytest.raises(UnusableFolder):
        disk.write([("script", "pat@example.com", ["permanent"])])

    def write(changes, original=disk.write):
        try:
            original(changes)
        except UnusableFolder:
            refused.set()
            raise

    monkeypatch.setattr(disk, "write", write)
    with LocalStack(Clock(), disk=disk, on_line=lambda line: "OldestDueAge" in line and ticked.set()) as stack:
        assert refused.wait(30) and not ticked.is_set()
        with stack.emulator.lock:
            make_room(disk)
        assert ticked.wait(30)


def test_reset_empties_memory_and_folder_though_a_worker_is_waiting(tmp_path):
    with World(disk=Disk(tmp_path)) as world, closing(serve_api(world)) as api:
        shop = world.webhook()
        world.remind("old", 0.9)
        world.advance(0.5)
        assert urllib3.request("POST", f"{api.url}/dev/reset").status == 200
        assert world.items("/v1/destinations") == world.items("/v1/reminders") == []
        world.webhook(secret=SECRET)
        world.remind("new", 1)
        world.advance(10)
        assert shop.keys == ["new"] and verifies(SECRET, shop.requests[0])
    with World(disk=Disk(tmp_path)) as world:
        assert [each["key"] for each in world.items("/v1/reminders")] == ["new"]


def test_token_guards_all_but_the_consoles_files_under_any_name(world):
    with closing(serve_api(world, token="the-token")) as api:

        def status(method, path, **headers):
            return urllib3.request(method, api.url + path, headers={"Host": "duework:8600", **headers}).status

        token = {"X-Duework-Token": "the-token"}
        assert [status("GET", path) for path in ("/", "/v1/status", "/dev/outbox")] == [200, 403, 403]
        assert (status("POST", "/dev/reset"), status("GET", "/v1/status", **token)) == (403, 200)
        assert status("GET", "/v1/status", Origin="http://elsewhere.example", **token) == 403
        assert Client(api.url, token="the-token").status().paused is False
        with pytest.raises(Forbidden, match="needs its token"):
            Client(api.url, token="another").status()


def test_host_needs_a_token_and_lets_webhooks_reach_containers():
    refused = CliRunner().invoke(app, ["dev", "--host", "127.0.0.2"])
    assert (refused.exit_code, "needs --token" in refused.output) == (2, True)
    with dev("--host", "127.0.0.2", "--token", "the-token", *CLOCK) as (_, url):
        assert Client(url, token="the-token").put_destination("app", url="http://app:3000/hook").secret
    judged = ("172.18.0.3", "169.254.169.254", "93.184.216.34")
    allowed = [addresses.is_allowed(each, tls=False, private_ranges=resources.CONTAINER_RANGES) for each in judged]
    assert allowed == [True, False, False]


def test_aws_port_answers_a_call_or_refuses_it_clearly(world):
    with closing(serve_aws(world)) as aws:

        def call(service, operation, **arguments):
            return getattr(boto3.client(service, endpoint_url=aws.url), operation)(**arguments)

        assert world.settings.event_bus in str(call("events", "list_event_buses")["EventBuses"])
        assert world.settings.table in call("dynamodb", "list_tables")["TableNames"]
        # A tick deletes its wake notes in a batch, and its sweep is a filtered scan.
        rows = [{"pk": {"S": name}, "sk": {"S": "main"}} for name in ("a", "b")]
        writes = {world.settings.table: [{"PutRequest": {"Item": row}} for row in rows]}
        call("dynamodb", "batch_write_item", RequestItems=writes)
        only_b = {"FilterExpression": "pk = :b", "ExpressionAttributeValues": {":b": {"S": "b"}}}
        assert call("dynamodb", "scan", TableName=world.settings.table, **only_b)["Items"] == rows[1:]
        for service, operation, arguments in (
            ("sqs", "list_queues", {}),
            ("sqs", "receive_message", {"QueueUrl": "http://127.0.0.1:0/other"}),
            ("dynamodb", "delete_table", {"TableName": world.settings.table}),
            ("dynamodb", "query", {"TableName": world.settings.table, "KeyConditionExpression": "pk = :b", **only_b}),
            ("sns", "create_topic", {"Name": "t"}),
            ("sts", "get_caller_identity", {}),
            ("s3", "delete_bucket", {"Bucket": world.settings.archive_bucket}),
            ("sesv2", "create_email_identity", {"EmailIdentity": "example.com"}),
        ):
            with pytest.raises(ClientError, match="does not emulate"):
                call(service, operation, **arguments)
