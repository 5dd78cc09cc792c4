"""Short forms of the histories in which a change of a timer meets an attempt in flight."""

import pytest

from duework_core.domain.times import stamp
from tests.support.world import START

HOUR = 3600


def allow(world, seconds):
    reply = world.put("/v1/timers/t", destination="shop", started_at=stamp(START), delay_seconds=seconds)
    assert reply.status in (200, 201), reply


def refuse_after_allowing(world, seconds):
    """Return a receiver's answer, during which the timer is changed."""
    return lambda request: (allow(world, seconds), 503)[1]


@pytest.mark.parametrize("waited_seconds", [1, 600])
def test_step_whose_attempt_failed_as_it_moved_away_is_sent_when_it_moves_back(world, waited_seconds):
    shop = world.webhook()
    allow(world, 60)
    shop.script.append(refuse_after_allowing(world, HOUR))
    world.advance(60 + waited_seconds)

    allow(world, 60)
    world.advance(2 * HOUR)

    assert [request.status for request in shop.requests] == [503, 204]


def test_attempt_that_failed_as_its_step_moved_away_does_not_hide_that_the_step_was_sent_before(world):
    shop = world.webhook()
    allow(world, 60)
    world.advance(100)
    allow(world, 200)
    shop.script.append(refuse_after_allowing(world, HOUR))
    world.advance(600)

    allow(world, 60)
    world.advance(2 * HOUR)

    assert [request.status for request in shop.requests] == [204, 503]
    assert world.get("/v1/timers/t")["steps"][0]["state"] == "delivered"
