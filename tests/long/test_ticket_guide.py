"""The ticket guide's consumer, as it is printed, is right for any order of a ticket's events."""

from itertools import permutations

import pytest

from tests.support.manual import run_python
from tests.support.template import ROOT
from tests.support.tickets import ASKED, EVENTS, OPENED, REOPENED, SOLVED, ticket


@pytest.fixture
def guide(duework_sandbox, monkeypatch):
    monkeypatch.setenv("DUEWORK_URL", duework_sandbox.url)
    return run_python(ROOT / "docs/guides/tickets.md")


def sent(sandbox, id):
    timers = [each["detail"]["data"]["timer"] for each in sandbox.outbox]
    return [(timer["name"].split("-")[2], timer["step"]) for timer in timers if timer["name"].split("-")[1] == str(id)]


@pytest.mark.parametrize(
    ("count", "state", "at", "steps"),
    [
        (2, "paused", "2026-10-27T15:00:00+00:00", []),
        (3, "set", "2026-10-23T14:00:00+00:00", ["escalate"]),
        (4, "cancelled", None, []),
        (5, "set", "2026-10-26T11:00:00+00:00", ["warn", "escalate"]),
    ],
    ids=["waiting", "raised", "solved", "reopened"],
)
def test_every_order_with_repeats_ends_as_the_latest_row_says(guide, duework_sandbox, count, state, at, steps):
    orders = list(permutations(EVENTS[:count]))
    for id, order in enumerate(orders):
        for row in (order[0], *order, order[id % count]):
            guide["on_ticket"](row | {"id": id})
        response, resolution = (
            duework_sandbox.client.get_timer(f"ticket-{id}-{goal}") for goal in ("response", "resolution")
        )
        assert (response.state, resolution.state) == ("cancelled", state), order
        assert at is None or resolution.at.isoformat() == at, order
    duework_sandbox.advance(5 * 86400)
    for id, order in enumerate(orders):
        assert sent(duework_sandbox, id) == [("resolution", step) for step in steps], order


def test_breached_ticket_escalates_once_though_it_is_raised_solved_and_reopened(guide, duework_sandbox):
    days = {"open": 19, "solved": 22}
    history = [{"status": status, "at": f"2026-10-{day}T09:00:00+02:00"} for status, day in days.items()]
    history.append({"status": "open", "at": "2026-10-23T09:00:00+02:00"})
    for version, (priority, length) in enumerate([("normal", 1), ("urgent", 1), ("urgent", 2), ("urgent", 3)]):
        row = {"id": 1, "version": version, "priority": priority, "answered": False, "history": history[:length]}
        guide["on_ticket"](row)
        duework_sandbox.advance(60)
    assert sorted(sent(duework_sandbox, 1)) == [("resolution", "escalate"), ("response", "escalate")]


def test_ticket_that_is_solved_while_it_waits_keeps_its_time_for_a_reopening(guide, duework_sandbox):
    guide["on_ticket"](ticket(9, "urgent", OPENED, ASKED, SOLVED, REOPENED))
    assert duework_sandbox.client.get_timer("ticket-7001-resolution").remaining_seconds == 6 * 3600
