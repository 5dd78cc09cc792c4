"""Ticks find work by its wake notes. The scan for lost notes would hide a missing one, so here it sees nothing."""

import math

import pytest

from duework.local.emulator import json_reply
from tests.support.world import calls


@pytest.fixture(autouse=True)
def empty_scan(world):
    nothing = json_reply(200, {"Items": [], "Count": 0, "ScannedCount": 0})
    world.before(calls("reconcile", "Scan"), lambda call: nothing, times=math.inf)


def test_later_work_is_on_time_without_the_scan_for_lost_notes(world, shop):
    world.remind(delay_seconds=600)
    world.advance(601)
    assert [world.seconds_since_start(request.at) for request in shop.requests] == [600]


def test_overdue_work_of_a_paused_destination_is_measured_by_every_tick(world, shop):
    assert world.post("/v1/pause", destination="shop").status == 200
    world.remind()
    world.advance(600)
    world.tick()
    assert world.metric("OldestDueAge")[-1] == 600
