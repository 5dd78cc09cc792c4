"""Work that falls due at one time, beside a neighbour. Simulated time, on default settings, with CPU counted."""

from functools import partial

from benchmarks.hosted import Hosted
from tests.support import bursts

CASES = {
    "a window opens on 20,000 reminders over 500 destinations": partial(bursts.reminders, window=True),
    "the same, due together": bursts.reminders,
    "5,000 rules at one time, over 500 destinations": bursts.rules,
    "5,000 holds on three pools expire in one second": bursts.holds,
}


def _case(run):
    with Hosted() as world:
        return run(world)


def measure():
    return {name: _case(run) for name, run in CASES.items()}
