"""Builds and checks a backlog of overdue reminders."""


def backlog(new_world, count, rate=100, **settings):
    """Return a world and its endpoint after a five-hour outage, with `count` reminders overdue."""
    world = new_world(aws_seconds=0.01, **settings)
    shop = world.webhook(rate_per_second=rate, seconds=0.1)
    world.remind_many(count, 600)
    world.advance(5 * 3600, outage=True)
    return world, shop


def assert_each_sent_once(shop, count):
    assert sorted(shop.keys) == sorted(f"k{n}" for n in range(count))
