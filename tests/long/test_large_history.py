from tests.simulation import large


def test_large_history_is_fair():
    assert large.simulate(0)["(reminders)"] > 100
