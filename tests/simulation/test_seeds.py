from collections import Counter

import pytest

from tests.simulation.faults import FAULTS
from tests.simulation.run import simulate


@pytest.mark.parametrize("first", [0, 30])
def test_guarantees_hold_and_every_kind_of_fault_fires(first):
    fired = sum((simulate(seed)[0] for seed in range(first, first + 30)), Counter())
    assert set(FAULTS) <= set(fired)


def test_one_seed_replays_one_history():
    assert simulate(7) == simulate(7)
