"""Large histories: tens of destinations that hang, crawl, throttle and die, and operators who meddle.

AWS itself behaves, since the checkers here are about time. They read only what callers did and receivers saw.
"""

from collections import defaultdict
from datetime import datetime
from functools import partial
from itertools import pairwise
from random import Random

from duework_core.channels.http import Answer
from tests.support.world import HANG, REFUSE, World, per_second

BUSY_SECONDS = 150
MOST_DELAY_SECONDS = 17  # one attempt deadline, and 2 s
# After a receiver mends, a tick must come, and its try may meet the last hang.
RECOVERY_SECONDS = 60 + 15 + MOST_DELAY_SECONDS


class History:
    def __init__(self, world, dice):
        self.world, self.dice = world, dice
        self.kinds, self.endpoints, self.rates = {}, {}, {}
        self.due = {}  # by key: the destination, and the second
        self.cancelled = {}
        self.excused = defaultdict(list)  # by destination: spans in which something is in its way

    @property
    def now(self):
        return self.world.seconds_since_start(self.world.now)

    def at(self, seconds, act):
        self.world.spawn(lambda: (self.world.clock.sleep(seconds), act()))

    def plan(self):
        dice = self.dice
        troubles = ["hangs", "crawls", "throttles", "dies", "busy", "busy"]
        kinds = ["quiet"] * 3 + [dice.choice(troubles) for _ in range(dice.randint(10, 22))]
        dice.shuffle(kinds)
        for n, kind in enumerate(kinds):
            self.add(f"{kind}-{n}", kind)

    def add(self, name, kind):
        dice, rate = self.dice, 50 if kind == "quiet" else self.dice.choice([1, 3, 10, 50])
        self.kinds[name], self.rates[name] = kind, rate
        endpoint = self.endpoints[name] = self.world.webhook(name, rate_per_second=rate, seconds=dice.uniform(0, 0.3))
        if kind == "quiet":
            for n in range(5):
                self.at(dice.uniform(0, BUSY_SECONDS), partial(self.create, name, 1, dice.choice([0, 3, 20]), n))
                self.at(dice.uniform(0, BUSY_SECONDS), partial(self.hold, name, f"{name}-{n}"))
            return
        began = dice.choice([10, 10, dice.uniform(0, BUSY_SECONDS)])  # many at the same moment
        self.at(began - 5, partial(self.create, name, dice.choice([3, 10, 30]), 5, "a"))
        self.at(began + dice.uniform(0, 30), partial(self.create, name, dice.choice([1, 6]), 0, "b"))
        if kind == "crawls":
            endpoint.seconds = dice.uniform(1.5, 8)
        elif kind == "throttles":
            endpoint.answer = partial(self.throttle, name)
        elif kind != "busy":
            endpoint.answer, mended = (
                HANG if kind == "hangs" else dice.choice([REFUSE, 502]),
                began + dice.uniform(5, 60),
            )
            self.at(mended, partial(setattr, endpoint, "answer", 204))
            self.excused[name].append((0, mended + RECOVERY_SECONDS))
        for act in dice.sample([self.pause, self.cancel, self.change_rate], dice.randint(0, 2)):
            self.at(began + dice.uniform(0, 12), partial(act, name))

    def create(self, name, count, delay_seconds, wave):
        items = [
            {
                "key": f"{name}/{wave}/{n}",
                "destination": name,
                "delay_seconds": delay_seconds,
                "subject": f"{name}/{wave}",
            }
            for n in range(count)
        ]
        for result in self.world.post("/v1/reminders/batch", items=items)["items"]:
            self.note_due(result["key"], name, result["due_at"])

    def hold(self, name, id):
        made = self.world.hold(id, name, hold_seconds=self.dice.randint(1, 20), remind_before_seconds=[])
        self.note_due(f"reservation-{id}-expiry", name, made["expires_at"])

    def note_due(self, key, name, text):
        self.due[key] = name, self.world.seconds_since_start(datetime.fromisoformat(text))

    def throttle(self, name, request):
        if self.now > BUSY_SECONDS or self.dice.random() < 0.85:
            return 204
        seconds = self.dice.choice([1, 5, 40])
        self.excused[name].append((self.now, self.now + seconds + 1))
        return Answer(429, str(seconds))

    def pause(self, name):
        began = self.now
        self.world.post("/v1/pause", destination=name)
        self.world.clock.sleep(self.dice.uniform(1, 40))
        self.world.post("/v1/resume", destination=name)
        self.excused[name].append((began, self.now))

    def cancel(self, name):
        for each in self.world.post("/v1/subjects/cancel", subject=f"{name}/a", limit=30)["items"]:
            self.cancelled[each["key"]] = self.now

    def change_rate(self, name):
        rate = self.dice.choice([1, 5, 200])
        self.rates[name] = max(self.rates[name], rate)
        self.world.post("/v1/rate", destination=name, rate_per_second=rate)

    def first_sends(self):
        requests = sorted(
            (each for endpoint in self.endpoints.values() for each in endpoint.requests), key=lambda r: r.at
        )
        return {each.key: self.world.seconds_since_start(each.at) for each in reversed(requests)}


def nothing_is_lost_and_no_second_is_over_the_rate(history):
    accepted = {each.key for endpoint in history.endpoints.values() for each in endpoint.requests if each.accepted}
    assert history.due.keys() - history.cancelled.keys() <= accepted
    for name, endpoint in history.endpoints.items():
        assert max(per_second(endpoint.requests).values(), default=0) <= history.rates[name], name
    assert history.world.errors() == []


def g8_no_healthy_destination_and_no_expiry_is_delayed_for_long(history):
    sent = history.first_sends()
    for key, (name, due) in history.due.items():
        assert history.kinds[name] != "quiet" or sent[key] - due <= MOST_DELAY_SECONDS, (key, due, sent[key])


def no_destination_stands_idle_with_work_due_and_nothing_in_its_way(history):
    sent = history.first_sends()
    for key, (name, due) in history.due.items():
        ends = min(sent.get(key, float("inf")), history.cancelled.get(key, float("inf")))
        starts = [history.world.seconds_since_start(each.at) for each in history.endpoints[name].requests]
        for since, until in pairwise([due, *(at for at in starts if due < at < ends), max(due, ends)]):
            free = (since + n for n in range(int(until - since)))
            idle = [at for at in free if not any(first <= at <= last for first, last in history.excused[name])]
            assert len(idle) <= MOST_DELAY_SECONDS, (key, since, until, history.excused[name])


CHECKERS = [
    nothing_is_lost_and_no_second_is_over_the_rate,
    g8_no_healthy_destination_and_no_expiry_is_delayed_for_long,
    no_destination_stands_idle_with_work_due_and_nothing_in_its_way,
]


def simulate(seed):
    """Its size. A broken guarantee raises."""
    with World(seed=seed, aws_seconds=0.01) as world:
        history = History(world, Random(seed))
        try:
            history.plan()
            world.advance(BUSY_SECONDS + 600)
            for check in CHECKERS:
                check(history)
        except Exception as error:
            error.add_note(f"Replay it: make soak-large SEEDS=1 FIRST={seed}")
            raise
        sends = sum(len(endpoint.requests) for endpoint in history.endpoints.values())
        return {"(destinations)": len(history.kinds), "(reminders)": len(history.due), "(sends)": sends}
