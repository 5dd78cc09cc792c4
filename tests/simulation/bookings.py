"""Customers move and release their bookings, while an operator shrinks, puts again and deletes the pools."""

from collections import Counter
from functools import partial

from tests.simulation import checkers
from tests.simulation.callers import Callers
from tests.simulation.faults import HOLD_IDS, FaultyWorld

SPELL_SECONDS = 120
DAY = 86400


class Depot(Callers):
    def __init__(self, world):
        super().__init__(world)
        world.destination("shop", on_unknown="retry", rate_per_second=5, seconds=0.1)
        world.race = self.race
        self.cases = Counter()
        self.last_put, self.capacity = {}, {}  # what each pool must have, by the operator's requests alone
        for name in "ab":
            self.put(name, 3)

    def insist(self, path, method="POST", **body):
        """Repeat a request until it is answered."""
        while (reply := self.call(path, method, **body)) is None or reply.status == 503:
            self.world.clock.sleep(1)
        return reply

    def put(self, name, capacity, **fields):
        reply = self.insist(f"/v1/pools/{name}", "PUT", capacity=capacity, **fields)
        if capacity == self.last_put.get(name):
            assert reply.status < 300, reply
            self.cases["a put was repeated after an adjustment"] += capacity != self.capacity[name]
        elif reply.status < 300:
            self.last_put[name] = self.capacity[name] = capacity

    def operate(self):
        dice = self.dice
        for _ in range(8):
            self.world.clock.sleep(dice.uniform(0, SPELL_SECONDS / 8))
            name, verb = dice.choice("ab"), dice.choice(["put", "adjust", "adjust", "delete"])
            path, fields = f"/v1/pools/{name}", {"allow_overbooked": dice.random() < 0.5}
            if verb == "put":
                self.put(name, dice.randint(0, 5), **fields)
            elif verb == "adjust":
                by = dice.choice([-2, -1, 1, 2])
                reply = self.insist(f"{path}/adjust", key=str(len(self.exchanges)), by=by, **fields)
                self.capacity[name] += by * (reply.status == 200)
            elif self.insist(path + "?forget_bookings=true" * (dice.random() < 0.3), "DELETE").status == 409:
                self.cases["a delete was refused"] += 1
            else:
                del self.last_put[name]
            self.put(name, self.last_put.get(name, 3))  # the nightly job
            pool = self.insist(path, "GET")
            assert pool["capacity"] == self.capacity[name], (pool, self.capacity)
            self.cases["a pool was overbooked"] += pool["available"] < 0

    def items(self):
        return [{"pool": pool, "quantity": self.dice.randint(1, 2)} for pool in self.dice.choice(["a", "b", "ab"])]

    def book(self, id):
        fields = {"destination": "shop", "hold_seconds": 60, "notify_on": ["changed", "released"]}
        self.call("/v1/reservations", id=id, items=self.items(), **fields)
        self.call(f"/v1/reservations/{id}/confirm")

    def change(self, id):
        if self.dice.random() < 0.15:
            self.call(f"/v1/reservations/{id}/release")
        else:
            self.call(f"/v1/reservations/{id}", "PATCH", items=self.items())

    def race(self, pk):
        if pk.startswith("reservation#"):
            self.change(pk.partition("#")[2])

    def run_spell(self):
        world, dice = self.world, self.dice
        self.at(0, self.operate)
        for id in HOLD_IDS:
            self.at(dice.uniform(0, 20), partial(self.book, id))
            for _ in range(3):
                self.at(dice.randrange(20, SPELL_SECONDS, 20), partial(self.change, id))
        world.faulty = True
        world.advance(SPELL_SECONDS)
        world.faulty = False
        world.advance(900)
        for name in "ab":
            self.compare_list_and_check(name)

    def compare_list_and_check(self, name):
        pools, holds, _ = self.world.stock[-1]
        own = [hold["pk"].partition("#")[2] for hold in holds if checkers.share_of(hold, name, pools[name])]
        listed = [each["id"] for each in self.world.items("/v1/reservations", pool=name)]
        assert sorted(listed) == sorted(own), (name, listed, holds)
        counted = self.world.get(f"/v1/pools/{name}/check")
        assert counted["agrees"], counted


def simulate(seed):
    """Return how often each case came up. A broken guarantee raises, with the history in a note."""
    with FaultyWorld(seed, call_seconds=[0.004, 0.02], content_days=1, transport_days=1, outcome_days=5) as world:
        try:
            depot = Depot(world)
            depot.run_spell()
            world.advance(DAY + 3600, outage=True)
            world.advance(120)
            depot.run_spell()
            run = checkers.Run(world, depot.exchanges)
            checkers.g6_a_hold_ends_once_and_an_expiry_has_one_notice(run)
            checkers.g14_no_stock_is_granted_beyond_the_capacity(run)
            checkers.g14_a_pool_says_what_its_reservations_say(run)
            checkers.no_request_is_answered_500(run)
        except Exception as error:
            error.add_note("\n".join([*world.history, f"Replay it: python -m tests.simulation.run 1 {seed} bookings"]))
            raise
        for old, new in ((write.before, write.after) for write in run.writes):
            if old.get("s") == new["s"] == "confirmed" and old["it"] != new["it"]:
                depot.cases["a booking was moved" + " after it was archived" * ("ttl" in old)] += 1
        return +depot.cases
