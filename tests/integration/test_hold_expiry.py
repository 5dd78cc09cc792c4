"""A hold expires at its time, and its warnings may be sent until then, wherever that time is moved."""

from duework_core.domain.times import after, stamp
from tests.support.world import START


def at(seconds):
    return stamp(after(START, seconds))


def hold_that_warns_after_ten_seconds(world, **fields):
    world.hold(expires_at=at(100), remind_before_seconds=[90], **fields)


def move_its_expiry_but_not_its_warning(world):
    moved = world.call("PATCH", "/v1/reservations/8472", {"expires_at": at(1000), "remind_before_seconds": [990]})
    assert moved.status == 200


def accepted_types(endpoint):
    return [request.event["type"] for request in endpoint.requests if request.accepted]


def test_hold_that_a_tick_finds_expires_on_time(world, shop):
    world.hold(expires_at=at(625), remind_before_seconds=[])
    world.advance(626)
    assert [world.seconds_since_start(request.at) for request in shop.requests] == [625]


def test_warning_in_its_retries_outlives_the_holds_earlier_expiry(world, shop):
    shop.answer = 503
    hold_that_warns_after_ten_seconds(world)
    world.advance(20)
    move_its_expiry_but_not_its_warning(world)
    world.advance(90)
    shop.answer = 204
    world.advance(400)
    assert accepted_types(shop) == ["reservation.expiring"]


def test_fallback_of_a_warning_outlives_the_holds_earlier_expiry(world, shop):
    other = world.webhook("other")
    shop.answer, other.answer = 400, 503
    hold_that_warns_after_ten_seconds(world, fallback={"destination": "other"})
    world.advance(20)
    move_its_expiry_but_not_its_warning(world)
    world.advance(90)
    other.answer = 204
    world.advance(400)
    assert accepted_types(other) == ["reservation.expiring"]
