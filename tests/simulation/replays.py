"""Replays, erasures and reads of the history under the same faults, each stopped and run again.

One destination and one subject are erased. The other destinations have work of that subject, and work of their own.
"""

import json
from collections import Counter
from functools import partial
from random import Random
from urllib.parse import urlencode

from duework.local.dynamo import writes_of
from duework.local.emulator import json_reply
from duework_core.domain.times import after, stamp
from tests.simulation import replay_checkers
from tests.simulation.callers import Callers
from tests.simulation.faults import MARK, FaultyWorld
from tests.simulation.replay_checkers import FORGOTTEN, LAG_SECONDS, LEAVING, Erasure, Listing, mark_of
from tests.support.world import calls

NEIGHBOUR, SPARE = f"{LEAVING}-2", "spare"
BUSY_SECONDS = 200
MAX_FAILED_REQUESTS = 5
_LAGGING_INDEXES = ("history", "subject")


class LaggingWorld(FaultyWorld):
    """A world whose history and subject indexes lag by a few seconds, which is all that an erasure allows for."""

    def _index_of(self, call):
        index = super()._index_of(call)
        return None if index and index[0] in _LAGGING_INDEXES else index

    def apply(self, call):
        reply = super().apply(call)
        index = json.loads(call.body).get("IndexName") if call.operation == "Query" else None
        if index not in _LAGGING_INDEXES or reply[0] != 200 or not self.strikes("stale index read"):
            return reply
        since, answer = after(self.now, -LAG_SECONDS), json.loads(reply[2])
        fresh = {write.after["pk"] for write in self.writes if not write.before and write.at > since}
        shown = [row for row in answer["Items"] if row["pk"]["S"] not in fresh]
        return json_reply(200, answer | {"Items": shown, "Count": len(shown)})


class Support(Callers):
    """The people who answer a customer: they read its history, send it again, and erase it."""

    def __init__(self, world):
        super().__init__(world)
        self.replays, self.erasures, self.listings = {}, [], []
        self.races_left = 0
        for name in (LEAVING, NEIGHBOUR, SPARE):
            rate, seconds = self.dice.choice([1, 2]), self.dice.choice([0.1, 0.1, 3])
            endpoint = world.destination(name, on_unknown="retry", rate_per_second=rate, seconds=seconds)
            endpoint.answer = self.answer
        world.race = self.race
        world.before(calls("api", "PutItem", "TransactWriteItems"), self.race_a_replay, times=float("inf"))

    def answer(self, request):
        """Refuse some for good in every history, so that there are fallbacks and failed replays."""
        return 400 if self.dice.random() < 0.15 else self.world.faulty_answer(request)

    def content(self, name):
        subject = self.dice.choice([FORGOTTEN, "kept", "kept"])
        payload = {MARK: [mark_of(name), mark_of(subject)], "filler": "x" * self.dice.choice([0, 0, 1500])}
        fallback = {"destination": SPARE} if self.dice.random() < 0.7 else None
        return {"subject": subject, "payload": payload, "fallback": fallback}

    def create_work(self, name, other):
        world, dice = self.world, self.dice
        for n, seconds in enumerate([0, 5, dice.choice([5, dice.randrange(BUSY_SECONDS)])]):
            world.remind(f"{name}/{n}", seconds, name, **self.content(name))
        if dice.random() < 0.6:
            steps = [{"name": "before", "offset_seconds": -15, "destination": other}, {"name": "due"}]
            fields = {"destination": name, "delay_seconds": dice.randrange(20, 150), "steps": steps}
            assert world.put(f"/v1/timers/{name}", **fields, **self.content(name)).status == 201
        if dice.random() < 0.6:
            fields = {"hold_seconds": dice.randrange(20, BUSY_SECONDS), "remind_before_seconds": [15]}
            world.hold(name, name, **fields, **self.content(name))
        if dice.random() < 0.6:
            starts_at, ends_at = (stamp(after(world.now, seconds)) for seconds in (10, 300))
            schedule = {"every_seconds": 90, "starts_at": starts_at, "ends_at": ends_at}
            world.rule(name, name, schedule=schedule, catch_up="all", **self.content(name))

    def plan(self):
        dice = self.dice
        self.create_work(LEAVING, NEIGHBOUR)
        self.create_work(NEIGHBOUR, LEAVING)
        for key, name in (("first", LEAVING), ("second", dice.choice([LEAVING, SPARE])), ("third", NEIGHBOUR)):
            self.replays[key], seconds = name, dice.uniform(10, 80)
            for later in (0, dice.choice([0, 1, 40])):
                self.at(seconds + later, partial(self.replay, key, may_stop=True))
        self.at(dice.uniform(20, 100), self.allow_races)
        for target in (FORGOTTEN, LEAVING):
            seconds = dice.uniform(60, 160)
            self.at(seconds, partial(self.erase, target, may_stop=True))
            self.at(seconds + dice.choice([1, 30]), partial(self.erase, target))
        self.at(dice.uniform(0, BUSY_SECONDS), partial(self.read_history, dice.choice([LEAVING, NEIGHBOUR])))

    def pages(self, path, method="POST", *, may_stop=False, **fields):
        """Return the items of every page, or None if the caller stopped. A request that failed is sent again."""
        items, failed = [], 0
        fields["limit"] = self.dice.choice([2, 5, 100])
        while failed < MAX_FAILED_REQUESTS:
            if method == "GET":
                self.call(f"{path}?{urlencode(fields)}", method)
            else:
                self.call(path, **fields)
            reply = self.exchanges[-1].reply
            if reply is None or reply.status != 200:
                failed += 1
            elif reply["next_cursor"]:
                items += reply["items"]
                fields["cursor"] = reply["next_cursor"]
            else:
                return items + reply["items"]
            if may_stop and self.dice.random() < 0.4:
                break
            self.world.clock.sleep(self.dice.choice([0, 0, 2]))
        return None

    def replay(self, key, *, may_stop=False):
        self.pages("/v1/reminders/replay", key=key, destination=self.replays[key], may_stop=may_stop)

    def erase(self, target, *, may_stop=False):
        world, began_at = self.world, self.world.now
        if target == LEAVING:
            items = self.pages(f"/v1/destinations/{target}/erase", may_stop=may_stop)
        else:
            items = self.pages("/v1/subjects/erase", subject=target, may_stop=may_stop)
        if items is None:
            world.fired["(erasures that were stopped)"] += 1
            return
        world.note(f"the erasure of {target} has run to its end")
        world.fired["(attempts that were open in an erasure)"] += sum(item["in_flight"] for item in items)
        self.erasures.append(Erasure(target, began_at, world.now, replay_checkers.rows_with(world, mark_of(target))))

    def read_history(self, name):
        began_at, order = self.world.now, self.dice.choice(["asc", "desc"])
        if (items := self.pages("/v1/reminders", "GET", destination=name, order=order)) is not None:
            self.listings.append(Listing(name, order, began_at, [item["id"] for item in items]))

    def allow_races(self):
        self.races_left = 2

    def race(self, pk):
        """Erase the very row that is about to be written, sent or copied."""
        row = self.world.row(pk=pk) or {}
        targets = [each for each in (row.get("su"), row.get("d")) if each in (FORGOTTEN, LEAVING)]
        if targets and self.races_left:
            self.races_left -= 1
            self.erase(self.dice.choice(targets), may_stop=self.dice.random() < 0.3)

    def race_a_replay(self, call):
        for write in writes_of(call.operation, json.loads(call.body)):
            first = write.get("Item", {}).get("rp")
            if first and self.world.faulty and self.dice.random() < 0.3:
                self.race(f"reminder#{json.loads(first['S'])['id']}")

    def finish(self):
        """Run everything once more to its end, now that the faults have stopped."""
        for key in self.replays:
            self.replay(key)
        self.world.advance(60)
        for target in (FORGOTTEN, LEAVING):
            self.erase(target)
        self.world.advance(60)
        for name in self.world.destinations:
            self.read_history(name)


def simulate(seed):
    """Return how often each fault fired and each case arose. A broken promise raises, with the history in a note."""
    dice = Random(f"replays {seed}")
    options = {"fault_scale": dice.choice([0.3, 1]), "call_seconds": dice.choice([[0.004, 0.02], [0.004, 0.02, 0.3]])}
    with LaggingWorld(seed, retry_max_attempts=3, **options) as world:
        support = Support(world)
        try:
            support.plan()
            world.faulty = True
            world.advance(BUSY_SECONDS)
            world.faulty = False
            world.advance(900)
            support.finish()
            return world.fired + Counter(replay_checkers.check(world, support))
        except Exception as error:
            error.add_note("\n".join([*world.history, f"Replay it: make soak-replays SEEDS=1 FIRST={seed}"]))
            raise
