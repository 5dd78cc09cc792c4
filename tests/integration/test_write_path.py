"""Leases that move no index, the passes over a backlog, and messages that come on time."""

from datetime import datetime
from functools import partial

import pytest

from benchmarks.hosted import Hosted
from benchmarks.ledger import Ledger
from duework_core.domain.times import seconds_between
from tests.integration.test_retention import archived
from tests.support.backlogs import assert_each_sent_once, backlog
from tests.support.world import REFUSE, aws_error, calls, crash, per_second

DAY = 86400


def test_reminder_takes_twelve_write_units_and_a_share_of_a_few():
    with Ledger() as world:
        world.webhook(rate_per_second=100)
        world.remind_many(100, 300, subject="s")
        world.advance(400)
        world.advance(8 * DAY, outage=True)
        world.advance(30)
        assert len(archived(world)) == 100
        assert 1200 < world.used["write units"] < 1300


def test_only_a_create_writes_to_the_history_index():
    with Ledger() as world:
        shop = world.webhook(rate_per_second=5)
        shop.script.extend([REFUSE, 400])
        world.remind_many(20, 600, subject="s")
        assert world.used["writes to the history index"] == 20
        world.used.clear()
        world.post("/v1/reminders/cancel", key="k0")
        world.advance(3600, outage=True)
        world.advance(120)
        world.post("/v1/subjects/erase", subject="s")
        world.advance(8 * DAY, outage=True)
        world.advance(30)
        assert (len(set(shop.keys)), len(shop.keys)) == (19, 19) and archived(world)
        assert world.used["writes to the due index"] >= 20 and world.used["writes to the history index"] == 0


def test_partition_model_limits_one_destinations_creates_and_reports(monkeypatch):
    monkeypatch.setattr("benchmarks.hosted.PARTITION_WRITES", 12)
    with Hosted() as world:
        world.webhook("app", rate_per_second=5000)  # so many shards that the due index is no limit
        world.webhook(rate_per_second=100, reports={"destination": "app", "on": ["delivered"]})
        world.remind("reported")  # the model leaves out a test's own calls, so it counts only the report
        world.advance(1)
        assert (world.busiest_second("history"), world.throttled) == (1, 0)
        items = [{"key": f"k{n}", "destination": "app", "delay_seconds": 3600} for n in range(20)]
        world.spawn(partial(world.post, "/v1/reminders/batch", items=items))
        world.advance(1)
        assert world.busiest_second("history") == 12 and world.throttled


def test_only_a_retry_enters_the_open_index_and_is_counted_and_listed_once(world, shop):
    shop.script.append(REFUSE)
    world.remind("retried")
    world.advance(1)
    world.post("/v1/pause")
    world.remind("fresh")
    world.advance(100)
    assert ["ok" in world.row(key) for key in ("retried", "fresh")] == [True, False]
    status = world.get("/v1/status")
    assert (status["oldest_due_key"], status["oldest_due_age_seconds"]) == ("retried", 101)
    assert status["destinations"][0]["backlog"] == 2
    assert [each["key"] for each in world.items("/v1/reminders", state="open", limit=1)] == ["retried", "fresh"]


def test_pass_leaves_a_live_lease_that_it_reads_again(world, shop):
    world.remind_many(3, 100)
    versions = [world.row(f"k{n}")["v"] for n in range(3)]
    world.advance(90)
    assert [world.row(f"k{n}")["v"] for n in range(3)] == versions and len(world.messages) == 3


def test_marker_that_release_1_1_shared_among_rows_purges_them_all(world, shop):
    pks = ["reminder#" + world.remind(f"k{n}", payload={"n": 1})["id"] for n in range(3)]
    world.advance(1)
    for pk in pks:
        ttl = world.stored(pk, "purge#main").to_json()["Attributes"]["ttl"]
        world.emulator.remove(pk, "purge#main")
    marker = {"pk": {"S": " ".join(["many", *pks])}, "sk": {"S": "purge#many"}, "ttl": ttl}
    world.emulator.dynamo.answer("PutItem", {"TableName": world.settings.table, "Item": marker})
    world.advance(8 * DAY)
    assert len(archived(world)) == 3 and not any("c" in world.row(pk=pk) for pk in pks)


def test_worker_waits_only_a_moment_for_what_a_tick_claimed(new_world):
    world = new_world(aws_seconds=0.01)
    shop = world.webhook()
    due = [datetime.fromisoformat(world.remind(f"k{n}", 300 + 2.37 * n)["due_at"]) for n in range(10)]
    woken = []
    world.before(calls("deliver", "BatchGetItem", containing="reminder#"), lambda call: woken.append(world.now), 10)
    world.advance(400)
    assert all(0 < seconds_between(at, due_at) < 0.15 for at, due_at in zip(woken, due, strict=True))
    assert_each_sent_once(shop, 10)


def test_tick_that_dies_with_messages_in_hand_loses_nothing(world, shop):
    world.remind_many(5, 300)
    died = world.before(calls("reconcile", "SendMessageBatch"), crash)
    world.advance(600)
    assert died.fired
    assert_each_sent_once(shop, 5)


def test_follow_up_reads_only_the_head_of_a_backlog(new_world):
    world, shop = backlog(new_world, 60, rate=1, claims_per_pass=10, page_size=5)
    read = []
    world.before(calls("reconcile", "BatchGetItem"), lambda call: read.append(call.body.count(b"reminder#")), 1000)
    world.advance(61)
    assert sum(read) <= 4 * 60
    assert_each_sent_once(shop, 60)


@pytest.mark.parametrize(("stored_at_rate", "rate"), [(300, 300), (100, 300), (300, 30)])
def test_backlog_drains_at_its_rate_whenever_that_was_set(new_world, stored_at_rate, rate):
    world = new_world(aws_seconds=0.005)
    shop = world.webhook(rate_per_second=stored_at_rate)
    world.remind_many(150, 600)
    world.post("/v1/rate", destination="shop", rate_per_second=rate)
    world.advance(1)
    world.advance(3600, outage=True)
    world.advance(150 / rate + 0.45)
    assert_each_sent_once(shop, 150)
    assert world.metric("ClaimConflicts") == []


def test_crowded_shard_is_drained_no_faster_than_its_partition_allows(new_world, monkeypatch):
    monkeypatch.setattr("duework_core.domain.pacing.MAX_RATE_OF_A_SHARD", 10)
    world, shop = backlog(new_world, 40)
    world.post("/v1/rate", destination="shop", rate_per_second=1000)
    world.advance(59)
    assert_each_sent_once(shop, 40)
    assert max(per_second(shop.requests).values()) < 20


def test_steady_trickle_is_on_time_with_the_least_share_of_the_queue(new_world):
    world = new_world(deep_queue_messages=1)
    shop = world.webhook()
    for n in range(60):
        world.remind(f"k{n}", 160 + 10 * n)
    world.advance(760)
    assert_each_sent_once(shop, 60)
    assert max(world.metric("Lateness")) == 0


def test_ticks_alone_still_drain_a_backlog_if_no_other_pass_runs(new_world):
    world, shop = backlog(new_world, 20, rate=2, page_size=10)
    del world.pump.mappings[world.settings.pass_queue_url]
    world.advance(65)
    assert_each_sent_once(shop, 20)


def test_hold_that_the_first_release_extended_under_a_lease_expires_on_time(world, shop):
    world.hold(hold_seconds=400, remind_before_seconds=[])
    world.tamper("reservation#8472", le={"N": str(int(world.now.timestamp() + 200) * 1000)})
    world.advance(401)
    assert shop.keys == ["reservation-8472-expiry"]


def test_permits_that_cannot_be_counted_cost_a_second_and_not_a_lease(world, shop):
    world.before(calls("deliver", "UpdateItem", containing="permits#"), lambda call: aws_error("ValidationException"))
    world.remind()
    world.advance(2)
    assert shop.keys == ["k"]
