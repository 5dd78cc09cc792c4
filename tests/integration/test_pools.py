"""G14, a hold's changes, and its notices."""

import subprocess
import sys

import pytest

from duework_core.domain.times import after, stamp
from tests.support import crowds
from tests.support.template import ROOT
from tests.support.world import HANG, START, aws_error, calls, crash, lose_response, writes_state

DAY = 86400
WARNING = "reservation-8472-reminder"


def items(**quantities):
    return [{"pool": pool, "quantity": quantity} for pool, quantity in quantities.items()]


def counts(world, name="a"):
    pool = world.get(f"/v1/pools/{name}")
    assert world.get(f"/v1/pools/{name}/check")["agrees"]
    return pool["available"], pool["held"], pool["confirmed"]


def patch(world, **fields):
    return world.call("PATCH", "/v1/reservations/8472", fields)


def at(seconds):
    return stamp(after(START, seconds))


def count_writes(world):
    is_write = calls("api", "PutItem", "UpdateItem", "TransactWriteItems")
    return world.before(lambda call: is_write(call) and b"wake#" not in call.body, lambda call: None, times=10**6)


@pytest.fixture(autouse=True)
def stock(request):
    if "world" in request.fixturenames:
        for name in "ab":
            assert request.getfixturevalue("world").put(f"/v1/pools/{name}", capacity=5).status == 201


def test_hold_takes_its_items_and_each_end_settles_them(world, shop):
    for id in ("confirm", "cancel", "expire"):
        world.hold(id, items=items(a=1, b=1), hold_seconds=60)
    assert counts(world) == (2, 3, 0)
    for id in ("confirm", "cancel") * 2:
        world.post(f"/v1/reservations/{id}/{id}")
    world.advance(60)
    assert counts(world) == counts(world, "b") == (4, 0, 1)
    assert [each.event["data"]["reservation"]["items"] for each in shop.requests] == [items(a=1, b=1)]


def test_sold_out_takes_nothing_and_writes_nothing_and_a_repeat_still_succeeds(world, shop):
    request = {"id": "first", "destination": "shop", "items": items(b=4)}
    world.post("/v1/reservations", **request)
    writes = count_writes(world)
    refusal = world.post("/v1/reservations", id="second", destination="shop", items=items(a=1, b=2))
    assert (refusal.status, refusal["code"], refusal["pool"], refusal["available"]) == (409, "sold_out", "b", 1)
    assert (world.post("/v1/reservations", **request).status, writes.fired) == (200, 0)
    assert (counts(world), world.get("/v1/reservations/second").status) == ((5, 0, 0), 404)


def test_last_unit_that_goes_between_the_read_and_the_write_is_sold_out(world, shop):
    world.before(writes_state("held"), lambda call: world.hold("quicker", items=items(a=5)))
    assert world.post("/v1/reservations", id="8472", destination="shop", items=items(b=1, a=1))["code"] == "sold_out"
    assert (counts(world), counts(world, "b")) == ((0, 5, 0), (5, 0, 0))


def test_buyer_does_not_lose_to_another_while_there_is_stock_for_both(world, shop):
    world.before(writes_state("held"), lambda call: world.hold("quicker", items=items(a=2)))
    writes = count_writes(world)
    world.hold(items=items(a=3), remind_before_seconds=[])
    assert (counts(world), writes.fired) == ((0, 5, 0), 4)  # a link and a transaction each


@pytest.mark.parametrize(
    "given",
    [items(a=0), items(a=-1), items(a=1.5), items(a="1"), items(a=True), items(a=1, nowhere=1), items(a=1) * 2],
)
def test_bad_items_are_refused_and_take_nothing(world, shop, given):
    world.hold()
    assert world.post("/v1/reservations", id="h", destination="shop", items=given).status == 422
    assert (patch(world, items=given).status, counts(world)) == (422, (5, 0, 0))


@pytest.mark.parametrize("fault", [crash, lose_response])
def test_write_whose_answer_is_lost_counts_once(world, shop, fault):
    steps = [
        lambda: world.post("/v1/reservations", id="8472", destination="shop", items=items(a=2)),
        lambda: patch(world, items=items(a=3), expected_version=1),
        lambda: world.post("/v1/reservations/8472/confirm"),
        lambda: world.post("/v1/pools/a/adjust", key="delivery", by=10),
    ]
    for step in steps:
        world.after(calls("api", "TransactWriteItems"), fault)
        step()
        assert step().status == 200
    assert counts(world) == (12, 0, 3)


def test_expiry_that_meets_a_conflict_on_its_pool_stays_due(world, shop):
    world.hold(items=items(a=5), hold_seconds=10)
    busy = aws_error("TransactionCanceledException", CancellationReasons=[{"Code": "TransactionConflict"}])
    world.before(calls(None, "TransactWriteItems", containing="pool#a"), lambda call: busy, times=20)
    world.advance(400)
    assert (counts(world), shop.keys) == ((5, 0, 0), ["reservation-8472-expiry"])


def test_capacity_changes_but_never_below_what_is_taken(world, shop):
    world.hold(items=items(a=3))
    assert world.put("/v1/pools/a", capacity=2)["code"] == "over_committed"
    assert world.post("/v1/pools/a/adjust", key="broken", by=-3)["code"] == "over_committed"
    assert world.post("/v1/pools/a/adjust", key="broken", by=-1)["capacity"] == 4
    assert world.post("/v1/pools/a/adjust", key="broken", by=-2)["code"] == "key_conflict"
    world.before(calls("api", "TransactWriteItems"), lambda call: world.hold("late", items=items(a=1)))
    assert world.put("/v1/pools/a", capacity=3)["code"] == "over_committed"
    assert world.call("DELETE", "/v1/pools/a")["code"] == "pool_in_use"
    assert [each["name"] for each in world.items("/v1/pools", limit=1)] == ["a", "b"]


def test_confirmed_stays_right_through_the_purge_and_a_new_pool_of_the_name(world, shop):
    world.hold(items=items(a=2, b=1), subject="s")
    world.post("/v1/reservations/8472/confirm")
    world.post("/v1/subjects/erase", subject="s")
    assert world.call("DELETE", "/v1/pools/b?forget_bookings=true").status == 204
    world.put("/v1/pools/b", capacity=5)
    for days in (0, 10, 400):
        world.advance(days * DAY)
        assert (counts(world), counts(world, "b")) == ((3, 0, 2), (5, 0, 0))
    assert world.get("/v1/reservations/8472").status == 404


def test_check_says_when_the_counts_differ(cli, duework_sandbox):
    duework_sandbox.webhook("shop")
    cli("pools put a --capacity 5")
    cli("reservations create h --to shop --item a=2")
    assert "They agree" in cli("pools check a").output
    duework_sandbox._stack.emulator.remove("reservation#h", "main")
    assert "0 held, 0 confirmed\nThey DIFFER" in cli("pools check a", code=1).output


def test_flash_sale_sells_each_unit_once(new_world):
    figures = crowds.flash_sale(new_world(aws_seconds=0.01), buyers=300, seconds=3, units=30)
    assert (figures["won"], figures["sold out"]) == (30, 270) and figures["conflicts"] > 10


def test_cart_changes_its_items_all_or_nothing(world, shop):
    world.hold(items=items(a=2))
    assert patch(world, items=items(a=5, b=6))["code"] == "sold_out"
    assert (patch(world, items=items(a=5))["version"], counts(world)) == (2, (0, 5, 0))
    assert patch(world, items=items(b=1), expected_version=1)["code"] == "version_conflict"
    patch(world, items=items(b=1))
    assert (counts(world), counts(world, "b")) == ((5, 0, 0), (4, 1, 0))
    assert (patch(world, items=[])["items"], counts(world, "b")) == ([], (5, 0, 0))


def test_hold_can_be_shortened_and_readdressed(world, shop):
    world.hold(recipient="old", payload={"long": "x" * 2000}, message={"text": "Hi"})
    assert patch(world, expires_at=at(0)).status == 422
    changed = patch(world, expires_at=at(100), remind_before_seconds=[30], recipient="new", message=None)
    assert (changed["recipient"], changed["message"], len(changed["payload"]["long"])) == ("new", None, 2000)
    assert world.reminder(WARNING)["reason"] == "reservation_changed"
    world.advance(2000)
    assert [(stamp(each.at), each.event["data"]["recipient"]) for each in shop.requests] == [
        (at(70), "new"),
        (at(100), "new"),
    ]
    assert patch(world, recipient="late")["code"] == "reservation_not_held"


def test_patch_is_checked_as_a_create_is(world, shop):
    world.hold(message={"text": "{{payload.n}}"}, payload={"n": 1})
    assert "has no value" in patch(world, payload=None)["detail"]
    assert patch(world, destination="other").status == patch(world, expires_at=None).status == 422


def test_warning_that_was_sent_for_the_same_time_is_not_sent_again_and_one_that_is_owed_is(world, shop):
    world.hold(hold_seconds=1000, remind_before_seconds=[1000, 900])
    world.advance(0)
    patch(world, payload={"n": 1})
    world.advance(200, outage=True)
    patch(world, payload={"n": 2})
    world.advance(10)
    assert [each.event["data"]["payload"] for each in shop.requests] == [None, {"n": 2}]


def test_warning_in_flight_is_not_retried_after_a_patch_that_drops_it(world, shop):
    shop.script.append(HANG)
    world.hold(hold_seconds=1000, remind_before_seconds=[1000])
    world.advance(1)
    patch(world, remind_before_seconds=[])
    world.advance(100)
    assert (len(shop.keys), world.reminder(WARNING)["reason"]) == (1, "reservation_changed")


def test_extend_after_a_patch_still_warns(world, shop):
    world.hold()
    patch(world, payload={"n": 1})
    world.post("/v1/reservations/8472/extend", expires_at=at(2000))
    world.advance(1500)
    assert [stamp(each.at) for each in shop.requests] == [at(1400)]


@pytest.mark.parametrize(
    ("notify_on", "action", "body", "told"),
    [
        (["confirmed"], "confirm", {}, ["reservation.confirmed"]),
        (["confirmed"], "cancel", {}, []),
        (["cancelled"], "cancel", {"notify": True}, ["reservation.cancelled"]),
        ([], "cancel", {"notify": True}, ["reservation.cancelled"]),
    ],
)
def test_end_has_one_notice_if_it_is_asked_for(world, shop, notify_on, action, body, told):
    world.hold(notify_on=notify_on)
    for _ in range(2):
        hold = world.post(f"/v1/reservations/8472/{action}", **body)
    world.advance(DAY)
    assert ([each.event["type"] for each in shop.requests], hold["reminders"][1:]) == (told, shop.keys)


@pytest.mark.parametrize(("action", "payload"), [("cancel", {"n": 1}), ("erase", None)])
def test_hold_that_its_subject_ends_returns_its_stock_and_tells_the_shop(new_world, action, payload):
    world = new_world(aws_seconds=0.01)
    shop = world.webhook()
    world.put("/v1/pools/a", capacity=5)
    world.hold(subject="s", payload={"n": 1}, items=items(a=2))
    world.after(calls("api", "SendMessageBatch"), lambda call: world.clock.sleep(1))
    world.spawn(lambda: world.post(f"/v1/subjects/{action}", subject="s"))
    world.advance(5)
    [event] = (each.event for each in shop.requests)
    assert (event["type"], event["data"]["payload"], counts(world)) == ("reservation.cancelled", payload, (5, 0, 0))
    assert event["data"]["reservation"]["items"] == items(a=2)


def test_callers_own_key_does_not_keep_a_hold_from_ending(world, shop):
    world.remind("reservation-8472-confirmed", 600)
    world.hold(notify_on=["confirmed"])
    assert world.post("/v1/reservations/8472/confirm")["state"] == "confirmed"
    world.advance(1)
    assert [each.event["type"] for each in shop.requests] == ["reservation.confirmed"]


def test_checkout_example_runs_and_passes_its_own_tests(duework_sandbox, monkeypatch):
    monkeypatch.setenv("DUEWORK_URL", duework_sandbox.url)
    folder, pytest_here = (
        ROOT / "examples/checkout",
        ["-m", "pytest", "-q", "-c", "/dev/null", "-p", "no:cacheprovider"],
    )
    for arguments, said in ((["checkout.py"], "sold - 98 mugs"), ([*pytest_here, "--rootdir", ".", "."], "7 passed")):
        assert said in subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True).stdout
