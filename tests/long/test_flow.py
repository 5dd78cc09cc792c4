"""G8, in simulated time: 10 ms for each AWS call and 100 ms for each send."""

from datetime import datetime
from random import Random

import pytest

from duework_core.channels.http import Answer
from duework_core.domain.times import after, seconds_between
from tests.support.backlogs import assert_each_sent_once, backlog
from tests.support.world import HANG, REFUSE, per_second


def test_backlog_drains_at_its_rate_through_follow_up_passes(new_world):
    world, shop = backlog(new_world, 500, claims_per_pass=150)
    began_at = world.now
    world.advance(30)
    assert_each_sent_once(shop, 500)
    assert max(per_second(shop.requests).values()) <= 100
    assert seconds_between(began_at, shop.requests[-1].at) <= 5 * 1.25
    assert [line["claimed"] for line in world.logs if line["message"] == "pass"] == [150, 150, 150, 50]


def test_steady_trickle_is_on_time_though_workers_wait_out_fractions_of_a_second(new_world):
    world, random = new_world(aws_seconds=0.005), Random(1)
    shop = world.webhook()
    due = {}
    for n in range(200):
        due[f"k{n}"] = world.remind(f"k{n}", round(random.uniform(10, 25), 3))["due_at"]
        world.advance(0.037)
    world.advance(30)
    late = [
        seconds_between(datetime.fromisoformat(due[key]), request.at)
        for key, request in zip(shop.keys, shop.requests, strict=True)
    ]
    assert len(late) == 200 and min(late) >= 0 and sum(each > 0.1 for each in late) <= 5


def test_drain_paused_half_way_and_given_a_new_rate_ends_the_same(new_world):
    world, shop = backlog(new_world, 240, rate=20)
    world.advance(6)
    world.post("/v1/pause", destination="shop")
    paused_at = world.now
    world.advance(100)
    assert seconds_between(paused_at, shop.requests[-1].at) <= 5
    sent = len(shop.requests)
    [status] = world.get("/v1/status")["destinations"]
    assert (status["paused"], status["backlog"]) == (True, 240 - sent)
    assert 100 <= sent <= 140 and max(per_second(shop.requests).values()) <= 20
    world.post("/v1/rate", destination="shop", rate_per_second=60)
    world.post("/v1/resume", destination="shop")
    world.advance(4)
    assert_each_sent_once(shop, 240)
    assert max(per_second(shop.requests).values()) == 60


def test_rate_holds_across_workers_for_unplanned_arrivals_and_retries(new_world):
    world = new_world(aws_seconds=0.03)
    shop = world.webhook(rate_per_second=5, seconds=0.1)
    shop.script += [500, 204] * 20
    for n in range(40):
        world.remind(f"k{n}", 0.9 + n / 200)
    world.advance(40)
    assert (len(shop.requests), max(per_second(shop.requests).values())) == (60, 5)


def test_send_that_slips_into_the_next_second_counts_against_that_one(new_world):
    world = new_world(aws_seconds=0.02)
    shop = world.webhook(rate_per_second=1)
    world.remind("slips", 5.99)
    world.remind("next", 6)
    world.advance(20)
    assert (len(shop.requests), max(per_second(shop.requests).values())) == (2, 1)


def test_what_cannot_be_sent_soon_stays_unclaimed(new_world):
    world, _ = backlog(new_world, 200, rate=1)
    world.tick()
    assert len(world.items("/v1/reminders", state="queued")) == 6


@pytest.mark.parametrize("retry_after", ["30", "Sat, 24 Oct 2026 14:00:30 GMT"])
def test_retry_after_makes_the_whole_destination_wait(world, shop, retry_after):
    shop.script.append(Answer(429, retry_after))
    world.remind("first")
    world.remind("second", 2)
    world.advance(3)
    assert "asked for a wait until 2026-10-24T14:00:30Z" in world.reminder("second")["why"]
    world.advance(60)
    assert [world.seconds_since_start(each.at) for each in shop.requests] == [0, 30, 30]
    assert world.reminder("second")["attempt_count"] == 1
    [status] = world.get("/v1/status")["destinations"]
    assert (status["throttled_last_hour"], status["rejected_last_hour"]) == (1, 0)


def test_retry_after_is_obeyed_only_up_to_the_cap(world, shop):
    shop.script.append(Answer(503, "9" * 400))
    world.remind()
    world.advance(1000)
    assert [world.seconds_since_start(each.at) for each in shop.requests] == [0, 900]


@pytest.mark.parametrize("trouble", ["dead", "hanging", "sluggish", "paused"])
def test_destination_in_trouble_delays_a_neighbour_and_an_expiry_by_one_deadline_at_most(new_world, trouble):
    world, shop = backlog(new_world, 100 if trouble == "dead" else 250)
    neighbour = world.webhook("neighbour")
    shop.answer = {"dead": REFUSE, "hanging": HANG}.get(trouble, 204)
    shop.seconds = 4.5 if trouble == "sluggish" else 0.1
    if trouble == "paused":
        world.post("/v1/pause", destination="shop")
    for delay in (1, 5, 12, 20):
        world.remind(f"n{delay}", delay, "neighbour")
    world.hold(destination="neighbour", hold_seconds=4)
    world.advance(20 if trouble == "dead" else 37)
    world.advance(2)
    assert len(neighbour.requests) == 5
    for request in neighbour.requests:
        assert seconds_between(request.at.fromisoformat(request.event["timestamp"]), request.at) <= 17
    assert world.get("/v1/status")["destinations"][1]["slow"] == (trouble in ("hanging", "sluggish"))


def test_slow_destination_returns_to_the_main_queue(world, shop):
    shop.seconds = 2
    world.remind()
    world.advance(60)
    assert world.get("/v1/status")["destinations"][0]["slow"]
    shop.seconds = 0.1
    world.remind("quick")
    world.advance(1)
    assert not world.get("/v1/status")["destinations"][0]["slow"]


def test_backlog_gets_only_its_share_of_the_queue_and_holds_up_no_neighbour_and_no_expiry(new_world):
    world = new_world(deep_queue_messages=30)
    world.webhook()
    world.webhook("neighbour")
    world.remind_many(30, 200, prefix="later")
    world.remind("neighbour", 200, "neighbour")
    world.hold(hold_seconds=200)
    world.remind_many(5)
    world.advance(200, outage=True)
    world.tick()
    world.remind("handed off", 0, "neighbour")
    assert [world.row(key)["s"] for key in ("neighbour", "handed off")] == ["queued", "queued"]
    assert [world.row(f"later{n}")["s"] for n in range(30)].count("queued") == 10 - 5  # after the five lapsed leases
    assert world.row(pk="reservation#8472")["s"] == "expired"


def test_shallow_lane_is_claimed_before_a_deep_one(new_world):
    world, _ = backlog(new_world, 120, claims_per_pass=50)
    world.webhook("neighbour")
    world.remind("n", 200, "neighbour")
    world.advance(200, outage=True)
    world.tick()
    assert world.row("n")["s"] == "queued"


def test_shards_follow_the_rate_and_only_grow(world):
    shop = world.webhook(rate_per_second=300)
    world.remind_many(30, 600)
    assert {row["dk"] for row in world.emulator.rows() if "dk" in row} == {"shop#0", "shop#1", "shop#2"}
    world.webhook(rate_per_second=10)
    world.advance(610)
    assert_each_sent_once(shop, 30)


def test_chain_of_passes_goes_on_for_as_long_as_its_backlog(new_world):
    world, shop = backlog(new_world, 60, claims_per_pass=2)
    world.advance(10)
    assert_each_sent_once(shop, 60)


def test_pass_stops_at_its_time_limit(new_world):
    world, _ = backlog(new_world, 100, page_size=5)
    world.aws_seconds = 1
    began_at = world.now
    world.advance(59)
    first = next(line for line in world.logs if line["message"] == "pass")
    assert first["claimed"] < 100 and first["at"] < after(began_at, 40)
