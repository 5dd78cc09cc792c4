"""What happens to stock after the payment: bookings that move, and slots that shrink."""

import json

import pytest

from duework_core.sending import hold_endings
from duework_core.store.items import MAIN
from duework_core.store.pools import Pool
from tests.integration.test_restore import stacks  # noqa: F401
from tests.integration.test_stored_format import SNAPSHOTS, opened
from tests.support.restores import finish
from tests.support.world import calls

DAY = 86400


def of(pool, quantity=1):
    return [{"pool": pool, "quantity": quantity}]


def book(world, id="b", pool="am", **fields):
    world.hold(id, items=of(pool), **fields)
    return world.post(f"/v1/reservations/{id}/confirm")


def move(world, items, id="b", **fields):
    return world.call("PATCH", f"/v1/reservations/{id}", {"items": items, **fields})


def available(world, *names):
    checks = [world.get(f"/v1/pools/{name}/check") for name in names]
    assert all(check["agrees"] for check in checks)
    return [check["available"] for check in checks]


def listed(world, pool, **query):
    return [each["id"] for each in world.items("/v1/reservations", pool=pool, **query)]


@pytest.fixture
def slots(world, shop):
    for name in ("am", "pm"):
        world.put(f"/v1/pools/{name}", capacity=2)
    return world


@pytest.mark.parametrize("days", [0, 399])
def test_booking_moves_for_as_long_as_it_could_be_released(slots, shop, days):
    book(slots, notify_on=["changed", "released"])
    slots.advance(days * DAY)
    assert move(slots, of("pm", 3))["code"] == "sold_out"
    assert move(slots, of("pm"), payload={"a": 1})["code"] == "reservation_not_held"
    assert move(slots, of("pm"), expected_version=2) == move(slots, of("pm"), expected_version=2)
    assert (available(slots, "am", "pm"), listed(slots, "am"), listed(slots, "pm")) == ([2, 1], [], ["b"])
    slots.advance(100 * DAY)
    assert available(slots, "am", "pm") == [2, 1]
    slots.post("/v1/reservations/b/release")
    slots.advance(1)
    assert available(slots, "am", "pm") == [2, 2]
    told = [(each.event["type"], each.event["data"]["reservation"]["items"]) for each in shop.requests]
    assert told == [("reservation.changed", of("pm")), ("reservation.released", of("pm"))]


def test_move_that_loses_the_last_place_keeps_the_old_one(slots):
    book(slots), book(slots, "c", "pm")
    slots.before(calls("api", "TransactWriteItems"), lambda call: book(slots, "d", "pm") and None)
    assert move(slots, of("pm"))["code"] == "sold_out"
    assert available(slots, "am", "pm") == [1, 0]


def test_move_to_a_pool_that_is_deleted_meanwhile_keeps_the_old_place(slots, monkeypatch):
    def rebook(*arguments, real=hold_endings.rebook, **options):
        Pool(Pool.pk_of("pm"), MAIN).delete()
        return real(*arguments, **options)

    book(slots)
    monkeypatch.setattr(hold_endings, "rebook", rebook)
    assert "no pool pm" in move(slots, of("pm"))["detail"]
    assert available(slots, "am") == [1]


def test_overbooked_slot_sells_nothing_and_lets_its_bookings_leave(slots):
    book(slots), book(slots, "c")
    assert "allow_overbooked" in slots.put("/v1/pools/am", capacity=0)["detail"]
    assert slots.put("/v1/pools/am", capacity=0, allow_overbooked=True)["available"] == -2
    assert slots.post("/v1/pools/am/adjust", key="less", by=-1, allow_overbooked=True)["code"] == "over_committed"
    assert move(slots, of("am") + of("pm")).status == 200
    assert slots.post("/v1/pools/am/adjust", key="more", by=1)["available"] == -1
    slots.post("/v1/reservations/c/release")
    assert slots.post("/v1/reservations", id="new", destination="shop", items=of("am"))["code"] == "sold_out"
    assert available(slots, "am") == [0]


@pytest.mark.parametrize("is_of_1_2", [False, True])
def test_repeat_of_the_last_put_undoes_no_adjustment(slots, is_of_1_2):
    slots.put("/v1/pools/am", capacity=10)
    slots.post("/v1/pools/am/adjust", key="van", by=-2)
    if is_of_1_2:
        slots.tamper("pool#am", f={"N": "3"}, pc=None, pa=None)
    assert [slots.put("/v1/pools/am", capacity=each)["capacity"] for each in (10, 10, 8, 10)] == [8, 8, 8, 10]


@pytest.mark.parametrize("puts", [[10], [12, 10]])
def test_puts_and_an_adjustment_that_are_repeated_in_a_restore_end_the_same(stacks, puts):  # noqa: F811
    def ask(world):
        for capacity in puts:
            world.put("/v1/pools/am", capacity=capacity)
        world.advance(1)
        return [world.post("/v1/pools/am/adjust", key="van", by=-6)["capacity"] for _ in range(2)]

    ask(stacks.world)
    stacks.back_up()
    new = stacks.restore()
    new.advance(3 * 3600, outage=True)
    assert ask(new) == [4, 4]
    finish(new)
    assert available(new, "am") == [4]


def test_pool_with_bookings_is_deleted_only_when_that_is_meant(slots):
    book(slots)
    assert slots.call("DELETE", "/v1/pools/am")["code"] == "pool_in_use"
    assert slots.call("DELETE", "/v1/pools/am?forget_bookings=true").status == 204
    slots.put("/v1/pools/am", capacity=2)
    book(slots, "c")
    assert (listed(slots, "am"), available(slots, "am")) == (["c"], [1])


def test_booking_that_lands_during_a_delete_keeps_its_pool(slots):
    slots.before(calls("api", "TransactWriteItems"), lambda call: book(slots) and None)
    assert slots.call("DELETE", "/v1/pools/am")["code"] == "pool_in_use"


def scans(world, ask):
    seen = []
    world.before(calls("api", "Scan"), lambda call: seen.append(call))
    return ask(), len(seen)


def test_pools_list_has_each_hold_once_by_its_end_and_reads_no_other(slots):
    slots.put("/v1/pools/am", capacity=9)
    for id, seconds in (("late", 900), ("soon", 600), ("gone", 5)):
        slots.hold(id, items=of("am"), hold_seconds=seconds)
    slots.hold("other", items=of("pm"))
    slots.post("/v1/reservations/soon/extend", expires_at=slots.get("/v1/reservations/other")["expires_at"])
    slots.advance(10)
    assert scans(slots, lambda: listed(slots, "am", limit=1)) == (["gone", "late", "soon"], 0)
    assert listed(slots, "am", state="held") == ["late", "soon"]


@pytest.mark.parametrize("version", ["v2", "v3"])
def test_bookings_of_earlier_releases_are_listed_before_and_after_their_migration(new_world, version):
    world = opened(new_world, SNAPSHOTS[version])
    holds = [row for row in world.emulator.rows() if row["pk"].startswith("reservation#") and "it" in row]
    pool = json.loads(holds[0]["it"])[0][0]
    expected = sorted(row["pk"].partition("#")[2] for row in holds if f'"{pool}"' in row["it"])
    assert sorted(listed(world, pool)) == expected
    available(world, pool)
    world.advance(300)
    assert scans(world, lambda: (sorted(listed(world, pool)), len(available(world, pool)))) == ((expected, 1), 0)


def test_move_after_a_restore_does_not_take_the_id_of_a_move_that_was_lost(stacks):  # noqa: F811
    for name in ("am", "pm", "night"):
        stacks.world.put(f"/v1/pools/{name}", capacity=1)
    book(stacks.world, notify_on=["changed"])
    stacks.back_up()
    move(stacks.world, of("pm"))
    stacks.world.advance(5)
    finish(new := stacks.restore())
    move(new, of("night"))
    new.advance(5)
    lost, made = stacks.shop.requests
    assert lost.id != made.id


@pytest.mark.parametrize("is_made_again", [False, True])
def test_dry_run_promises_no_notice_to_a_destination_that_was_deleted(slots, is_made_again):
    book(slots, notify_on=["changed"])
    slots.call("DELETE", "/v1/destinations/shop")
    if is_made_again:
        slots.webhook()
    assert "would not be sent" in move(slots, of("pm"), dry_run=True)["effects"][0]


def test_delete_that_is_repeated_in_a_restore_frees_no_booked_place(stacks):  # noqa: F811
    def ask(world):
        world.call("DELETE", "/v1/pools/am?forget_bookings=true")
        world.put("/v1/pools/am", capacity=1)
        world.post("/v1/reservations", id="b", destination="shop", items=of("am"))
        world.post("/v1/reservations/b/confirm")

    ask(stacks.world)
    stacks.back_up()
    new = stacks.restore()
    ask(new)
    assert available(new, "am") == [0]
