"""What a destination was sent: its history, replays of it, its erasure, and callers' own event types."""

import json
from collections import Counter

import pytest

from duework_core.domain import keys
from tests.integration.test_timers import DAY, HOUR, at
from tests.support.world import HANG, aws_error, calls, crash, per_second

BUILDING = aws_error("ValidationException", message="Cannot read from backfilling global secondary index: history")


def history(world, **query):
    return [each["key"] for each in world.items("/v1/reminders", destination="shop", **query)]


def pages(world, path, **body):
    replies = [world.post(path, **body)]
    while replies[-1]["next_cursor"]:
        replies.append(world.post(path, cursor=replies[-1]["next_cursor"], **body))
    return replies


def replay(world, **body):
    replies = pages(world, "/v1/reminders/replay", **{"key": "again", "destination": "shop"} | body)
    left_out = sum((Counter(each["left_out"]) for each in replies), Counter())
    return [item["key"] for each in replies for item in each["items"]], left_out


def erase(world, name="shop", **body):
    return {item["key"] for each in pages(world, f"/v1/destinations/{name}/erase", **body) for item in each["items"]}


@pytest.fixture
def five(world, shop):
    """Make five reminders a minute apart: two are delivered, one is cancelled, and two are still to come."""
    world.webhook("shop-2")
    for n in (3, 0, 4, 1, 2):
        world.remind(f"k{n}", 60 * n)
        world.remind(f"other{n}", 60 * n, "shop-2")
    world.post("/v1/reminders/cancel", key="k1")
    world.advance(130)


@pytest.mark.parametrize("limit", [1, 100])
@pytest.mark.usefixtures("five")
def test_history_has_one_destinations_reminders_in_any_state_by_time(world, limit):
    assert history(world, limit=limit) == ["k0", "k1", "k2", "k3", "k4"]
    assert history(world, limit=limit, since=at(60), until=at(180)) == ["k1", "k2"]
    assert history(world, limit=limit, since=at(120), order="desc") == ["k4", "k3", "k2"]
    assert history(world, limit=limit, state="delivered", order="desc") == ["k2", "k0"]
    assert history(world, limit=limit, state="open", until=at(200)) == ["k3"]


def test_history_pages_through_reminders_of_one_instant_and_never_scans(world, shop):
    world.remind_many(30, 600)
    scans = world.before(calls("api", "Scan"), lambda call: None)
    assert (len(set(history(world, limit=7, order="desc"))), scans.fired) == (30, 0)


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ({"since": at(0)}, "destination: is required"),
        ({"destination": "shop", "since": at(1), "until": at(1)}, "until: must be later"),
        ({"destination": "shop", "since": "2026-10-24T14:00:00"}, "has no UTC offset"),
    ],
)
def test_unclear_history_is_refused(world, query, cause):
    assert cause in world.get("/v1/reminders", **query)["detail"]


@pytest.mark.usefixtures("five")
def test_while_the_index_is_built_the_history_says_so_and_nothing_claims_to_be_complete(world):
    building = world.before(calls("api", "Query", containing='"history"'), lambda call: BUILDING, times=99)
    first = world.get("/v1/reminders", destination="shop", since=at(60), limit=2)
    assert "still building" in first["warnings"][0]
    refusals = [
        world.post("/v1/reminders/replay", key="k", destination="shop"),
        world.post("/v1/destinations/shop/erase"),
    ]
    assert [(each.status, each["code"]) for each in refusals] == [(503, "index_not_ready")] * 2
    building.times = 0
    rest = world.get("/v1/reminders", destination="shop", since=at(60), cursor=first["next_cursor"])
    assert sorted(each["key"] for each in first["items"] + rest["items"]) == ["k1", "k2", "k3", "k4"]


def test_replay_repeats_the_body_and_id_of_every_kind_of_event(world):
    shop = world.webhook(reports={"destination": "shop", "on": ["suppressed"]})
    message = {"text": "{{payload.note}} {{due_at}}"}
    world.remind("plain", 1, message=message, payload={"note": "{{x}}", "long": "x" * 15000}, event_type="a.b")
    world.put("/v1/timers/t", destination="shop", delay_seconds=2, message={"text": "{{at}}"})
    world.hold(hold_seconds=10, remind_before_seconds=[5], message={"text": "{{expires_at}}"})
    world.remind("late", None, due_at=at(-9), deliver_by=at(-5))
    world.rule()
    world.advance(70)
    world.post("/v1/timers/t/cancel")
    world.post("/v1/rules/r/pause")
    firsts = sorted((each.headers["webhook-id"], each.body) for each in shop.requests)
    shown = [world.reminder(key) for key in shop.keys]

    assert len(replay(world, limit=2)[0]) == len(firsts) >= 6
    world.advance(10)

    assert sorted((each.headers["webhook-id"], each.body) for each in shop.requests[len(firsts) :]) == firsts
    assert [world.reminder(key) for key in shop.keys[: len(firsts)]] == shown
    made = world.reminder(f"replay/again/{world.reminder('plain')['id']}")
    assert (made["replay_of"]["key"], made["event_type"], made["payload"]["note"]) == ("plain", "a.b", "{{x}}")
    assert made["why"].endswith("It is a replay of plain.")


@pytest.mark.usefixtures("five")
def test_replay_is_repeatable_under_its_key_and_its_dry_run_sends_nothing(world, shop):
    assert replay(world, dry_run=True) == (["k0", "k2"], {"not_delivered": 1})
    world.advance(1)
    assert shop.keys == ["k0", "k2"]
    for _ in range(2):
        assert replay(world)[0] == ["k0", "k2"]
        world.advance(HOUR)
    assert Counter(shop.keys) == {"k0": 2, "k2": 2, "k3": 1, "k4": 1}
    assert world.post("/v1/reminders/replay", key="again", destination="shop", since=at(0))["code"] == "key_conflict"
    assert replay(world, key="more")[1] == {"not_delivered": 1, "is_replay": 2}
    entries = [each["details"] for each in world.items("/v1/audit") if each["action"] == "reminder.replay"]
    assert sorted(each["replay"] for each in entries) == ["again", "more"]


def test_replay_counts_what_it_leaves_out(world, shop):
    world.remind("old")
    world.advance(7 * DAY + 10)
    for key in ("erased", "damaged", "taken", "good"):
        world.remind(key, subject=key)
    world.advance(5)
    world.post("/v1/subjects/erase", subject="erased")
    world.tamper(f"reminder#{world.reminder('damaged')['id']}", c={"S": "{"})
    world.remind(f"replay/again/{world.reminder('taken')['id']}", DAY)
    assert replay(world) == (["good"], {"purged": 1, "erased": 1, "unreadable": 1, "key_taken": 1})


def test_replay_goes_at_the_rate_and_makes_no_second_fallback(world):
    shop, other = world.webhook(rate_per_second=2), world.webhook("other")
    world.remind_many(8, fallback={"destination": "other"})
    world.advance(10)
    shop.answer = 400
    replay(world)
    world.advance(70)
    assert (len(shop.keys), max(per_second(shop.requests).values()), other.keys) == (16, 2, [])


def test_replay_of_a_report_has_no_report(world):
    app = world.webhook("app")
    shop = world.webhook(reports={"destination": "app", "on": ["delivered"]})
    world.webhook("source", reports={"destination": "shop", "on": ["delivered"]})
    world.remind(destination="source")
    world.advance(60)
    replay(world)
    world.advance(60)
    assert (len(shop.requests), app.requests) == (2, [])


def test_replay_is_not_for_people(world):
    world.put("/v1/destinations/sms", channel="sms")
    assert "name a webhook" in world.post("/v1/reminders/replay", key="k", destination="sms")["detail"]


def test_erasing_a_subject_reaches_its_replays_and_stops_one_that_races_it(world, shop):
    for key in ("made", "racing"):
        world.remind(key, 1 if key == "made" else 2, subject=key, payload={"name": "secret"})
    world.advance(5)
    world.post("/v1/pause", destination="shop")
    replay(world, until=at(2))
    world.post("/v1/subjects/erase", subject="made")
    racing = calls("api", "TransactWriteItems", containing="replay/next/")
    world.before(racing, lambda call: world.tamper(f"reminder#{keys.reminder_id('racing')}", **ERASED))
    assert replay(world, key="next", since=at(2), until=at(3)) == ([], {"erased": 1})
    assert "secret" not in json.dumps([world.row(key) for key in history(world)])


ERASED = {"c": None, "er": {"N": "1"}, "v": {"N": "99"}}


def _customer(world, name):
    endpoint, secret = world.webhook(name), {"payload": {"name": f"secret of {name}"}, "subject": "shared"}
    for key, seconds in (("sent", 0), ("waiting", 600)):
        world.remind(f"{name}-{key}", seconds, name, **secret)
    for key, seconds in (("done", 0), ("set", 600)):
        world.put(f"/v1/timers/{name}-{key}", destination=name, delay_seconds=seconds, **secret)
    world.hold(f"{name}-held", name, **secret)
    world.hold(f"{name}-paid", name, remind_before_seconds=[], **secret)
    world.post(f"/v1/reservations/{name}-paid/confirm")
    world.rule(f"{name}-rule", name, **secret)
    world.rule(f"{name}-deleted", name, cron="0 0 1 1 *", **secret)
    world.call("DELETE", f"/v1/rules/{name}-deleted")
    return endpoint


def _table(world):
    items = [
        item.to_json()["Attributes"]
        for item in world.emulator.backend("dynamodb").tables[world.settings.table].all_items()
    ]
    return {(each["pk"]["S"], each["sk"]["S"]): json.dumps(each, sort_keys=True) for each in items}


@pytest.mark.parametrize("is_stopped", [False, True])
def test_erasing_a_destination_reaches_all_its_work_and_nothing_of_a_neighbours(world, is_stopped):
    leaving, _ = _customer(world, "shop"), _customer(world, "shop-2")
    world.advance(70)
    before, sent = _table(world), len(leaving.requests)
    would = erase(world, dry_run=True, limit=3)
    assert _table(world) == before
    if is_stopped:
        world.after(calls("api", "UpdateItem", "TransactWriteItems", containing="timer#shop-set"), crash)
        assert world.post("/v1/destinations/shop/erase") is None

    assert erase(world, limit=3) >= would >= {"shop-sent", "shop-done", "shop-paid", "shop-deleted"}

    after = _table(world)
    assert [key for key, row in after.items() if 'secret of shop\\"' in row] == []
    assert all(after[key] == row for key, row in before.items() if "secret of shop-2" in row)
    world.advance(HOUR)
    assert leaving.requests[sent:] == []


def test_erasing_a_destination_stops_an_open_attempt_and_reaches_a_fallback(world, shop):
    other = world.webhook("other")
    other.answer, shop.answer = 503, 400
    world.remind("failed", fallback={"destination": "other"}, payload={"name": "private"})
    world.advance(1)
    shop.answer = HANG
    world.remind("open", fallback={"destination": "other"}, payload={"name": "private"})
    world.advance(1)
    [reply] = pages(world, "/v1/destinations/shop/erase")
    assert [item["key"] for item in reply["items"] if item["in_flight"]] == ["open"]
    tried = len(shop.requests), len(other.requests)
    world.advance(HOUR)
    assert (len(shop.requests), len(other.requests)) == tried
    assert not any("private" in row for row in _table(world).values())


def test_deleted_destination_can_still_be_erased(world, shop):
    world.remind(payload={"name": "secret"})
    world.advance(1)
    world.call("DELETE", "/v1/destinations/shop")
    assert (erase(world), world.reminder()["payload"]) == ({"k"}, None)
    assert world.post("/v1/destinations/misspelt/erase").status == 404


def test_event_type_names_the_event_of_a_reminder_a_timer_a_rule_and_a_fallback(world, shop):
    world.put("/v1/destinations/bus", channel="eventbridge")
    shop.answer = 400
    world.remind(event_type="shipment.delivered", fallback={"destination": "bus"})
    world.put("/v1/timers/t", destination="shop", delay_seconds=5, event_type="first")
    assert world.put("/v1/timers/t", destination="shop", at=at(5), event_type="sla.breached")["result"] == "changed"
    world.post("/v1/timers/t/move", at=at(10))
    world.rule(cron="1 * * * *", event_type="digest.due")
    world.advance(70)
    assert [each.event["type"] for each in shop.requests] == ["shipment.delivered", "sla.breached", "digest.due"]
    [event] = world.emulator.outbox
    assert "shipment.delivered" in json.dumps(event) and "reminder.due" not in json.dumps(event)
    assert world.reminder()["type"] == "reminder.due"


@pytest.mark.parametrize("event_type", ["reminder.due", "Timer.x", "reservation.expired", "", "a\nb", "x" * 129])
def test_event_type_cannot_pass_for_one_of_dueworks_own(world, shop, event_type):
    reply = world.post("/v1/reminders", key="k", destination="shop", delay_seconds=0, event_type=event_type)
    assert reply["detail"].startswith("event_type: ")


def test_replay_keeps_to_the_persons_own_quiet_hours(world):
    world.put(
        "/v1/calendars/awake", timezone="Europe/Berlin", hours=[{"days": "mon-sun", "from": "08:00", "to": "20:00"}]
    )
    push = world.webhook("push", window={"calendar": "awake"})
    world.remind("k", 0, "push", recipient="user-7", timezone="America/New_York")
    world.advance(17 * 3600)
    world.post("/v1/reminders/replay", key="again", destination="push")
    world.advance(6 * 3600)
    assert [each.at.hour for each in push.requests] == [14, 12]
