"""Large histories: tens of destinations that hang, crawl, throttle and die, and operators who meddle.

Some of the trouble lasts: a receiver stays dead past the retry ceiling, some keys always fail, a pause lasts a day, or
duework is down for a day. CPU time is counted, and faults of AWS are rare, so that they excuse little.
"""

from functools import partial
from random import Random

from duework_core.channels.http import Answer
from duework_core.domain.times import after, stamp
from tests.simulation import checkers
from tests.simulation.callers import Callers
from tests.simulation.faults import FaultyWorld
from tests.support.world import HANG, REFUSE

BUSY_SECONDS = 150
CEILING_SECONDS = 420
DAY = 86400
TROUBLES = ("hangs", "crawls", "throttles", "blips", "dead", "poisoned", "busy", "busy")


class Crowd(Callers):
    def __init__(self, world):
        super().__init__(world)
        self.close_window(range(1, self.dice.choice([2, 3, 12])))

    def plan(self):
        dice = self.dice
        troubles = dice.sample(TROUBLES, dice.randint(1, len(TROUBLES)))
        kinds = ["quiet"] * dice.randint(1, 3) + [dice.choice(troubles) for _ in range(dice.choice([2, 2, 6, 20]))]
        dice.shuffle(kinds)
        for n, kind in enumerate(kinds):
            self.add(f"{kind}-{n}", kind)
        if dice.random() < 0.3:
            self.morning(dice.choice([4, 12]), dice.choice([20, 40]))

    def morning(self, destinations, each):
        """Many destinations have work at one time, beyond the look-ahead, and a quiet one has some just after."""
        for name in (*(f"morning-{n}" for n in range(destinations)), "early-bird"):
            self.world.destination(name, rate_per_second=50, on_unknown="retry", seconds=0.1)
            count, delay_seconds = (1, 201) if name == "early-bird" else (each, 200)
            items = [{"key": f"{name}/{n}", "destination": name, "delay_seconds": delay_seconds} for n in range(count)]
            self.at(0, partial(self.call, "/v1/reminders/batch", items=items))

    def add(self, name, kind):
        dice, rate = self.dice, 50 if kind == "quiet" else self.dice.choice([1, 3, 10, 50, 200])
        policy = dice.choice(["retry", "retry", "retry", "hold"])
        endpoint = self.world.destination(name, rate_per_second=rate, on_unknown=policy, seconds=dice.uniform(0, 0.3))
        if kind == "quiet":
            for n in range(3):
                self.at(dice.uniform(0, BUSY_SECONDS), partial(self.create, name, 1, dice.choice([0, 20, 200]), n))
                self.at(dice.uniform(0, BUSY_SECONDS), partial(self.hold, name, f"{name}-{n}"))
            return
        began = dice.choice([10, 10, dice.uniform(5, BUSY_SECONDS)])  # many at the same moment
        self.at(began - 5, partial(self.create, name, dice.choice([3, 6, 12, 30]), dice.choice([5, 5, 170]), "a"))
        self.at(began + dice.uniform(0, 90), partial(self.create, name, dice.choice([1, 6]), 0, "b"))
        if dice.random() < 0.25:
            self.at(0, partial(self.rule, name))
        if kind == "crawls":
            endpoint.seconds = dice.uniform(1.5, 8)
        elif kind == "throttles":
            endpoint.answer = self.throttle
        elif kind == "poisoned":
            endpoint.answer = lambda request: 500 if "/a/" in request.key else 204
        elif kind != "busy":
            endpoint.answer = HANG if kind == "hangs" else dice.choice([REFUSE, 503])
            lasts = 2 * CEILING_SECONDS if kind == "dead" else dice.uniform(5, 200)
            self.at(began + lasts, partial(setattr, endpoint, "answer", 204))
        for act in dice.sample([self.pause, self.cancel, self.change_rate], dice.randint(0, 2)):
            self.at(began + dice.uniform(0, 12), partial(act, name))

    def create(self, name, count, delay_seconds, wave):
        shared = {"destination": name, "delay_seconds": delay_seconds, "subject": f"{name}/{wave}"}
        if self.dice.random() < 0.2:
            shared["window"] = {"calendar": "c"}
        if self.dice.random() < 0.2:
            shared["deliver_by"] = stamp(after(self.world.now, delay_seconds + self.dice.choice([3, 100])))
        items = [{"key": f"{name}/{wave}/{n}", **shared} for n in range(count)]
        if self.dice.random() < 0.5:
            self.call("/v1/reminders/batch", items=items)
        else:
            for item in items:
                self.at(0, partial(self.call, "/v1/reminders", **item))

    def hold(self, name, id):
        seconds = self.dice.choice([1, 20, 200])
        self.call("/v1/reservations", id=id, destination=name, hold_seconds=seconds, remind_before_seconds=[])

    def rule(self, name):
        start = after(self.world.now.replace(microsecond=0), self.dice.randint(5, 60))
        schedule = {"every_seconds": 60, "starts_at": stamp(start), "ends_at": stamp(after(start, 300))}
        self.call(f"/v1/rules/{name}", "PUT", destination=name, schedule=schedule, catch_up="all")
        if self.dice.random() < 0.5:  # what it has made stays behind, and must not be sent
            self.at(200, partial(self.call, f"/v1/rules/{name}", "DELETE"))

    def throttle(self, request):
        return 204 if self.dice.random() < 0.85 else Answer(429, str(self.dice.choice([1, 5, 40])))

    def pause(self, name):
        self.call("/v1/pause", destination=name)
        if self.dice.random() < 0.8:  # the others last until the history's end, a day later
            self.at(self.dice.uniform(1, 40), partial(self.call, "/v1/resume", destination=name))

    def cancel(self, name):
        self.call("/v1/subjects/cancel", subject=f"{name}/a", limit=30)

    def change_rate(self, name):
        rate = self.dice.choice([1, 5, 200])
        self.world.destinations[name].note_rate(self.world.now, rate)
        self.call("/v1/rate", destination=name, rate_per_second=rate)


def _world(seed):
    dice = Random(f"large {seed}")
    return FaultyWorld(
        seed,
        fault_scale=dice.choice([0, 0, 0.01]),
        call_seconds=[0.01],
        counts_cpu=dice.random() < 0.7,
        retry_max_seconds=CEILING_SECONDS,
        page_size=dice.choice([4, 10, 100]),
        claims_per_pass=dice.choice([20, 1000]),
        deep_queue_messages=dice.choice([200, 1000]),
    )


def simulate(seed):
    """The faults that fired, and the history's size. A broken guarantee raises, with the history in a note."""
    with _world(seed) as world:
        crowd = Crowd(world)
        try:
            crowd.plan()
            world.faulty = True
            world.advance(world.dice.uniform(10, 300))
            if world.dice.random() < 0.25:
                world.advance(DAY + 3600, outage=True)
            world.advance(BUSY_SECONDS)
            world.faulty = False
            world.advance(DAY)
            crowd.call("/v1/resume")
            world.advance(4 * CEILING_SECONDS)
            run = checkers.check(world, crowd.exchanges, is_purged=False)
        except Exception as error:
            error.add_note("\n".join([*world.history, f"Replay it: make soak-large SEEDS=1 FIRST={seed}"]))
            raise
        sizes = {"(destinations)": world.destinations, "(reminders)": run.reminders, "(sends)": world.attempts}
        return dict(world.fired) | {name: len(each) for name, each in sizes.items()}
