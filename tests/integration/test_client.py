import json
import pickle
import subprocess
import sys
from contextlib import closing
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

import boto3
import pytest
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from werkzeug import Response

import duework
from duework.loopback import LoopbackServer, problem, target_of

PAGE = Response('{"items": [], "next_cursor": null}', content_type="application/json")


def pages(*bodies):
    """Return replies that follow one another as the pages of one list."""
    cursors = [*["more"] * (len(bodies) - 1), None]
    whole = [{"items": [], "next_cursor": cursor} | body for body, cursor in zip(bodies, cursors, strict=True)]
    return [Response(json.dumps(body), content_type="application/json") for body in whole]


@pytest.fixture
def scripted(monkeypatch):
    """A server that gives these replies in turn, and the requests that it got."""
    monkeypatch.setattr("urllib3.util.retry.Retry.sleep", lambda *args: None)
    replies, requests = [], []

    def respond(request):
        requests.append((target_of(request), dict(request.headers), request.get_data()))
        return replies.pop(0)

    with closing(LoopbackServer(respond)) as server:
        yield server.url, replies, requests


def test_client_returns_typed_records_and_pages_by_itself(duework_sandbox):
    client, receiver = duework_sandbox.client, duework_sandbox.webhook("shop")
    due_at = duework_sandbox.now + timedelta(minutes=10)
    reminder = client.create_reminder("a, b", destination="shop", due_at=due_at, payload={"n": 1})
    assert isinstance(reminder, duework.Reminder) and reminder.due_at == due_at
    results = client.create_reminders({"key": f"k{n}", "destination": "shop", "delay_seconds": 900} for n in range(101))
    assert {each.status for each in results} == {201} and len(list(client.list_reminders(state="pending"))) == 102
    duework_sandbox.advance(600)
    assert client.get_reminder("a, b") == client.get_reminder(id=reminder.id)
    assert [event["data"]["payload"] for event in receiver.events] == [{"n": 1}]


def test_each_kind_of_problem_has_its_exception(duework_sandbox):
    client = duework_sandbox.client
    duework_sandbox.webhook("shop")
    client.create_reservation("1", destination="shop")
    client.cancel_reservation("1")
    with pytest.raises(duework.Conflict) as refusal:
        client.confirm_reservation("1")
    assert (refusal.value.code, refusal.value.problem["state"]) == ("reservation_not_held", "cancelled")
    with pytest.raises(duework.NotFound):
        client.get_rule("none")
    with pytest.raises(duework.Invalid, match="no UTC offset"):
        client.create_reminder("k", destination="shop", due_at=datetime.fromisoformat("2027-01-01T09:00"))
    with pytest.raises(duework.TooLarge):
        client.create_reminder("k", destination="shop", delay_seconds=0, payload={"a": "x" * 20_000})


def test_receiver_fails_on_cue_and_refuses_a_wrong_signature(duework_sandbox):
    client, receiver = duework_sandbox.client, duework_sandbox.webhook("shop")
    receiver.fail(400, times=9)
    receiver.recover()
    receiver.fail(503)
    receiver.lose_response()
    client.create_reminder("k", destination="shop", delay_seconds=0)
    duework_sandbox.advance(60)
    assert ([each.status for each in receiver.deliveries], len(receiver.events)) == ([503, None, 204], 1)
    client.put_destination("other", url=receiver.url)
    client.create_reminder("unsigned", destination="other", delay_seconds=0)
    duework_sandbox.advance(0)
    assert client.get_reminder("unsigned").attempts[0].reason == "http_401"


@pytest.mark.parametrize("kind", [AssertionError, pytest.fail.Exception])
def test_handler_that_raises_fails_the_test_and_accepts_nothing(duework_sandbox, kind):
    def handler(delivery):
        raise kind("a bug")

    receiver = duework_sandbox.webhook("shop")
    receiver.on_delivery = handler
    duework_sandbox.client.create_reminder("k", destination="shop", delay_seconds=0)
    with pytest.raises(kind, match="a bug"):
        duework_sandbox.advance(1)
    assert ([each.status for each in receiver.deliveries], receiver.events) == ([500], [])
    receiver.on_delivery = None
    duework_sandbox.advance(10)
    assert len(receiver.events) == 1


def test_url_may_end_in_the_version(duework_sandbox):
    assert duework.Client(f"{duework_sandbox.url}/v1/").status().now == duework_sandbox.now


def test_safe_request_is_retried_and_an_unsafe_one_is_not(scripted):
    url, replies, requests = scripted
    replies += [problem(503, "unavailable", "busy"), Response("", 502), PAGE, problem(503, "unavailable", "busy")]
    assert list(duework.Client(url).list_rules()) == []
    with pytest.raises(duework.Unavailable):
        duework.Client(url).rotate_secret("shop")
    assert len(requests) == 4


def test_gateways_own_500_is_retried_only_where_that_is_safe(scripted):
    url, replies, requests = scripted
    throttled = Response('{"message": "Internal server error"}', 500, content_type="application/json")
    replies += [throttled, PAGE, throttled]
    assert list(duework.Client(url).list_rules()) == []
    with pytest.raises(duework.Unavailable):
        duework.Client(url).rotate_secret("shop")
    assert len(requests) == 3


@pytest.mark.parametrize(
    ("fields", "tries"),
    [({"by_seconds": 60}, 1), ({"by_days": 1}, 1), ({"by_seconds": 60, "sequence": 0}, 2), ({"delay_seconds": 60}, 2)],
)
def test_move_by_a_span_is_retried_only_with_a_sequence(scripted, fields, tries):
    url, replies, requests = scripted
    replies += [Response("", 504), Response("", 504)]
    with pytest.raises(duework.Unavailable):
        duework.Client(url, retries=1).move_timer("t", **fields)
    assert len(requests) == tries


def test_batch_of_timers_has_a_result_for_each_in_order(duework_sandbox):
    duework_sandbox.webhook("shop")
    items = [{"name": to, "destination": to, "at": duework_sandbox.now} for to in ("nowhere", "shop")]
    with pytest.raises(duework.BatchError, match="name 'nowhere'") as raised:
        duework_sandbox.client.put_timers(items)
    refused, saved = raised.value.results
    assert (refused.status, refused.code, saved.status, saved.name) == (422, "invalid", 201, "shop")


def test_batch_raises_for_a_refused_item_once_it_has_sent_the_rest(duework_sandbox):
    duework_sandbox.webhook("shop")
    item = {"delay_seconds": 60, "payload": {"card": "private"}}
    items = (item | {"key": f"k{n}", "destination": "nowhere" if n == 1 else "shop"} for n in range(101))
    with pytest.raises(duework.BatchError) as raised:
        duework_sandbox.client.create_reminders(items)
    error = pickle.loads(pickle.dumps(raised.value))  # as a task queue does
    assert error.detail == "1 of 101 items were refused. The first is at index 1 (key 'k1'): 422 invalid."
    assert [result.status for result in error.results] == [201, 422, *[201] * 99]
    assert "private" not in repr(error)


def test_batch_raises_for_an_item_that_met_a_busy_store(scripted):
    url, replies, _ = scripted
    replies += pages({"items": [{"status": 422, "code": "invalid"}, {"status": 503, "code": "unavailable"}]})
    with pytest.raises(duework.BatchError, match="2 of 2") as raised:
        duework.Client(url).put_pools([None, {"name": "van", "capacity": 1}])
    assert (raised.value.status, raised.value.code) == (503, "batch_refused")


def test_batch_keeps_every_result_when_a_later_request_fails(scripted):
    url, replies, requests = scripted
    replies += [*pages({"items": [{"status": 201}] * 100}), Response("", 504), Response("", 504)]
    client, pools = duework.Client(url, retries=0), [{"name": f"p{n}", "capacity": 1} for n in range(201)]
    with pytest.raises(duework.BatchError, match=r"101 of 201 .* index 100 \(name 'p100'\)") as raised:
        client.put_pools(pools)
    assert [result.status for result in raised.value.results] == [*[201] * 100, *[504] * 100, 424]
    assert isinstance(raised.value.__cause__, duework.Unavailable) and len(requests) == 2
    with pytest.raises(duework.Unavailable):
        client.put_pools(pools)


def test_warning_on_every_page_is_issued_once_at_the_callers_line(scripted):
    url, replies, _ = scripted
    replies += pages({"warnings": ["It is in no order."]}, {"warnings": ["It is in no order."]})
    with pytest.warns(duework.DueworkWarning) as issued:
        list(duework.Client(url).list_reminders())
    assert [(str(each.message), each.filename) for each in issued] == [("It is in no order.", __file__)]


def test_replay_sums_what_its_pages_leave_out(scripted):
    url, replies, _ = scripted
    item = {"id": "i", "key": "k", "due_at": "2026-10-24T14:00:00Z", "replay_key": "r"}
    replies += pages({"items": [item], "left_out": {"purged": 2}}, {"left_out": {"purged": 1, "erased": 1}})
    replay = duework.Client(url).replay_reminders("shop", key="again")
    assert ([each.key for each in replay.items], replay.left_out) == (["k"], {"purged": 3, "erased": 1})


def test_receipt_keeps_what_an_earlier_page_did_not_reach(scripted):
    url, replies, _ = scripted
    item = {"kind": "timer", "id": "t", "key": "t", "state": "unreadable", "in_flight": False}
    page, seen = {"destination": "shop", "erased_at": None, "items": [item]}, []
    replies += pages(page | {"not_reached": ["Backups.", "The timer t."]}, page | {"not_reached": ["Backups."]})
    receipt = duework.Client(url).erase_destination("shop", on_page=seen.append)
    assert (len(seen), len(receipt.items), receipt.not_reached) == (2, 1, ["Backups.", "The timer t."])


def test_receiver_verifies_events_of_the_callers_own_types_and_ignores_their_replays(duework_sandbox):
    client, receiver, start = duework_sandbox.client, duework_sandbox.webhook("shop"), duework_sandbox.now
    client.create_reminder("k", destination="shop", delay_seconds=1, event_type="order.shipped")
    client.put_timer("t", destination="shop", delay_seconds=2, event_type="sla.breached")
    client.put_rule("r", destination="shop", schedule={"cron": "1 * * * *"}, event_type="digest.due")
    duework_sandbox.advance(60)
    history = client.list_reminders(destination="shop", since=start, until=duework_sandbox.now, order="desc")
    assert [each.event_type for each in history] == ["sla.breached", "order.shipped"]
    client.replay_reminders("shop", key="again", since=start)
    duework_sandbox.advance(1)
    assert [event["type"] for event in receiver.events] == ["order.shipped", "sla.breached", "digest.due"]
    assert len(receiver.deliveries) == 6


def test_gateway_refusal_is_forbidden(scripted):
    url, replies, _ = scripted
    replies.append(Response('{"message": "Forbidden"}', 403, content_type="application/json"))
    with pytest.raises(duework.Forbidden, match="403"):
        duework.Client(url).status()


def test_signature_covers_the_request_as_it_arrived(scripted):
    url, replies, requests = scripted
    replies.append(PAGE)
    session = boto3.Session("id", "secret", "token", region_name="eu-west-1")
    list(duework.Client(url, session=session).list_reminders(subject="a b+é"))
    [(target, headers, body)] = requests
    assert target == "/v1/reminders?subject=a%20b%2B%C3%A9"
    signed = {name: headers[name] for name in ("Content-Type", "X-Amz-Date", "X-Amz-Security-Token")}
    request = AWSRequest("GET", url + target, signed, body)
    request.context["timestamp"] = headers["X-Amz-Date"]
    signer = SigV4Auth(session.get_credentials(), "execute-api", "eu-west-1")
    signature = signer.signature(signer.string_to_sign(request, signer.canonical_request(request)), request)
    assert headers["Authorization"].endswith(f"Signature={signature}")


def test_unknown_fields_and_states_are_put_up_with(duework_sandbox):
    duework_sandbox.webhook("shop")
    known = duework_sandbox.client.create_reminder("k", destination="shop", delay_seconds=9).model_dump(mode="json")
    assert duework.Reminder(**known | {"state": "snoozed", "colour": "red"}).state == "snoozed"


def test_one_destination_or_all_are_paused_resumed_and_limited(duework_sandbox):
    client = duework_sandbox.client
    for name in "ab":
        client.put_destination(name, channel="eventbridge")
    assert [client.pause_destination(name).destination for name in "ab"] == ["a", "b"]
    client.resume_destination("a")
    assert [each.paused for each in client.list_destinations()] == [False, True]
    assert (client.pause_all().destination, client.status().paused) == (None, True)
    client.resume_all()
    assert [each.rate_per_second for each in client.set_all_rates(7)] == [7, 7]
    assert client.set_destination_rate("a", 3).name == "a"
    assert [(each.paused, each.rate_per_second) for each in client.list_destinations()] == [(False, 3), (False, 7)]


@pytest.mark.parametrize("name", [None, ""])
def test_missing_destination_is_refused_before_any_request(scripted, name):
    url, _, requests = scripted
    client = duework.Client(url)
    for call in (client.pause_destination, client.resume_destination, partial(client.set_destination_rate, rate=1)):
        with pytest.raises(duework.Invalid, match="name is needed"):
            call(name)
    assert requests == []


def test_generated_methods_are_not_stale():
    root = Path(__file__).parents[2]
    fresh = subprocess.check_output([sys.executable, "scripts/python_client.py"], cwd=root, text=True)
    assert fresh == (root / "src/duework/generated.py").read_text(), "Run make clients"


def test_misspelt_keyword_is_refused_before_any_request(scripted):
    url, _, requests = scripted
    with pytest.raises(TypeError, match="recipent"):
        duework.Client(url).create_reminder("k", destination="shop", delay_seconds=1, recipent="a@example.com")
    assert requests == []


def test_every_public_name_can_be_imported():
    assert [getattr(duework, name).__name__ for name in duework.__all__] == duework.__all__


def test_retry_all_leaves_out_what_has_changed_since(duework_sandbox):
    client, before = duework_sandbox.client, duework_sandbox.now
    duework_sandbox.webhook("shop").fail(400)
    client.create_reminder("k", destination="shop", delay_seconds=1)
    duework_sandbox.advance(2)
    assert [client.retry_all("shop", unchanged_since=at) for at in (before, duework_sandbox.now)] == [[], ["k"]]
