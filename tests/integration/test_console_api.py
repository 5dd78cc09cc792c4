"""What the console leans on: lists that agree with counts, bulk actions that do what was confirmed, and its proxy."""

from contextlib import closing
from random import Random

import boto3
import pytest
import urllib3

from duework import Client, Forbidden, console
from duework.transport import Transport
from duework_core.api.reminders import lists
from tests.support.gateway import Gateway
from tests.support.world import LOSE


def keys_of(world, **query):
    return [each["key"] for each in world.items("/v1/reminders", **query)]


def create_shuffled(world, count, **fields):
    for n in Random(1).sample(range(count), count):
        world.remind(f"k{n}", 600 + n // 3, **fields)


def is_in_time_order(keys, count):
    return sorted(keys) == sorted(f"k{n}" for n in range(count)) and [int(key[1:]) // 3 for key in keys] == [
        n // 3 for n in range(count)
    ]


@pytest.mark.parametrize("limit", [1, 7, 100])
def test_open_reminders_come_in_time_order_over_all_shards(world, limit):
    world.webhook(rate_per_second=500)
    create_shuffled(world, 24, subject="s")
    for query in ({"state": "open"}, {"state": "open", "destination": "shop"}, {"subject": "s"}):
        assert is_in_time_order(keys_of(world, limit=limit, **query), 24)


def test_subject_too_large_to_sort_is_still_listed_whole(world, shop, monkeypatch):
    monkeypatch.setattr(lists, "MAX_SORTED", 10)
    create_shuffled(world, 12, subject="s")
    assert sorted(keys_of(world, subject="s", limit=5)) == sorted(f"k{n}" for n in range(12))


def test_backlog_is_listed_as_it_is_counted(world, shop):
    shop.script.append(503)
    world.remind("backed off")
    world.advance(1)
    world.post("/v1/pause")
    world.remind("due", subject="s")
    world.remind("later", 600, subject="s")
    assert keys_of(world, state="open", due="true") == ["backed off", "due"]
    assert keys_of(world, state="open", due="true", subject="s") == ["due"]
    assert world.get("/v1/status")["destinations"][0]["backlog"] == 2
    assert world.get("/v1/reminders", state="failed", due="true").status == 422


def test_retry_all_with_keys_retries_no_other_even_while_the_index_lags(world, shop):
    shop.answer = world.webhook("other").answer = 400
    world.remind_many(4)
    world.remind("elsewhere", destination="other")
    world.advance(1)
    world.post("/v1/pause")
    world.post("/v1/reminders/retry", key="k1")
    world.hide_from_index("open", "reminder#")
    asked = {"destination": "shop", "state": "failed", "keys": ["k0", "k1", "k2", "elsewhere", "none"]}
    assert world.post("/v1/reminders/retry-all", **asked) == {"items": ["k0", "k2"], "next_cursor": None}
    assert world.post("/v1/reminders/retry-all", **asked | {"keys": []})["items"] == []
    assert [world.reminder(key)["can_retry"] for key in ("k0", "k3")] == [False, True]


def test_dropped_connections_are_counted_with_their_cause(world, shop):
    shop.script += [LOSE, LOSE]
    world.remind()
    world.advance(60)
    [shown] = world.get("/v1/status")["destinations"]
    assert (shown["unanswered_last_hour"], shown["rejected_last_hour"], shown["last_trouble"]) == (
        2,
        0,
        "connection_lost",
    )


@pytest.mark.parametrize("most", [2, 100])
def test_prefix_finds_any_destination_and_leaves_the_age_whole(world, monkeypatch, most):
    monkeypatch.setattr("duework_core.api.status.MAX_LISTED", most)
    for name in ("a1", "a2", "a3", "b1"):
        world.webhook(name)
    world.post("/v1/pause", destination="a1")
    world.post("/v1/pause")
    world.remind(destination="b1")
    world.advance(30)
    status = world.get("/v1/status", prefix="a")
    assert [(each["name"], each["has_own_pause"]) for each in status["destinations"]][:2] == [
        ("a1", True),
        ("a2", False),
    ]
    assert (status["oldest_due_age_seconds"], status["destination_count"]) == (30, 4)
    assert status["destinations_capped"] == (most == 2)


@pytest.mark.parametrize(("minutes", "counted", "capped"), [(5, 5, False), (2000, 1002, True)])
def test_occurrences_in_a_pause_are_counted_as_skipped_once(world, shop, minutes, counted, capped):
    world.rule()  # the look-ahead makes its first two at once
    world.post("/v1/rules/r/pause")
    world.advance(60 * minutes + 1)
    for shown in (world.get("/v1/rules/r"), world.post("/v1/rules/r/resume"), world.get("/v1/rules/r")):
        assert (shown["skipped_count"], shown["skipped_capped"]) == (counted, capped)


def test_record_says_who_ended_it_and_a_resolved_reminder_keeps_its_note(world):
    world.webhook(on_unknown="hold").script.append(LOSE)
    world.remind()
    world.hold("cancelled", subject="s")
    world.hold("expired", hold_seconds=5, remind_before_seconds=[])
    world.put("/v1/timers/t", destination="shop", delay_seconds=600, subject="s")
    world.advance(10)
    actor = world.post("/v1/reminders/resolve", key="k", state="failed", note="not in their log")["ended_by"]
    world.post("/v1/subjects/cancel", subject="s")
    paths = ("reservations/cancelled", "timers/t", "reservations/expired")
    assert actor and [world.get(f"/v1/{path}")["ended_by"] for path in paths] == [actor, actor, None]
    assert world.reminder()["note"] == "not in their log"
    assert world.post("/v1/reminders/retry", key="k")["note"] is None
    assert world.post("/v1/timers/t/move", at="2026-11-01T00:00:00Z")["ended_by"] is None


@pytest.fixture
def gateway(duework_sandbox):
    with closing(Gateway(duework_sandbox.url)) as gateway:
        yield gateway


def test_gateway_takes_only_the_right_signature(gateway):
    client = Client(gateway.url, session=boto3.Session())
    client.put_destination("a:b@c", channel="eventbridge")
    made = client.create_reminder("é +/%", destination="a:b@c", delay_seconds=9)
    assert client.get_reminder("é +/%").id == made.id
    with pytest.raises(Forbidden, match="does not match"):
        Client(gateway.url, session=boto3.Session("testing", "another")).status()


def test_proxy_signs_a_query_canonically_and_takes_up_renewed_credentials(gateway, duework_sandbox, monkeypatch):
    duework_sandbox.client.put_destination("bus", channel="eventbridge")
    duework_sandbox.client.create_reminder("a!(b)* c", destination="bus", delay_seconds=9)
    server, link = console.serve(Transport(gateway.url, boto3.Session(), 0, 5))

    def search():
        headers = {"X-Duework-Token": link.rpartition("=")[2]}
        return urllib3.request("GET", f"{server.url}/v1/reminders?limit=5&key=a!(b)*%20c", headers=headers).json()

    with closing(server):
        assert len(search()["items"]) == 1
        gateway.keys = {"renewed": "testing"}
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", "renewed")
        assert "expired" in search()["message"]
        assert len(search()["items"]) == 1
