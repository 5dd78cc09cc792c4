import json
import os
import subprocess
import sys
from collections import Counter

from tests.simulation import bookings, emails, replays, restores, timers
from tests.simulation.faults import FAULTS
from tests.simulation.run import simulate


def reaches(simulate, wanted, *, at_least, at_most):
    """Run histories until they have reached each wanted case. Which seed reaches which shifts with every change."""
    missing = set(wanted)
    for seed in range(at_most):
        missing -= set(simulate(seed))
        if not missing and seed + 1 >= at_least:
            return
    raise AssertionError(f"{at_most} histories did not reach {missing}")


def test_guarantees_hold_and_every_kind_of_fault_fires():
    endings = {
        "(failed as too_late)",
        "(suppressed as too_late)",
        "(suppressed as superseded)",
        "(suppressed as opted_out)",
        "(sent after an opt-out was removed)",
        "(gave up for a fallback)",
        "(occurrences that were made again)",
    }
    reaches(lambda seed: simulate(seed)[0], {*FAULTS, *endings}, at_least=20, at_most=100)


def test_receipts_are_told_once_under_faults():
    assert set(sum(map(emails.simulate, range(5)), Counter())) == {"before", "after"}


def test_timers_follow_their_model_past_the_retention():
    cases = {"resume: resumed", "a timer was forgotten and set again", "a booking was released after it was archived"}
    reaches(timers.simulate, cases, at_least=1, at_most=62)


def test_stock_stays_right_while_bookings_move_and_pools_shrink():
    cases = {
        "a booking was moved",
        "a booking was moved after it was archived",
        "a pool was overbooked",
        "a put was repeated after an adjustment",
        "a delete was refused",
    }
    reaches(bookings.simulate, cases, at_least=2, at_most=20)


def test_replays_and_erasures_keep_their_promises_under_faults():
    cases = {
        "crash after an effect",
        "(replays that were delivered)",
        "(replays that failed, of a reminder with a fallback)",
        "(erasures that were stopped)",
        "(attempts that were open in an erasure)",
    }
    reaches(replays.simulate, cases, at_least=2, at_most=20)


def test_restore_does_no_harm_under_faults():
    reaches(restores.simulate, {"parked", "sent again", "a new revision", "erased again"}, at_least=1, at_most=20)


def test_one_seed_replays_one_history_in_any_process():
    """Each process orders its sets in its own way, and has run other seeds first."""
    here = [simulate(seed)[1] for seed in (2, 3)]
    replay = "import json, tests.simulation.run as run; print(json.dumps([run.simulate(n)[1] for n in (2, 3)]))"
    there = subprocess.check_output([sys.executable, "-c", replay], env=os.environ | {"PYTHONHASHSEED": "1"})
    assert json.loads(there) == here
