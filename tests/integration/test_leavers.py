"""When a customer leaves: erasing their work, deleting their destination, and using its name again."""

import gzip

import pytest

from duework_core.domain.times import stamp
from tests.support.world import Endpoint, calls

DAY = 86400
FIRST = {"payload": {"customer": "first"}}
NEW_URL = "https://second.example.com/hook"


def reuse(world, name="acme"):
    assert world.call("DELETE", f"/v1/destinations/{name}").status == 204
    world.put(f"/v1/destinations/{name}", channel="webhook", url=NEW_URL, reports={"destination": name})
    return world.endpoints.setdefault(NEW_URL, Endpoint())


def erase(world, name="acme"):
    cursor = None
    while cursor := world.post(f"/v1/destinations/{name}/erase", cursor=cursor)["next_cursor"]:
        pass


def has_content(world):
    return [row["pk"] for row in world.emulator.rows() if "first" in row.get("c", "")]


@pytest.mark.parametrize("seconds", [0, 60])
def test_new_destination_of_a_name_shows_replays_and_retries_nothing_from_before(world, seconds):
    world.webhook("acme").script.append(400)
    for key in ("failed", "delivered"):
        world.remind(key, 0, "acme", subject="s", **FIRST)
        world.advance(seconds)
    second = reuse(world)
    world.remind("own", 0, "acme")
    world.advance(5)
    for filters in ({}, {"order": "desc"}, {"subject": "s"}, {"state": "failed"}, {"key": "delivered"}):
        assert {each["key"] for each in world.items("/v1/reminders", destination="acme", **filters)} <= {"own"}
    replay = world.post("/v1/reminders/replay", key="all", destination="acme")
    assert ([each["key"] for each in replay["items"]], replay["left_out"]) == (["own"], {})
    assert world.post("/v1/reminders/retry", key="failed")["code"] == "not_retryable"
    assert world.post("/v1/reminders/retry-all", destination="acme", state="failed")["items"] == []
    world.advance(60)
    assert second.keys == ["own", "own"]
    assert world.get("/v1/status")["losing_work"] == []
    erase(world)
    assert has_content(world) == []


def test_work_that_names_the_old_destination_never_reaches_the_new_one(world, shop):
    shop.answer = 400
    world.webhook("acme")
    world.rule(destination="acme", cron="0 * * * *", **FIRST)
    world.hold(destination="acme", remind_before_seconds=[], **FIRST)
    world.remind("falls back", 600, fallback={"destination": "acme"}, **FIRST)
    world.put("/v1/timers/t", destination="acme", delay_seconds=60, **FIRST)
    world.post("/v1/timers/t/pause")
    second = reuse(world)
    world.post("/v1/timers/t/resume")
    world.advance(3700)
    assert second.requests == []
    assert [each["reason"] for each in world.items("/v1/reminders", state="failed")].count("destination_deleted") == 4

    world.rule(destination="acme", cron="0 * * * *", **FIRST)  # its caller says that it is for the new one
    world.advance(3600)
    assert len(second.requests) == 1


def test_new_pool_of_a_name_lists_only_its_own_bookings(world, shop):
    for id in ("old", "new"):
        world.call("DELETE", "/v1/pools/van?forget_bookings=true")
        world.put("/v1/pools/van", capacity=1)
        world.hold(id, items=[{"pool": "van", "quantity": 1}])
        world.post(f"/v1/reservations/{id}/confirm")
    assert [each["id"] for each in world.items("/v1/reservations", pool="van")] == ["new"]


def test_leaver_is_paused_erased_and_deleted_whatever_it_has_open(world, shop):
    acme = world.webhook("acme", reports={"destination": "acme", "on": ["suppressed"]})
    world.put("/v1/pools/van", capacity=1)
    world.hold("open", "acme", items=[{"pool": "van", "quantity": 1}], **FIRST)
    world.hold("expired", "acme", hold_seconds=5, **FIRST)
    world.hold("ours", "acme", expiry_destination="shop", **FIRST)
    world.put("/v1/timers/t", destination="acme", delay_seconds=600, **FIRST)
    world.post("/v1/pause", destination="acme")
    world.advance(10)
    erase(world)
    assert world.call("DELETE", "/v1/destinations/acme").status == 204
    world.advance(DAY)
    assert (acme.keys, shop.keys) == ([], ["reservation-ours-cancelled"])
    assert (world.get("/v1/pools/van")["available"], has_content(world)) == (1, [])


def test_erasing_a_destination_reaches_each_replay_of_its_fallbacks(world, shop):
    world.webhook("acme").answer = 400
    world.remind("k", 0, "acme", fallback={"destination": "shop"}, **FIRST)
    for key in ("once", "twice"):
        world.advance(5)
        assert len(world.post("/v1/reminders/replay", key=key, destination="shop")["items"]) == 1
    assert len(has_content(world)) == 4
    erase(world)
    assert has_content(world) == []


@pytest.mark.parametrize("path", ["/v1/subjects/erase", "/v1/destinations/shop/erase"])
def test_erasure_reaches_a_replay_that_is_made_while_it_runs(world, shop, path):
    world.remind(subject="s", **FIRST)
    world.advance(5)
    replays = []
    world.before(
        calls("api", "UpdateItem"),
        lambda _: replays.extend(world.post("/v1/reminders/replay", key="race", destination="shop")["items"]),
    )
    world.post(path, **({"subject": "s"} if "subjects" in path else {}))
    assert (len(replays), has_content(world)) == (1, [])


def test_nothing_that_is_left_of_an_erased_record_confirms_a_guess(world, shop):
    def ask(guess):
        content = {"destination": "shop", "subject": "s", "payload": {"diagnosis": guess}}
        replies = [
            world.post("/v1/reminders", key="k", delay_seconds=0, **content),
            world.post("/v1/reservations", id="h", hold_seconds=5, **content),
            world.put("/v1/timers/plain", delay_seconds=0, **content),
            world.put("/v1/timers/numbered", delay_seconds=0, sequence=1, **content),
            world.put("/v1/rules/r", schedule=once, **content),
        ]
        return [(each.status, each.get("result"), each.get("payload")) for each in replies]

    soon = stamp(world.now.replace(minute=1))
    once = {"every_seconds": 60, "starts_at": soon, "ends_at": soon}
    ask("flu")
    hashes = {row[name] for row in world.emulator.rows() for name in ("fp", "sf") if name in row}
    world.advance(8 * DAY)
    world.post("/v1/subjects/erase", subject="s")
    assert ask("flu") == ask("gout") and {(status, payload) for status, _, payload in ask("flu")} == {(200, None)}
    left = str(list(world.emulator.rows())) + str([gzip.decompress(body) for body in world.archive().values()])
    assert len(hashes) == 4 and not [each for each in hashes if each in left]


def test_reports_that_were_meant_for_the_old_destination_fail_until_they_are_asked_for_again(world):
    world.webhook("acme")
    world.webhook(reports={"destination": "acme"}).answer = 400
    second = reuse(world)
    for key in ("before", "after"):
        world.remind(key)
        world.advance(5)
        world.webhook(reports={"destination": "acme"})
    assert [each.event["data"]["reminder"]["key"] for each in second.requests] == ["after"]
    assert world.metric("FailedNotices") == [1]
