import json
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import boto3
import pytest
import urllib3
from moto import mock_aws

from duework import Client
from duework.local import demo, events, resources
from duework.local.receiver import Receiver
from duework.local.sandbox import Sandbox
from duework.local.server import serve_api, serve_aws
from duework.local.stack import LocalStack
from duework_core.runtime.clock import Clock
from duework_core.store import counters
from tests.support import samples
from tests.support.template import ROOT
from tests.support.world import START


def test_demo_tells_both_stories():
    lines = []
    demo.play(lines.append)
    story = "\n".join(lines)
    assert "3 requests arrived, for 2 business events." in story
    assert "17:00 CEST  15:00 UTC" in story and "17:00 CET   16:00 UTC" in story


def test_clock_and_outbox_routes(duework_sandbox):
    def advance(**body):
        return urllib3.request("POST", f"{duework_sandbox.url}/dev/clock", json=body)

    def outbox():
        return urllib3.request("GET", f"{duework_sandbox.url}/dev/outbox").json()["items"]

    duework_sandbox.client.put_destination("bus", channel="eventbridge")
    duework_sandbox.client.create_reminder("k", destination="bus", delay_seconds=600)
    assert (advance(advance_seconds=1200, outage=True).json(), outbox()) == ({"now": "2026-10-24T14:20:00Z"}, [])
    advance(advance_seconds=0)
    assert [each["at"] for each in outbox()] == ["2026-10-24T14:20:00Z"]
    assert advance(advance_seconds=-1).status == advance().status == 422


def test_quiet_year_runs_few_ticks_even_with_a_paused_backlog(world, shop):
    world.post("/v1/pause")
    world.remind()
    world.advance(365 * 86400)
    assert world.invocations["reconcile"] < 10
    assert world.get("/v1/status")["last_pass_at"] == "2027-10-24T14:00:00Z"


@pytest.mark.parametrize(
    "headers", [{"Host": "evil.example.com"}, {"Origin": "https://evil.example.com"}, {"Origin": "null"}]
)
def test_foreign_host_or_origin_is_refused(duework_sandbox, headers):
    assert urllib3.request("POST", f"{duework_sandbox.url}/v1/pause", headers=headers).status == 403
    assert not duework_sandbox.client.status().paused


def test_body_is_json_whatever_curl_calls_it(duework_sandbox):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    url = f"{duework_sandbox.url}/v1/destinations/bus"
    assert urllib3.request("PUT", url, body='{"channel": "eventbridge"}', headers=form).status == 201


def test_it_opens_no_connection_whatever_aws_settings_are_present(new_world, monkeypatch):
    def refuse(*args):
        raise AssertionError("a socket was opened")

    for name in ("PROFILE", "DEFAULT_PROFILE", "ENDPOINT_URL", "ENDPOINT_URL_S3", "DEFAULT_REGION"):
        monkeypatch.setenv(f"AWS_{name}", "production")
    monkeypatch.setenv("AWS_DEFAULTS_MODE", "auto")
    monkeypatch.setattr(socket.socket, "connect", refuse)
    world = new_world()
    world.webhook()
    world.remind()
    world.advance(8 * 86400)
    assert (len(world.items("/v1/archive", key="k")), world.errors()) == (1, [])


def test_it_runs_beside_a_users_own_moto():
    with mock_aws(), Sandbox() as sandbox:
        receiver = sandbox.webhook("shop", rate_per_second=1)
        sandbox.client.create_reminder("k", destination="shop", delay_seconds=0)
        sandbox.advance(0)
        assert (len(receiver.events), boto3.client("dynamodb").list_tables()["TableNames"]) == (1, [])


def test_second_stack_in_one_process_is_refused(duework_sandbox):
    with pytest.raises(RuntimeError, match="already running"):
        Sandbox()


def test_conditional_writes_are_atomic_across_threads(world, shop):
    permits = counters.Permits("shop", rate=50, second=1)
    with ThreadPoolExecutor(16) as pool:
        assert sum(pool.map(lambda _: permits.take(1) > 0, range(150))) == 50


def test_only_a_markers_removal_by_ttl_passes_the_stream_filter():
    record = events.ttl_removal("reminder#1", "purge#main", 1, START)
    by_hand = {name: value for name, value in record.items() if name != "userIdentity"}
    candidates = [record, by_hand, events.ttl_removal("reminder#1", "main", 1, START)]
    assert [events.passes_filter(resources.STREAM_FILTER, each) for each in candidates] == [True, False, False]


def test_on_real_time_work_runs_in_threads_by_itself():
    arrived = threading.Semaphore(0)
    with LocalStack(Clock()) as stack, closing(serve_api(stack)) as api, closing(Receiver(stack.clock.now)) as receiver:
        client, receiver.on_delivery = Client(api.url), lambda delivery: arrived.release()
        client.put_destination("shop", url=receiver.url, secret=receiver.secret)
        client.create_reminders({"key": f"k{n}", "destination": "shop", "delay_seconds": 0} for n in range(15))
        assert all(arrived.acquire(timeout=30) for _ in range(15))
        assert urllib3.request("POST", f"{api.url}/dev/clock", json={"advance_seconds": 1}).status == 409
    assert len(receiver.deliveries) == len(receiver.events) == 15


@pytest.mark.parametrize("event", samples.EVENTS)
def test_sample_event_runs_through_its_function_in_another_process(new_world, event):
    world = samples.prepare(new_world, event)
    with closing(serve_aws(world)) as aws:
        command = [sys.executable, ROOT / "scripts/invoke.py", event, "--endpoint", aws.url]
        output = subprocess.run(command, capture_output=True, check=True, text=True).stdout
    samples.check(world, event, json.loads(output.splitlines()[-1]))


def test_provider_answers_can_be_scripted_over_http(duework_sandbox):
    client, url = duework_sandbox.client, f"{duework_sandbox.url}/dev/answers"
    client.put_destination("mail", channel="email", sender="desk@example.com")
    for outcome in ("throttled", "retryable", "permanent"):
        assert urllib3.request("POST", url, json={"recipient": "a@example.com", "outcome": outcome}).status == 200
    assert urllib3.request("POST", url, json={"recipient": "a@example.com", "outcome": "lost"}).status == 422
    client.create_reminder("k", destination="mail", delay_seconds=0, recipient="a@example.com", message={"text": "Hi"})
    duework_sandbox.advance(60)
    assert [each.outcome for each in client.get_reminder("k").attempts] == ["throttled", "retryable", "permanent"]
