"""The domain's decisions, on plain values."""

from datetime import datetime

import pytest

from duework_core.domain import endings, rules, stock
from duework_core.domain.errors import Conflict
from duework_core.domain.recurrence import Recurrence
from duework_core.domain.times import after

NOW = datetime.fromisoformat("2026-10-24T14:00:00Z")


@pytest.mark.parametrize(
    ("events", "maybe_sent", "reason", "expected"),
    [
        (["failed"], False, "rejected", True),
        (["failed"], True, "retries_exhausted", False),
        (["failed"], True, "resolved", True),
        (["delivered", "bounced"], True, None, True),
        (["unknown"], True, "timeout", False),
    ],
)
def test_fallback_needs_certainty_that_nothing_arrived(events, maybe_sent, reason, expected):
    assert endings.needs_fallback(events, maybe_sent=maybe_sent, reason=reason) is expected


def test_hold_takes_only_the_difference_and_nothing_if_one_pool_is_short():
    available = {"a": 1, "b": 0, "c": 0}
    assert stock.amounts_to_take({"a": 2, "b": 1, "c": 1}, {"a": 3, "c": 1}, available) == {"a": 1, "b": -1}
    with pytest.raises(Conflict, match="b has 0 available"):
        stock.amounts_to_take({}, {"a": 1, "b": 1}, available)


def test_rule_catches_up_on_the_latest_and_leaves_out_what_was_skipped():
    hourly, hours = Recurrence.of({"cron": "0 * * * *"}), [after(NOW, 3600 * n) for n in range(-3, 3)]
    plan = rules.plan(hourly, hours[0], "latest", missed_before=NOW, until=NOW, limit=25)
    run = rules.run(hourly, plan, [NOW, hours[5]], until=NOW, now=NOW)
    assert run == rules.Run(make=[hours[2]], skipped=[NOW], missed=hours[:2], next_at=hours[4], skips_left=[hours[5]])
