"""A replay and a retry-all do what was confirmed, say beforehand whether it waits, and are one audit entry."""

import pytest

from duework_core.domain.times import stamp
from tests.support.world import HANG

RETRY_ALL = "/v1/reminders/retry-all"
REPLAY = "/v1/reminders/replay"
FAILED = {"destination": "shop", "state": "failed"}


@pytest.fixture
def failed(world, shop):
    shop.answer = 400
    world.remind_many(5)
    world.advance(5)


def audited(world):
    entries = [each for each in world.items("/v1/audit") if each["action"].startswith("reminder.")]
    return [(each["action"], each["details"].get("count")) for each in entries]


@pytest.mark.usefixtures("failed")
def test_pages_of_one_retry_all_are_one_audit_entry_and_the_next_is_another(world):
    cursor = None
    for _ in range(3):
        cursor = world.post(RETRY_ALL, **FAILED, limit=2, cursor=cursor)["next_cursor"]
        world.advance(1)
    confirmed = FAILED | {"unchanged_since": stamp(world.now)}
    for keys in (["k0", "k1"], ["k2"]):
        world.post(RETRY_ALL, **confirmed, keys=keys)
    assert audited(world) == [("reminder.retry_all", 3), ("reminder.retry_all", 5)]


@pytest.mark.usefixtures("failed")
def test_repeat_of_a_confirmed_retry_all_retries_nothing_twice(world):
    confirmed = FAILED | {"unchanged_since": stamp(world.now)}
    world.post(RETRY_ALL, **confirmed, keys=["k0"])
    world.advance(1)
    assert world.post(RETRY_ALL, **confirmed, keys=["k0", "k1"])["items"] == ["k1"]


@pytest.mark.parametrize(
    ("path", "answer", "body"), [(RETRY_ALL, 400, {"state": "failed"}), (REPLAY, 200, {"key": "r"})]
)
@pytest.mark.parametrize("is_paused", [False, True])
def test_dry_run_says_whether_the_work_waits(world, shop, path, answer, body, is_paused):
    shop.answer = answer
    world.remind()
    world.advance(1)
    shop.answer = 503
    world.remind_many(6, prefix="other")
    world.advance(5)
    if is_paused:
        world.post("/v1/pause", destination="shop")
    [effect] = world.post(path, destination="shop", dry_run=True, **body)["effects"]
    assert effect.endswith(
        "it waits for a resume." if is_paused else "at once under the same id, though shop is failing."
    )
    assert "effects" not in world.post(path, destination="shop", **body)
    world.advance(1)
    assert [each.key for each in shop.requests].count("k") == (1 if is_paused else 2)


def test_replay_of_keys_sends_no_other_and_none_outside_its_destination_or_span(world, shop):
    world.webhook("other")
    world.remind("early")
    world.advance(5)
    since = stamp(world.now)
    world.remind_many(3)
    world.remind("elsewhere", destination="other")
    world.advance(5)
    replay = world.post(REPLAY, key="r", destination="shop", since=since, keys=["k1", "early", "elsewhere", "k1"])
    world.advance(5)
    assert ([each["key"] for each in replay["items"]], len(shop.requests)) == (["k1"], 5)


def test_paused_rule_counts_every_waiting_run_that_it_drops(world, shop):
    world.rule(catch_up="all")
    world.post("/v1/pause", destination="shop")
    world.advance(40 * 60 + 1)
    world.post("/v1/rules/r/pause")
    world.post("/v1/resume", destination="shop")
    world.advance(10 * 60)
    assert (world.get("/v1/rules/r")["skipped_count"], shop.requests) == (50, [])
    assert [world.post(f"/v1/rules/r/{verb}")["skipped_count"] for verb in ("resume", "pause")] == [50, 50]


@pytest.mark.usefixtures("failed")
def test_status_keeps_the_causes_of_failed_and_unknown_reminders_and_ignores_letter_case(world):
    world.webhook("Slow", on_unknown="hold").answer = HANG
    world.remind("lost", destination="Slow")
    world.advance(3 * 3600)
    causes = {each["name"]: each["causes"] for each in world.get("/v1/status", prefix="s")["destinations"]}
    assert causes["shop"] == {"failed": "rejected, http_400"}
    assert "timeout" in causes["Slow"]["unknown"]
