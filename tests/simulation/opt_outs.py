"""Opt-outs and their removals, at random times and just as an attempt starts, held against G5."""

from functools import partial
from random import Random

from tests.simulation.callers import BUSY_SECONDS, RATES, Racers

ADD, REMOVE, PERSON = "/v1/opt-outs", "/v1/opt-outs/remove", "ann"


class OptingRacers(Racers):
    """In one history of three, all work is for one person, who keeps changing their mind."""

    def __init__(self, world, seed):
        super().__init__(world)
        self.is_opting = Random(f"opting {seed}").random() < 1 / 3

    def content(self, subject):
        is_personal = self.is_opting and subject != "r"  # a rule chooses for itself
        return super().content(subject) | ({"recipient": PERSON} if is_personal else {})

    def plan(self):
        super().plan()
        for _ in range(self.dice.randint(1, 3) if self.is_opting else 0):
            self.at(self.dice.choice([0, self.dice.uniform(0, BUSY_SECONDS)]), self.opt_out_for_a_while)

    def opt_out_for_a_while(self):
        fields = {"recipient": PERSON, "destination": self.dice.choice([None, None, *RATES])}
        self.call(ADD, **fields)
        self.at(self.dice.uniform(0, self.dice.choice([5, 150])), partial(self.call, REMOVE, **fields))

    def race(self, pk):
        if self.is_opting and self.dice.random() < 0.5:
            self.opt_out_for_a_while()
        else:
            super().race(pk)


def _requests(exchanges, path, scope):
    return [each for each in exchanges if each.path == path and each.body["destination"] == scope]


def _surely_stood(run, scope, since, until):
    """Say whether an opt-out was answered before `since`, and no removal can have followed it by `until`."""
    removals = [each for each in _requests(run.exchanges, REMOVE, scope) if each.began_at <= until]
    added = (each for each in _requests(run.answered, ADD, scope) if each.ended_at <= since)
    return any(all(removal.ended_at < each.began_at for removal in removals) for each in added)


def _may_have_stood(run, scope, since, until):
    removals = [each for each in _requests(run.answered, REMOVE, scope) if each.ended_at < since]
    added = (each for each in _requests(run.exchanges, ADD, scope) if each.began_at <= until)
    return any(all(removal.began_at <= each.ended_at for removal in removals) for each in added)


def _started_at(run, key, by):
    return max(write.at for write in run.starts if write.after["k"] == key and write.at <= by)


def check(run):
    """Raise if an attempt started after an opt-out was answered, or if one was withheld with none. Yield the cases."""
    for key, sends in run.sends.items():
        row = run.reminders[key]
        is_notice = row["t"] in ("reservation.expired", "reservation.confirmed", "reservation.cancelled")
        for send in (each for each in sends if each.event["data"]["recipient"] == PERSON and not is_notice):
            span = _started_at(run, key, send.at), send.at
            assert not any(_surely_stood(run, scope, *span) for scope in (None, row["d"])), ("opted out", span, row)
            if any(each.ended_at < span[0] for each in _requests(run.answered, ADD, None)):
                yield "(sent after an opt-out was removed)"
    for write in run.writes:
        row = write.after
        if row.get("r") == "opted_out" and write.before["s"] != row["s"]:
            span = _started_at(run, row["k"], write.at), write.at
            assert any(_may_have_stood(run, scope, *span) for scope in (None, row["d"])), ("no opt-out", span, row)
            yield "(suppressed as opted_out)"
