"""Which of a rule's occurrences go, after a wait, a skip, a pause or a deletion."""

from datetime import datetime

import pytest

from duework.local.answers import Answer
from duework_core.domain.times import after, stamp
from tests.support.world import START, calls

HOUR = 3600
HOURLY = "0 * * * *"
PERSON = {"recipient": "+447700900123", "message": {"text": "Drink water"}}


def at(seconds):
    return stamp(after(START, seconds))


def hours(endpoint):
    """Return the hour after the start for which each request was due."""
    due_times = (datetime.fromisoformat(each.event["timestamp"]) for each in endpoint.requests)
    return sorted((due_at - START).total_seconds() / HOUR for due_at in due_times)


def wait_behind_a_pause(world, seconds):
    world.post("/v1/pause", destination="shop")
    world.advance(seconds)


def resume(world):
    world.post("/v1/resume", destination="shop")
    world.advance(30)


@pytest.mark.parametrize(
    ("fields", "wanted"),
    [(PERSON, [24]), ({}, range(1, 25)), (PERSON | {"catch_up": "all"}, range(1, 25))],
    ids=["person", "program", "catch_up all"],
)
def test_person_gets_only_the_latest_after_a_day(world, shop, fields, wanted):
    world.rule(cron=HOURLY, **fields)
    wait_behind_a_pause(world, 24 * HOUR + 60)
    resume(world)
    assert hours(shop) == list(wanted)
    others = world.items("/v1/reminders", state="suppressed")
    assert [each["reason"] for each in others] == ["superseded"] * (24 - len(wanted))


def test_occurrence_still_goes_while_the_next_is_made_but_not_due(world, shop):
    world.rule(cron=HOURLY, **PERSON)
    wait_behind_a_pause(world, 2 * HOUR - 60)
    resume(world)
    world.advance(60)
    assert hours(shop) == [1, 2]


@pytest.mark.parametrize("skipped_before_seconds", [600, 30])
@pytest.mark.parametrize(("until_hour", "wanted"), [(2, [1]), (3, [3])])
def test_skipped_occurrence_overtakes_nothing(world, shop, skipped_before_seconds, until_hour, wanted):
    world.rule(cron=HOURLY, **PERSON)
    wait_behind_a_pause(world, 2 * HOUR - skipped_before_seconds)
    world.post("/v1/rules/r/skip", at=at(2 * HOUR))
    world.advance((until_hour - 2) * HOUR + 700)
    resume(world)
    assert hours(shop) == wanted


def test_message_to_another_person_overtakes_nothing(world, shop):
    world.rule(cron=HOURLY, **PERSON)
    wait_behind_a_pause(world, 2 * HOUR + 60)
    world.rule(cron=HOURLY, **PERSON | {"recipient": "+447700900124"})
    world.advance(2 * HOUR)
    resume(world)
    assert hours(shop) == [2, 4]


def test_waiting_fallbacks_are_overtaken_too(world, shop):
    world.webhook("first").answer = 400
    world.rule(destination="first", cron=HOURLY, fallback={"destination": "shop"}, **PERSON)
    wait_behind_a_pause(world, 4 * HOUR + 60)
    resume(world)
    assert hours(shop) == [4]


def test_run_that_loses_to_a_worker_still_makes_its_occurrence_on_time(world, shop):
    world.rule(cron=HOURLY, **PERSON)
    wait_behind_a_pause(world, HOUR + 60)
    rival = world.before(
        calls("reconcile", "TransactWriteItems"), lambda _: world.post("/v1/reminders/cancel", key=f"r/{at(HOUR)}")
    )
    world.advance(HOUR - 170)
    assert rival.fired and world.reminder(f"r/{at(2 * HOUR)}")["state"] == "pending"


@pytest.mark.parametrize("skipped_at_seconds", [60, HOUR - 90])
def test_skip_holds_through_an_edit_until_its_time_has_passed(world, shop, skipped_at_seconds):
    world.rule(cron=HOURLY)
    world.advance(skipped_at_seconds)
    world.post("/v1/rules/r/skip", at=at(HOUR))
    world.advance(HOUR - 60 - skipped_at_seconds)
    assert world.get("/v1/rules/r")["skips"] == [at(HOUR)]
    assert world.rule(cron="0 9-18 * * *")["skips"] == [at(HOUR)]
    world.advance(HOUR + 120)
    rule = world.get("/v1/rules/r")
    assert (hours(shop), rule["skips"], rule["skipped_count"]) == ([2], [], 1)


@pytest.mark.parametrize("cron", [HOURLY, "0 20 * * *"])
def test_deleted_rule_sends_nothing_more_though_its_id_is_put_again(world, shop, cron):
    other = world.webhook("other")
    world.rule(cron=HOURLY, payload={"of": "old"})
    world.advance(HOUR - 60)
    world.call("DELETE", "/v1/rules/r")
    world.rule(destination="other", cron=cron, payload={"of": "new"})
    world.advance(600)
    assert shop.requests == [] and world.reminder(f"r/{at(HOUR)}")["reason"] == "rule_inactive"
    assert [each.event["data"]["payload"] for each in other.requests] == [{"of": "new"}] * (cron == HOURLY)


def test_new_rule_of_an_id_has_none_of_the_old_ones_skips(world, shop):
    world.rule(cron=HOURLY)
    world.post("/v1/rules/r/skip", at=at(HOUR))
    world.call("DELETE", "/v1/rules/r")
    world.rule(cron=HOURLY)
    world.advance(HOUR + 5)
    assert hours(shop) == [1]


def backfill(world, **body):
    return world.post("/v1/rules/r/backfill", since=at(0), until=stamp(world.now), **body)["items"]


@pytest.mark.parametrize("fields", [{}, PERSON | {"catch_up": "all"}, {"max_lateness_seconds": 50 * HOUR}])
def test_all_that_a_pause_drops_can_be_backfilled_once(world, shop, fields):
    world.rule(cron=HOURLY, **fields)
    wait_behind_a_pause(world, 41 * HOUR - 60)
    world.post("/v1/rules/r/pause")
    resume(world)
    world.advance(HOUR + 60)
    world.post("/v1/rules/r/resume")
    assert (shop.requests, len(backfill(world, dry_run=True))) == ([], 42)
    made = backfill(world)
    world.advance(30)
    assert (len(made), backfill(world), hours(shop)) == (42, [], list(range(1, 43)))
    assert sorted(shop.keys) == [f"r/{at(n * HOUR)}" for n in range(1, 43)]
    assert {each["state"] for each in world.items("/v1/rules/r/occurrences")} == {"delivered"}
    assert made[0] in world.reminder(f"r/{at(HOUR)}")["why"]


def test_backfill_and_its_replay_keep_the_id_that_a_failed_attempt_had(world, shop):
    shop.answer = 504
    world.rule(cron=HOURLY)
    world.advance(HOUR + 1)
    for _ in range(2):
        world.post("/v1/rules/r/pause")
        world.advance(60)
        world.post("/v1/rules/r/resume")
        assert len(backfill(world)) == 1
    shop.answer = 204
    world.advance(60)
    world.post("/v1/reminders/replay", key="again", destination="shop")
    world.advance(5)
    assert [each.status for each in shop.requests][-2:] == [204, 204]
    assert len({(each.id, each.body) for each in shop.requests}) == 1


@pytest.mark.parametrize(("minutes", "gives_up_after_seconds"), [(1, 30), (5, 150), (10, 300), (30, 600)])
def test_failing_text_falls_back_before_the_next_one_overtakes_it(world, shop, minutes, gives_up_after_seconds):
    world.put("/v1/destinations/sms", channel="sms")
    world.emulator.script.add(Answer(recipient=PERSON["recipient"], outcome="retryable", times=1000))
    world.rule(destination="sms", cron=f"*/{minutes} * * * *", fallback={"destination": "shop"}, **PERSON)
    world.advance(7 * 60 * minutes - 1)
    waits = [(each.at - datetime.fromisoformat(each.event["timestamp"])).total_seconds() for each in shop.requests]
    assert waits == [pytest.approx(gives_up_after_seconds, abs=2)] * 6


def test_new_rule_of_an_id_backfills_nothing_of_the_deleted_one(world, shop):
    world.rule(cron=HOURLY)
    world.advance(HOUR - 60)
    world.call("DELETE", "/v1/rules/r")
    world.advance(2 * HOUR)
    world.rule(cron="30 9 * * *")
    assert backfill(world) == []


@pytest.mark.parametrize(("fields", "wanted"), [({}, [3]), ({"catch_up": "all"}, [1, 2, 3])])
def test_late_bounces_fall_back_only_for_the_latest(world, shop, fields, wanted):
    spare = world.webhook("spare")
    world.rule(cron=HOURLY, fallback={"destination": "spare"}, **PERSON, **fields)
    world.advance(3 * HOUR + 60)
    for key in shop.keys:
        world.post("/v1/reminders/receipt", key=key, status="bounced")
    world.advance(60)
    assert hours(spare) == wanted


def test_operator_is_not_promised_a_fallback_that_is_superseded(world):
    world.webhook("bridge", on_unknown="hold").answer = 502
    spare = world.webhook("spare")
    world.rule(destination="bridge", cron=HOURLY, fallback={"destination": "spare"}, **PERSON)
    world.advance(2 * HOUR + 60)
    for key, promise in ((f"r/{at(HOUR)}", "would not be sent"), (f"r/{at(2 * HOUR)}", "then goes to spare")):
        assert promise in world.reminder(key)["actions"]["resolve_failed"]
        world.post("/v1/reminders/resolve", key=key, state="failed", note="Not in the provider's log")
    world.advance(60)
    assert hours(spare) == [2]


def test_retry_of_all_sends_a_person_only_the_latest_occurrence(world, shop):
    shop.answer = 400
    world.rule(cron=HOURLY, **PERSON)
    world.advance(3 * HOUR + 60)
    assert world.post("/v1/reminders/retry-all", destination="shop", state="failed")["items"] == [f"r/{at(3 * HOUR)}"]
