"""Histories of timers and bookings, which last for longer than outcomes are kept.

A history has a few busy spells, each 25 hours after the last. In each, callers send requests that a queue has repeated
and reordered, an operator edits the calendar, and the usual faults strike. `timer_checkers` then judges the record.
"""

import contextvars
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from random import Random

from duework_core.channels.http import Answer
from duework_core.domain.times import after, seconds_between, stamp
from tests.simulation import timer_checkers
from tests.simulation.callers import Callers
from tests.simulation.checkers import millis
from tests.simulation.faults import MARK, FaultyWorld
from tests.simulation.timer_checkers import CONTENT_DAYS, OUTCOME_DAYS, Commit, Look
from tests.support.world import START, running

SPELLS = 4
SPELL_MINUTES = 8
SPELLS_APART_SECONDS = 25 * 3600  # so a row that ends in one spell is still there in the next, and gone in the third

# How often each kind of caller sends each kind of request. A narrow caller reaches what an even mix seldom does.
HABITS = {
    "ticket": {"start": 5, "pause": 3, "resume": 3, "again": 2, "move": 1, "cancel": 0.5},
    "heartbeat": {"restart": 4, "delay": 2, "again": 3, "pause": 1, "resume": 1},
    "appointment": {"at": 6, "again": 3, "move": 1, "cancel": 1},
    "slipping": {"postpone": 8, "again": 1},
    "snoozer": {"at": 1, "delay": 1, "move": 4, "pause": 2, "resume": 2, "cancel": 1},
    "renewal": {"far": 3, "cancel": 1},
    "echo": {"at": 1, "start": 1, "again": 12},
    "anything": dict.fromkeys(["start", "restart", "delay", "at", "again", "move", "pause", "resume", "cancel"], 1),
}
# Every fourth history has these callers instead, since a pause and its resume seldom both get through among the others.
PAUSING_HABITS = {
    "support": {"start": 2, "again": 1, "pause": 5, "resume": 5},
    "countdown": {"delay": 1, "again": 1, "move": 1, "pause": 5, "resume": 5},
    "fixed": {"at": 1, "again": 1, "move": 1, "pause": 5, "resume": 5},
}

_asking = contextvars.ContextVar("the exchange that is under way", default=None)


@dataclass(eq=False)
class Asked:
    """A request, from before it is sent until it is answered."""

    method: str
    path: str
    body: dict
    began_at: datetime
    ended_at: datetime | None = None
    skew_seconds: float = 0  # of the clock of the function that answered it
    reply: object = None  # None if the API crashed


class RecordingWorld(FaultyWorld):
    """Keeps one ordered record of the transactions and of what reads of timers showed."""

    def __init__(self, seed):
        dice = Random(f"timers {seed}")
        super().__init__(
            seed,
            fault_scale=dice.choice([0.03, 0.3, 1]),
            call_seconds=dice.choice([[0.004, 0.02], [0.004, 0.02, 0.3]]),
            content_days=CONTENT_DAYS,
            transport_days=CONTENT_DAYS,
            outcome_days=OUTCOME_DAYS,
            retry_max_attempts=8,
        )
        self.record = []
        self.calendars = []  # since when, and the minutes of the day that are closed

    def skew_seconds(self):
        seconds = super().skew_seconds()
        if asked := _asking.get():
            asked.skew_seconds = seconds
        return seconds

    def apply(self, call):
        count = len(self.writes)
        reply = super().apply(call)
        if writes := self.writes[count:]:
            self.record.append(Commit(writes, _asking.get() if running.get().function == "api" else None))
        return reply


class RecordingCallers(Callers):
    def call(self, path, method="POST", **body):
        world = self.world
        asked = Asked(method, path, body, world.now)
        self.exchanges.append(asked)
        shown = {name: value for name, value in body.items() if name not in ("destination", "payload", "subject")}
        world.note(f"asks #{len(self.exchanges)} {method} {path} {shown}")
        number, token = len(self.exchanges), _asking.set(asked)
        asked.reply, asked.ended_at = world.call(method, path, body), world.now
        _asking.reset(token)
        said = asked.reply and (asked.reply.status, asked.reply.get("result") or asked.reply.get("code"))
        world.note(f"answers #{number}: {said or 'crash'}")


@dataclass
class TimerCaller:
    """Writes the requests about one timer. Its times fall on a few values, so that many changes leave a step alone."""

    name: str
    habit: dict
    dice: Random
    numbered_share: float
    calendar: str | None
    fallback: dict | None
    sequence: int = 0
    last_put: dict | None = None
    has_paused: bool = False
    sent: list = field(default_factory=list)

    def request(self, spell_at, now_seconds):
        """Return the method, path and body of its next request, which is written `now_seconds` into a spell."""
        dice, path = self.dice, f"/v1/timers/{self.name}"
        verb = self._next_verb(spell_at)
        self.sequence += 1
        number = {"sequence": self.sequence} if dice.random() < self.numbered_share else {}
        if verb == "cancel":
            return "POST", f"{path}/cancel", number
        if verb in ("pause", "resume"):
            when = dice.choice([None] * 3 + [now_seconds] * 3 + [now_seconds - 45, now_seconds + 100])
            return "POST", f"{path}/{verb}", number | ({} if when is None else {"at": stamp(after(spell_at, when))})
        if verb == "move":
            moves = [
                {"at": stamp(after(spell_at, 60 * dice.randint(1, 7)))},
                {"delay_seconds": dice.choice([0, 60, 150])},
                {"by_seconds": dice.choice([-60, 60, 120])},
            ]
            return "POST", f"{path}/move", number | dice.choice(moves)
        if verb != "again":
            content = {"destination": "desk", "subject": self.name, "payload": {MARK: dice.choice([1, 1, 2])}}
            options = {"calendar": self.calendar, "fallback": self.fallback}
            self.last_put = content | options | self._timing(verb, spell_at, now_seconds)
        return "PUT", path, number | self.last_put

    def _next_verb(self, spell_at):
        """Choose by its habit. It begins with a put, and mostly pauses and resumes by turns."""
        weights = dict(self.habit)
        if not self.last_put:
            weights |= dict.fromkeys(["again", "move", "pause", "resume"], 0)
        elif "far" in weights and seconds_between(START, spell_at) < 2 * SPELLS_APART_SECONDS:
            weights["far"] *= 0.03  # so that it stays cancelled until its reminder has been purged
        elif "pause" in weights:
            weights["resume"] *= 3 if self.has_paused else 0.1
            weights["pause"] *= 0.2 if self.has_paused else 1.5
        [verb] = self.dice.choices(list(weights), list(weights.values()))
        self.has_paused = verb == "pause" or (self.has_paused and verb in ("start", "again", "move"))
        return verb

    def _timing(self, verb, spell_at, now_seconds):
        dice = self.dice
        minutes = now_seconds // 60 + 2 if verb == "postpone" else dice.choice([2, 3, 5, 7])
        # The first kind of warning stays one minute after the start, wherever the deadline is.
        warning = {"name": "warn", "offset_seconds": -60 if dice.random() < 0.15 else 60 - 60 * minutes}
        warning |= dice.choice([{}, {}, {"if_past": "send"}])
        late = [{"name": "late", "offset_seconds": 60}] * dice.choice([0, 1, 1])
        steps = [warning, {"name": "due"}, *late]
        if verb == "far":
            return {"at": stamp(after(START, (SPELLS - 1) * SPELLS_APART_SECONDS + 300)), "steps": [{"name": "due"}]}
        if verb in ("at", "postpone"):
            return {"at": stamp(after(spell_at, 60 * minutes)), "steps": steps}
        timing = {"delay_seconds": 60 * minutes, "steps": steps}
        if verb == "start":
            timing["started_at"] = stamp(dice.choice([spell_at] * 4 + [START, after(spell_at, -90)]))
            edges = [stamp(after(spell_at, each)) for each in sorted(dice.sample(range(-60, 60, 15), 3))]
            first, second = {"from": edges[0], "to": edges[1]}, {"from": edges[2]}
            timing |= dice.choice([{}] * 4 + [{"pauses": []}, {"pauses": [first]}, {"pauses": [first, second]}])
        return timing | ({"restart": True} if verb == "restart" else {})


def _items(dice):
    return [{"pool": pool, "quantity": dice.randint(1, 2)} for pool in dice.choice(["a", "ab", "ba"])]


def _hold_times(minutes):
    """Return an end for a hold, with a warning that is always one minute into the history."""
    return {"expires_at": stamp(after(START, 60 * minutes)), "remind_before_seconds": [60 * minutes - 60]}


class History:
    """What callers and the operator do. It has its own dice, so that a change of the product leaves its plan alone."""

    def __init__(self, world, seed):
        self.world, self.dice, self.callers = world, Random(f"callers {seed}"), RecordingCallers(world)
        dice, self.spell_at, self.down_until = self.dice, START, START
        for name in ("desk", "pager"):
            world.destination(name, on_unknown="retry", rate_per_second=5, seconds=0.1).answer = self.answer
        for pool in "ab":
            world.put(f"/v1/pools/{pool}", capacity=3)
        self.is_pausing = seed % 4 == 0
        habits = PAUSING_HABITS if self.is_pausing else HABITS
        self.timers = {
            name: TimerCaller(
                name,
                habits[name],
                dice,
                numbered_share=dice.choice([1, 1, 0.7, 0]),
                calendar=None if name == "slipping" else dice.choice(["c", "c", "c", None]),
                fallback=dice.choice([None, {"destination": "pager"}]),
            )
            for name in dice.sample(list(habits), 3)
        }
        self.refuses_warnings = dice.random() < 0.4
        self.interference = dice.choice([0, 0.1, 0.3])
        self.last_looked = {}
        world.race = self.race
        self.edit_calendar()

    def answer(self, request):
        """Keep warnings and their fallbacks in their retries for a while, and change some timers during an attempt."""
        world, data = self.world, request.event["data"]
        timer = data.get("timer") or {}
        if timer and world.faulty and world.dice.random() < self.interference:
            self.interfere(timer["name"])
        is_warning = timer.get("step") == "warn" or request.event["type"] == "reservation.expiring"
        if is_warning and self.refuses_warnings and not data.get("fallback_for"):
            return Answer(400)
        answer = world.faulty_answer(request)
        return Answer(503) if is_warning and answer == 204 and world.now < self.down_until else answer

    def edit_calendar(self):
        """Close the same few minutes of each hour in which a spell falls."""
        first = self.dice.randint(1, 6)
        last = first + self.dice.randint(1, 2)
        hours = [START.hour + spell for spell in range(SPELLS)]
        spans = [
            {"days": "mon-sun", "from": f"{hour}:{last:02}", "to": f"{following}:{first:02}"}
            for hour, following in zip(hours, hours[1:] + hours[:1], strict=True)
        ]
        assert self.world.put("/v1/calendars/c", timezone="UTC", hours=spans).status < 300
        self.world.note(f"closes the minutes from {first} to {last}")
        closed = frozenset(60 * hour + minute for hour in hours for minute in range(first, last))
        self.world.calendars.append((millis(self.world.now), closed))

    def plan_timers(self, spell):
        dice, spell_at = self.dice, self.spell_at
        for timer in self.timers.values():
            count = dice.randint(3, 7) if spell == 0 else dice.choice([0, 1, 1, 2, 4])
            if self.is_pausing and spell < 2:
                count += 3
            times = sorted(dice.randrange(0, 330, 15) for _ in range(count))
            if self.is_pausing and not timer.has_paused:
                timer.last_put = None  # its content has been purged, so it must begin with a put
            earlier = list(timer.sent)
            for seconds in [0, *times[1:]] if spell == 0 else times:
                method, path, body = timer.request(spell_at, seconds)
                timer.sent.append(partial(self.callers.call, path, method, **body))
                for _ in range(dice.choice([1, 1, 2])):
                    self.callers.at(seconds + dice.choice([0, 0, dice.uniform(0, 60)]), timer.sent[-1])
            if earlier and dice.random() < 0.5:  # a dead-letter queue is replayed
                self.callers.at(dice.uniform(0, 300), dice.choice(earlier))

    def plan_holds(self, spell):
        dice, call = self.dice, self.callers.call
        for id in "gh":
            if spell == 0:
                fields = {"destination": "desk", "fallback": dice.choice([None, {"destination": "pager"}])}
                create = partial(call, "/v1/reservations", id=id, items=_items(dice), **fields, **_hold_times(2))
                self.callers.at(0, create)
                patch = partial(call, f"/v1/reservations/{id}", "PATCH", **_hold_times(dice.choice([3, 6])))
                self.callers.at(dice.uniform(40, 120), patch)
                self.callers.at(dice.uniform(10, 400), partial(call, f"/v1/reservations/{id}/confirm"))
            if dice.random() < 0.4:
                seconds = dice.uniform(0, 400)
                for _ in range(dice.randint(1, 3)):  # at once, so that they race each other
                    self.callers.at(seconds, partial(call, f"/v1/reservations/{id}/release"))

    def interfere(self, name):
        """Repeat a recent request about a timer, or send a new one without a sequence."""
        world, path = self.world, f"/v1/timers/{name}"
        if world.dice.random() < 0.4:
            asked = world.dice.choice([each for each in self.callers.exchanges if each.path.startswith(path)][-3:])
            self.callers.call(asked.path, asked.method, **asked.body)
        else:
            caller = replace(self.timers[name], dice=world.dice, numbered_share=0)
            method, path, body = caller.request(self.spell_at, int(seconds_between(self.spell_at, world.now)))
            self.callers.call(path, method, **body)

    def race(self, pk):
        """Act on the owner of the very row that a function is about to write."""
        row, call, choose = self.world.row(pk=pk) or {}, self.callers.call, self.world.dice.choice
        kind, _, id = pk.partition("#")
        if name := id if kind == "timer" else row.get("ti"):
            self.interfere(name)
        elif id := id if kind == "reservation" else row.get("hi"):
            path = f"/v1/reservations/{id}"
            acts = [
                *(partial(call, f"{path}/{verb}") for verb in ("confirm", "release", "release", "cancel")),
                partial(call, path, "PATCH", items=_items(self.world.dice)),
                partial(call, path, "PATCH", **_hold_times(choose([3, 6]))),
                partial(call, "/v1/pools/a/adjust", key=choose("xyz"), by=choose([-1, 1])),
            ]
            choose(acts)()

    def look(self):
        """Read each timer while the clock stands still, so that what it shows can be checked exactly."""
        world = self.world
        for name in self.timers:
            row = world.row(pk=f"timer#{name}") or {}
            if row.get("v") != self.last_looked.get(name):
                self.last_looked[name] = row.get("v")
                world.record.append(Look(world.now, name, world.get(f"/v1/timers/{name}"), world.calendars[-1][1]))

    def run_spell(self, spell):
        world, dice = self.world, self.dice
        self.spell_at = world.now
        self.down_until = after(world.now, dice.choice([0, 140, 200, 280]))
        self.plan_timers(spell)
        self.plan_holds(spell)
        for _ in range(SPELL_MINUTES):
            world.faulty = True
            world.advance(60)
            world.faulty = False
            self.look()
            if dice.random() < 0.35:
                self.edit_calendar()
        world.advance(3000)
        self.last_looked.clear()
        self.look()
        for pool in "ab":
            counted = world.get(f"/v1/pools/{pool}/check")
            assert counted["agrees"], counted


def simulate(seed):
    """Return how often each case came up. A broken guarantee raises, with the history in a note."""
    with RecordingWorld(seed) as world:
        try:
            history = History(world, seed)
            for spell in range(SPELLS):
                if spell:
                    world.advance(spell * SPELLS_APART_SECONDS - world.seconds_since_start(world.now), outage=True)
                history.run_spell(spell)
            return timer_checkers.check(world, history.callers.exchanges)
        except Exception as error:
            error.add_note("\n".join([*world.history, f"Replay it: make soak-timers SEEDS=1 FIRST={seed}"]))
            raise
