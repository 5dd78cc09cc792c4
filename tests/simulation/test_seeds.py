import json
import os
import subprocess
import sys
from collections import Counter

from tests.simulation import emails, replays, restores, timers
from tests.simulation.faults import FAULTS
from tests.simulation.run import simulate


def test_guarantees_hold_and_every_kind_of_fault_fires():
    fired = sum((simulate(seed)[0] for seed in range(4, 24)), Counter())
    assert set(FAULTS) <= set(fired)
    assert {
        "(failed as too_late)",
        "(suppressed as too_late)",
        "(suppressed as superseded)",
        "(gave up for a fallback)",
        "(occurrences that were made again)",
    } <= set(fired)


def test_receipts_are_told_once_under_faults():
    assert set(sum(map(emails.simulate, range(5)), Counter())) == {"before", "after"}


def test_timers_follow_their_model_past_the_retention():
    cases = timers.simulate(19)
    assert {
        "resume: changed",
        "a timer was forgotten and set again",
        "a booking was released after it was archived",
    } <= set(cases)


def test_replays_and_erasures_keep_their_promises_under_faults():
    assert {
        "crash after an effect",
        "(replays that were delivered)",
        "(replays that failed, of a reminder with a fallback)",
        "(erasures that were stopped)",
        "(attempts that were open in an erasure)",
    } <= {*replays.simulate(0), *replays.simulate(2)}


def test_restore_does_no_harm_under_faults():
    assert {"parked", "sent again", "a new revision", "erased again"} <= set(restores.simulate(4))


def test_one_seed_replays_one_history_in_any_process():
    """Each process orders its sets in its own way, and has run other seeds first."""
    here = [simulate(seed)[1] for seed in (2, 3)]
    replay = "import json, tests.simulation.run as run; print(json.dumps([run.simulate(n)[1] for n in (2, 3)]))"
    there = subprocess.check_output([sys.executable, "-c", replay], env=os.environ | {"PYTHONHASHSEED": "1"})
    assert json.loads(there) == here
