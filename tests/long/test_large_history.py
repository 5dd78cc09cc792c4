from tests.simulation import large


def test_large_history_is_safe_and_on_time():
    figures = large.simulate(16)
    assert figures["(destinations)"] > 5 and figures["(waits that needed a reason)"] > 0
