"""Lateness and throughput in simulated time, with CPU, handshakes and partitions counted."""

from collections import Counter
from functools import partial
from random import Random

from benchmarks.growth import copy_rows
from benchmarks.hosted import Hosted
from duework_core.domain.times import after, seconds_between, stamp
from tests.support import crowds, template
from tests.support.world import per_second


def lateness(span_seconds, **options):
    """200 reminders, at rate 100. Lambda's poller gives a worker one message at a time."""
    with Hosted(**options) as world:
        world.pump.mappings = {url: (name, workers, 1) for url, (name, workers, _) in world.pump.mappings.items()}
        shop, random = world.webhook(rate_per_second=100, seconds=0.1), Random(1)
        world.advance(0.3)
        due = {f"k{n}": after(world.now, round(600 + random.uniform(0, span_seconds), 3)) for n in range(200)}
        for key, at in due.items():
            assert world.post("/v1/reminders", key=key, destination="shop", due_at=stamp(at)).status == 201
        world.advance(900)
        late = sorted(seconds_between(due[each.key], each.at) for each in shop.requests)
        assert len(late) == len(due) and late[0] >= 0
        return {"p50": round(late[99], 2), "p99": round(late[197], 2)}


def drain(peak, seconds, *, stored_at_rate, **options):
    count = peak * seconds
    with Hosted(**template.sizes(peak) | options) as world:
        shop = world.webhook(rate_per_second=stored_at_rate, seconds=0.1)
        world.remind("due", 600)
        copy_rows(world, "due", count)
        world.post("/v1/rate", destination="shop", rate_per_second=peak)
        world.advance(1)
        world.advance(3600.5, outage=True)
        began_at = world.now
        world.advance(2 * seconds + 180)
        sent = Counter(shop.keys)
        return {
            "seconds": round(seconds_between(began_at, shop.requests[-1].at) + shop.seconds, 1),
            "lost": count - len(sent),
            "doubled": sent.total() - len(sent),
            "most_begun_in_a_second": max(world.begun.values()),
            "most_arrived_in_a_second": max(per_second(shop.requests).values()),
            "throttled_writes": world.throttled,
            "most_history_writes_in_a_second": world.busiest_second("history"),
            "errors": len(world.errors()),
        }


def many_destinations(peak, seconds):
    with Hosted(**template.sizes(peak)) as world:
        return crowds.one_overdue_each(world, 9_999, seconds=seconds)  # the neighbour is one more


def _lateness(**options):
    return {"200 over 20 s": lateness(20, **options), "200 together": lateness(0, **options)}


CASES = {
    "60,000 at 1,000 a second": partial(drain, 1000, 60, stored_at_rate=1000),
    "4,000 at that rate, stored while it was 100": partial(drain, 1000, 4, stored_at_rate=100),
    "3,000 at 300 a second": partial(drain, 300, 10, stored_at_rate=300),
    "2,000 at 100 a second": partial(drain, 100, 20, stored_at_rate=100),
    "1,000 at 50 a second": partial(drain, 50, 20, stored_at_rate=50),
    "10,000 destinations with one overdue each": partial(many_destinations, 50, 400),
    "the same, with PeakPerSecond=1000": partial(many_destinations, 1000, 60),
    **{f"lateness at {size} MB": partial(_lateness, megabytes={"deliver": size}) for size in (512, 768, 1024, 1769)},
    "lateness with PeakPerSecond=100": lambda: _lateness(**template.sizes(100)),
}


def measure():
    return {name: run() for name, run in CASES.items()}
