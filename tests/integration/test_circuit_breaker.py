"""The retries that a failing destination has held back go once it is well again."""

import pytest


@pytest.fixture
def failing_shop(world, shop):
    """Its breaker is open, its first probe has failed, and five retries wait."""
    shop.answer = 503
    world.remind_many(5)
    world.advance(30)
    assert [each["health"] for each in world.get("/v1/status")["destinations"]] == ["failing"]
    return shop


def accepted(endpoint):
    return [request.key for request in endpoint.requests if request.accepted]


def test_failing_destination_is_probed_until_it_recovers(world, failing_shop):
    world.advance(120)
    failing_shop.answer = 204
    world.advance(70)
    assert len(accepted(failing_shop)) == 5


def test_retries_go_within_seconds_of_a_success(world, failing_shop):
    failing_shop.answer = 204
    world.remind("new")
    world.advance(5)
    assert len(accepted(failing_shop)) == 6
