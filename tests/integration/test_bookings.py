"""Releasing a confirmed booking, listing by pool and by prefix, and loading pools in a batch."""

import json

import pytest

from duework.local import events
from duework_core.domain.times import stamp
from tests.integration.test_pools import counts, items
from tests.support.world import calls, crash, lose_response, writes_state

DAY = 86400
PK, PATH = "reservation#8472", "/v1/reservations/8472"
LARGE = {"long": "x" * 2000}


def book(world, id="8472", **fields):
    world.hold(id, **{"items": items(a=2, b=1)} | fields)
    return world.post(f"/v1/reservations/{id}/confirm")


def release(world, **body):
    return world.post(f"{PATH}/release", **body)


def purge(world):
    return world.invoke("purge", {"Records": [events.ttl_removal(PK, "purge#main", 1, world.now)]})


def archived_states(world):
    return [line["state"] for line in world.items("/v1/archive", key="8472")]


def listed(world, **filters):
    return [each["id"] for each in world.items("/v1/reservations", **filters)]


@pytest.fixture(autouse=True)
def stock(world, shop):
    for name in "ab":
        world.put(f"/v1/pools/{name}", capacity=5)


def test_release_gives_the_items_back_once(world, shop):
    book(world)
    book(world, "other")
    world.advance(DAY)
    assert release(world, expected_version=1)["code"] == "version_conflict"
    first, again = (release(world, expected_version=2) for _ in range(2))
    assert (first["state"], first["version"], first["ended_at"]) == ("released", 3, stamp(world.now))
    assert (again.status, again, first["items"]) == (200, first, items(a=2, b=1))
    world.advance(DAY)
    assert (counts(world), counts(world, "b"), shop.keys) == ((3, 0, 2), (4, 0, 1), [])


@pytest.mark.parametrize(("state", "left"), [("held", (3, 2, 0)), ("cancelled", (5, 0, 0)), ("expired", (5, 0, 0))])
def test_only_a_confirmed_reservation_is_released(world, state, left):
    assert release(world).status == 404
    world.hold(items=items(a=2), hold_seconds=600)
    if state == "cancelled":
        world.post(f"{PATH}/cancel")
    world.advance(600 if state == "expired" else 1, outage=True)
    refusal = release(world)
    assert (refusal.status, refusal["code"], refusal["state"]) == (409, "reservation_not_confirmed", state)
    assert counts(world) == left


def test_late_requests_do_not_bring_a_released_booking_back(world):
    booking = book(world)
    release(world)
    refusals = [
        world.post(f"{PATH}/confirm"),
        world.post(f"{PATH}/cancel"),
        world.post(f"{PATH}/extend", expires_at=booking["expires_at"]),
        world.call("PATCH", PATH, {"items": items(a=1)}),
    ]
    assert {(each.status, each["code"], each["state"]) for each in refusals} == {
        (409, "reservation_not_held", "released")
    }
    repeat = world.post("/v1/reservations", id="8472", destination="shop", items=items(a=2, b=1))
    assert (repeat.status, repeat["state"], counts(world)) == (200, "released", (5, 0, 0))


def test_notice_of_the_confirm_still_goes_and_has_the_earlier_version(world, shop):
    world.post("/v1/pause")
    book(world, notify_on=["confirmed", "cancelled"])
    assert release(world)["version"] == 3
    world.post("/v1/resume")
    world.advance(300)
    told = [(each.event["type"], each.event["data"]["reservation"]["version"]) for each in shop.requests]
    assert told == [("reservation.confirmed", 2)]


def test_two_releases_at_once_give_back_once(world):
    book(world)
    book(world, "other")
    quicker = world.before(writes_state("released"), lambda call: release(world))
    assert (release(world)["version"], quicker.fired, counts(world)) == (3, 1, (3, 0, 2))


@pytest.mark.parametrize("fault", [crash, lose_response])
def test_release_whose_answer_is_lost_gives_back_once(world, fault):
    book(world)
    lost = world.after(writes_state("released"), fault)
    release(world)
    assert (release(world)["version"], lost.fired, counts(world)) == (3, 1, (5, 0, 0))


@pytest.mark.parametrize("is_replaced", [False, True])
@pytest.mark.parametrize("is_racing", [False, True])
def test_pool_that_is_gone_or_replaced_does_not_block_a_release_and_gains_nothing(world, is_replaced, is_racing):
    def remove_pool(call=None):
        assert world.call("DELETE", "/v1/pools/b?forget_bookings=true").status == 204
        if is_replaced:
            world.put("/v1/pools/b", capacity=7)

    book(world)
    if is_racing:
        world.before(writes_state("released"), remove_pool)
    else:
        remove_pool()
    assert (release(world)["state"], counts(world)) == ("released", (5, 0, 0))
    assert counts(world, "b") == (7, 0, 0) if is_replaced else world.get("/v1/pools/b").status == 404


def test_release_after_the_purge_keeps_the_pool_right_and_is_archived_too(world):
    book(world)
    book(world, "other")
    world.advance(399 * DAY)
    assert (archived_states(world), release(world)["state"]) == (["confirmed"], "released")
    assert counts(world) == (3, 0, 2)
    world.advance(399 * DAY)
    assert (archived_states(world), release(world).status) == (["confirmed", "released"], 200)
    world.advance(2 * DAY)
    assert (world.row(pk=PK), counts(world)) == (None, (3, 0, 2))


def test_booking_whose_outcome_is_no_longer_kept_is_not_found(world):
    book(world)
    world.advance(10 * DAY)
    world.advance(391 * DAY, outage=True)
    assert (world.row(pk=PK) is None, release(world).status, counts(world)) == (False, 404, (3, 0, 2))


@pytest.mark.parametrize("first", ["purge", "release"])
def test_release_and_the_purge_may_overtake_each_other(world, first):
    book(world, remind_before_seconds=[])
    world.advance(8 * DAY, outage=True)
    if first == "purge":
        race = world.before(writes_state("released"), lambda call: purge(world))
        release(world)
    else:
        race = world.before(calls("purge", "TransactWriteItems"), lambda call: release(world))
        purge(world)
    assert (race.fired, world.get(PATH)["state"], counts(world)) == (1, "released", (5, 0, 0))
    world.advance(8 * DAY)
    assert (archived_states(world), counts(world)) == (["confirmed", "released"], (5, 0, 0))


@pytest.mark.parametrize("payload", [{"n": 1}, LARGE], ids=["inline", "apart"])
def test_release_does_not_bring_back_content_that_a_late_purge_has_left(world, payload):
    book(world, payload=payload)
    world.advance(7 * DAY, outage=True)
    assert (release(world)["payload"], world.get(PATH)["payload"]) == (None, None)
    assert ("c" in world.row(pk=PK), world.stored(PK, "content")) == (False, None)


def test_content_that_is_still_kept_counts_from_the_release(world):
    book(world, payload=LARGE)
    world.advance(6 * DAY)
    release(world)
    world.advance(6 * DAY)
    assert world.get(PATH)["payload"] == LARGE
    world.advance(2 * DAY)
    assert (world.stored(PK, "content"), archived_states(world)) == (None, ["released"])


@pytest.mark.parametrize("steps", [("release", "erase"), ("erase", "release")])
def test_booking_is_released_and_erased_in_either_order(world, steps):
    book(world, subject="s", payload=LARGE)
    for step in steps:
        reply = release(world) if step == "release" else world.post("/v1/subjects/erase", subject="s")
        assert reply.status == 200
    booking = world.get(PATH)
    assert (booking["state"], booking["payload"], booking["erased_at"]) == ("released", None, stamp(world.now))
    assert (world.stored(PK, "content"), counts(world)) == (None, (5, 0, 0))


@pytest.mark.parametrize("limit", [1, 100])
def test_holds_of_a_pool_come_soonest_to_expire_first(world, limit):
    world.hold("h1", items=items(a=1), hold_seconds=900, subject="s")
    world.hold("h2", items=items(b=1, a=1), hold_seconds=700)
    world.hold("h3", items=items(a=1), hold_seconds=1000, subject="s")
    world.hold("of-b", items=items(b=1), hold_seconds=800, subject="s")
    world.hold("of-none", hold_seconds=600)
    world.hold("overdue", items=items(a=1), hold_seconds=200)
    world.advance(200, outage=True)
    assert listed(world, pool="a", state="held", limit=limit) == ["h2", "h1", "h3"]
    assert listed(world, pool="a", state="held", subject="s", limit=limit) == ["h1", "h3"]


def test_list_by_pool_has_every_state_and_what_the_purge_has_archived(world):
    book(world, "archived", items=items(a=1), subject="s")
    world.advance(10 * DAY)
    book(world, subject="s")
    release(world)
    book(world, "of-b", items=items(b=1), subject="s")
    world.hold("held", items=items(a=1))
    assert sorted(listed(world, pool="a", limit=1)) == ["8472", "archived", "held"]
    assert sorted(listed(world, pool="a", subject="s")) == ["8472", "archived"]
    assert listed(world, pool="a", state="confirmed") == ["archived"]
    assert listed(world, pool="a", state="released") == listed(world, state="released") == ["8472"]
    assert listed(world, pool="nowhere") == []


def test_prefix_reads_only_its_own_pools_in_the_order_of_their_names(world):
    for name in ("dock:tue", "dock:mon", "docks", "dock:", "dock"):
        world.put(f"/v1/pools/{name}", capacity=1)
    queries = []
    world.before(calls("api", "Query"), lambda call: queries.append(json.loads(call.body)), times=10)
    assert [each["name"] for each in world.items("/v1/pools", prefix="dock:", limit=2)] == [
        "dock:",
        "dock:mon",
        "dock:tue",
    ]
    assert ["begins_with" in each["KeyConditionExpression"] for each in queries] == [True, True]
    assert world.items("/v1/pools", prefix="z") == []


@pytest.mark.parametrize(("path", "name"), [("/v1/pools", "prefix"), ("/v1/reservations", "pool")])
def test_cursor_is_bound_to_the_filter(world, path, name):
    world.put("/v1/pools/a2", capacity=1)
    for id in ("h1", "h2"):
        world.hold(id, items=items(a=1))
    plain, filtered = (world.get(path, limit=1, **filters)["next_cursor"] for filters in ({}, {name: "a"}))
    assert [world.get(path, cursor=filtered, **{name: each}).status for each in "ab"] == [200, 422]
    assert world.get(path, cursor=filtered).status == world.get(path, cursor=plain, **{name: "a"}).status == 422


def test_batch_of_pools_has_a_result_for_each_item_in_order(world):
    world.hold(items=items(a=3))
    given = [("new", 1), ("a", 2), ("b", 9), ("bad name", 1), ("c", -1), ("new", 4)]
    batch = [{"name": name, "capacity": capacity} for name, capacity in given]
    results = world.post("/v1/pools/batch", items=[*batch, 7])["items"]
    assert [(each["status"], each["code"] or (each["name"], each["available"])) for each in results] == [
        (201, ("new", 1)),
        (409, "over_committed"),
        (200, ("b", 9)),
        (422, "invalid"),
        (422, "invalid"),
        (200, ("new", 4)),
        (422, "invalid"),
    ]
    assert {each["name"]: each["capacity"] for each in world.items("/v1/pools")} == {"a": 5, "b": 9, "new": 4}


def test_batch_takes_up_to_a_hundred_pools_and_a_repeat_changes_nothing(world):
    batch = [{"name": f"slot-{n}", "capacity": 2} for n in range(101)]
    assert [world.post("/v1/pools/batch", items=each).status for each in ([], batch)] == [422, 422]
    for status in (201, 200):
        assert {each["status"] for each in world.post("/v1/pools/batch", items=batch[:100])["items"]} == {status}
    assert sum(each["action"] == "pool.put" for each in world.items("/v1/audit")) == 2 + 100
