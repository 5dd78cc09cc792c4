"""Plans that change: G12, and the races around a step that is under way."""

from functools import partial
from itertools import permutations

import pytest

from duework_core.domain import keys
from duework_core.domain.times import after, stamp
from tests.support.world import HANG, LOSE, START, calls, crash, lose_response, writes_state

HOUR, DAY = 3600, 86400
BEFORE = [{"name": "day-before", "offset_seconds": -DAY}, {"name": "soon", "offset_seconds": -HOUR}]


def at(seconds):
    return stamp(after(START, seconds))


def put(world, seconds=600, name="t", **fields):
    return world.put(f"/v1/timers/{name}", **{"destination": "shop", "at": at(seconds)} | fields)


def cancel(world, name="t", **fields):
    return world.post(f"/v1/timers/{name}/cancel", **fields)


def states(timer):
    return [step["state"] for step in timer["steps"]]


def ending(world, key):
    reminder = world.reminder(key)
    return reminder["state"], reminder["reason"]


def writes(world, action):
    seen = world.before(calls("api", "PutItem", "UpdateItem", "TransactWriteItems"), lambda call: None, times=99)
    reply = action()
    seen.times = 0
    return reply, seen.fired


def test_appointment_moved_away_and_back_is_reminded_once_for_each_step(world):
    world.put("/v1/destinations/sms", channel="sms")
    message = {"text": "See you at {{at}}", "timezone": "Europe/Berlin"}
    fields = {"destination": "sms", "recipient": "+447700900123", "message": message, "steps": BEFORE}
    replies = [put(world, days * DAY, **fields) for days in (3, 5, 3)]
    assert [(each.status, each["revision"], each["result"]) for each in replies] == [
        (201, 1, "created"),
        (200, 2, "moved"),
        (200, 3, "moved"),
    ]
    assert ending(world, "timer/t/1/soon") == ("suppressed", "timer_changed")
    assert world.reminder("timer/t/1/soon")["ended_by"].endswith("user/local")
    world.advance(6 * DAY)
    assert [(each["at"], each["text"]) for each in world.emulator.outbox] == [
        (at(when), "See you at 2026-10-27 15:00 CET") for when in (2 * DAY, 3 * DAY - HOUR)
    ]
    assert (world.get("/v1/timers/t")["state"], states(world.get("/v1/timers/t"))) == ("done", ["delivered"] * 2)


def test_each_reply_restarts_a_ticket_that_warns_and_then_escalates(world, shop):
    manager = world.webhook("manager")
    steps = [{"name": "warn", "offset_seconds": -HOUR}, {"name": "escalate", "destination": "manager"}]
    for reply in (1, 2, 2):
        put(world, at=None, delay_seconds=4 * HOUR, steps=steps, sequence=reply, subject="ticket")
        world.advance(HOUR)
    world.advance(4 * HOUR)
    assert [world.seconds_since_start(each.at) for each in shop.requests + manager.requests] == [4 * HOUR, 5 * HOUR]
    event = manager.requests[0].event
    assert (event["type"], event["data"]["destination"]) == ("timer.due", "manager")
    assert event["data"]["timer"] == {"name": "t", "revision": 1, "step": "escalate", "at": at(5 * HOUR)}


@pytest.mark.parametrize("last", ["put", "cancel"])
def test_highest_number_wins_in_any_order_however_often(world, shop, last):
    requests = {1: 700, 2: None, 3: 900, 4: 800 if last == "put" else None}
    for n, order in enumerate(permutations(requests)):
        for number in order * 2:
            seconds = requests[number]
            reply = (
                put(world, seconds, f"t{n}", sequence=number) if seconds else cancel(world, f"t{n}", sequence=number)
            )
            assert reply.status in (200, 201) or reply["code"] == "stale_sequence"
    world.advance(1000)
    assert [each.event["timestamp"] for each in shop.requests] == [at(800)] * 24 * (last == "put")


def test_cancel_that_overtakes_its_create_is_kept(world, shop):
    assert cancel(world).status == 404
    kept = cancel(world, sequence=2)
    assert (kept.status, kept["state"], kept["at"], kept["steps"]) == (200, "cancelled", None, [])
    world.advance(399 * DAY)
    assert put(world, sequence=1)["code"] == "stale_sequence"
    assert put(world, sequence=2)["code"] == "sequence_conflict"
    assert world.post("/v1/timers/t/move", at=at(0))["code"] == "content_purged"
    world.advance(3 * DAY)
    assert (shop.keys, world.get("/v1/timers/t").status) == ([], 404)


def test_without_a_number_the_last_request_wins_and_the_number_stays(world, shop):
    put(world, sequence=5)
    assert (put(world, 700)["sequence"], cancel(world)["sequence"]) == (5, 5)
    assert put(world, sequence=5)["state"] == "cancelled"
    assert (put(world, 700)["state"], put(world, sequence=4).status) == ("set", 409)


@pytest.mark.parametrize("fields", [{}, {"sequence": 3}, {"at": None, "delay_seconds": 60}])
def test_put_that_changes_nothing_writes_nothing(world, shop, fields):
    put(world, **fields)
    for seconds in (30, 30 * DAY):
        world.advance(seconds)
        reply, count = writes(world, lambda: put(world, **fields))
        assert (reply.status, reply["revision"], reply["result"], count) == (200, 1, "unchanged", 0)
    assert len(shop.keys) == 1


def test_higher_number_is_stored_though_nothing_else_changes(world, shop):
    put(world, sequence=1)
    assert put(world, sequence=3)["revision"] == 1
    assert put(world, 900, sequence=2)["code"] == "stale_sequence"


def test_past_steps_before_the_time_are_skipped_and_later_ones_are_due_now(world, shop):
    timer = put(world, -60, steps=[*BEFORE, {"name": "due"}, {"name": "after", "offset_seconds": 30}])
    assert [(step["state"], step["key"]) for step in timer["steps"][:2]] == [("skipped", None)] * 2
    world.advance(0)
    assert shop.keys == ["timer/t/1/due", "timer/t/1/after"]


def test_step_before_the_time_is_never_sent_once_the_time_has_come(world, shop):
    put(world, 2 * HOUR, steps=BEFORE)
    world.advance(2 * HOUR, outage=True)
    world.advance(60)
    assert (shop.keys, ending(world, "timer/t/1/soon")) == ([], ("failed", "too_late"))
    assert "timer's time had come" in world.reminder("timer/t/1/soon")["why"]


def test_step_that_is_kept_still_stops_at_the_timers_new_time(world, shop):
    shop.answer = 503
    put(world, 2 * HOUR, steps=[{"name": "soon", "offset_seconds": -2 * HOUR}])
    world.advance(1)
    put(world, 2, steps=[{"name": "soon", "offset_seconds": -2}])
    world.advance(600)
    assert (set(shop.keys), ending(world, "timer/t/2/soon")) == ({"timer/t/1/soon"}, ("failed", "too_late"))


def test_step_that_was_sent_is_not_sent_again_while_its_time_stays(world, shop):
    put(world, 0)
    world.advance(1)
    put(world, 0, payload={"n": 2})
    cancel(world)
    timer = put(world, 0, payload={"n": 3})
    world.advance(600)
    assert (shop.keys, timer["revision"], timer["state"]) == (["timer/t/1/due"], 3, "done")


def test_overdue_warning_is_not_lost_by_a_change_of_words(world, shop):
    steps = [{"name": "soon", "offset_seconds": -HOUR}]
    put(world, HOUR + 600, steps=steps, payload={"room": 1})
    world.advance(700, outage=True)
    put(world, HOUR + 600, steps=steps, payload={"room": 2})
    world.advance(1)
    assert [each.event["data"]["payload"] for each in shop.requests] == [{"room": 2}]


def test_step_that_starts_while_it_is_being_dropped_is_not_replaced(world, shop):
    put(world, 5)

    def until_it_is_sent(call):
        world.clock.sleep(6)

    world.before(calls("api", "TransactWriteItems"), until_it_is_sent)
    world.spawn(lambda: put(world, 5, payload={"n": 2}))
    world.advance(600)
    assert (shop.keys, world.get("/v1/timers/t")["revision"]) == (["timer/t/1/due"], 2)


def test_step_under_way_is_still_retried_after_a_change_that_leaves_its_time(world, shop):
    shop.script.append(503)
    put(world, 0)
    world.advance(1)
    put(world, 0, payload={"n": 2})
    world.advance(600)
    assert (shop.keys, states(world.get("/v1/timers/t"))) == (["timer/t/1/due"] * 2, ["delivered"])


@pytest.mark.parametrize(("change", "reason"), [(cancel, "timer_cancelled"), (put, "timer_changed")])
def test_attempt_in_flight_gets_no_other_once_its_step_is_dropped(world, shop, change, reason):
    shop.script.append(HANG)
    put(world, 0)
    world.advance(1)
    change(world)
    world.advance(300)
    assert (len(shop.keys), ending(world, "timer/t/1/due")) == (1, ("suppressed", reason))


def test_step_that_is_listed_again_while_a_worker_suppresses_it_is_not_lost(world, shop):
    shop.script.append(HANG)
    put(world, 0)
    world.advance(1)
    cancel(world)
    world.before(writes_state("suppressed", "deliver"), lambda call: put(world, 0))
    world.advance(600)
    assert states(world.get("/v1/timers/t")) == ["delivered"]


def test_fallback_that_is_listed_again_while_a_worker_suppresses_it_is_not_lost(world, shop):
    pager = world.webhook("pager")
    shop.script.append(400)
    pager.script.append(503)
    set_it = partial(put, world, 0, fallback={"destination": "pager"})
    set_it()
    world.advance(2)
    cancel(world)
    hook = world.before(writes_state("suppressed", "deliver"), lambda call: set_it())
    world.advance(600)
    assert (hook.fired, [request.status for request in pager.requests]) == (1, [503, 204])


@pytest.mark.parametrize("overtaken", ["move", "pause"])
def test_move_and_pause_that_overlap_both_hold(world, shop, overtaken):
    put(world)
    asks = {
        "move": partial(world.post, "/v1/timers/t/move", by_seconds=300),
        "pause": partial(world.post, "/v1/timers/t/pause"),
    }
    first = asks.pop(overtaken)
    hook = world.before(calls("api", "TransactWriteItems"), lambda call: asks.popitem()[1]())
    assert (first().status, hook.fired) == (200, 1)
    world.advance(HOUR)
    assert (shop.keys, world.post("/v1/timers/t/resume")["remaining_seconds"]) == ([], 900)
    world.advance(HOUR)
    assert [stamp(request.at)[:16] for request in shop.requests] == [at(HOUR + 900)[:16]]


def test_resume_that_a_move_overtakes_keeps_the_move(world, shop):
    put(world)
    world.post("/v1/timers/t/pause")
    world.advance(HOUR)
    hook = world.before(calls("api", "TransactWriteItems"), lambda call: world.post("/v1/timers/t/move", by_seconds=60))
    reply = world.post("/v1/timers/t/resume")
    world.advance(HOUR)
    assert (hook.fired, reply["state"], reply["at"], len(shop.keys)) == (1, "set", at(HOUR + 660), 1)


def test_put_just_before_a_step_starts_gives_it_the_new_content(world, shop):
    put(world, 60, payload={"n": 1})
    hook = world.before(writes_state("sending", "deliver"), lambda call: put(world, 60, payload={"n": 2}))
    world.advance(600)
    assert (hook.fired, [request.event["data"]["payload"] for request in shop.requests]) == (1, [{"n": 2}])


def test_put_that_a_steps_start_overtakes_does_not_repeat_the_step(world, shop):
    put(world, 1, payload={"n": 1})
    hook = world.before(calls("api", "TransactWriteItems"), lambda call: world.advance(3))
    assert put(world, 1, payload={"n": 2}).status == 200
    world.advance(600)
    assert (hook.fired, [request.event["data"]["payload"] for request in shop.requests]) == (1, [{"n": 1}])


def test_step_that_may_have_arrived_keeps_its_id_through_a_cancel(world, shop):
    shop.script.append(LOSE)
    put(world, 0)
    world.advance(1)
    cancel(world)
    put(world, 0)
    world.advance(600)
    assert shop.keys == ["timer/t/1/due"] * 2


@pytest.mark.parametrize("fault", [crash, lose_response])
def test_move_whose_answer_is_lost_is_safe_to_repeat(world, shop, fault):
    put(world)
    world.after(calls("api", "TransactWriteItems"), fault)
    world.post("/v1/timers/t/move", at=at(900), sequence=1)
    assert world.post("/v1/timers/t/move", at=at(900), sequence=1)["revision"] == 2
    world.advance(1000)
    assert shop.keys == ["timer/t/2/due"]


def test_snooze_sets_a_finished_timer_again_until_its_content_goes(world, shop):
    put(world, 0, payload={"long": "x" * 2000})
    world.advance(DAY)
    assert world.post("/v1/timers/t/move", at=at(DAY + 60))["state"] == "set"
    world.advance(7 * DAY + 61)
    assert [len(each.event["data"]["payload"]["long"]) for each in shop.requests] == [2000, 2000]
    assert world.post("/v1/timers/t/move", at=at(9 * DAY))["code"] == "content_purged"
    assert cancel(world)["payload"] is None


def test_many_callers_at_once_leave_one_reminder(new_world):
    world = new_world(aws_seconds=0.02)
    shop, replies = world.webhook(), []
    for number in range(20):
        world.spawn(lambda n=number: replies.append(put(world, 600 + n, sequence=n).status))
    world.advance(30)
    assert set(replies) <= {200, 201, 409, 503}
    put(world, 619, sequence=19)
    world.advance(700)
    assert [each.event["timestamp"] for each in shop.requests] == [at(619)]


def test_key_that_a_caller_has_taken_is_passed_over(world, shop):
    world.remind("timer/t/1/due", 60)
    assert put(world)["steps"][0]["key"] == "timer/t/2/due"


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        ({"name": "due"}, "step due: two steps have this name"),
        ({"name": "b", "offset_seconds": "1h"}, "step b: offset_seconds"),
        ({"name": "b", "colour": 1}, "step b: colour: is not a known field"),
        ({"name": "b", "destination": "nowhere"}, "step b: destination: there is no destination nowhere"),
        ({"name": "b", "destination": "sms"}, "step b: recipient"),
        ({"name": "b", "message": {"text": "{{expires_at}}"}}, "step b: message.text: only a reservation"),
        ({"name": "b", "offset_seconds": 400 * DAY}, "step b: offset_seconds: it would fall after 2199"),
        ({"name": "a/b"}, "steps.1.name"),
    ],
)
def test_bad_step_is_named_and_nothing_is_stored(world, shop, step, cause):
    world.put("/v1/destinations/sms", channel="sms")
    reply, count = writes(world, lambda: put(world, at="2199-06-01T00:00:00Z", steps=[{"name": "due"}, step]))
    assert (reply.status, count) == (422, 0) and cause in reply["detail"]


def test_lists_and_history(world, shop):
    put(world, 0, "done", subject="s")
    put(world, 600, "set", subject="s")
    put(world, 600, "off")
    put(world, 700, "off", payload={"secret": 1}, steps=[{"name": "other"}])
    cancel(world, "off")
    world.advance(1)
    by_state = {
        state: [t["name"] for t in world.items("/v1/timers", state=state)] for state in ("set", "done", "cancelled")
    }
    assert by_state == {"set": ["set"], "done": ["done"], "cancelled": ["off"]}
    assert (len(world.items("/v1/timers", limit=1)), len(world.items("/v1/timers", subject="s"))) == (3, 2)
    history = world.items("/v1/timers/off/revisions", limit=2)
    assert [each["changed"] for each in history[1:]] == [["at", "steps", "payload"], ["state"]]
    assert "secret" not in str(history)


def test_erasure_ends_a_timer_and_follows_it_to_its_steps(world, shop):
    words = {"message": {"text": "M4RKED"}}
    put(world, subject="s", sequence=1, steps=[{"name": "due", **words}], fallback={"destination": "shop", **words})
    world.hide_from_index("subject", "reminder#")
    receipt = world.post("/v1/subjects/erase", subject="s")
    assert [(each["kind"], each["state"]) for each in receipt["items"]] == [
        ("timer", "cancelled"),
        ("reminder", "suppressed"),
    ]
    assert "M4RKED" not in str(world.emulator.rows())


def test_timer_is_archived_and_its_row_goes_only_after_its_reminders(world):
    careful = world.webhook(on_unknown="hold")
    careful.script.append(LOSE)
    put(world, 0, "parked", payload={"n": 1})
    put(world, 5, "finished", payload={"n": 1})
    world.advance(1)
    cancel(world, "parked")
    world.advance(30 * DAY)
    assert ("ttl" in world.row(pk="timer#parked"), "c" in world.row(pk="timer#parked")) == (False, False)
    assert [line["state"] for line in world.items("/v1/archive", key="finished") if line["kind"] == "timer"] == ["done"]
    world.post("/v1/reminders/resolve", id=keys.reminder_id("timer/parked/1/due"), state="delivered", note="seen")
    world.advance(440 * DAY)
    assert not [row for row in world.emulator.rows() if row["pk"].startswith(("timer", "reminder"))]
