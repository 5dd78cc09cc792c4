"""A row that is damaged, or from a later release, costs only itself."""

import pytest

from duework.local import resources
from duework_core.domain import keys
from duework_core.store.reminders import Reminder
from duework_core.store.reservations import Reservation
from duework_core.store.rules import Rule
from duework_core.store.timers import Timer

TYPES = {each["AttributeName"]: each["AttributeType"] for each in resources.ATTRIBUTES}
INDEX_KEYS = {"pk", "sk", "dk", "wa", "ok", "oa", "su", "lk"}
K0 = f"reminder#{keys.reminder_id('k0')}"
LISTS = ["/v1/reminders", "/v1/reminders?state=open", "/v1/reminders?subject=s", "/v1/reservations", "/v1/rules"]
LISTS += ["/v1/reservations?state=held", "/v1/status", "/v1/destinations", "/v1/audit", "/v1/timers"]
TIMER = {"destination": "shop", "delay_seconds": 200, "subject": "s"}


@pytest.fixture
def world(new_world):
    world = new_world()
    world.expected |= {"Conflict", "JSONDecodeError", "KeyError", "ValueError"}
    return world


def logged(world):
    return {line.get("id") for line in world.errors()}


def assert_lists_answer(world):
    assert {path: world.call("GET", path).status for path in LISTS} == dict.fromkeys(LISTS, 200)


def test_reminder_with_no_next_attempt_blocks_no_other(world, shop):
    world.remind_many(21, 600, subject="s")
    world.tamper(K0, na=None)
    world.advance(900)
    assert sorted(shop.keys) == sorted(f"k{n}" for n in range(1, 21))
    assert_lists_answer(world)
    assert len(world.items("/v1/reminders", subject="s")) == 20
    assert world.reminder("k0")["code"] == "unreadable"
    assert logged(world) == {keys.reminder_id("k0")}
    status = world.get("/v1/status")
    assert (status["oldest_due_age_seconds"], status["oldest_due_key"]) == (300, "k0")


def test_hold_with_no_end_blocks_no_other(world, shop):
    for n in range(21):
        world.hold(f"h{n}", hold_seconds=600, remind_before_seconds=[], subject="s")
    world.tamper("reservation#h0", xa=None)
    world.advance(900)
    assert len(shop.keys) == 20 and "reservation-h0-expiry" not in shop.keys
    assert_lists_answer(world)
    assert logged(world) == {"h0"}
    assert world.metric("OldestDueAge")[-1] == 300
    receipt = world.post("/v1/subjects/erase", subject="s")
    assert "h0, which is unreadable" in receipt["not_reached"][-1] and len(receipt["items"]) == 41


@pytest.mark.parametrize("damage", [None, {"S": "?"}, {"N": "1"}], ids=["gone", "text", "number"])
@pytest.mark.parametrize("kind", [Reminder, Reservation, Rule, Timer])
def test_damage_to_any_attribute_spoils_nothing_else(world, shop, kind, damage):
    make = {
        Reminder: lambda name: "reminder#" + world.remind(name, 200, subject="s")["id"],
        Reservation: lambda name: "reservation#" + world.hold(name, hold_seconds=200, subject="s")["id"],
        Timer: lambda name: "timer#" + world.put(f"/v1/timers/{name}", **TIMER)["id"],
        Rule: lambda name: "rule#" + world.rule(name, cron="4 14 * * *", subject="s")["id"],
    }[kind]
    for name in sorted({field.attr_name for field in kind.get_attributes().values()} - INDEX_KEYS - {"ttl"}):
        if damage and damage.keys() != {TYPES.get(name, *damage)}:
            continue  # DynamoDB itself refuses a key of an index that has another type
        world.tamper(make(f"bad-{name}"), **{name: damage})
    make("good")
    assert_lists_answer(world)
    world.advance(300)
    assert_lists_answer(world)
    assert len([key for key in shop.keys if "good" in key]) == 1
    assert world.post("/v1/subjects/erase", subject="s").status == 200


@pytest.mark.parametrize("schedule", ['{"lunar":"full"}', '{"cron":"0 9 * * *","timezone":"Mars/Olympus"}', "{", "7"])
@pytest.mark.parametrize("mend", ["PUT", "DELETE"])
def test_rule_whose_schedule_cannot_be_read_is_marked_and_can_be_mended(world, shop, schedule, mend):
    world.rule("good", cron="5 14 * * *")
    world.rule("r", cron="5 14 * * *")
    world.tamper("rule#r", sc={"S": schedule})
    world.advance(600)
    assert {rule["id"]: rule["state"] for rule in world.items("/v1/rules")} == {"good": "active", "r": "unreadable"}
    assert (world.get("/v1/rules/r")["code"], logged(world), len(shop.keys)) == ("unreadable", {"r"}, 1)
    if mend == "PUT":
        assert world.rule("r", cron="5 14 * * *")["state"] == "active"
    else:
        assert world.call("DELETE", "/v1/rules/r").status == 204
    assert world.get("/v1/status")["overdue_rules"] == 0
    assert {world.get(f"/v1/rules/r/{part}").status for part in ("revisions", "occurrences")} == {200}


def test_damaged_destination_holds_its_own_work_until_it_is_put_again(world, shop):
    other = world.webhook("other")
    world.remind("queued", 10)
    world.remind("pending", 300)
    world.remind("neighbour", 300, "other")
    world.tamper("lanes", "shop", rt=None)
    world.advance(600)
    assert (shop.keys, other.keys) == ([], ["neighbour"])
    assert_lists_answer(world)
    assert world.get("/v1/status")["oldest_due_key"] == "queued"
    assert "unreadable" in world.reminder("pending")["why"]
    world.webhook()
    world.advance(61)
    assert sorted(shop.keys) == ["pending", "queued"]


def test_damaged_hints_cost_nothing(world, shop):
    world.remind_many(3, 5, prefix="early")
    world.post("/v1/resume", destination="shop")
    world.tamper("learned#shop", "hints", fs={"S": "{"}, tu={"S": "?"})
    world.remind_many(3, 5)
    world.advance(6)
    assert len(shop.keys) == 6


@pytest.mark.parametrize("policy", ["retry", "hold"])
def test_channel_that_this_release_lacks_is_retried_and_not_in_doubt(world, policy):
    shop = world.webhook(on_unknown=policy)
    world.remind(delay_seconds=5)
    world.tamper("lanes", "shop", ch={"S": "pigeon"})
    world.advance(6)
    waiting = world.reminder()
    assert (waiting["state"], waiting["maybe_sent"], shop.keys) == ("queued", False, [])
    assert (waiting["attempts"][0]["outcome"], waiting["attempts"][0]["reason"]) == ("retryable", "not_prepared")
    world.tamper("lanes", "shop", ch={"S": "webhook"})
    world.advance(10)
    assert (world.reminder()["state"], world.reminder()["possible_duplicate"]) == ("delivered", False)
