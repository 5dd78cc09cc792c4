"""A flash sale, and what one pool sustains. Simulated time, in which a transaction holds its items for 20 ms."""

from tests.support import crowds
from tests.support.world import World


def _sale(**size):
    with World(aws_seconds=0.01) as world:
        return crowds.flash_sale(world, **size)


def measure():
    steady = {f"{rate} a second": _sale(buyers=10 * rate, seconds=10, units=10**6) for rate in (20, 30, 40, 50)}
    return {"1,000 buyers in 10 s for 100 units": _sale(buyers=1000, seconds=10, units=100)} | steady
