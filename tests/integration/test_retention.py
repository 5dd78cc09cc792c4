import gzip
import json

import pytest

from duework.local import events
from duework.local.emulator import json_reply
from duework_core.channels.http import Answer
from duework_core.domain import keys
from tests.support.world import CRASH, LOSE, aws_error, calls, crash, writes_state

DAY = 86400
PK = f"reminder#{keys.reminder_id('k')}"
MARK = "M4RKED"


def archived(world, kind="reminder"):
    lines = [json.loads(line) for body in world.archive().values() for line in gzip.decompress(body).splitlines()]
    return [line for line in lines if line["kind"] == kind]


def removal(world, pk=PK):
    return {"Records": [events.ttl_removal(pk, "purge#main", 1, world.now)]}


@pytest.fixture
def delivered(world, shop):
    shop.script.append(LOSE)
    world.remind(payload={"long": "x" * 2000})
    world.advance(60)


def test_each_class_goes_in_its_turn(world, delivered):
    request = {"key": "k", "destination": "shop", "delay_seconds": 0, "payload": {"long": "x" * 2000}}
    world.advance(7 * DAY - 120)
    assert (world.reminder()["payload"], len(world.reminder()["attempts"])) == (request["payload"], 2)
    world.advance(240)
    reminder = world.reminder()
    assert (reminder["payload"], reminder["attempts"], world.stored(PK, "content")) == (None, [], None)
    assert (reminder["state"], reminder["attempt_count"], reminder["possible_duplicate"]) == ("delivered", 2, True)
    assert world.post("/v1/reminders", **request).status == 200
    world.advance(394 * DAY)
    assert (world.row(), world.reminder().status) == (None, 404)
    [line] = world.items("/v1/archive", key="k")
    assert (line["state"], line["possible_duplicate"], line["maybe_sent"]) == ("delivered", True, True)
    assert (
        world.items("/v1/archive", key="k", since="2026-10-25") == world.items("/v1/archive", until="2026-10-23") == []
    )
    assert world.items("/v1/archive", key="k", since="2026-10-24", until="2026-10-24") == [line]


def test_classes_of_different_length_end_apart(new_world):
    world = new_world(content_days=3, transport_days=1)
    world.webhook()
    world.remind(payload={"a": 1})
    world.advance(DAY + 120)
    assert ("c" in world.row(), "at" in world.row(), archived(world)) == (True, False, [])
    world.advance(2 * DAY)
    assert ("c" in world.row(), len(archived(world))) == (False, 1)


def test_reads_hide_what_late_ttl_has_not_removed(world, shop, delivered):
    world.advance(8 * DAY, outage=True)
    assert ("cx" in world.row(), world.reminder()["payload"], world.reminder()["attempts"]) == (True, None, [])
    world.advance(60)
    world.advance(400 * DAY, outage=True)
    assert (world.row() is None, world.reminder().status) == (False, 404)
    world.remind()
    world.advance(1)
    assert (len(shop.requests), world.reminder()["attempt_count"]) == (3, 1)


def test_unknown_reminder_outlives_every_class(world):
    world.webhook(on_unknown="hold").script.append(LOSE)
    world.remind(payload={"a": 1})
    world.advance(500 * DAY)
    world.invoke("purge", removal(world))
    assert (world.reminder()["state"], world.reminder()["payload"], archived(world)) == ("unknown", {"a": 1}, [])


def test_everything_that_ends_reaches_the_archive_and_the_table_empties(world, shop):
    world.hold()
    world.rule(cron="@hourly", catch_up="skip")
    world.rule(cron="@hourly", catch_up="skip", payload={"v": 2})
    world.advance(7500, outage=True)
    world.advance(3600)
    world.call("DELETE", "/v1/rules/r")
    world.advance(420 * DAY)
    world.get("/v1/status")  # which removes the note of the warning that the outage made too late
    assert {row["pk"] for row in world.emulator.rows()} == {"canary", "lanes", "learned#_all", "learned#shop"}
    kinds = {line["kind"] for line in world.items("/v1/archive", limit=2)}
    assert kinds == {"reminder", "reservation", "rule", "revision", "skip", "audit"}
    assert any(json.loads(line["facts"])["action"] == "purge" for line in archived(world, "audit"))
    assert len(world.items("/v1/archive", limit=2)) == sum(len(archived(world, kind)) for kind in kinds)


def test_outcomes_are_archived_in_batches(world, shop):
    world.remind_many(40)
    world.advance(8 * DAY)
    assert (len(archived(world)), len(world.archive())) == (40, 2)  # the other holds the audit trail


@pytest.mark.parametrize("when", ["before", "after"])
@pytest.mark.parametrize("step", range(5))
def test_crash_at_each_step_of_the_purge_loses_nothing(world, delivered, when, step):
    seen = iter(range(1000))
    hook = getattr(world, when)(lambda call: calls("purge")(call) and next(seen) == step, crash)
    world.advance(7 * DAY + 600)
    assert (hook.fired, len(archived(world)), "ttl" in world.row(), world.stored(PK, "content")) == (1, 1, True, None)


def test_replayed_batch_changes_no_result(world, delivered):
    world.advance(8 * DAY)
    before = (world.archive(), world.emulator.rows())
    assert world.invoke("purge", removal(world)) == {"batchItemFailures": []}
    assert (world.archive(), world.emulator.rows()) == before


def test_marker_that_goes_early_purges_nothing(world, delivered):
    world.emulator.remove(PK, "purge#main")
    world.invoke("purge", removal(world))
    assert (world.reminder()["payload"] is not None, archived(world)) == (True, [])
    world.advance(8 * DAY)
    assert len(archived(world)) == 1


def test_marker_deleted_by_hand_is_mended_by_the_sweep(world, delivered):
    world.emulator.remove(PK, "purge#main")
    assert world.post("/v1/retention/sweep")["items"] == []
    world.advance(8 * DAY)
    assert "cx" in world.row()
    assert world.post("/v1/retention/sweep")["items"] == [PK]
    world.advance(120)
    assert ("cx" in world.row(), len(archived(world))) == (False, 1)


def test_sweep_finds_a_timer_that_is_done_though_no_write_has_said_so(world, shop):
    for name, days in (("done", 0), ("coming", 30)):
        world.put(f"/v1/timers/{name}", destination="shop", delay_seconds=days * DAY + 5, payload={"a": 1})
    world.emulator.remove("timer#done", "purge#main")
    world.advance(8 * DAY)
    assert "c" in world.row(pk="timer#done")
    assert world.post("/v1/retention/sweep")["items"] == ["timer#done"]
    world.advance(120)
    assert ["c" in world.row(pk=f"timer#{name}") for name in ("done", "coming")] == [False, True]


def test_s3_outage_keeps_the_row_and_raises_the_alarm_metric(world, delivered):
    outage = world.before(calls(service="s3"), lambda call: (503, {}, b""), times=1e9)
    world.advance(8 * DAY)
    assert (
        "ttl" in world.row(),
        "cx" in world.row(),
        len([each for each in world.pump.stream_failures if "canary" not in str(each)]),
    ) == (False, True, 2)
    assert world.metric("PurgeFailures")
    assert (world.get("/v1/archive").status, world.metric("ArchiveLookupFailures")) == (503, [1])
    outage.times = 0
    world.post("/v1/retention/sweep")
    world.advance(120)
    assert ("ttl" in world.row(), len(archived(world))) == (True, 1)


def test_operator_retry_racing_the_purge_keeps_its_content(world, shop):
    shop.script.append(400)
    world.remind(payload={"a": 1})

    def retry_on_a_slow_clock(call):
        world.post("/v1/pause")
        world.skew_seconds = lambda: -100
        assert world.post("/v1/reminders/retry", key="k").status == 200
        world.skew_seconds = lambda: 0

    hook = world.before(calls("purge", service="s3"), retry_on_a_slow_clock)
    world.advance(7 * DAY + 300)
    assert (hook.fired, world.row()["s"], "ttl" in world.row()) == (1, "pending", False)
    world.post("/v1/resume")
    world.advance(8 * DAY)
    assert shop.requests[1].event["data"]["payload"] == {"a": 1}
    assert sorted(line["state"] for line in archived(world)) == ["delivered", "failed"]


def test_reservation_row_goes_only_after_its_reminders(world):
    shop = world.webhook(on_unknown="hold")
    shop.script.append(LOSE)
    world.hold(hold_seconds=10, payload={"a": 1})
    world.advance(9 * DAY)
    world.advance(400 * DAY, outage=True)
    world.advance(120)
    assert ("c" in world.row(pk="reservation#8472"), world.get("/v1/reservations/8472").status) == (False, 200)
    world.post("/v1/reminders/resolve", key="reservation-8472-expiry", state="delivered", note="seen")
    world.advance(399 * DAY)
    assert world.get("/v1/reservations/8472").status == 200
    world.advance(2 * DAY)
    world.hold(hold_seconds=10)
    world.advance(10)
    assert shop.keys == ["reservation-8472-expiry"] * 2


def test_finish_stores_no_transport_details_on_an_erased_row(world, shop):
    receipts = []
    shop.script.append(
        lambda _: receipts.append(world.post("/v1/subjects/erase", subject="s")) or Answer(400, None, MARK)
    )
    world.remind(subject="s")
    world.advance(1)
    assert [each["in_flight"] for each in receipts[0]["items"]] == [True]
    assert (world.row()["s"], MARK in str(world.emulator.rows())) == ("failed", False)


def test_erasure_follows_reminders_that_the_index_does_not_show_yet(world, shop):
    world.hold(hold_seconds=10, subject="s", payload={"a": MARK})
    world.advance(10, outage=True)
    world.rule(subject="s", payload={"a": MARK})
    owners = [{"pk": {"S": pk}, "sk": {"S": "main"}, "su": {"S": "s"}} for pk in ("rule#r", "reservation#8472")]
    lagging = json_reply(200, {"Items": owners, "Count": 2, "ScannedCount": 2})
    world.before(calls("api", "Query", containing='"subject"'), lambda call: lagging)
    receipt = world.post("/v1/subjects/erase", subject="s")
    assert (len(receipt["items"]), receipt["next_cursor"], MARK in str(world.emulator.rows())) == (5, None, False)
    world.advance(300)
    assert [(each.key, each.event["data"]["payload"]) for each in shop.requests] == [("reservation-8472-expiry", None)]


@pytest.mark.parametrize("ending", ["purge", "erasure"])
def test_marked_content_reaches_no_log_metric_message_or_archive(world, ending):
    shop = world.webhook(secret="whsec_" + MARK * 8)
    world.put("/v1/destinations/mail", channel="email", sender="a@example.com")
    world.put("/v1/destinations/sms", channel="sms")
    world.put("/v1/destinations/bus", channel="eventbridge")
    content = {"subject": "s", "recipient": f"{MARK}@example.com", "message": {"title": MARK, "text": MARK}}
    content["payload"] = {MARK: MARK}
    shop.script += [Answer(400, None, MARK), Answer(429, "1", MARK), LOSE, Answer(500, None, MARK), CRASH]
    rejected = json_reply(400, {"__type": "MessageRejected", "message": f"{MARK}@example.com is not verified"})
    world.before(calls(service="ses"), lambda call: rejected)
    world.before(writes_state("delivered"), lambda call: aws_error("ValidationException", message=MARK))
    for n, name in enumerate(["shop", "shop", "mail", "mail", "bus"]):
        world.remind(f"k{n}", n, name, **content)
    world.remind("text", 0, "sms", **content | {"recipient": "+12025550123"})
    world.remind("large", 600, **content | {"payload": {"a": MARK * 1000}})
    world.hold(**content)
    world.rule(cron="*/20 * * * *", **content)
    world.rule(cron="*/30 * * * *", **content)
    world.post("/v1/reminders", key="bad", destination="shop", due_at=MARK, **content)
    world.emulator.queues[world.settings.queue_url].send(json.dumps({"kind": MARK}), world.now)
    world.advance(3600)
    assert MARK in str(world.emulator.rows()) and "+12025550123" in str(world.emulator.rows())
    if ending == "erasure":
        assert world.post("/v1/subjects/erase", subject="s")["next_cursor"] is None
    else:
        world.call("DELETE", "/v1/rules/r")
        world.advance(9 * DAY)
    tables = [
        [item.to_json() for item in table.all_items()] for table in world.emulator.backend("dynamodb").tables.values()
    ]
    world.advance(9 * DAY)
    assert len(archived(world)) > 8
    objects = [gzip.decompress(body) for body in world.archive().values()]
    for place in (tables, world.logs, world.metrics, world.messages, objects):
        assert MARK not in str(place) and "+12025550123" not in str(place)
