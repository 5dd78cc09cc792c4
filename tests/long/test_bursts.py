"""At capacity, destinations take turns. These are the bursts of `make bench`, on a stack of one worker to a queue."""

import json

import pytest

from benchmarks.hosted import Cpu, Hosted
from tests.simulation import checkers, large
from tests.simulation.faults import CPU, FaultyWorld
from tests.support import bursts
from tests.support.world import calls


@pytest.fixture
def world():
    """A machine so slow that a few dozen rows are a burst."""
    slow = Cpu({name: 2 * each for name, each in CPU.a_call.items()} | {"deliver": 8}, 0, CPU.a_webhook)
    with Hosted(cpu=slow, workers=1, slow_workers=1, deep_queue_messages=8, page_size=10) as world:
        yield world


def test_destinations_take_turns_when_all_have_work_at_once():
    with FaultyWorld(
        0, fault_scale=0, call_seconds=[0.01], counts_cpu=True, workers=1, deep_queue_messages=80
    ) as world:
        crowd = large.Crowd(world)
        crowd.morning(4, 50)
        world.advance(230)
        checkers.check(world, crowd.exchanges, is_purged=False)


def test_pass_over_many_shards_goes_under_no_lanes_group(new_world):
    world, groups = new_world(page_size=2), []
    for name in "abcd":
        world.webhook(name)
        world.remind(name, 200, name)
    world.advance(200, outage=True)
    asks = calls("reconcile", "SendMessageBatch", containing=world.settings.pass_queue_url)
    world.before(asks, lambda call: groups.append(json.loads(call.body)["Entries"][0]["MessageGroupId"]), times=9)
    world.tick()
    assert len(set(groups)) == 2 and not set(groups) & set("abcd")


def test_window_that_opens_on_many_delays_no_neighbour(world):
    figures = bursts.reminders(world, 4, 12, window=True)
    assert figures["seconds that a neighbour is late"] <= 2 and figures["seconds to send all"] > 5


def test_rules_that_fire_together_delay_no_neighbour(world):
    figures = bursts.rules(world, 4, 10)
    assert figures["seconds that a neighbour is late"] <= 2 and figures["seconds to send all"] > 4


def test_holds_that_expire_together_give_back_their_stock_and_delay_no_other_shop(world):
    figures = bursts.holds(world, 48)
    assert figures["seconds that another shop's notice is late"] <= 4 and figures["seconds to send all"] > 6
    assert figures["errors"] == 0 and figures["conflicts"] < 10
