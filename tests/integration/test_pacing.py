"""A destination is sent its work as fast as its rate and its answers allow, and no faster."""

from duework_core.channels.http import Answer
from tests.support.backlogs import assert_each_sent_once
from tests.support.world import HANG, aws_error, calls, per_second


def seconds_of(world, endpoint):
    return [world.seconds_since_start(request.at) for request in endpoint.requests]


def test_backlog_drains_at_its_rate_with_no_gap_between_passes(world):
    shop = world.webhook(rate_per_second=1)
    world.remind_many(20)
    world.advance(20)
    assert seconds_of(world, shop) == list(range(20))


def test_reminders_that_are_created_one_by_one_keep_to_the_rate(world):
    shop = world.webhook(rate_per_second=2)
    for n in range(8):
        world.remind(f"k{n}")
    world.advance(15)
    assert_each_sent_once(shop, 8)
    assert max(per_second(shop.requests).values()) == 2


def test_burst_to_a_prompt_receiver_is_sent_in_parallel(world):
    shop = world.webhook(seconds=0.5)
    world.emulator.batch_size = lambda most: most
    world.remind_many(10)
    world.advance(0.9)
    assert_each_sent_once(shop, 10)


def test_refused_permit_does_not_raise_the_limit_of_open_sends(world, shop):
    shop.answer = HANG
    world.emulator.batch_size = lambda most: most
    world.advance(0.5)
    world.before(calls("deliver", "UpdateItem", containing="permits#"), lambda call: aws_error("Refused"), times=2)
    world.remind_many(10)
    world.advance(1)
    assert len(shop.requests) == 1


def test_sending_goes_on_as_soon_as_a_retry_after_ends(world, shop):
    shop.script.append(Answer(429, retry_after="10"))
    world.remind("throttled")
    world.advance(1)
    world.remind("next")
    world.advance(11)
    assert seconds_of(world, shop)[shop.keys.index("next")] == 10


def test_reminder_that_gets_no_permit_in_two_seconds_does_not_wait_for_a_tick(world, shop):
    counting = calls("deliver", "UpdateItem", containing="permits#")
    world.before(counting, lambda call: aws_error("ValidationException"), times=2)
    world.remind()
    world.advance(4)
    assert shop.keys == ["k"]


def queued(world):
    return sum(row.get("s") == "queued" for row in world.emulator.rows())


def test_what_is_claimed_ahead_of_its_time_fills_no_more_than_a_share_of_the_queue(new_world):
    world = new_world(deep_queue_messages=8)
    shop = world.webhook()
    world.remind_many(20, 600)
    world.advance(590)
    assert 0 < queued(world) <= 8
    world.advance(30)
    assert_each_sent_once(shop, 20)


def test_occurrences_of_many_rules_fill_no_more_than_the_queue(new_world):
    world = new_world(deep_queue_messages=8)
    shops = [world.webhook(name) for name in "abcd"]
    for n in range(40):
        world.rule(f"r{n}", "abcd"[n % 4], cron="10 14 * * *")
    world.advance(590)
    assert queued(world) <= 8
    world.advance(30)
    assert [len(shop.keys) for shop in shops] == [10] * 4
