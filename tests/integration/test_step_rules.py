"""The four rules for a timer's steps, and the two that spare people."""

import pytest

from duework_core.domain.times import after, stamp
from tests.support.world import START

MINUTE, HOUR, DAY = 60, 3600, 86400
WARNING = [{"name": "warn", "offset_seconds": -HOUR}]
DAYTIME = {"timezone": "UTC", "hours": [{"days": "mon-sun", "from": "08:00", "to": "21:00"}]}
NIGHT = 7 * HOUR  # 21:00
MORNING = 18 * HOUR  # 08:00


@pytest.fixture
def shop(world):
    return world.webhook()


def time(seconds):
    return stamp(after(START, seconds))


def put(world, at=None, **fields):
    reply = world.put("/v1/timers/t", destination="shop", **({} if at is None else {"at": time(at)}), **fields)
    assert reply.status in (200, 201), reply
    return reply


def ask(world, verb, **fields):
    reply = world.post(f"/v1/timers/t/{verb}", **fields)
    assert reply.status == 200, reply
    return reply


def step(world):
    return world.get("/v1/timers/t")["steps"][0]


def told(shop, field="recipient"):
    return [request.event["data"][field] for request in shop.requests]


def ids(shop):
    return [request.id for request in shop.requests]


def accepted(shop):
    return [request for request in shop.requests if request.accepted]


# Rule 1


def test_one_name_pages_for_each_of_three_incidents(world, shop):
    steps = [{"name": "page", "offset_seconds": -HOUR, "if_past": "send"}]
    for incident in range(3):
        world.advance(1)
        put(world, started_at=time(incident * 10 * DAY), delay_seconds=HOUR, steps=steps)
        world.advance(10 * DAY - 1)
    assert len(set(ids(shop))) == 3


def test_scan_from_before_the_alarm_repeats_no_alarm(world, shop):
    put(world, started_at=time(0), delay_seconds=HOUR)
    world.advance(2 * HOUR)
    put(world, started_at=time(10 * MINUTE), delay_seconds=HOUR)
    world.advance(HOUR)
    assert len(shop.requests) == 1


def test_alarm_that_has_been_purged_does_not_pass_for_that_of_a_later_start(world, shop):
    put(world, started_at=time(0), delay_seconds=MINUTE)
    world.advance(HOUR)
    put(world, started_at=time(HOUR), delay_seconds=500 * DAY)
    world.advance(450 * DAY)
    put(world, started_at=time(449 * DAY), delay_seconds=HOUR)
    world.advance(HOUR)
    assert len(shop.requests) == 2


def test_warning_that_is_past_at_a_new_start_does_not_show_the_attempt_of_an_earlier_one(world, shop):
    shop.answer = 503
    put(world, started_at=time(0), delay_seconds=HOUR + MINUTE, steps=WARNING)
    world.advance(10 * MINUTE)
    [shown] = put(world, started_at=time(5 * MINUTE), delay_seconds=HOUR, steps=WARNING)["steps"]
    assert (shown["state"], shown["sent_at"]) == ("skipped", None)


def test_attempt_from_before_a_restart_does_not_lend_its_id(world, shop):
    shop.script.append(504)
    put(world, delay_seconds=0)
    world.advance(0.5)
    put(world, delay_seconds=0, restart=True)
    world.advance(MINUTE)
    assert len(set(ids(shop))) == 2


# Rule 2


def test_step_that_was_sent_goes_again_after_a_move_and_not_after_a_pause(world, shop):
    put(world, 2 * HOUR, steps=WARNING)
    world.advance(HOUR + MINUTE)
    ask(world, "pause", at=time(0))
    ask(world, "resume")
    world.advance(HOUR + MINUTE)
    assert len(shop.requests) == 1
    ask(world, "move", delay_seconds=2 * HOUR)
    world.advance(2 * HOUR)
    assert len(set(ids(shop))) == 2


def test_step_that_is_added_back_after_a_move_goes_at_its_new_time(world, shop):
    put(world, 2 * HOUR, steps=WARNING)
    world.advance(HOUR + MINUTE)
    put(world, DAY)
    put(world, DAY, steps=WARNING)
    world.advance(DAY)
    assert len(set(ids(shop))) == 2


@pytest.mark.parametrize(("recipient", "count"), [("ann", 1), (None, 4)])
def test_slip_is_no_news_to_a_person(world, shop, recipient, count):
    put(world, 2 * HOUR, steps=WARNING, recipient=recipient)
    world.advance(HOUR + 10)
    for slip in (2, 4, 6):
        put(world, 2 * HOUR + slip * MINUTE, steps=WARNING, recipient=recipient)
        world.advance(2 * MINUTE)
    assert len(shop.requests) == count


def test_failed_step_whose_fallback_waits_is_not_sent_again_for_a_time_that_has_passed(world, shop):
    pager = world.webhook("pager")
    world.post("/v1/pause", destination="pager")
    shop.answer = 400
    fields = {"started_at": time(0), "fallback": {"destination": "pager"}}
    put(world, delay_seconds=MINUTE, **fields)
    world.advance(5 * MINUTE)
    put(world, delay_seconds=2 * MINUTE, **fields)
    world.post("/v1/resume", destination="pager")
    world.advance(5 * MINUTE)
    assert (len(shop.requests), len(pager.requests)) == (1, 1)


# Rule 3


@pytest.mark.parametrize("verb", ["pause", "cancel"])
def test_step_that_met_a_504_keeps_its_id(world, shop, verb):
    shop.script.append(504)
    put(world, MINUTE)
    world.advance(MINUTE + 0.5)
    ask(world, verb)
    world.advance(HOUR)
    ask(world, "resume") if verb == "pause" else put(world, MINUTE)
    world.advance(HOUR)
    assert [request.status for request in shop.requests] == [504, 204] and len(set(ids(shop))) == 1


def test_retry_goes_to_the_corrected_recipient(world, shop):
    shop.script.append(503)
    put(world, MINUTE, recipient="wrong")
    world.advance(MINUTE + 0.5)
    put(world, MINUTE, recipient="right")
    world.advance(HOUR)
    assert told(shop) == ["wrong", "right"] and len(set(ids(shop))) == 1


def test_operators_retry_goes_to_the_corrected_recipient(world, shop):
    shop.script.append(400)
    put(world, MINUTE, recipient="wrong")
    world.advance(2 * MINUTE)
    put(world, MINUTE, recipient="right")
    assert world.post("/v1/reminders/retry", key=step(world)["key"]).status == 200
    world.advance(HOUR)
    assert told(shop) == ["wrong", "right"] and len(set(ids(shop))) == 1


def test_recipient_that_is_corrected_during_an_attempt_gets_the_next_one(world, shop):
    shop.script.append(lambda request: (put(world, MINUTE, recipient="right"), 503)[1])
    put(world, MINUTE, recipient="wrong")
    world.advance(HOUR)
    assert told(shop) == ["wrong", "right"] and len(set(ids(shop))) == 1


@pytest.mark.parametrize(("failing_seconds", "id_count"), [(MINUTE, 2), (10 * MINUTE, 1)])
def test_warning_in_its_retries_arrives_after_a_snooze(world, shop, failing_seconds, id_count):
    shop.answer = 503
    put(world, 2 * HOUR, steps=WARNING)
    world.advance(HOUR + failing_seconds)
    ask(world, "move", by_seconds=5 * MINUTE)
    shop.answer = 204
    world.advance(2 * HOUR)
    assert (len(accepted(shop)), len(set(ids(shop)))) == (1, id_count)


def test_tried_warning_keeps_its_id_while_its_timer_is_moved_into_the_past_and_back(world, shop):
    shop.script.append(504)
    put(world, HOUR + MINUTE, steps=WARNING)
    world.advance(MINUTE + 0.5)
    assert ask(world, "move", at=time(0))["steps"][0]["sent_at"] == time(MINUTE)
    ask(world, "move", at=time(HOUR + MINUTE))
    world.advance(HOUR)
    assert len(accepted(shop)) == 1 and len(set(ids(shop))) == 1


def test_local_time_that_passes_during_a_pause_is_past(world, shop):
    steps = [{"name": "warn", "offset_days": 0, "time": "15:00"}]
    put(world, 4 * HOUR, timezone="UTC", steps=steps)
    ask(world, "pause")
    world.advance(2 * HOUR)
    earlier = [{"name": "warn", "offset_days": 0, "time": "15:00"}, {"name": "new", "offset_days": 0, "time": "14:30"}]
    put(world, 4 * HOUR, timezone="UTC", steps=earlier)
    ask(world, "resume")
    world.advance(HOUR)
    assert [each["step"] for each in told(shop, "timer")] == ["warn"]


def test_only_the_latest_warning_goes_when_the_window_opens(world, shop):
    world.put("/v1/calendars/daytime", **DAYTIME)
    world.advance(NIGHT)
    steps = [{"name": "day", "offset_seconds": -DAY, "if_past": "send"}, {"name": "soon", "offset_seconds": -2 * HOUR}]
    put(world, MORNING + 30 * MINUTE, steps=steps, recipient="ann", window={"calendar": "daytime"})
    world.advance(DAY)
    assert [each["step"] for each in told(shop, "timer")] == ["soon"]
    assert step(world)["reason"] == "superseded"


# Rule 4


@pytest.mark.parametrize("timing", [{"at": HOUR}, {"delay_seconds": HOUR}])
def test_put_of_another_payload_leaves_a_pause(world, shop, timing):
    put(world, **timing, payload={"n": 1})
    ask(world, "pause")
    reply = put(world, **timing, payload={"n": 2})
    world.advance(2 * HOUR)
    assert (reply["state"], reply["warnings"], shop.requests) == ("paused", [], [])


def test_put_after_a_cancel_undoes_a_move_and_sends_the_step_at_its_own_time(world, shop):
    put(world, DAY)
    ask(world, "move", at=time(MINUTE))
    world.advance(HOUR)
    ask(world, "cancel")
    put(world, DAY)
    world.advance(DAY)
    assert len(set(ids(shop))) == 2


def test_restart_ends_a_pause(world, shop):
    put(world, delay_seconds=HOUR)
    ask(world, "pause")
    assert put(world, delay_seconds=HOUR, restart=True)["state"] == "set"


def test_snooze_stays_until_a_put_has_another_time(world, shop):
    put(world, HOUR)
    ask(world, "move", by_seconds=HOUR)
    assert put(world, HOUR)["at"] == put(world, HOUR, payload={"n": 2})["at"] == time(2 * HOUR)
    assert put(world, 3 * HOUR)["at"] == time(3 * HOUR)


# Replies


def test_cancel_that_is_reported_late_shows_that_the_deadline_was_met(world, shop):
    put(world, HOUR)
    world.advance(HOUR + 5 * MINUTE)
    assert ask(world, "cancel", at=time(55 * MINUTE))["remaining_seconds"] == 300
    world.advance(HOUR)
    assert world.get("/v1/timers/t")["remaining_seconds"] == 300


@pytest.mark.parametrize(("when_closed", "sends_at"), [("wait", time(MORNING)), ("skip", None)])
def test_step_shows_when_its_window_lets_it_go(world, shop, when_closed, sends_at):
    world.put("/v1/calendars/daytime", **DAYTIME)
    [shown] = put(world, NIGHT + 30 * MINUTE, window={"calendar": "daytime", "when_closed": when_closed})["steps"]
    assert (shown["state"], shown["sends_at"], shown["sent_at"]) == ("pending", sends_at, None)


def test_warning_that_was_held_up_until_too_late_shows_as_failed_after_a_put(world, shop):
    put(world, 2 * HOUR, steps=WARNING)
    world.advance(3 * HOUR, outage=True)
    [shown] = put(world, 2 * HOUR, steps=WARNING, payload={"n": 2})["steps"]
    assert (shown["state"], shown["reason"]) == ("failed", "too_late")


def test_warning_that_was_too_late_before_a_restart_is_not_shown_after_it(world, shop):
    shop.script.append(503)
    put(world, HOUR, steps=WARNING)
    world.advance(1)
    world.advance(3 * HOUR, outage=True)
    [shown] = put(world, delay_seconds=MINUTE, restart=True, steps=WARNING)["steps"]
    assert (shown["state"], shown["key"]) == ("skipped", None)


def test_step_shows_its_first_attempt_and_its_reminders_sentence(world, shop):
    shop.script.extend([504, 400])
    put(world, MINUTE)
    world.advance(HOUR)
    shown = step(world)
    assert (shown["sends_at"], shown["sent_at"]) == (None, time(MINUTE))
    assert shown["why"] == world.reminder(shown["key"])["why"]


def test_waiting_fallback_goes_to_the_corrected_address_with_the_present_time(world, shop):
    other, shop.answer = world.webhook("other"), 400
    world.post("/v1/pause", destination="other")
    timer = {"destination": "shop", "recipient": "pat", "steps": [{"name": "soon", "offset_seconds": -3500}]}
    for seconds, address in ((3600, "mistaken"), (4200, "right")):
        fallback = {"destination": "other", "recipient": address}
        world.put("/v1/timers/t", at=time(seconds), fallback=fallback, **timer)
        world.advance(200)
    world.post("/v1/resume", destination="other")
    world.advance(3600)
    assert [(each.event["data"]["recipient"], each.event["data"]["timer"]["at"]) for each in other.requests] == [
        ("right", time(4200))
    ]


def test_warning_that_a_put_has_dropped_as_too_late_is_not_owed_after_a_later_move(world, shop):
    world.put("/v1/calendars/day", **DAYTIME)
    fields = {"steps": WARNING, "window": {"calendar": "day"}}
    put(world, NIGHT + 2 * HOUR, **fields)
    world.advance(MORNING + HOUR, outage=True)
    put(world, NIGHT + 2 * HOUR, payload={"n": 1}, **fields)
    assert put(world, MORNING + HOUR + 30 * MINUTE, **fields)["steps"][0]["state"] == "skipped"
