"""The prices that the manual's table is made with."""

from benchmarks import bill
from benchmarks.ledger import Ledger


def test_idle_month_counts_an_alarm_metric_for_each_index_and_stays_under_ten_dollars():
    dollars = bill.idle_month(bill.idle_tick())
    assert (dollars["alarms"], dollars["fair queue requests"]) == (2.20, 0) and dollars["total"] < 10


def test_fair_queuing_is_charged_on_requests_that_carry_a_message_and_not_on_empty_polls():
    with Ledger() as world:
        world.webhook(seconds=0.9)
        world.advance(1)
        world.used.clear()
        world.remind("k", 0)
        world.advance(5)
        assert world.used["sqs requests"] > world.used["fair queue requests"] == len(["send", "receive", "delete"])
