"""The facts that the console and the CLI need, so that a reader draws no false conclusion."""

import pytest

from duework_core.api import status
from duework_core.api.reminders import lists
from duework_core.domain.recurrence import Recurrence
from duework_core.domain.times import stamp
from tests.integration.test_timers import DAY, HOUR, at
from tests.support.world import HANG

OFFICE = {"timezone": "Europe/Berlin", "hours": [{"days": "mon-fri", "from": "09:00", "to": "17:00"}]}


def troubles(world, **query):
    return [(each["name"], each["troubles"]) for each in world.get("/v1/status", **query)["destinations"]]


@pytest.fixture
def crowded(world, monkeypatch):
    """Make the stack one that has too many destinations to list them all."""
    monkeypatch.setattr(status, "MAX_LISTED", 4)
    return {name: world.webhook(name) for name in ("cust", *(f"cust-{n}" for n in range(6)))}


def test_trouble_stays_at_the_top_for_as_long_as_it_lasts_and_what_is_left_out_is_counted(world, crowded):
    crowded["cust-0"].answer = 400
    world.webhook("parked", on_unknown="hold", pages=False).answer = HANG
    for name in ("cust-0", "parked"):
        world.remind(name, 0, name)
    world.post("/v1/pause", destination="cust-1")
    world.advance(20)
    world.advance(DAY, outage=True)
    world.advance(400)
    for name in crowded:
        world.remind(f"busy-{name}", 1, name)
    world.advance(30, outage=True)
    expected = [("cust-1", ["paused"]), ("cust-0", ["failed"]), ("parked", ["unknown"])]
    assert (troubles(world)[:3], world.get("/v1/status")["troubled_left_out"]) == (expected, 0)

    for name in ("cust-2", "cust-3", "cust-4"):
        world.post("/v1/pause", destination=name)
    crowded_out = world.get("/v1/status")
    assert (crowded_out["troubled_left_out"], len(crowded_out["own_pauses"])) == (2, 4)
    assert crowded_out["own_pauses"]["cust-1"].endswith("user/local")

    crowded["cust-0"].answer = 204
    world.post("/v1/resume")
    world.post("/v1/reminders/retry", key="cust-0")
    world.advance(400)
    assert [name for name, found in troubles(world) if found] == ["parked"]
    assert world.stored("trouble", "cust-0") is None is not world.stored("trouble", "parked")


def test_one_destination_can_be_asked_for_among_many_that_begin_with_its_name(world, crowded):
    for name in list(crowded)[1:]:
        world.post("/v1/pause", destination=name)
    assert troubles(world, destination="cust") == troubles(world, prefix="cust")[:1] == [("cust", [])]


def test_dead_destination_with_few_reminders_is_not_shown_as_well(world, shop):
    shop.answer = 503
    world.remind_many(3)
    world.advance(30)
    [own] = world.get("/v1/status")["destinations"]
    assert (own["troubles"], own["last_answer"], list(own["actions"])) == (["retrying"], "http_503", ["pause"])
    world.remind_many(3, prefix="more")
    world.advance(1)
    [own] = world.get("/v1/status")["destinations"]
    assert own["troubles"] == ["failing"] and "in backoff keeps the time" in own["actions"]["resume"]


def test_timer_that_is_set_is_found_behind_those_that_are_done(world, shop):
    for n in range(12):
        world.put(f"/v1/timers/a{n}", destination="shop", delay_seconds=0)
    world.put("/v1/timers/live", destination="shop", delay_seconds=DAY)
    world.advance(5)
    assert [each["name"] for each in world.get("/v1/timers", state="set", limit=2)["items"]] == ["live"]
    assert [each["name"] for each in world.get("/v1/timers", state="set", limit=1)["items"]] == ["live"]
    assert len(world.items("/v1/timers", state="done")) == 12


def test_subjects_reminders_can_come_newest_first_and_its_rules_include_the_deleted(world, shop):
    for n in (1, 2, 0):
        world.remind(f"k{n}", 600 + n, subject="s")
    assert [each["key"] for each in world.items("/v1/reminders", subject="s", order="desc", limit=2)] == [
        "k2",
        "k1",
        "k0",
    ]
    world.rule(cron="0 9 * * *", subject="s")
    world.post("/v1/subjects/cancel", subject="s")
    [rule] = world.items("/v1/rules", subject="s", include_deleted="true")
    assert (rule["state"], rule["ended_by"][-10:], world.items("/v1/rules", subject="s")) == (
        "deleted",
        "user/local",
        [],
    )


def test_timer_lists_all_that_it_sent_with_the_time_that_each_named(world, shop):
    steps = [{"name": "before", "offset_seconds": -HOUR}, {"name": "long-before", "offset_seconds": -DAY}]
    for seconds, wait in ((HOUR + 10, 20), (5 * HOUR, 0), (HOUR + 30, 20)):
        timer = world.put("/v1/timers/t", destination="shop", at=at(seconds), steps=steps)
        world.advance(wait)
    sent = world.items("/v1/timers/t/sent", limit=2)
    assert [(each["timer_step"], each["timer_at"]) for each in sent] == [("before", at(HOUR + n)) for n in (30, 10)]
    assert [each["revision"] for each in world.items("/v1/timers/t/revisions", order="desc")] == [3, 2, 1]
    assert [step["reason"] for step in timer["steps"]] == [None, "already_past"]


def test_ending_names_its_report_and_a_step_its_fallback(world, shop):
    world.webhook("bad", reports={"destination": "shop", "on": ["failed"]}).answer = 400
    world.put("/v1/timers/t", destination="bad", delay_seconds=0, fallback={"destination": "shop"})
    world.advance(5)
    [step] = world.get("/v1/timers/t")["steps"]
    assert sorted([step["fallback_key"], *world.reminder(step["key"])["report_keys"]]) == sorted(shop.keys)
    assert len(world.items("/v1/timers/t/sent")) == 2


@pytest.fixture
def unknown(world, shop):
    world.webhook("texts", on_unknown="hold").answer = HANG
    world.remind(destination="texts", fallback={"destination": "shop"}, deliver_by=at(HOUR))
    world.advance(20)


@pytest.mark.usefixtures("unknown")
def test_second_operator_cannot_retry_what_a_first_has_retried_since(world):
    seen = {"key": "k", "expected_attempt_count": 1}
    assert world.post("/v1/reminders/retry", allow_duplicate=True, **seen).status == 200
    world.advance(80)
    assert world.post("/v1/reminders/retry", allow_duplicate=True, **seen)["code"] == "attempt_conflict"
    assert world.post("/v1/reminders/resolve", state="failed", note="n", **seen)["code"] == "attempt_conflict"
    bulk = {"destination": "texts", "state": "unknown", "allow_duplicate": True, "keys": ["k"]}
    assert world.post("/v1/reminders/retry-all", unchanged_since=at(20), **bulk)["items"] == []
    assert "retried before" in world.reminder()["actions"]["retry"]


@pytest.mark.usefixtures("unknown")
def test_actions_say_what_they_would_do_and_a_note_outlives_a_retry(world):
    assert world.reminder()["actions"]["resolve_failed"] == "Its fallback then goes to shop."
    world.post("/v1/reminders/resolve", key="k", state="failed", note="not in the log")
    world.post("/v1/pause", destination="texts")
    assert "texts is paused" in world.reminder()["actions"]["retry"]
    world.post("/v1/resume")
    world.post("/v1/reminders/retry", key="k", allow_duplicate=True)
    world.advance(80)
    again = world.reminder()
    assert ([each["note"] for each in again["earlier_resolutions"]], again["note"]) == (["not in the log"], None)
    assert "made earlier" in again["actions"]["resolve_failed"]
    [entry] = [each for each in world.items("/v1/audit") if each["action"] == "reminder.retry"]
    assert entry["details"]["destination"] == "texts"


@pytest.mark.usefixtures("unknown")
def test_past_its_deadline_neither_a_retry_nor_a_fallback_is_promised(world):
    world.advance(2 * HOUR, outage=True)
    actions = world.reminder()["actions"]
    assert "retry" not in actions and "would not be sent, because its deliver_by" in actions["resolve_failed"]


def test_retry_of_a_step_whose_timer_has_moved_is_refused_and_its_failure_is_kept(world, shop):
    shop.answer = 400
    world.put("/v1/timers/t", destination="shop", delay_seconds=0)
    world.advance(1)
    world.post("/v1/timers/t/move", delay_seconds=DAY)
    refusal = world.post("/v1/reminders/retry", key="timer/t/1/due")
    assert (refusal["code"], "its timer was changed" in refusal["detail"]) == ("not_retryable", True)
    failed = world.reminder("timer/t/1/due")
    assert (failed["state"], failed["actions"], failed["can_retry"]) == ("failed", {}, False)


def test_timers_and_holds_offer_only_what_applies(world, shop):
    def offered(path):
        return list(world.get(path)["actions"])

    world.put("/v1/timers/t", destination="shop", delay_seconds=1)
    world.hold()
    assert (offered("/v1/timers/t"), offered("/v1/reservations/8472")) == (["move", "pause", "cancel"], ["cancel"])
    world.post("/v1/reservations/8472/confirm")
    world.advance(8 * DAY)
    assert (offered("/v1/timers/t"), offered("/v1/reservations/8472")) == ([], ["release"])


@pytest.mark.parametrize(
    ("on_closed", "outcome"), [("skip", "it is skipped"), ("next", "at 2026-12-28T08:00:00Z instead")]
)
def test_run_on_a_holiday_is_explained_before_and_after(world, shop, on_closed, outcome):
    world.put("/v1/calendars/office", holidays="DE", **OFFICE)
    world.rule(
        schedule={"cron": "0 9 * * fri", "timezone": "Europe/Berlin", "calendar": "office", "on_closed": on_closed}
    )
    query = {"until": "2026-12-26T00:00:00Z", "order": "desc", "include_closed": "true", "limit": 2}
    for _ in range(2):
        christmas, before = world.get("/v1/rules/r/occurrences", **query)["items"]
        assert "office is closed on that day (Christmas Day)" in christmas["why"] and outcome in christmas["why"]
        assert before["at"] == "2026-12-18T08:00:00Z"
        world.advance(70 * DAY, outage=True)


def test_runs_newest_first_are_the_same_runs(world, shop):
    for cron in ("0 * * * *", "*/20 3 * * *"):
        world.rule(cron=cron)
        world.advance(DAY + 1, outage=True)
    oldest_first = world.items("/v1/rules/r/occurrences", since=at(0))
    assert world.items("/v1/rules/r/occurrences", order="desc", limit=4) == oldest_first[::-1]
    assert len(oldest_first) == 27


def test_run_that_the_look_ahead_had_made_is_counted_once_when_a_pause_loses_it(world, shop):
    world.rule(cron="5 14 * * *")
    world.advance(240)
    world.post("/v1/rules/r/pause")
    world.advance(HOUR)
    assert world.get("/v1/rules/r")["skipped_count"] == 1
    assert [world.post(f"/v1/rules/r/{verb}")["skipped_count"] for verb in ("resume", "pause", "resume")] == [1] * 3


def test_waiting_reminder_names_its_window_and_warns_of_what_will_happen(world, shop):
    world.put("/v1/calendars/office", **OFFICE)
    window = {"calendar": "office"}
    assert "will be skipped" in world.remind("skipped", HOUR, window=window | {"when_closed": "skip"})["why"]
    assert "too late to send" in world.remind("late", HOUR, window=window, deliver_by=at(DAY))["why"]
    world.remind(window=window)
    world.advance(1)
    assert "its window (office, in Europe/Berlin), which opens at 2026-10-26T08:00:00Z" in world.reminder()["why"]
    world.put("/v1/calendars/office", timezone="Europe/Berlin")
    assert world.reminder()["window_in_force"]["timezone"] == "Europe/Berlin"
    world.advance(5)
    assert shop.keys == ["k"]


def test_page_of_coming_runs_looks_for_closed_days_no_further_than_it_reaches(world, shop, monkeypatch):
    world.put("/v1/calendars/always", timezone="UTC")
    world.rule(schedule={"cron": "* * * * *", "calendar": "always"})
    searched_until = []
    monkeypatch.setattr(Recurrence, "displaced", lambda _, since, until: searched_until.append(stamp(until)) or [])
    page = world.get("/v1/rules/r/occurrences", since=at(0), until=at(366 * DAY), include_closed="true", limit=10)
    assert (len(page["items"]), searched_until) == (10, [at(11 * 60)])


def test_pools_hold_is_found_behind_the_holds_of_others(world, shop):
    world.put("/v1/pools/seat", capacity=1)
    for n in range(9):
        world.hold(f"other-{n}", hold_seconds=600)
    world.hold("own", hold_seconds=900, items=[{"pool": "seat", "quantity": 1}])
    assert [each["id"] for each in world.get("/v1/reservations", pool="seat", state="held", limit=2)["items"]] == [
        "own"
    ]


def test_subject_that_is_too_large_to_sort_says_so_when_an_order_is_asked_for(world, shop, monkeypatch):
    world.remind_many(4, 600, subject="s")
    query = {"subject": "s", "order": "desc", "limit": 2}
    assert "warnings" not in world.get("/v1/reminders", **query)
    monkeypatch.setattr(lists, "MAX_SORTED", 3)
    first = world.get("/v1/reminders", **query)
    second = world.get("/v1/reminders", **query, cursor=first["next_cursor"])
    assert first["warnings"] == second["warnings"] == [lists.TOO_MANY_TO_SORT]


def test_destination_that_is_deleted_and_put_again_has_none_of_the_earlier_troubles(world, crowded):
    world.webhook().answer = 400
    world.remind()
    world.advance(HOUR)
    assert world.call("DELETE", "/v1/destinations/shop").status == 204
    world.advance(600)
    assert "shop" not in dict(troubles(world))
    assert "retry" not in world.reminder()["actions"]
    world.webhook()
    world.advance(600)
    assert world.get("/v1/status", destination="shop")["destinations"][0]["troubles"] == []
