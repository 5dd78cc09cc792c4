"""Destinations in trouble together, and 10,000 destinations. Simulated time, on default settings."""

from collections import Counter
from functools import partial

from benchmarks import bill
from benchmarks.ledger import Ledger
from tests.support import crowds
from tests.support.world import REFUSE, World

CASES = {
    "10 hang, with 30 due each": crowds.hanging,
    "100 hang, with 30 due each": partial(crowds.hanging, count=100),
    "4 answer in 4.5 s at rate 3, with 200 due each": crowds.crawling,
    "20 s after 1,200 due together at rate 2,000": crowds.after_a_burst,
    "1,000 single creates due in one second at rate 2": crowds.single_creates,
    "one more after 150 at rate 1 are cancelled": crowds.after_cancels,
    **{f"a throttle, then {mend}": partial(crowds.after_a_throttle, mend=mend) for mend in ("new url", "resume")},
    "100 reminders through two hours of 502": crowds.outage,
}


def _case(run):
    with World(aws_seconds=0.01) as world:
        return run(world)


def _day_of_502():
    with Ledger() as world:
        figures = crowds.outage(world, hours=23.9)
        return figures | {"write units each, with the ticks'": round(world.used["write units"] / 100)}


def _read_units(world, action):
    world.used.clear()
    action()
    return world.used["read units"]


def _idle(count):
    with Ledger() as world:
        crowds.customers(world, count) if count > 20 else [world.webhook(f"c{n:05}") for n in range(count)]
        world.advance(630)
        tick = _read_units(world, partial(world.advance, 60))
        dollars = bill.idle_month(Counter(world.used))["total"]
        return {
            "read units of a tick": tick,
            "of a create": _read_units(world, partial(world.remind, "k", 600, f"c{count - 1:05}")),
            "of the status": _read_units(world, partial(world.get, "/v1/status")),
            "dollars an idle month": dollars,
        }


def _dead_among_ten_thousand():
    with Ledger() as world:
        crowds.customers(world, 9_999, pages=False).answer = REFUSE  # the neighbour is one more
        for n in range(1000, 1500):
            world.remind_many(6, 5, f"c{n:05}", prefix=f"{n}-")
        late = max(crowds.watch_neighbour(world, [5, 6, 9, 30, 61, 125]), crowds.watch_neighbour(world, [155, 160]))
        world.used.clear()
        world.advance(60)
        return {
            "seconds that a neighbour is late": late,
            "greatest age that pages": max(world.metric("OldestDueAge")),
            "dollars a day for trying them": round(bill.dollars(world.used, 1440)["total"], 2),
        }


def measure():
    figures = {name: _case(run) for name, run in CASES.items()} | {"the same through 23.9 hours": _day_of_502()}
    figures |= {f"{count} idle destinations": _idle(count) for count in (20, 10_000)}
    return figures | {"500 dead among 10,000, with pages false": _dead_among_ten_thousand()}
