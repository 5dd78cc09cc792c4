"""A heartbeat writes its timer alone, and its alarm still goes at the right time."""

import pytest

from duework_core.domain.times import after, stamp
from tests.support.world import writes_state

NEVER_OPEN_NOW = {"timezone": "UTC", "hours": [{"days": "mon-sun", "from": "14:30", "to": "24:00"}]}


def beat(world, way="restart", seconds=300, **fields):
    start = {"restart": True} if way == "restart" else {"started_at": stamp(world.now)}
    return world.put("/v1/timers/t", destination="shop", delay_seconds=seconds, **start, **fields)


def kept_rows(world):
    return {(row["pk"], row["sk"]) for row in world.emulator.rows() if row["pk"].startswith(("timer#", "reminder#"))}


@pytest.mark.parametrize("way", ["restart", "started_at"])
@pytest.mark.parametrize(
    "fields",
    [
        {"seconds": 120},
        {"max_lateness_seconds": 30},
        {"window": {"calendar": "later", "when_closed": "skip"}},
        {"steps": [{"name": "warn", "offset_seconds": -100}, {"name": "due"}]},
    ],
)
def test_beats_leave_no_row_and_the_alarm_has_the_last_ones_time(world, shop, way, fields):
    world.put("/v1/calendars/later", **NEVER_OPEN_NOW)
    beat(world, way, **fields)
    rows = kept_rows(world)
    for _ in range(40):
        world.advance(60)
        timer = beat(world, way, **fields)
        last = timer["steps"][-1]
        assert last["sends_at"] in (timer["at"], None)
        assert last["due_at"] == world.reminder(last["key"])["due_at"] == timer["at"]
    assert (kept_rows(world), shop.keys, world.get("/v1/status")["oldest_due_age_seconds"]) == (rows, [], 0)
    world.advance(900)
    assert [stamp(each.at) for each in shop.requests] == [step["due_at"] for step in timer["steps"]]
    assert {each.event["data"]["timer"]["at"] for each in shop.requests} == {timer["at"]}


def test_beat_after_an_alarm_arms_a_new_one(world, shop):
    for _ in range(2):
        beat(world)
        world.advance(60)
        beat(world)
        world.advance(600)
    assert len(set(shop.keys)) == 2


def test_beat_that_meets_the_start_of_its_alarm_loses_no_later_one(world, shop):
    beat(world)
    world.after(writes_state("sending"), lambda call: beat(world) and None)
    world.advance(1000)
    assert [each.at for each in shop.requests] == [after(shop.requests[0].at, seconds) for seconds in (0, 300)]


def test_beat_that_brings_the_alarm_forward_is_a_new_revision(world, shop):
    beat(world, seconds=3600)
    assert beat(world, seconds=600)["revision"] == 2
    world.advance(601)
    assert shop.keys == ["timer/t/2/due"]


def test_paused_destination_is_not_late_while_beats_go_on(world, shop):
    world.post("/v1/pause", destination="shop")
    for _ in range(20):
        beat(world)
        world.advance(60)
    assert world.get("/v1/status")["oldest_due_age_seconds"] == 0
