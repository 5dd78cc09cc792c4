"""G16: due work waits only for a reason. These are the cases that a history is unlikely to meet by chance."""

import json

import pytest

from duework_core.domain.times import after, stamp
from tests.support import crowds
from tests.support.world import LOSE, REFUSE, World, calls, writes_state

HOUR = 3600


def accepted(endpoint):
    return {request.key for request in endpoint.requests if request.accepted}


def health(world, name="shop"):
    return next(each["health"] for each in world.get("/v1/status")["destinations"] if each["name"] == name)


def break_down(world, shop, answer=502):
    """Has enough reminders fail for the circuit breaker to open."""
    shop.answer = answer
    world.remind_many(5, prefix="first")
    world.advance(2)
    assert health(world) == "failing"


@pytest.mark.parametrize("kept_waiting_by", ["an outage", "a pause"])
def test_one_failure_after_a_long_wait_fails_nothing(world, shop, kept_waiting_by):
    break_down(world, shop)
    world.remind_many(30)
    world.advance(70)
    if kept_waiting_by == "a pause":
        world.post("/v1/pause")
    world.advance(25 * HOUR, outage=kept_waiting_by == "an outage")
    shop.answer = 200
    shop.script.append(503)
    world.post("/v1/resume")
    world.advance(120)
    assert len(accepted(shop)) == 35 and world.items("/v1/reminders", state="failed") == []


@pytest.mark.parametrize("on_unknown", ["retry", "hold"])
def test_reminder_that_waits_for_its_window_is_tried_at_the_opening(new_world, on_unknown):
    world = new_world(retry_max_seconds=600)
    shop = world.webhook(on_unknown=on_unknown)
    world.put("/v1/calendars/c", timezone="UTC", hours=[{"days": "mon-sun", "from": "14:30", "to": "15:00"}])
    break_down(world, shop, 503)
    world.remind_many(20, prefix="older")
    world.advance(1)
    world.remind(window={"calendar": "c"})
    world.advance(1600)
    assert (world.reminder()["state"], world.reminder()["attempt_count"]) == ("pending", 0)
    world.advance(300)
    first = next(request for request in shop.requests if request.key == "k")
    # Under hold, a first attempt waits to be the probe.
    assert 1800 <= world.seconds_since_start(first.at) <= (1800 if on_unknown == "retry" else 1862)


def test_good_reminder_does_not_wait_behind_bad_ones(world, shop):
    shop.answer = lambda request: 204 if request.key == "good" else 500
    world.remind_many(30, prefix="bad")
    world.advance(100)
    assert health(world) == "failing"
    world.remind("good")
    world.advance(2)
    assert accepted(shop) == {"good"}


def test_dead_endpoint_costs_two_attempts_for_each_reminder_and_one_a_minute(new_world):
    world = new_world(retry_max_seconds=600)
    shop = world.webhook()
    break_down(world, shop)
    shop.requests.clear()
    world.remind_many(30)
    world.advance(590)
    assert world.items("/v1/reminders", state="failed") == []
    world.advance(130)
    failed = world.items("/v1/reminders", state="failed")
    assert len(failed) == 35 and min(each["attempt_count"] for each in failed) == 2
    assert len(shop.requests) <= 30 + 35 + 12


@pytest.mark.parametrize("seconds", [1, 100])
def test_retry_that_the_breaker_holds_lapses_at_its_deliver_by(world, shop, seconds):
    break_down(world, shop)
    world.remind(deliver_by=stamp(after(world.now, seconds)))
    world.advance(seconds + 60)
    assert (world.reminder()["state"], world.reminder()["reason"]) == ("failed", "too_late")


def test_slow_attempt_holds_up_no_other_of_its_batch(new_world):
    world = new_world(aws_seconds=0.01)
    shop = world.webhook(rate_per_second=1, seconds=10)
    world.remind("found slow")
    world.advance(20)
    world.emulator.batch_size = lambda most: most
    for n in range(4):
        world.remind(f"k{n}", 1)
    world.advance(6)
    assert len(shop.keys) == 5


def test_first_attempts_wait_for_a_failing_destination_under_hold_and_never_fail_untried(new_world):
    world = new_world(retry_max_seconds=120)
    shop = world.webhook(on_unknown="hold")
    break_down(world, shop, REFUSE)
    world.remind_many(20)
    world.advance(400)
    untried = [each for each in world.items("/v1/reminders") if not each["attempt_count"]]
    assert len(untried) >= 12 and {each["state"] for each in untried} == {"pending"}
    assert "failing since" in untried[0]["why"]
    shop.answer = 204
    world.advance(65)
    assert {each["key"] for each in untried} <= accepted(shop)


@pytest.mark.parametrize("is_newest", [True, False])
def test_occurrences_of_deleted_rules_use_up_no_probe_and_no_turn(new_world, is_newest):
    world = new_world(page_size=5)
    shop = world.webhook(rate_per_second=1)
    shop.answer = 502
    if not is_newest:
        world.remind("live")
    for n in range(5):
        world.rule(f"r{n}")
    world.advance(270)
    for n in range(5):
        world.call("DELETE", f"/v1/rules/r{n}")
    if is_newest:
        world.remind("live")
    world.advance(10)
    shop.answer = 204
    world.advance(65)
    assert accepted(shop) == {"live"}


def test_backlog_of_a_deleted_rule_uses_up_no_turn(world):
    shop = world.webhook(rate_per_second=1)
    world.post("/v1/pause")
    world.rule()
    world.advance(1200)
    world.call("DELETE", "/v1/rules/r")
    world.remind("live")
    world.post("/v1/resume")
    world.advance(2)
    assert shop.keys == ["live"]


def test_reminder_is_on_time_beside_one_that_an_earlier_release_put_back_many_times(world, shop):
    shop.script.append(REFUSE)
    world.remind("put back", 5)
    world.remind("healthy", 5)
    for message in world.emulator.queues[world.settings.queue_url].messages[:1]:
        message.body = json.dumps(json.loads(message.body) | {"hops": 12})
    world.emulator.batch_size = lambda most: most
    shop.script.append(REFUSE)
    world.advance(5 + world.settings.backoff_base_seconds)
    assert accepted(shop) == {"put back", "healthy"}


@pytest.mark.parametrize("skew_seconds", [4, 10])
def test_worker_whose_clock_is_behind_is_late_by_the_skew(world, shop, skew_seconds):
    world.remind(delay_seconds=20)
    world.hold(hold_seconds=20, remind_before_seconds=[])
    world.skew_seconds = lambda: -skew_seconds
    world.advance(20 + skew_seconds + 2)
    assert sorted(shop.keys) == ["k", "reservation-8472-expiry"]
    assert min(crowds.lateness(shop)) >= skew_seconds


@pytest.mark.parametrize("name", ["c00000", "c00020"])
def test_unknown_outcome_pages_as_soon_as_its_destination_does(new_world, name):
    world = new_world(every_tick=True)
    crowds.customers(world, 100, pages=False, on_unknown="hold")
    world.endpoints[f"https://{name}.example.com/hook"].script.append(LOSE)
    world.remind(destination=name)
    world.advance(600)
    assert max(world.metric("UnknownWaiting")) == 0
    world.webhook(name, on_unknown="hold")
    world.advance(60)
    assert world.metric("UnknownWaiting")[-1] == 1


@pytest.mark.parametrize("size", [10, 2000])
def test_reminder_that_is_erased_during_its_attempt_ends_with_no_fallback(world, shop, size):
    other = world.webhook("other")
    shop.answer = lambda request: world.post("/v1/subjects/erase", subject="s") and 400
    world.remind(subject="s", payload={"text": "x" * size}, fallback={"destination": "other"})
    world.advance(1)
    ended = world.reminder()
    assert (ended["state"], ended["fallback_key"], other.keys, world.errors()) == ("failed", None, [], [])


def test_expiry_goes_ahead_of_a_queue_full_of_reminders(world, shop):
    del world.pump.mappings[world.settings.queue_url]
    world.remind_many(20)
    world.hold(hold_seconds=5, remind_before_seconds=[])
    world.advance(5)
    assert shop.keys == ["reservation-8472-expiry"]


def test_shard_has_one_chain_of_passes_however_often_it_is_asked_for(world):
    shop = world.webhook(rate_per_second=1)
    for n in range(45):
        world.remind(f"k{n}")
    world.advance(47)
    assert len(shop.keys) == 45
    assert len([body for body in world.messages if '"lane"' in body]) <= 45 / 3 + 5


def test_passes_that_fall_behind_page_and_do_not_pile_up(new_world):
    world = new_world(page_size=3, every_tick=True)
    endpoint = crowds.customers(world, 30)
    for n in range(20, 30):
        world.remind(f"k{n}", 200, f"c{n:05}")
    mapping = world.pump.mappings.pop(world.settings.pass_queue_url)
    world.advance(610)
    assert len(endpoint.keys) < 10 and world.metric("OldestDueAge")[-1] > 120
    world.pump.mappings[world.settings.pass_queue_url] = mapping
    reads = world.before(calls("reconcile", "Query", containing="c00029#0#unknown"), lambda call: None, times=99)
    world.advance(5)
    assert (len(endpoint.keys), reads.fired) == (10, 1)


def test_paused_destinations_that_fill_the_passes_make_no_other_late(new_world):
    world = new_world(page_size=1, every_tick=True)
    shop = world.webhook()
    for n in range(8):
        world.webhook(f"d{n}")
        world.post("/v1/pause", destination=f"d{n}")
        world.remind(f"k{n}", 0, f"d{n}")
    world.before(calls("reconcile", "Query", containing="#unknown"), lambda call: world.clock.sleep(30), float("inf"))
    world.remind(delay_seconds=400)
    world.advance(401)
    assert shop.keys == ["k"]


def test_reminder_that_is_not_due_holds_up_no_retry_after_a_recovery(world):
    shop = world.webhook(on_unknown="hold", rate_per_second=1)
    shop.answer = 503
    world.remind_many(6)
    world.advance(20)
    world.remind_many(3, 145, prefix="later", deliver_by=stamp(after(world.now, 1000)))
    shop.answer = 204
    world.advance(50)
    assert len(accepted(shop)) == 6


def test_permit_that_always_comes_too_late_leaves_no_doubt(world):
    shop = world.webhook(on_unknown="hold")
    slow = world.before(calls("deliver", "UpdateItem", containing="permits#"), lambda call: world.clock.sleep(1.05), 70)
    world.remind()
    world.advance(90)
    assert (slow.fired, shop.keys, world.reminder()["maybe_sent"]) == (70, ["k"], False)


def test_slow_rule_takes_no_time_from_a_reminder(world, shop):
    world.remind(delay_seconds=400)
    for n in range(45):
        world.rule(f"r{n}", cron="6 14 * * *")
    world.advance(200)
    world.before(calls("reconcile", "TransactWriteItems"), lambda call: world.clock.sleep(12), times=45)
    world.advance(201)
    assert len(shop.keys) == 46 and max(crowds.lateness(shop)) == 0


def test_world_fails_on_an_error_that_was_not_injected():
    with pytest.raises(AssertionError, match="ZeroDivisionError"), World() as world, world.runtime.best_effort("x"):
        1 / 0  # noqa: B018


@pytest.mark.parametrize("state", ["queued", "sending"])
def test_notice_that_is_erased_just_before_its_claim_or_start_is_still_on_time(world, shop, state):
    world.hold(hold_seconds=30, remind_before_seconds=[], subject="s")
    erasure = world.before(writes_state(state, "deliver"), lambda call: world.post("/v1/subjects/erase", subject="s"))
    world.advance(32)
    assert erasure.fired and shop.keys == ["reservation-8472-expiry"]
