"""Callers and operators, acting at random times and also at the worst ones."""

from dataclasses import dataclass
from datetime import datetime
from functools import partial

from duework_core.domain.times import after, stamp
from tests.simulation.faults import MARK

BUSY_SECONDS = 240
RATES = {"retry": 2, "hold": 1}
REPORTS = [[], [], ["failed", "unknown"], ["failed", "unknown", "delivered", "suppressed"]]


@dataclass(eq=False)
class Exchange:
    began_at: datetime
    ended_at: datetime
    path: str
    body: dict
    reply: object  # None if the API crashed


class Callers:
    """Makes requests at chosen times, and records each with its answer."""

    def __init__(self, world):
        self.world, self.dice = world, world.dice
        self.exchanges = []

    def close_window(self, minutes):
        """Puts the calendar "c", which is open but for these minutes after 14:00."""
        self.world.closed_minutes = minutes
        hours = {"days": "mon-sun", "from": f"14:{minutes.stop:02}", "to": f"14:{minutes.start:02}"}
        self.world.put("/v1/calendars/c", timezone="UTC", hours=[hours])

    def call(self, path, method="POST", **body):
        world, began_at = self.world, self.world.now
        reply = world.call(method, path, body)
        self.exchanges.append(Exchange(began_at, world.now, path, body, reply))
        target = body.get("key") or body.get("id") or body.get("subject") or ""
        world.note(f"{method} {path} {target} -> {reply.status if reply is not None else 'crash'}")
        return reply

    def at(self, seconds, act):
        when, clock = after(self.world.now, seconds), self.world.clock
        spawn = clock.spawn if clock.in_task() else self.world.spawn
        spawn(lambda: (clock.sleep_until(when), act()))


class Racers(Callers):
    """The callers of a small history. They have a little of every feature, and act on rows that are being written."""

    def __init__(self, world):
        super().__init__(world)
        world.race = self.race
        for name, rate in RATES.items():
            world.destination(name, on_unknown=name, rate_per_second=rate, seconds=0.1).answer = self.answer
        self.down = self.dice.choice([None, None, *RATES])
        self.close_window(range(first := self.dice.randint(0, 2), first + self.dice.randint(1, 2)))
        # Each reports to the other.
        for name, other in zip(RATES, reversed(RATES), strict=True):
            if on := self.dice.choice(REPORTS):
                reports = {"destination": other, "on": on}
                world.destination(name, on_unknown=name, rate_per_second=RATES[name], reports=reports)
        self.timer_requests = []
        for pool in "ab":
            world.put(f"/v1/pools/{pool}", capacity=3)

    def answer(self, request):
        """Keep one receiver down while the faults last, so that reminders run out of time or give up for a fallback."""
        is_down = self.world.faulty and request.event["data"]["destination"] == self.down
        return 503 if is_down else self.world.faulty_answer(request)

    def content(self, subject):
        filler = "x" * self.dice.choice([0, 0, 1500])
        fallback = {"destination": self.dice.choice(list(RATES))} if self.dice.random() < 0.5 else None
        if fallback and self.dice.random() < 0.5:
            fallback["after_seconds"] = self.dice.choice([1, 10, 60])
        content = {"subject": subject, "payload": {MARK: filler}, "fallback": fallback}
        if self.dice.random() < 0.3:
            content["window"] = {"calendar": "c", "when_closed": self.dice.choice(["wait", "wait", "skip"])}
        return {"destination": self.dice.choice(list(RATES)), **content}

    def plan(self):
        dice, soon = self.dice, self.dice.randrange(5, 170)
        for n in range(dice.randint(1, 3)):
            delay = dice.choice([0, soon, soon + 0.97])
            fields = {"key": f"k{n}", "delay_seconds": delay, **self.content(f"k{n}")}
            if dice.random() < 0.4:
                fields["deliver_by"] = stamp(after(self.world.now, delay + dice.choice([3, 25, 90])))
            create = partial(self.call, "/v1/reminders", **fields)
            for _ in range(dice.randint(1, 2)):
                self.at(dice.choice([0, 0, 20]), create)
        if dice.random() < 0.7:
            fields = {
                "hold_seconds": dice.randrange(20, 200),
                "remind_before_seconds": dice.choice([[1], [15], [15, 8]]),
            }
            fields |= dice.choice([{}, {"recipient": "ann"}])
            fields |= {"items": self.items(), "notify_on": dice.choice([[], ["confirmed", "cancelled"]])}
            self.at(0, partial(self.call, "/v1/reservations", id="h", **fields | self.content("h")))
            if fields["items"]:  # a rival for the same stock
                rival = {"id": "g", "items": self.items(), "hold_seconds": dice.randrange(20, 200), **self.content("g")}
                for _ in range(2):
                    self.at(dice.choice([0, 0, soon]), partial(self.call, "/v1/reservations", **rival))
            self.at(fields["hold_seconds"] + dice.uniform(-2, 2), partial(self.race, "reservation#h"))
        if dice.random() < 0.4:
            self.at(0, self.put_rule)
            if dice.random() < 0.8:
                self.at(dice.uniform(5, 60), self.pause_rule_and_backfill)
        if dice.random() < 0.5:
            self.plan_timer()
        for _ in range(dice.randint(0, 3)):
            self.at(dice.uniform(0, BUSY_SECONDS), self.operate)

    def items(self):
        return [{"pool": pool, "quantity": self.dice.randint(1, 2)} for pool in self.dice.choice(["", "a", "ab", "ba"])]

    def plan_timer(self):
        """Numbered requests from a queue that repeats and reorders them. Most leave the time alone."""
        dice, times = self.dice, [stamp(after(self.world.now, self.dice.randrange(20, 150))) for _ in range(2)]
        steps = [{"name": "before", "offset_seconds": -15}, {"name": "due"}]
        steps += [{"name": "soon", "offset_seconds": -8}] * dice.randint(0, 1)
        to = dice.choice([{}, {"recipient": "ann"}])
        for number in range(dice.randint(2, 5)):
            if dice.random() < 0.25:
                request = partial(self.call, "/v1/timers/t/cancel", sequence=number)
            else:
                fields = {"at": dice.choice([*times, times[0]]), "steps": steps, **to, **self.content("t")}
                request = partial(self.call, "/v1/timers/t", "PUT", sequence=number, **fields)
            self.timer_requests.append(request)
            for _ in range(dice.randint(1, 2)):
                self.at(max(0, 35 * number + dice.uniform(-40, 40)), request)

    def put_rule(self):
        start = self.world.now.replace(minute=0, second=self.dice.choice([20, 50]), microsecond=0)
        schedule = {"every_seconds": 90, "starts_at": stamp(start), "ends_at": stamp(after(start, BUSY_SECONDS))}
        fields = {"schedule": schedule, "catch_up": self.dice.choice(["latest", "all", "skip"])}
        fields |= self.dice.choice([{}, {"recipient": "ann"}, {"recipient": "ann"}, {"max_lateness_seconds": 60}])
        self.call("/v1/rules/r", "PUT", **fields, **self.content("r"))

    def pause_rule_and_backfill(self):
        since = stamp(after(self.world.now, -BUSY_SECONDS))
        self.call("/v1/rules/r/pause")
        self.world.clock.sleep(self.dice.uniform(60, 150))
        self.call("/v1/rules/r/resume")
        for _ in range(self.dice.randint(1, 2)):  # at once, so that they race each other
            self.at(0, partial(self.call, "/v1/rules/r/backfill", since=since, until=stamp(self.world.now)))

    def operate(self):
        name = self.dice.choice(list(RATES))
        if self.dice.random() < 0.4:
            self.call("/v1/pause", destination=name)
            self.world.clock.sleep(self.dice.uniform(0, self.dice.choice([40, 150])))
            self.call("/v1/resume", destination=name)
        else:
            state = self.dice.choice(["failed", "unknown"])
            self.call("/v1/reminders/retry-all", destination=name, state=state, allow_duplicate=True)

    def race(self, pk):
        """Act on the very row that a function is about to write."""
        row, choose = self.world.row(pk=pk), self.dice.choice
        if row is None or "su" not in row:
            return
        later = stamp(after(self.world.now, self.dice.randrange(20, 100)))
        acts = [
            partial(self.call, f"/v1/subjects/{choose(['cancel', 'erase'])}", subject=row["su"]),
        ]
        if "k" in row:
            acts += [
                partial(self.call, "/v1/reminders/cancel", key=row["k"]),
                partial(self.call, "/v1/reminders/retry", key=row["k"], allow_duplicate=True),
                partial(self.call, "/v1/reminders/resolve", key=row["k"], state="failed", note="checked"),
            ]
        if row["su"] in ("g", "h"):
            path = f"/v1/reservations/{row['su']}"
            change = choose([{"items": self.items()}, {"expires_at": later}, {"payload": {MARK: later}}])
            acts += [
                partial(self.call, f"{path}/{choose(['confirm', 'cancel'])}"),
                partial(self.call, f"{path}/extend", expires_at=later),
                partial(self.call, path, "GET"),
                *[partial(self.call, path, "PATCH", **change)] * 2,
                partial(self.call, "/v1/pools/a/adjust", key=choose("xyz"), by=choose([-1, 1])),
                partial(self.call, "/v1/pools/b", "PUT", capacity=choose([1, 2, 4])),
            ]
        if row["su"] == "r":
            acts += [partial(self.call, f"/v1/rules/r/{choose(['pause', 'resume'])}"), self.put_rule]
        if row["su"] == "t":
            acts += self.timer_requests * 2
        choose(acts)()
