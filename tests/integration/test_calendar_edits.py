"""A calendar's edit reaches the work that depends on it, and leaves the past alone."""

from datetime import datetime

import pytest

from tests.integration.test_days import HOURS, due, office, timer
from tests.integration.test_deadlines import go_to
from tests.integration.test_zones import create, times
from tests.support.world import calls, crash

HOUR = 3600
MONDAY = "2026-10-26"
ALWAYS = [{"days": "mon-sun", "from": "00:00", "to": "24:00"}]
NAMES = [f"t{n}" for n in range(5)]


@pytest.fixture
def world(new_world):
    world = new_world(start=datetime.fromisoformat("2026-10-23T14:00:00Z"), page_size=2)  # a Friday
    world.shop = world.webhook()
    office(world)
    return world


def ticket(world, name="t", **fields):
    """Set a deadline for Monday at 12:00."""
    start = {"started_at": "2026-10-23T14:00:00Z", "delay_seconds": 6 * HOUR}
    return timer(world, name, calendar="office", **start | fields)


@pytest.fixture
def tickets(world):
    for name in NAMES:
        ticket(world, name)


def deadlines(world):
    return [world.get(f"/v1/timers/{name}")["at"][5:16] for name in NAMES]


def under_way(world):
    return [(each["calendar"], each["moved_count"]) for each in world.get("/v1/status")["calendar_edits"]]


def moves(name):
    return calls("reconcile", "TransactWriteItems", containing=f"timer#{name}")


def sent_timers(world):
    go_to(world, "2026-10-30T00:00:00Z")
    assert under_way(world) == []
    return sorted((each.event["data"]["timer"]["name"], f"{each.at:%a %H:%M}") for each in world.shop.requests)


def test_deadlines_leave_a_day_that_is_closed_and_the_status_shows_it(world, tickets):
    assert under_way(world) == []
    office(world, closed=[MONDAY])
    assert under_way(world) == [("office", 0)]
    world.advance(5)
    assert (under_way(world), deadlines(world)) == ([("office", 5)], ["10-27T12:00"] * 5)
    world.advance(60)
    assert under_way(world) == []
    assert ticket(world, "t0")["result"] == "unchanged"
    assert sent_timers(world) == [(name, "Tue 12:00") for name in NAMES]


@pytest.mark.parametrize("when", ["before", "after"])
def test_edit_survives_a_crash(world, tickets, when):
    hook = getattr(world, when)(moves("t2"), crash)
    office(world, closed=[MONDAY])
    world.advance(180)
    assert (hook.fired, deadlines(world)) == (1, ["10-27T12:00"] * 5)
    assert sent_timers(world) == [(name, "Tue 12:00") for name in NAMES]


@pytest.mark.parametrize(("closed", "sent_at"), [([], "Mon 12:00"), ([MONDAY, "2026-10-27"], "Wed 12:00")])
def test_second_edit_half_way_wins(world, tickets, closed, sent_at):
    hook = world.before(moves("t2"), lambda _: office(world, closed=closed))
    office(world, closed=[MONDAY])
    world.advance(120)
    assert (hook.fired, under_way(world)) == (1, [])
    assert sent_timers(world) == [(name, sent_at) for name in NAMES]


def test_run_of_edits_does_not_starve_the_last_page(world, tickets):
    dates = iter(range(10, 30))
    reached = []

    def edit_again(_):
        reached.append(deadlines(world)[-1])
        office(world, closed=[MONDAY, f"2027-01-{next(dates)}"])

    world.after(calls("reconcile", "UpdateItem", "PutItem", containing='"edits"'), edit_again, times=8)
    office(world, closed=[MONDAY])
    world.advance(5)
    assert reached[-1] == "10-27T12:00"


def test_put_and_cancel_that_race_with_an_edit_hold(world, tickets):
    world.before(moves("t0"), lambda _: ticket(world, "t0", delay_seconds=7 * HOUR))
    world.before(moves("t3"), lambda _: world.post("/v1/timers/t3/cancel"))
    office(world, closed=[MONDAY])
    assert sent_timers(world) == [("t0", "Tue 13:00"), *((name, "Tue 12:00") for name in ("t1", "t2", "t4"))]


def test_put_that_read_the_calendar_before_the_edit_is_moved_too(world):
    world.hide_from_index("list", "timer#")
    world.before(calls("api", "TransactWriteItems", containing="timer#t"), lambda _: office(world, closed=[MONDAY]))
    assert due(ticket(world)) == ["10-26T12:00"]
    assert sent_timers(world) == [("t", "Tue 12:00")]


def test_put_that_an_edits_move_overtakes_counts_on_the_new_calendar(world):
    ticket(world)

    def edit(_):
        office(world, closed=[MONDAY])
        world.advance(5)

    hook = world.before(calls("api", "TransactWriteItems", containing="timer#t"), edit)
    assert (due(ticket(world, delay_seconds=7 * HOUR)), hook.fired) == (["10-27T13:00"], 1)
    assert sent_timers(world) == [("t", "Tue 13:00")]


def test_edit_goes_on_when_its_calendar_is_deleted(world, tickets):
    office(world, closed=[MONDAY])
    world.call("DELETE", "/v1/calendars/office")
    world.advance(120)
    assert deadlines(world) == ["10-27T12:00"] * 5
    assert office(world).status == 201
    assert sent_timers(world) == [(name, "Mon 12:00") for name in NAMES]


def test_damaged_calendar_stalls_no_edit_and_its_mending_is_one(world, tickets):
    office(world, closed=[MONDAY])
    world.tamper("calendar#office", tm={"S": "{"})
    world.advance(120)
    assert under_way(world) == []
    office(world, closed=[MONDAY])
    assert sent_timers(world) == [(name, "Tue 12:00") for name in NAMES]


@pytest.mark.parametrize("kind", ["reminder", "timer", "hold", "rule"])
def test_work_that_waits_for_a_window_has_the_new_opening(world, kind):
    create(world, kind, "2026-10-24T10:00:00Z", window={"calendar": "office"})
    go_to(world, "2026-10-24T12:00:00Z")
    office(world, hours=[*HOURS, {"days": "sat", "from": "13:00", "to": "14:00"}])
    go_to(world, "2026-10-26T09:30:00Z")
    assert times(world.shop) == ["Sat 13:00"]


def test_waiting_reminder_follows_each_edit(world):
    world.webhook(window={"calendar": "office"})
    create(world, "reminder", "2026-10-24T10:00:00Z")
    go_to(world, "2026-10-24T12:00:00Z")
    office(world, closed=[MONDAY, "2026-10-27", "2026-10-28"])
    go_to(world, "2026-10-26T20:00:00Z")
    office(world, hours=ALWAYS)
    world.advance(5)
    assert times(world.shop) == ["Mon 20:00"]


@pytest.mark.parametrize("timing", [{"at": "2026-10-26T12:00:00Z"}, {"delay_seconds": 6 * HOUR}])
def test_warning_that_is_moved_into_the_past_goes_at_once(world, timing):
    steps = [{"name": "warn", "offset_seconds": -2 * HOUR}, {"name": "due"}]
    timer(world, calendar="office", steps=steps, max_lateness_seconds=60, **timing)
    go_to(world, "2026-10-26T09:30:00Z")
    lunch = [HOURS[0] | {"to": "10:00"}, HOURS[0] | {"from": "11:30"}]
    office(world, hours=lunch)
    go_to(world, "2026-10-26T17:00:00Z")
    assert times(world.shop) == (["Mon 09:30", "Mon 12:00"] if "at" in timing else ["Mon 11:30", "Mon 13:30"])


def test_edit_repeats_no_step_that_was_sent(world):
    ticket(world, steps=[{"name": "warn", "offset_seconds": -5 * HOUR}, {"name": "due"}])
    go_to(world, "2026-10-23T16:00:00Z")
    office(world, closed=[MONDAY])
    assert sent_timers(world) == [("t", "Fri 15:00"), ("t", "Tue 12:00")]


def test_longer_hours_count_only_from_the_edit_on(world):
    ticket(world)
    go_to(world, "2026-10-25T12:00:00Z")
    office(world, hours=ALWAYS)
    assert sent_timers(world) == [("t", "Sun 15:00")]


@pytest.mark.parametrize("timing", [{"delay_seconds": 8 * HOUR}, {"delay_days": 1}, {"at": "2026-10-26T14:00:00Z"}])
def test_pause_keeps_what_was_left_across_edits(world, timing):
    timer(world, calendar="office", **timing)
    go_to(world, "2026-10-26T10:00:00Z")
    assert world.post("/v1/timers/t/pause")["remaining_seconds"] == 4 * HOUR
    for hours in ([HOURS[0] | {"from": "06:00"}], ALWAYS):
        world.advance(HOUR)
        office(world, hours=hours)
    go_to(world, "2026-10-27T20:00:00Z")
    assert world.post("/v1/timers/t/resume")["remaining_seconds"] == 4 * HOUR
    assert sent_timers(world) == [("t", "Wed 00:00")]


@pytest.mark.parametrize(
    ("edited_at", "edit", "sent_at"),
    [
        ("10-26T10:00", {"closed": [MONDAY]}, "Wed 14:00"),
        ("10-26T18:00", {"closed": [MONDAY]}, "Tue 14:00"),
        ("10-26T16:00", {"hours": [HOURS[0] | {"to": "15:00"}]}, "Tue 14:00"),
        ("10-24T18:00", {"hours": [HOURS[0] | {"days": "mon-sat"}]}, "Tue 14:00"),
    ],
)
def test_day_that_is_over_counts_as_it_was(world, edited_at, edit, sent_at):
    timer(world, calendar="office", delay_days=2)
    timer(world, "nudge", calendar="office", delay_seconds=0, steps=[{"name": "nudge", "offset_days": 2}])
    go_to(world, f"2026-{edited_at}:00Z")
    office(world, **edit)
    assert sent_timers(world) == [("nudge", sent_at), ("t", sent_at)]


def test_timer_that_is_open_for_longer_than_outcomes_are_kept_keeps_its_time(new_world):
    world = new_world(
        start=datetime.fromisoformat("2026-10-23T14:00:00Z"), content_days=1, transport_days=1, outcome_days=2
    )
    world.webhook()
    office(world)
    ticket(world)
    go_to(world, "2026-10-26T10:00:00Z")
    world.post("/v1/timers/t/pause")
    office(world, hours=ALWAYS)
    for _ in range(4):
        world.advance(25 * HOUR, outage=True)
        world.advance(60)
    assert world.post("/v1/timers/t/resume")["remaining_seconds"] == 2 * HOUR


@pytest.fixture
def lunch_is_new(world):
    """Go to Monday at 14:00, an hour after the calendar gained a lunch break that has not happened."""
    go_to(world, "2026-10-26T13:00:00Z")
    office(world, hours=[HOURS[0] | {"to": "11:00"}, HOURS[0] | {"from": "12:00"}])
    go_to(world, "2026-10-26T14:00:00Z")


@pytest.mark.usefixtures("lunch_is_new")
class TestCountingBackPastAnEdit:
    def test_step(self, world):
        steps = [{"name": "warn", "offset_seconds": -5 * HOUR}, {"name": "due"}]
        assert due(timer(world, calendar="office", delay_seconds=HOUR, steps=steps))[0] == "10-26T10:00"

    def test_move(self, world):
        timer(world, calendar="office", delay_seconds=HOUR)
        assert world.post("/v1/timers/t/move", by_seconds=-5 * HOUR)["at"] == "2026-10-26T10:00:00Z"

    def test_put_of_a_paused_timer(self, world):
        timer(world, calendar="office", delay_seconds=HOUR)
        world.post("/v1/timers/t/pause")
        reply = timer(world, calendar="office", at="2026-10-26T10:00:00Z")
        assert (reply["at"], reply["remaining_seconds"]) == ("2026-10-26T10:00:00Z", -4 * HOUR)
