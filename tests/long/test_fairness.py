"""The delay half of G8, and what is learned of a destination's health."""

import pytest

from duework_core.channels.http import Answer
from tests.support import crowds
from tests.support.world import HANG, REFUSE, aws_error, calls


@pytest.fixture
def world(new_world):
    return new_world(aws_seconds=0.01)


def shown(world, name="shop"):
    return next(each for each in world.get("/v1/status")["destinations"] if each["name"] == name)


def test_ten_that_hang_together_delay_no_neighbour(world):
    queue, misses = world.emulator.queues[world.settings.queue_url], []

    def poll(now, limit, original=queue.poll):
        batch = original(now, limit)
        misses.append(not batch and queue.depth(now) > 0)
        return batch

    queue.poll = poll
    figures = crowds.hanging(world)
    assert any(misses) and figures["seconds late"] <= 2 and figures["once they are known"] <= 2
    assert shown(world, "d0")["health"] == "failing"


def test_four_that_crawl_are_marked_slow_and_keep_their_rate(world):
    figures = crowds.troubled_together(world, 4, 60, seconds=4.5, rate=3)
    assert figures["seconds late"] <= 17 and figures["once they are known"] <= 2
    assert (shown(world, "d0")["health"], shown(world, "d0")["backlog"]) == ("slow", 0)


def test_flood_of_single_creates_delays_no_neighbour(world):
    assert crowds.single_creates(world, 200)["seconds late"] <= 2


def test_bookings_of_cancelled_reminders_keep_nothing_waiting(world):
    assert crowds.after_cancels(world)["seconds late"] <= 2


@pytest.mark.parametrize("retry_after", ["3600", "100"])
@pytest.mark.parametrize("mend", ["new url", "resume", "delete and create"])
def test_operator_lifts_a_throttle_at_once(world, mend, retry_after):
    assert crowds.after_a_throttle(world, mend, retry_after)["seconds to send"] <= 1


def test_higher_rate_moves_up_what_was_booked_at_the_lower(world):
    shop = world.webhook(rate_per_second=1)
    world.remind_many(100)
    world.advance(5)
    world.post("/v1/rate", destination="shop", rate_per_second=50)
    world.advance(4)
    assert len(shop.keys) == 100


def test_outage_costs_few_attempts_and_is_soon_made_good(world):
    """Two hours would take 105 more."""
    figures = crowds.outage(world, hours=0.25)
    assert figures["attempts"] <= 400 - 105 and figures["seconds to deliver all"] <= 180


def test_failing_destination_says_so_and_tries_a_different_reminder_each_minute(world):
    shop = world.webhook()
    shop.answer = 502
    world.remind_many(20)
    world.advance(130)
    versions, before = [world.row(f"k{n}")["v"] for n in range(20)], len(shop.keys)
    world.advance(600)
    tried = shop.keys[before:]
    assert len(tried) == len(set(tried)) == 10
    assert all(world.row(f"k{n}")["v"] == versions[n] for n in range(20) if f"k{n}" not in tried)
    status = shown(world)
    assert (status["health"], status["last_answer"]) == ("failing", "http_502")
    assert status["health_since"] < status["next_try_at"]
    assert f"failing since {status['health_since']} (http_502)" in world.reminder("k0")["why"]


def test_moment_of_errors_costs_only_seconds(world):
    shop = world.webhook()
    shop.answer = 503
    world.remind_many(20)
    world.advance(2)
    shop.answer = 204
    world.advance(10)
    assert len([each for each in shop.requests if each.accepted]) == 20


@pytest.mark.parametrize("bad", [1, 8])
def test_bad_reminders_among_good_ones_do_not_hold_them_up(world, bad):
    shop = world.webhook()
    shop.answer = lambda request: 500 if request.key.startswith("bad") else 204
    world.remind_many(bad, prefix="bad")
    world.remind("first", 1)
    world.advance(120)
    for n in range(10):
        world.remind(f"good{n}")
        world.advance(1)
        assert f"good{n}" in shop.keys
        world.advance(100)


def test_reminder_that_waits_on_a_failing_destination_reaches_its_ceiling(new_world):
    world = new_world(retry_max_seconds=600)
    app = world.webhook("app")
    shop = world.webhook(reports={"destination": "app"})
    shop.answer = REFUSE
    world.remind_many(5)
    world.hold(hold_seconds=5)
    world.advance(20)
    world.remind_many(30, prefix="later")
    world.advance(570)
    assert world.items("/v1/reminders", state="failed") == []
    world.advance(200)
    assert (len(world.items("/v1/reminders", state="failed")), len(app.keys)) == (35, 35)
    assert [each["type"] for each in world.items("/v1/reminders", state="open")] == ["reservation.expired"]


def test_our_own_outage_fails_nothing_that_waits(world):
    shop = world.webhook()
    shop.answer = 502
    world.remind_many(10)
    world.advance(300)
    world.advance(2 * 86400, outage=True)
    shop.answer = 204
    world.advance(5)
    assert len(world.items("/v1/reminders", state="delivered")) == 10


def test_default_ceiling_rides_out_a_day(world):
    shop = world.webhook()
    shop.answer = 502
    world.remind()
    world.advance(86400 - 900)
    assert world.reminder()["state"] != "failed" and len(shop.keys) > 100
    assert world.settings.retry_max_attempts > 86400 / 60  # one that is tried by every tick, too


def test_attempt_is_never_cut_short_by_a_worker_that_took_it_late(world):
    shop = world.webhook(seconds=14)
    for n in range(70):
        world.remind(f"k{n}", n)
    world.advance(130)
    assert (len(shop.keys), len(world.items("/v1/reminders", state="delivered"))) == (70, 70)


def test_slow_queue_keeps_room_for_one_that_answers(world):
    crawls = world.webhook("crawls", seconds=2)
    for n in range(4):
        world.webhook(f"d{n}").answer = HANG
        world.remind_many(100, 0, f"d{n}", prefix=f"d{n}-")
    world.remind("first", 5, "crawls")
    world.remind("second", 9, "crawls")
    world.advance(12)
    assert len(crawls.keys) == 2 and max(crowds.lateness(crawls)) <= 2


def test_worker_goes_on_if_it_cannot_take_more(world):
    shop = world.webhook(seconds=0.5)
    world.before(calls("deliver", "ReceiveMessage", "DeleteMessageBatch"), lambda call: aws_error("AccessDenied"), 999)
    shop.script.append(Answer(429, "1"))
    world.remind_many(40)
    world.advance(30)
    assert len(world.items("/v1/reminders", state="delivered")) == 40
