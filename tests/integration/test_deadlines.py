"""Timers that count from a start, pause, restart and move on their calendar."""

from datetime import datetime

import pytest

from duework_core.domain.times import seconds_between
from tests.integration.test_timers import DAY, HOUR, at, cancel, ending, put, states, writes
from tests.support.world import HANG, LOSE

STEPS = [{"name": "warn", "offset_seconds": -HOUR}, {"name": "escalate"}]
OFFICE = {"timezone": "Europe/Berlin", "hours": [{"days": "mon-fri", "from": "09:00", "to": "17:00"}]}


def count(world, seconds=4 * HOUR, **fields):
    return put(world, **{"at": None, "delay_seconds": seconds, "steps": STEPS} | fields)


def do(world, verb, **fields):
    return world.post(f"/v1/timers/t/{verb}", **fields)


def sent(world, shop):
    return [(each.event["data"]["timer"]["step"], world.seconds_since_start(each.at)) for each in shop.requests]


def due_times(timer):
    return [step["due_at"] for step in timer["steps"]]


def go_to(world, time):
    world.advance(seconds_between(world.now, datetime.fromisoformat(time)))


@pytest.fixture
def office(new_world):
    world = new_world(start=datetime.fromisoformat("2026-10-23T14:00:00+02:00"))  # a Friday
    world.shop = world.webhook()
    world.put("/v1/calendars/office", **OFFICE)
    return world


@pytest.mark.parametrize("timing", [{"started_at": "2026-10-23T14:00:00+02:00"}, {}, {"at": "2026-10-26T09:00:00Z"}])
def test_deadline_goes_on_after_a_pause_with_the_time_that_it_had_left(office, timing):
    count(office, None if "at" in timing else 4 * HOUR, calendar="office", **timing)
    go_to(office, "2026-10-23T15:30:00+02:00")
    paused = do(office, "pause")
    assert (paused["result"], paused["remaining_seconds"], states(paused)) == ("paused", 9000, ["paused"] * 2)
    assert ending(office, "timer/t/1/warn") == ("suppressed", "timer_paused")
    go_to(office, "2026-10-27T11:00:00+01:00")
    [listed] = office.items("/v1/timers", state="paused")
    assert (listed["remaining_seconds"], listed["at"], office.shop.keys) == (9000, "2026-10-27T12:30:00Z", [])
    assert [do(office, verb)["result"] for verb in ("pause", "resume", "resume")] == [
        "unchanged",
        "resumed",
        "unchanged",
    ]
    office.advance(3 * HOUR)
    assert [each.event["timestamp"] for each in office.shop.requests] == [
        "2026-10-27T11:30:00Z",
        "2026-10-27T12:30:00Z",
    ]
    done = office.get("/v1/timers/t")
    assert (done["state"], done["remaining_seconds"]) == ("done", -1800)
    assert done["pauses"] == [{"from": "2026-10-23T13:30:00Z", "to": "2026-10-27T10:00:00Z"}]


def test_snooze_counts_on_the_calendar(office):
    count(office, 3 * HOUR, calendar="office")  # until 17:00
    by = do(office, "move", by_seconds=2 * HOUR, sequence=1)
    assert due_times(by) == ["2026-10-26T09:00:00Z", "2026-10-26T10:00:00Z"]
    assert do(office, "move", by_seconds=2 * HOUR, sequence=1)["at"] == by["at"]
    go_to(office, "2026-10-23T16:00:00+02:00")
    assert do(office, "move", delay_seconds=4 * HOUR)["at"] == "2026-10-26T11:00:00Z"


@pytest.mark.parametrize(
    ("move", "left"), [({"by_seconds": HOUR}, 4), ({"delay_seconds": 2 * HOUR}, 2), ({"at": at(16 * HOUR)}, 5)]
)
def test_moved_timer_stays_paused(world, shop, move, left):
    count(world)
    world.advance(HOUR)
    do(world, "pause")
    world.advance(10 * HOUR)
    moved = do(world, "move", **move)
    assert (moved["state"], moved["result"], moved["remaining_seconds"]) == ("paused", "moved", left * HOUR)
    world.advance(HOUR)
    assert do(world, "resume")["at"] == at((12 + left) * HOUR)


@pytest.mark.parametrize("timing", [{"started_at": at(0)}, {}])
def test_pause_that_is_reported_late_repeats_no_step_that_was_sent(world, shop, timing):
    count(world, **timing)
    world.advance(3.5 * HOUR)
    assert do(world, "pause", at=at(2 * HOUR))["remaining_seconds"] == 2 * HOUR
    do(world, "resume")
    world.advance(3 * HOUR)
    assert sent(world, shop) == [("warn", 3 * HOUR), ("escalate", 5.5 * HOUR)]


def test_resume_that_is_reported_late_still_sends_the_warning(world, shop):
    count(world)
    do(world, "pause")
    world.advance(4.5 * HOUR)
    do(world, "resume", at=at(HOUR))
    world.advance(HOUR)
    assert sent(world, shop) == [("warn", 4.5 * HOUR), ("escalate", 5 * HOUR)]


def test_step_that_was_being_retried_waits_out_a_pause_and_goes_once(world, shop):
    shop.answer = 503
    count(world)
    world.advance(3 * HOUR + 1)
    do(world, "pause")
    tried, shop.answer = len(shop.requests), 204
    world.advance(DAY)
    assert len(shop.requests) == tried
    do(world, "resume")
    world.advance(2 * HOUR)
    assert [step for step, _ in sent(world, shop)[tried:]] == ["warn", "escalate"]


@pytest.mark.parametrize("answer", [LOSE, HANG])
def test_step_that_may_have_arrived_keeps_its_id_through_a_pause(world, shop, answer):
    shop.answer = answer
    count(world)
    world.advance(3 * HOUR + 1)
    do(world, "pause")
    world.advance(HOUR + 600)  # past the time that it warned of
    shop.answer = 204
    world.advance(HOUR)
    do(world, "resume")
    world.advance(1)
    assert states(world.get("/v1/timers/t")) == ["delivered", "pending"]
    assert set(shop.keys) == {"timer/t/1/warn"}


def test_late_repeat_of_a_pause_or_a_resume_changes_nothing(world, shop):
    count(world)
    world.advance(300)
    for verb, seconds in (("pause", 10), ("resume", 20)):
        do(world, verb, at=at(seconds))
    assert do(world, "pause", at=at(10))["state"] == "set"
    do(world, "pause", at=at(30))
    assert do(world, "resume", at=at(20))["state"] == "paused"
    assert "pause began later" in do(world, "resume", at=at(25))["detail"]
    assert "later than now" in do(world, "resume", at=at(400))["detail"]


def test_pause_and_resume_do_not_share_a_sequence(world, shop):
    count(world)
    do(world, "pause", sequence=2)
    assert [do(world, "resume", sequence=n)["code"] for n in (1, 2)] == ["stale_sequence", "sequence_conflict"]
    cancel(world)
    assert do(world, "resume")["code"] == "timer_cancelled"


def test_pauses_are_limited(world, shop):
    count(world, started_at=at(-999), pauses=[{"from": at(-2 * n), "to": at(1 - 2 * n)} for n in range(1, 101)])
    assert do(world, "pause")["code"] == "limit_reached"


def test_put_with_the_same_start_keeps_the_pauses_unless_it_lists_them(world, shop):
    count(world, started_at=at(0), pauses=[{"from": at(0)}])
    world.advance(HOUR)
    assert writes(world, lambda: count(world, started_at=at(0)))[1] == 0
    assert count(world, 2 * HOUR, started_at=at(0))["remaining_seconds"] == 2 * HOUR
    assert count(world, started_at=at(0), pauses=[])["at"] == at(4 * HOUR)
    do(world, "pause")
    assert count(world, started_at=at(1))["state"] == "set"


def test_repeat_of_the_first_put_leaves_a_pause_alone(world, shop):
    count(world)
    do(world, "pause")
    world.advance(60)
    assert (count(world)["result"], count(world)["state"]) == ("unchanged", "paused")


def test_higher_priority_repeats_no_escalation_and_a_lower_one_makes_those_still_to_come(world, shop):
    count(world, started_at=at(0))
    world.advance(5 * HOUR)
    assert states(count(world, 2 * HOUR, started_at=at(0))) == ["delivered"] * 2
    assert states(count(world, 5.5 * HOUR, started_at=at(0))) == ["delivered", "pending"]
    assert states(count(world, HOUR, started_at=at(0))) == ["delivered"] * 2
    count(world, 8 * HOUR, started_at=at(0))
    world.advance(5 * HOUR)
    assert [seconds / HOUR for _, seconds in sent(world, shop)] == [3, 4, 7, 8]


def test_step_that_one_priority_lacks_is_not_repeated_when_another_brings_it_back(world, shop):
    count(world, started_at=at(0))
    world.advance(5 * HOUR)
    for steps in (STEPS[:1], [{"name": "other", "offset_seconds": DAY}], STEPS):
        timer = count(world, started_at=at(0), steps=steps)
        world.advance(5)
    assert (states(timer), len(shop.keys)) == (["delivered"] * 2, 2)


def test_higher_priority_that_breaches_at_once_escalates_once(world, shop):
    count(world, started_at=at(0))
    world.advance(2 * HOUR)
    for hours in (1, 0.5):
        count(world, hours * HOUR, started_at=at(0))
        world.advance(10)
    assert [step for step, _ in sent(world, shop)] == ["escalate"]


@pytest.mark.parametrize(("seconds", "expected"), [(3 * HOUR, ["delivered"]), (-1, ["skipped"])])
def test_step_can_ask_to_be_sent_though_its_time_has_passed(world, shop, seconds, expected):
    fields = {"steps": [{"name": "day-before", "offset_seconds": -DAY, "if_past": "send"}], "max_lateness_seconds": 60}
    for payload in (1, 1, 2):
        put(world, seconds, payload={"n": payload}, **fields)
        world.advance(100)
    assert (states(world.get("/v1/timers/t")), len(shop.keys)) == (expected, expected.count("delivered"))


def test_heartbeat_fires_only_once_the_beats_stop(world, shop):
    for _ in range(5):
        put(world, at=None, delay_seconds=1800, restart=True)
        world.advance(1200)
    assert shop.keys == []
    world.advance(1200)
    assert sent(world, shop) == [("due", 4 * 1200 + 1800)]


def test_heartbeat_that_repeats_its_sequence_changes_nothing(world, shop):
    for _ in range(2):
        timer = put(world, at=None, delay_seconds=1800, restart=True, sequence=1)
        world.advance(60)
    assert timer["at"] == at(1800)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"at": at(9), "started_at": at(0)}, "started_at: needs delay_seconds"),
        ({"at": at(9), "restart": True}, "restart: needs delay_seconds"),
        ({"delay_seconds": 9, "restart": True, "started_at": at(0)}, "cannot go with started_at"),
        ({"delay_seconds": 9, "pauses": []}, "pauses: needs started_at"),
        ({"delay_seconds": 9, "started_at": at(0), "pauses": [{"from": at(2), "to": at(1)}]}, "earlier than from"),
        ({"delay_seconds": 9, "started_at": at(0), "pauses": [{"from": at(1)}, {"from": at(2)}]}, "began last"),
    ],
)
def test_unclear_timing_is_refused(world, shop, fields, cause):
    assert cause in world.put("/v1/timers/t", destination="shop", **fields)["detail"]


def test_batch_puts_each_timer_alone_and_in_order(world, shop):
    one = {"name": "t", "destination": "shop", "delay_seconds": 60, "sequence": 1}
    items = [one, {"name": "u"}, one | {"sequence": 0}, one | {"name": "v"}]
    results = world.post("/v1/timers/batch", items=items)["items"]
    assert [(each["status"], each.get("name")) for each in results] == [
        (201, "t"),
        (422, None),
        (409, None),
        (201, "v"),
    ]
    assert put(world, at=None, delay_seconds=60, sequence=1)["result"] == "unchanged"


def test_paused_timer_outlasts_retention_and_is_erased_with_its_subject(world, shop):
    count(world, subject="ticket", payload={"name": "secret"})
    do(world, "pause")
    world.advance(500 * DAY)
    assert do(world, "resume")["payload"] == {"name": "secret"}
    do(world, "pause")
    world.post("/v1/subjects/erase", subject="ticket")
    timer = world.get("/v1/timers/t")
    assert (timer["state"], timer["payload"], states(timer)) == ("cancelled", None, ["suppressed"] * 2)


def test_countdown_is_ignored_once_an_earlier_release_has_moved_the_timer(world, shop):
    count(world, steps=[{"name": "due"}])
    later = {"N": str(int(world.row(pk="timer#t")["ta"]) + 1000 * HOUR)}
    of_revision_1 = {"S": "[1," + world.row(pk="timer#t")["cd"][1:]}
    world.tamper("timer#t", f={"N": "2"}, rv={"N": "2"}, ta=later, cd=of_revision_1)
    assert do(world, "pause")["remaining_seconds"] == 5 * HOUR


@pytest.mark.parametrize("by_fallback", [False, True])
@pytest.mark.parametrize("owner", ["timer", "hold"])
def test_warning_that_is_being_retried_outlives_a_move_that_leaves_its_time_alone(world, shop, owner, by_fallback):
    other = world.webhook("other")
    shop.answer, other.answer = 400 if by_fallback else 503, 503
    if owner == "timer":
        fields = {"fallback": {"destination": "other"}}
        put(world, 600, steps=[{"name": "warn", "offset_seconds": -300}], **fields)
        world.advance(310)
        put(world, 9000, steps=[{"name": "warn", "offset_seconds": -8700}], **fields)
    else:
        world.hold(hold_seconds=600, remind_before_seconds=[300], fallback={"destination": "other"})
        world.advance(310)
        world.call("PATCH", "/v1/reservations/8472", {"expires_at": at(9000), "remind_before_seconds": [8700]})
    world.advance(1800)
    receiver = other if by_fallback else shop
    tried, receiver.answer = len(receiver.requests), 204
    world.advance(3600)
    assert len(receiver.requests) - tried == 1


@pytest.mark.parametrize("is_marked", [True, False])
def test_step_that_was_cancelled_and_purged_is_not_taken_for_sent(world, shop, is_marked):
    put(world, 500 * DAY)
    unmarked = world.row(pk="timer#t")["st"]
    cancel(world, sequence=1)
    if not is_marked:  # as release 1.1 left it
        world.tamper("timer#t", f={"N": "2"}, st={"S": unmarked})
    world.advance(20 * DAY)
    cancel(world, sequence=2)
    world.advance(390 * DAY)
    assert states(world.get("/v1/timers/t")) == ["purged"]
    assert states(put(world, 500 * DAY, sequence=3)) == ["pending"]
    world.advance(91 * DAY)
    assert sent(world, shop) == [("due", 500 * DAY)]


@pytest.mark.parametrize("day", [1, 399])
def test_number_is_kept_for_the_outcome_period_from_when_it_was_stored(world, shop, day):
    put(world, sequence=1)
    world.advance(day * DAY)
    put(world, sequence=9)
    world.advance(400 * DAY - 60)
    assert put(world, sequence=5)["code"] == "stale_sequence"
    world.advance(3 * DAY)
    assert (world.get("/v1/timers/t").status, len(shop.keys)) == (404, 1)


@pytest.mark.parametrize("timing", [{}, {"at": "2026-10-27T08:30:00Z", "delay_seconds": None}])
def test_put_counts_on_the_calendar_as_it_is_now_unless_it_repeats_its_sequence(office, timing):
    fields = {"calendar": "office", "seconds": 11.5 * HOUR} | timing
    before = count(office, sequence=1, **fields)
    assert due_times(before)[0] == "2026-10-26T15:30:00Z"
    office.put("/v1/calendars/office", closed=["2026-10-26"], **OFFICE)
    assert due_times(count(office, sequence=1, **fields)) == due_times(before)
    assert due_times(count(office, **fields))[0] == ("2026-10-23T14:30:00Z" if timing else "2026-10-27T15:30:00Z")
    assert count(office, **fields)["result"] == "unchanged"


@pytest.mark.parametrize("seconds", [60, 3 * HOUR])
def test_put_of_the_same_time_keeps_a_snooze(world, shop, seconds):
    count(world, started_at=at(0))
    world.advance(5 * HOUR)
    assert do(world, "move", delay_seconds=2 * HOUR)["started_at"] == at(0)
    world.advance(seconds)
    assert count(world, started_at=at(0))["at"] == at(7 * HOUR)
    world.advance(DAY)
    assert [seconds / HOUR for _, seconds in sent(world, shop)] == [3, 4, 6, 7]


def test_put_of_another_time_undoes_a_snooze_and_keeps_the_pauses(world, shop):
    count(world, started_at=at(0))
    do(world, "pause")
    world.advance(HOUR)
    do(world, "resume")
    assert do(world, "move", by_seconds=HOUR)["at"] == at(6 * HOUR)
    assert count(world, 2 * HOUR, started_at=at(0))["at"] == at(3 * HOUR)


@pytest.mark.parametrize(("timing", "again"), [({"started_at": at(0)}, []), ({}, [("escalate", 6 * HOUR)])])
def test_move_to_a_time_that_has_passed_repeats_a_step_only_without_a_start(world, shop, timing, again):
    count(world, **timing)
    world.advance(6 * HOUR)
    do(world, "move", by_seconds=HOUR)
    world.advance(60)
    assert sent(world, shop) == [("warn", 3 * HOUR), ("escalate", 4 * HOUR), *again]


@pytest.mark.parametrize(
    "fields", [{"fallback": {"destination": "other"}}, {"steps": [STEPS[0] | {"destination": "other"}, STEPS[1]]}]
)
def test_timer_pauses_and_resumes_though_a_put_of_it_would_now_be_refused(world, shop, fields):
    world.webhook("other")
    count(world, **fields)
    world.advance(3 * HOUR + 60)
    assert world.call("DELETE", "/v1/destinations/other").status == 204
    assert do(world, "pause")["state"] == "paused"
    world.advance(2 * HOUR)
    assert do(world, "resume")["state"] == "set"
    world.advance(HOUR)
    assert sent(world, shop)[-1] == ("escalate", 6 * HOUR)


def test_steps_of_a_timer_whose_destination_was_deleted_during_its_pause_fail_with_that_reason(world, shop):
    count(world)
    do(world, "pause")
    assert world.call("DELETE", "/v1/destinations/shop").status == 204
    keys = [step["key"] for step in do(world, "resume")["steps"]]
    world.advance(5 * HOUR)
    assert [ending(world, key) for key in keys] == [("failed", "destination_deleted")] * 2


@pytest.mark.parametrize(
    ("verb", "fields", "cause"), [("cancel", {}, "cancelled"), ("move", {"delay_seconds": DAY}, "changed")]
)
def test_why_of_a_waiting_fallback_says_that_its_timer_has_dropped_it(world, shop, verb, fields, cause):
    world.webhook("other")
    world.post("/v1/pause", destination="other")
    shop.answer = 400
    put(world, fallback={"destination": "other"})
    world.advance(700)
    key = world.get("/v1/timers/t")["steps"][0]["fallback_key"]
    assert "waits for a resume" in world.reminder(key)["why"]
    do(world, verb, **fields)
    assert world.reminder(key)["why"] == f"It will not be sent, because its timer was {cause}."


def test_heartbeat_that_has_alarmed_before_alarms_again_when_its_last_scan_is_applied_late(world, shop):
    def scan(seconds):
        world.put("/v1/timers/t", destination="shop", started_at=at(seconds), delay_seconds=1800, sequence=seconds + 1)

    scan(0)
    world.advance(2400)
    scan(2400)
    world.advance(DAY, outage=True)
    scan(3000)
    world.advance(120)
    assert [each.event["data"]["timer"]["at"] for each in shop.requests] == [at(1800), at(4800)]


def test_move_of_a_done_timer_to_its_own_time_after_a_calendars_edit_changes_nothing(office):
    warned = [{"name": "warn", "offset_seconds": -5 * HOUR}, {"name": "escalate"}]
    due_at = count(office, calendar="office", steps=warned)["at"]
    office.advance(4 * DAY)
    assert do(office, "move", at=due_at)["result"] == "unchanged"
    office.put("/v1/calendars/office", **OFFICE, closed=["2026-10-23"])
    assert do(office, "move", at=due_at)["result"] == "unchanged"
    office.advance(60)
    assert [step for step, _ in sent(office, office.shop)] == ["escalate"]
