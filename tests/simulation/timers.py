"""Histories of timers and bookings. `timer_checkers` judges the record.

In a busy spell, callers send requests that a queue has repeated and reordered, an operator edits the calendar and
retries and cancels steps, and the usual faults strike. Most histories have one spell. Every twentieth has four, 25
hours apart, so that it lasts for longer than outcomes are kept, and has bookings too.
"""

import contextvars
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from random import Random
from unittest import mock
from zoneinfo import ZoneInfo

from duework.local.threads import Tasks
from duework_core.channels.http import Answer
from duework_core.domain.times import after, seconds_between, stamp
from duework_core.sending import calendar_edits
from tests.simulation import timer_checkers
from tests.simulation.callers import Callers
from tests.simulation.checkers import millis
from tests.simulation.faults import MARK, FaultyWorld
from tests.simulation.timer_checkers import CONTENT_DAYS, OUTCOME_DAYS
from tests.simulation.timer_model import FOREVER, ZONE
from tests.support.world import START

SPELLS = 4
LONG_EVERY = 20
DAY_SECONDS = 86400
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
_is_at_once = contextvars.ContextVar("what is under way takes no time, and meets no fault", default=False)


@contextmanager
def _at_once(is_so=True):
    token = _is_at_once.set(is_so)
    yield
    _is_at_once.reset(token)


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

    @property
    def verb(self):
        return self.path.rpartition("/")[2] if self.method == "POST" else self.method.lower()


class RecordingWorld(FaultyWorld):
    """Keeps one ordered record of the requests about timers, the calendar's edits and the writes of steps."""

    def __init__(self, seed):
        dice = Random(f"timers {seed}")
        super().__init__(
            seed,
            fault_scale=dice.choice([0, 0.03, 0.3, 1]),
            call_seconds=dice.choice([[0.004, 0.02], [0.004, 0.02, 0.3]]),
            content_days=CONTENT_DAYS,
            transport_days=CONTENT_DAYS,
            outcome_days=OUTCOME_DAYS,
            retry_max_attempts=8,
        )
        self.record = []
        self.timer_names = []
        in_parallel = Tasks.each

        def each(tasks, work, items):  # threads would let another request in
            return [work(item) for item in items] if _is_at_once.get() else in_parallel(tasks, work, items)

        self._patches.enter_context(mock.patch.object(Tasks, "each", each))

    def strikes(self, fault, lane=None):
        return not _is_at_once.get() and super().strikes(fault, lane)

    def latency_seconds(self):
        return 0 if _is_at_once.get() else super().latency_seconds()

    def skew_seconds(self):
        seconds = super().skew_seconds()
        if asked := _asking.get():
            asked.skew_seconds = seconds
        return seconds

    def apply(self, call):
        count = len(self.writes)
        reply = super().apply(call)
        self.record += [write for write in self.writes[count:] if "ti" in write.after]
        return reply


class RecordingCallers(Callers):
    def call(self, path, method="POST", **body):
        world = self.world
        asked = Asked(method, path, body, world.now)
        self.exchanges.append(asked)
        shown = {name: value for name, value in body.items() if name not in ("destination", "payload", "subject")}
        world.note(f"asks #{len(self.exchanges)} {method} {path} {shown}")
        number, token = len(self.exchanges), _asking.set(asked)
        is_of_a_timer = path.startswith("/v1/timers/")
        world.record += [("request", asked)] * is_of_a_timer
        with _at_once(not path.startswith(("/v1/reservations", "/v1/pools"))):
            asked.reply, asked.ended_at = world.call(method, path, None if method == "GET" else body), world.now
        world.record += [("reply", asked)] * is_of_a_timer
        _asking.reset(token)
        said = asked.reply and (asked.reply.status, asked.reply.get("result") or asked.reply.get("code"))
        world.note(f"answers #{number}: {said or 'crash'}")
        return asked.reply


@dataclass
class TimerCaller:
    """Writes the requests about one timer. Its times fall on a few values, so that many changes leave a step alone."""

    name: str
    habit: dict
    dice: Random
    numbered_share: float
    calendar: str | None
    fallback: dict | None
    window: dict | None
    recipients: list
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
        if verb in ("pause", "resume", "cancel"):
            when = dice.choice(
                [None] * 3 + [now_seconds] * 3 + [now_seconds - 45] + [now_seconds + 100] * (verb != "cancel")
            )
            return "POST", f"{path}/{verb}", number | ({} if when is None else {"at": stamp(after(spell_at, when))})
        if verb == "move":
            moves = [
                {"at": stamp(after(spell_at, 60 * dice.randint(1, 7)))},
                {"delay_seconds": dice.choice([0, 60, 150])},
                {"by_seconds": dice.choice([-60, 60, 120])},
            ] * 3 + [{"by_days": 1}, {"by_days": -1}, {"delay_days": 1}]
            return "POST", f"{path}/move", number | dice.choice(moves)
        content = {"payload": {MARK: dice.choice([1, 1, 2])}, "recipient": dice.choice(self.recipients)}
        if verb != "again":
            options = {"calendar": self.calendar, "fallback": self.fallback, "window": self.window}
            fixed = {"destination": "desk", "subject": self.name, "timezone": "UTC" if self.calendar else ZONE}
            self.last_put = fixed | content | options | self._timing(verb, spell_at, now_seconds)
        elif dice.random() < 0.4:
            self.last_put = self.last_put | content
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
        local = after(spell_at, 120).astimezone(UTC if self.calendar else ZoneInfo(ZONE))
        soon = [{"offset_seconds": -30}, {"offset_days": 0, "time": f"{local:%H:%M}"}, {"offset_days": -1}]
        second = [{"name": "soon", **dice.choice(soon)}] * dice.choice([0, 1])
        steps = [warning, *second, {"name": "due"}, *late]
        if verb == "far":
            return {"at": stamp(after(START, (SPELLS - 1) * SPELLS_APART_SECONDS + 300)), "steps": [{"name": "due"}]}
        if verb in ("at", "postpone"):
            return {"at": stamp(after(spell_at, 60 * minutes + DAY_SECONDS * (dice.random() < 0.1))), "steps": steps}
        timing = {"delay_seconds": 60 * minutes, "steps": steps}
        if verb == "start":
            timing["started_at"] = stamp(
                dice.choice([spell_at] * 4 + [START, after(spell_at, -90), after(spell_at, now_seconds)])
            )
            if dice.random() < 0.15:
                began = after(spell_at, 60 * minutes - DAY_SECONDS * (2 if self.calendar else 1))
                timing = {"started_at": stamp(began), "delay_days": 1, "steps": steps}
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
        for pool in "ab" * (seed % LONG_EVERY == 1):
            world.put(f"/v1/pools/{pool}", capacity=3)
        self.is_pausing, self.is_long = seed % 4 == 0, seed % LONG_EVERY == 1
        self.callers.close_window(range(first := dice.randint(1, 3), first + dice.randint(1, 2)))
        self.calendar, closed = (), dice.choice(["wait", "wait", "skip"])
        habits = PAUSING_HABITS if self.is_pausing else HABITS
        self.timers = {
            name: TimerCaller(
                name,
                habits[name],
                dice,
                numbered_share=dice.choice([1, 1, 0.7, 0]),
                calendar=None if name == "slipping" else dice.choice(["office", None]),
                fallback=dice.choice([None, {"destination": "pager"}]),
                window=dice.choice([None, None, {"calendar": "c", "timezone": "UTC", "when_closed": closed}]),
                recipients=dice.choice([[None], ["ann"], ["ann", "ann", "bob"]]),
            )
            for name in dice.sample(list(habits), 3 if self.is_long else 1)
        }
        world.timer_names = list(self.timers)
        self.refuses_warnings = dice.random() < 0.4
        self.interference = dice.choice([0, 0.1, 0.3])
        world.race = self.race
        self.edit_calendar()

    def answer(self, request):
        """Keep warnings and their fallbacks in their retries for a while, and change some timers during an attempt."""
        world, data = self.world, request.event["data"]
        timer = data.get("timer") or {}
        if timer and world.faulty and world.dice.random() < self.interference:
            self.interfere(timer["name"])
        is_warning = timer.get("step") in ("warn", "soon") or request.event["type"] == "reservation.expiring"
        if is_warning and self.refuses_warnings and not data.get("fallback_for"):
            return Answer(400)
        answer = world.faulty_answer(request)
        if answer != 204 or world.now >= self.down_until or not (is_warning or world.dice.random() < 0.5):
            return answer
        request.accepted = world.dice.random() < 0.5  # it acts, and its gateway gives up
        return Answer(504 if request.accepted else 503)

    def edit_calendar(self):
        """Close the same few minutes of each hour in which a spell falls."""
        first = self.dice.randint(1, 6)
        last = first + self.dice.randint(1, 2)
        hours = [START.hour + spell for spell in range(SPELLS)]
        edges = ["00:00", *(f"{hour}:{minute:02}" for hour in hours for minute in (first, last)), "24:00"]
        spans = [{"days": "sat-thu", "from": a, "to": b} for a, b in zip(edges[::2], edges[1::2], strict=True)]
        world, closed = self.world, frozenset(60 * hour + minute for hour in hours for minute in range(first, last))
        world.note(f"closes the minutes from {first} to {last}")
        self.calendar += ((millis(world.now) if self.calendar else -FOREVER, closed),)
        world.record.append(("edit", self.calendar, millis(world.now)))
        with _at_once():
            assert world.put("/v1/calendars/office", timezone="UTC", hours=spans).status < 300
            calendar_edits.run(world.runtime)

    def operate(self, name):
        """Retry a step that has failed, or cancel one that waits."""
        for step in self.callers.call(f"/v1/timers/{name}", "GET").get("steps", []):
            if step["state"] == "failed" and self.dice.random() < 0.5:
                self.callers.call("/v1/reminders/retry", key=step["key"], allow_duplicate=True)
            elif step["state"] == "pending" and self.dice.random() < 0.04:
                self.callers.call("/v1/reminders/cancel", key=step["key"])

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
                self.callers.at(dice.uniform(10, 200), partial(call, f"/v1/reservations/{id}/confirm"))
            if dice.random() < (0.6 if spell else 0.2):
                seconds = dice.uniform(0, 400)
                for _ in range(dice.randint(1, 3)):  # at once, so that they race each other
                    self.callers.at(seconds, partial(call, f"/v1/reservations/{id}/release"))

    def interfere(self, name):
        """Repeat a recent request about a timer, or send a new one without a sequence."""
        world, path = self.world, f"/v1/timers/{name}"
        if world.dice.random() < 0.4:
            changes = [each for each in self.callers.exchanges if each.path.startswith(path) and each.verb != "get"]
            asked = world.dice.choice(changes[-3:])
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

    def run_spell(self, spell):
        world, dice = self.world, self.dice
        self.spell_at = world.now
        self.down_until = after(world.now, dice.choice([0, 140, 200, 280]))
        self.plan_timers(spell)
        if self.is_long:
            self.plan_holds(spell)
        for _ in range(SPELL_MINUTES):
            world.faulty = True
            world.advance(60)
            world.faulty = False
            for name in self.timers:
                self.operate(name)
            if dice.random() < 0.25 and any(timer.calendar for timer in self.timers.values()):
                self.edit_calendar()
        world.advance(3000 if self.is_long else 600)
        for name in self.timers:
            self.callers.call(f"/v1/timers/{name}", "GET")
        for pool in "ab" * self.is_long:
            counted = world.get(f"/v1/pools/{pool}/check")
            assert counted["agrees"], counted


def simulate(seed):
    """Return how often each case came up. A broken guarantee raises, with the history in a note."""
    with RecordingWorld(seed) as world:
        try:
            history = History(world, seed)
            for spell in range(SPELLS if history.is_long else 1):
                if spell:
                    world.advance(spell * SPELLS_APART_SECONDS - world.seconds_since_start(world.now), outage=True)
                history.run_spell(spell)
            return timer_checkers.check(world, history.callers.exchanges)
        except Exception as error:
            error.add_note("\n".join([*world.history, f"Replay it: make soak-timers SEEDS=1 FIRST={seed}"]))
            raise
