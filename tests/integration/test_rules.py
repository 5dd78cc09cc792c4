from datetime import datetime

import pytest

from duework_core.domain import keys
from tests.integration.test_timers import HOUR, at
from tests.support.world import calls, crash

DAY = 86400


def findings(world, id="r", **span):
    return [(each["at"][11:16], each["finding"]) for each in world.items(f"/v1/rules/{id}/occurrences", **span)]


def test_weekday_rule_gives_one_reminder_a_day_across_a_clock_change(new_world):
    world = new_world(start=datetime.fromisoformat("2026-10-22T12:00:00Z"))
    shop = world.webhook()
    rule = world.rule("ticket-4821", schedule={"cron": "0 9 * * mon-fri", "timezone": "Europe/Berlin"})
    assert (rule.status, rule["next_at"]) == (201, "2026-10-23T07:00:00Z")
    world.advance(5 * DAY)
    times = ["2026-10-23T07:00:00Z", "2026-10-26T08:00:00Z", "2026-10-27T08:00:00Z"]
    assert shop.keys == [f"ticket-4821/{at}" for at in times]
    assert [each.at.isoformat()[:19] for each in shop.requests] == [at[:19] for at in times]
    assert shop.requests[0].event["data"]["rule"] == {"id": "ticket-4821", "revision": 1}


def test_rule_created_seconds_before_its_first_occurrence_does_not_miss_it(world, shop):
    world.advance(3598)
    world.down.add("reconcile")
    rule = world.rule(cron="0 15 * * *")
    assert (rule["next_at"], rule["open_reminders"]) == ("2026-10-24T15:00:00Z", ["r/2026-10-24T15:00:00Z"])
    world.advance(2)
    assert shop.keys == rule["open_reminders"]


def test_two_ticks_make_one_record(world, shop):
    world.rule(cron="0 15 * * *")
    hook = world.before(calls("reconcile", "TransactWriteItems"), lambda call: world.tick())
    world.advance(4000)
    assert (hook.fired, shop.keys) == (1, ["r/2026-10-24T15:00:00Z"])


@pytest.mark.parametrize("when", ["before", "after"])
def test_crash_cannot_part_the_occurrence_from_the_rule(world, shop, when):
    world.rule(cron="0 15 * * *")
    hook = getattr(world, when)(calls("reconcile", "TransactWriteItems"), crash)
    world.advance(4000)
    assert (hook.fired, shop.keys) == (1, ["r/2026-10-24T15:00:00Z"])


def test_reminder_that_already_has_the_key_stands_for_the_occurrence(world, shop):
    world.remind("r/2026-10-24T15:00:00Z", 10)
    world.rule(cron="0 15 * * *")
    world.advance(4000)
    assert (len(shop.requests), findings(world)) == (1, [("15:00", "key_taken")])


def test_edit_is_a_new_revision_that_leaves_made_reminders_alone(world, shop):
    world.rule(cron="2 * * * *", payload={"v": 1})
    made = world.row("r/2026-10-24T14:02:00Z")
    assert world.rule(cron="2 * * * *", payload={"v": 1})["revision"] == 1
    world.advance(10)
    edited = world.rule(cron="5 * * * *", payload={"v": 2, "long": "x" * 2000})
    assert (edited.status, edited["revision"], edited["open_reminders"]) == (200, 2, ["r/2026-10-24T14:02:00Z"])
    assert world.row("r/2026-10-24T14:02:00Z") == made
    world.advance(600)
    assert [each.event["data"]["payload"]["v"] for each in shop.requests] == [1, 2]
    revisions = world.items("/v1/rules/r/revisions", limit=1)
    assert [(each["revision"], each["revised_at"][11:]) for each in revisions] == [(1, "14:00:00Z"), (2, "14:00:10Z")]
    assert revisions[0]["revised_by"].endswith("user/local")
    assert findings(world) == [("14:02", "made_before_edit"), ("14:05", "made")]
    assert world.rule(cron="5 * * * *", payload={"v": 3})["payload"] == {"v": 3}
    assert world.stored("rule#r", "content") is None


def test_edit_during_an_outage_first_settles_what_the_old_schedule_owed(world, shop):
    world.rule(cron="0 15 * * *", payload={"v": 1})
    world.advance(7200, outage=True)
    world.rule(cron="0 20 * * *", payload={"v": 2})
    world.advance(1)
    assert [(each.key, each.event["data"]["payload"]) for each in shop.requests] == [
        ("r/2026-10-24T15:00:00Z", {"v": 1})
    ]


def test_pause_suppresses_and_resume_makes_up_nothing(world, shop):
    world.rule(cron="*/2 * * * *")
    assert world.post("/v1/rules/r/pause")["next_at"] is None
    world.advance(420)
    assert world.reminder("r/2026-10-24T14:02:00Z")["reason"] == "rule_inactive"
    assert world.post("/v1/rules/r/resume")["next_at"] == "2026-10-24T14:08:00Z"
    world.advance(60)
    assert shop.keys == ["r/2026-10-24T14:08:00Z"]
    assert findings(world, limit=1) == [("14:02", "made"), ("14:04", "paused"), ("14:06", "paused"), ("14:08", "made")]


def test_deleted_rule_sends_nothing_and_its_id_can_be_used_again(world, shop):
    world.rule()
    assert world.call("DELETE", "/v1/rules/r").status == 204
    world.advance(300)
    assert (shop.requests, world.get("/v1/rules/r").status, world.get("/v1/rules")["items"]) == ([], 404, [])
    again = world.rule()
    assert (again.status, again["revision"]) == (201, 2)
    assert findings(world)[2:] == [("14:03", "deleted"), ("14:04", "deleted"), ("14:05", "deleted")]
    world.advance(60)
    assert shop.keys == ["r/2026-10-24T14:06:00Z"]


def test_ends_at_ends_a_rule_after_its_last_reminder(world, shop):
    schedule = {"every_seconds": 90, "starts_at": "2026-10-24T14:01:00Z", "ends_at": "2026-10-24T14:04:00Z"}
    world.rule(schedule=schedule)
    world.advance(3600)
    assert [world.seconds_since_start(each.at) for each in shop.requests] == [60, 150, 240]
    assert (world.rule(schedule=schedule)["state"], world.get("/v1/rules/r")["next_at"]) == ("ended", None)
    assert "never fires" in world.put("/v1/rules/late", destination="shop", schedule=schedule)["detail"]


@pytest.mark.parametrize(("catch_up", "hours"), [("latest", ["17"]), ("all", ["15", "16", "17"]), ("skip", [])])
def test_catch_up_policy_decides_what_an_outage_sends(world, shop, catch_up, hours):
    world.rule(cron="@hourly", catch_up=catch_up)
    world.advance(3.5 * 3600, outage=True)
    assert findings(world) == [("15:00", "overdue"), ("16:00", "overdue"), ("17:00", "overdue")]
    world.advance(1)
    assert [key[13:15] for key in shop.keys] == hours
    assert world.get("/v1/rules/r")["skipped_count"] == 3 - len(hours)
    assert findings(world) == [(f"{hour}:00", "made" if hour in hours else "missed") for hour in ("15", "16", "17")]


def test_occurrence_seen_within_the_allowed_lateness_is_not_missed(world, shop):
    world.rule(cron="@hourly", catch_up="skip")
    world.advance(3720, outage=True)
    world.advance(1)
    assert len(shop.requests) == 1


def test_every_minute_rule_down_for_a_month_recovers_in_one_tick(world, shop, monkeypatch):
    monkeypatch.setattr("duework_core.domain.rules.MISSED_TO_SEND", {"all": 60})
    world.advance(1)
    world.rule(catch_up="all")
    world.advance(30 * DAY, outage=True)
    world.advance(10)
    rule = world.get("/v1/rules/r")
    # Two were made before the outage, and two more are within the allowed lateness.
    assert (len(shop.requests), rule["skipped_count"]) == (64, 30 * 1440 - 64)
    assert rule["last_skipped"] == {
        "first_at": "2026-10-24T14:03:00Z",
        "last_at": "2026-11-23T12:58:00Z",
        "count": rule["skipped_count"],
    }


def test_many_rules_due_together_are_handled_in_bounded_passes(new_world):
    world = new_world(claims_per_pass=10, page_size=4)
    shop = world.webhook()
    for n in range(25):
        world.rule(f"r{n:02}", cron="0 15 * * *")
    assert [each["id"] for each in world.items("/v1/rules", limit=7)] == [f"r{n:02}" for n in range(25)]
    world.advance(3600)
    assert len(set(shop.keys)) == len(shop.keys) == 25
    assert max(line["claimed"] for line in world.logs if line["message"] == "pass") == 10


def test_reminder_removed_by_hand_shows_as_unexplained(world, shop):
    world.rule(cron="@hourly")
    world.advance(3600)
    world.emulator.remove(f"reminder#{keys.reminder_id(shop.keys[0])}", "main")
    assert findings(world, until="2026-10-24T16:00:00Z") == [("15:00", "unexplained"), ("16:00", "upcoming")]


def test_preview_gives_words_and_occurrences(world):
    schedule = {"cron": "0 9 L * *", "timezone": "Europe/Berlin"}
    assert world.post("/v1/schedules/preview", schedule=schedule, count=2) == {
        "timezone": "Europe/Berlin",
        "local_times": ["2026-10-31T09:00:00+01:00", "2026-11-30T09:00:00+01:00"],
        "warnings": [],
        "description": "At 09:00 on the last day of every month (Europe/Berlin)",
        "occurrences": ["2026-10-31T08:00:00Z", "2026-11-30T08:00:00Z"],
    }


@pytest.mark.parametrize(
    ("schedule", "words"),
    [
        ({"cron": "cron(0 9 ? * MON-FRI *)"}, "Did you mean '0 9 * * MON-FRI'?"),
        ({"cron": "0 9 ? * 2-6 *"}, "Did you mean '0 9 * * 1-5'?"),
        ({"cron": "0 0 9 * * ?"}, "Did you mean '0 9 * * *'?"),
        ({"cron": "cron("}, "EventBridge"),
        ({"cron": "0 0 9 * * 1"}, "not 6. Did you mean '0 9 * * 1'?"),
        ({"cron": "rate(5 minutes)"}, "every_seconds"),
        ({"cron": "0 0 31 2 *"}, "never fires: that month has no such day. The last day of a month is written L"),
        ({"cron": "0 0 32 * *"}, "bad day-of-month"),
        ({"cron": "61 * * * *"}, "bad minute"),
        ({"cron": "² * * * *"}, "bad"),
        ({"cron": ""}, "five fields"),
        ({"cron": "@reboot"}, "@daily"),
        ({"cron": "30 2 25-31 3 */7", "timezone": "Europe/Berlin", "on_gap": "skip"}, "never fires"),
        ({"cron": "@daily", "timezone": "berlin"}, "did you mean 'Europe/Berlin'?"),
        ({"cron": "@daily", "timezone": "../../etc/passwd"}, "unknown time zone"),
        ({"cron": "@daily", "starts_at": "2027-01-02T00:00:00Z", "ends_at": "2027-01-01T00:00:00Z"}, "never fires"),
        ({"every_seconds": 59, "starts_at": "2027-01-01T00:00:00Z"}, "every_seconds"),
        ({"every_seconds": 60}, "starts_at"),
        ({}, "either cron or every_seconds"),
    ],
)
def test_bad_schedule_is_refused_with_its_cause(world, schedule, words):
    reply = world.post("/v1/schedules/preview", schedule=schedule)
    assert reply.status == 422
    assert words in reply["detail"]


@pytest.mark.parametrize("outage_seconds", [0, 400])
def test_our_own_backlog_is_no_outage(new_world, outage_seconds):
    world = new_world(claims_per_pass=1)
    del world.pump.mappings[world.settings.pass_queue_url]  # so that one rule is served a minute
    shop = world.webhook()
    for n in range(8):
        world.rule(f"r{n}", cron="5 14 * * *", catch_up="skip")
    world.advance(100)
    world.advance(outage_seconds, outage=True)
    world.advance(900)
    assert len(shop.keys) == (0 if outage_seconds else 8)
    assert outage_seconds or max(world.metric("OldestDueAge")) > 120


@pytest.mark.parametrize("is_deleted", [False, True], ids=["paused", "deleted"])
def test_backfill_leaves_out_a_skip_that_fell_while_the_rule_was_idle(world, shop, is_deleted):
    world.rule(cron="0 * * * *")
    world.post("/v1/rules/r/skip", at=at(2 * HOUR))
    world.call("DELETE", "/v1/rules/r") if is_deleted else world.post("/v1/rules/r/pause")
    world.advance(3 * HOUR + 600)
    world.rule(cron="0 * * * *") if is_deleted else world.post("/v1/rules/r/resume")
    world.advance(HOUR)
    made = world.post("/v1/rules/r/backfill", since=at(1), until=at(4 * HOUR))["items"]
    assert made == [f"r/{at(HOUR)}", f"r/{at(3 * HOUR)}"]
