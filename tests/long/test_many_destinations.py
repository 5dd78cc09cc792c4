"""A stack with many destinations asks only where there may be work."""

import pytest

from benchmarks.hosted import Hosted
from tests.support import crowds
from tests.support.world import LOSE, REFUSE, aws_error, calls, crash

DAY = 86400


def calls_made(world, action):
    seen = world.before(calls(service="dynamodb"), lambda call: None, times=10**6)
    action()
    seen.times = 0
    return seen.fired


def notes(world):
    return [row for row in world.emulator.rows() if row["pk"].startswith("wake#")]


def test_tick_create_and_status_make_as_many_calls_with_ten_thousand_as_with_few(new_world):
    world = new_world()
    crowds.customers(world, 10_000)
    world.advance(1)
    assert calls_made(world, world.tick) <= 20
    assert calls_made(world, lambda: world.remind("k", 600, "c09999")) == 3
    assert calls_made(world, lambda: world.get("/v1/status")) <= 20
    status = world.get("/v1/status")
    assert (status["destination_count"], status["destinations_capped"]) == (10_000, True)
    assert world.put("/v1/destinations/one-more", channel="eventbridge")["code"] == "limit_reached"
    assert world.call("DELETE", "/v1/destinations/c00500").status == 204
    assert world.put("/v1/destinations/one-more", channel="eventbridge").status == 201


def test_every_kind_of_waiting_is_found_and_leaves_no_note_behind(world):
    endpoint = crowds.customers(world, 150)
    world.put("/v1/calendars/c", timezone="UTC", hours=[{"days": "mon", "from": "09:00", "to": "10:00"}])
    endpoint.script += [400, *[503] * 9]
    world.remind("retried by hand", 0, "c00100")
    world.remind("backs off", 600, "c00101")
    world.remind("window", 600, "c00102", window={"calendar": "c"})
    world.hold(destination="c00103", hold_seconds=DAY)
    world.rule(destination="c00104", cron="0 0 25 10 *")
    world.advance(DAY / 2)
    world.post("/v1/pause", destination="c00100")
    world.post("/v1/reminders/retry", key="retried by hand")
    world.advance(3600)
    world.post("/v1/resume")
    world.advance(2 * DAY)
    assert [each["state"] for each in world.items("/v1/reminders")] == ["delivered"] * 6
    assert [note["sk"].partition("/")[2] for note in notes(world)] == ["_rules/0"]  # for next year's occurrence
    assert max(crowds.lateness(endpoint)[-3:-1]) == 0


@pytest.mark.parametrize(("swept_rows", "seconds_late"), [(5000, 0), (10, 180)])
def test_lost_note_costs_time_and_never_a_reminder(new_world, monkeypatch, swept_rows, seconds_late):
    monkeypatch.setattr("duework_core.sending.active_shards.SWEPT_ROWS", swept_rows)
    world = new_world(every_tick=True)
    endpoint = crowds.customers(world, 10_000)
    world.remind("k", 200, "c09999")
    [note] = notes(world)
    world.emulator.remove(note["pk"], note["sk"])
    world.remind_many(45, DAY, "c00000", prefix="far off")
    world.advance(200 + seconds_late)
    assert endpoint.keys == ["k"]


def test_many_destinations_with_one_overdue_each_are_all_served():
    with Hosted() as world:
        figures = crowds.one_overdue_each(world, 400, seconds=400 * 400 // 10_000)
    assert figures["served"] == 400 and figures["seconds that an expiry is late"] <= 2
    assert 3000 <= figures["age in each minute"][0] <= 3000 + figures["seconds"]


def test_note_is_written_before_its_row(world):
    world.before(calls("reconcile", "Scan"), lambda call: aws_error("InternalFailure"), times=99)  # no sweep finds it
    endpoint = crowds.customers(world, 300)
    world.after(calls("api", "PutItem", containing="reminder#"), crash)
    assert world.post("/v1/reminders", key="k", destination="c00299", delay_seconds=0) is None
    world.advance(61)
    assert endpoint.keys == ["k"]


@pytest.mark.parametrize("pages", [True, False])
def test_dead_endpoints_page_only_if_they_are_meant_to(world, pages):
    endpoint = crowds.customers(world, 130, pages=pages, on_unknown="hold")
    endpoint.script.append(LOSE)
    endpoint.answer = REFUSE
    for n in range(110, 120):
        world.remind_many(6, 0, f"c{n:05}", prefix=f"c{n}-")
    world.advance(180)
    alarmed = ("OldestDueAge", "UnknownWaiting", "RetriesRejected", "UnknownOutcomes")
    assert {any(world.metric(name)) for name in alarmed} == {pages}
    status = world.get("/v1/status")
    assert status["oldest_due_age_seconds"] == (180 if pages else 0)
    assert [(each["health"], each["oldest_due_age_seconds"]) for each in status["destinations"][:10]] == [
        ("failing", 180)
    ] * 10


def test_lists_and_bulk_actions_page(world):
    crowds.customers(world, 230)
    for n in (5, 120, 229):
        world.remind(f"k{n}", 600, f"c{n:05}")
    assert [each["name"] for each in world.items("/v1/destinations")] == [f"c{n:05}" for n in range(230)]
    assert [each["key"] for each in world.items("/v1/reminders", state="open", limit=1)] == ["k5", "k120", "k229"]
    changed, cursor = [], None
    while not changed or cursor:
        page = world.post("/v1/rate", rate_per_second=7, cursor=cursor)
        changed, cursor = [*changed, len(page["items"])], page["next_cursor"]
    assert changed == [100, 100, 30] and {each["rate_per_second"] for each in world.items("/v1/destinations")} == {7}


def test_resuming_all_lifts_the_pause_of_one_that_is_idle(world):
    crowds.customers(world, 150)
    world.post("/v1/pause", destination="c00149")
    world.post("/v1/resume")
    assert not world.get("/v1/destinations/c00149")["paused"]
    world.post("/v1/pause", destination="c00149")
    assert world.get("/v1/destinations/c00149")["paused"]


def test_high_rate_uses_nothing_up_and_leaves_no_cost_behind(world):
    endpoints = [world.webhook(f"d{n}") for n in range(8)]
    world.advance(1)
    before = calls_made(world, world.tick)
    assert len(world.post("/v1/rate", rate_per_second=5000)["items"]) == 8
    world.remind_many(20, 600, "d7")
    world.hold(destination="d7", hold_seconds=600, remind_before_seconds=[])
    world.post("/v1/rate", rate_per_second=50)
    world.advance(1200)
    assert len(endpoints[7].keys) == 21 and max(crowds.lateness(endpoints[7])) == 0
    assert calls_made(world, world.tick) <= before + 20
