from itertools import pairwise

import pytest

from tests.support.world import LOSE, REFUSE, calls


def test_reminder_is_sent_at_its_time_and_not_a_millisecond_before(world, shop):
    world.remind(delay_seconds=600.25, payload={"dock": 7}, subject="s")
    world.advance(600.249)
    assert shop.requests == []
    world.advance(0.001)
    [request] = shop.requests
    reminder = world.reminder()
    assert request.event == {
        "type": "reminder.due",
        "timestamp": "2026-10-24T14:10:00.250Z",
        "data": {
            "id": reminder["id"],
            "key": "k",
            "subject": "s",
            "destination": "shop",
            "recipient": None,
            "message": None,
            "payload": {"dock": 7},
            "reservation": None,
        },
    }
    assert request.headers["Idempotency-Key"] == request.id == reminder["id"]
    assert (reminder["state"], reminder["attempt_count"], reminder["possible_duplicate"]) == ("delivered", 1, False)


def test_work_due_soon_is_handed_off_without_a_pass(world, shop):
    world.down.add("reconcile")
    world.remind(delay_seconds=5)
    world.advance(5)
    assert shop.keys == ["k"]


def test_past_due_at_is_due_now_and_keeps_its_time(world, shop):
    world.post("/v1/reminders", key="k", destination="shop", due_at="2020-01-01T01:00:00+01:00")
    world.advance(0)
    assert shop.requests[0].event["timestamp"] == "2020-01-01T00:00:00Z"


def test_time_finer_than_a_millisecond_is_rounded_up(world, shop):
    reply = world.post("/v1/reminders", key="k", destination="shop", due_at="2027-01-01T00:00:00.000001Z")
    assert reply["due_at"] == "2027-01-01T00:00:00.001Z"


def test_same_request_again_is_200_in_any_state_even_without_its_destination(world, shop):
    request = {"key": "k", "destination": "shop", "delay_seconds": 10, "payload": {"a": 1, "b": 2}}
    first = world.post("/v1/reminders", **request)
    world.advance(20)
    assert world.call("DELETE", "/v1/destinations/shop").status == 204
    again = world.post("/v1/reminders", **request | {"payload": {"b": 2, "a": 1}, "subject": None})
    assert (first.status, again.status, again["id"], again["state"]) == (201, 200, first["id"], "delivered")
    assert len(shop.requests) == 1


def test_different_request_under_one_key_conflicts(world, shop):
    world.remind(delay_seconds=10)
    reply = world.post("/v1/reminders", key="k", destination="shop", delay_seconds=11)
    assert (reply.status, reply["code"]) == (409, "key_conflict")


def test_batch_has_a_result_for_each_item_in_order(world, shop):
    good = {"key": "a", "destination": "shop", "delay_seconds": 1}
    items = [good, {"key": "b"}, good, good | {"delay_seconds": 2}, 7, good | {"key": "c", "destination": "x" * 5000}]
    results = world.post("/v1/reminders/batch", items=items)["items"]
    assert [result["status"] for result in results] == [201, 422, 200, 409, 422, 422]
    assert "destination: is required" in results[1]["detail"]
    world.advance(5)
    assert shop.keys == ["a"]


def test_large_content_has_its_own_item_and_arrives_whole(world, shop):
    payload = {"text": "é" * 7000, "big": 2**70}
    assert world.remind(payload=payload)["payload"] == payload
    world.advance(0)
    assert shop.requests[0].event["data"]["payload"] == payload
    assert "c" not in world.row()


def test_lost_response_is_sent_again_with_the_same_id_and_body(world, shop):
    shop.script.append(LOSE)
    world.remind()
    world.advance(10)
    first, second = shop.requests
    assert (first.id, first.body) == (second.id, second.body)
    reminder = world.reminder()
    assert [each["outcome"] for each in reminder["attempts"]] == ["unknown", "delivered"]
    assert reminder["possible_duplicate"]


def test_backoff_doubles_with_jitter_up_to_the_cap(world, shop):
    shop.answer = 503
    world.remind()
    world.advance(4000)
    times = [world.seconds_since_start(request.at) for request in shop.requests]
    assert len(times) > 10
    for n, (earlier, later) in enumerate(pairwise(times)):
        most = min(900, 5 * 2**n)
        assert most / 2 <= round(later - earlier, 3) <= most
    assert len(world.reminder()["attempts"]) == 10


@pytest.mark.parametrize(("ceiling", "attempts"), [({"retry_max_attempts": 3}, 3), ({"retry_max_seconds": 2}, 2)])
def test_reminder_fails_at_the_retry_ceiling(new_world, ceiling, attempts):
    world = new_world(**ceiling)
    world.webhook().answer = REFUSE
    world.remind()
    world.advance(600)
    reminder = world.reminder()
    assert (reminder["state"], reminder["reason"]) == ("failed", "retries_exhausted")
    assert reminder["attempt_count"] == attempts


def test_reminder_past_deliver_by_is_suppressed(world, shop):
    world.remind("queued", 10, deliver_by="2026-10-24T14:01:00Z")
    world.remind("waiting", 600, deliver_by="2026-10-24T14:11:00Z")
    world.advance(700, outage=True)
    world.advance(5)
    assert [world.reminder(key)["reason"] for key in ("queued", "waiting")] == ["too_late", "too_late"]
    assert shop.requests == []


@pytest.mark.parametrize("delay_seconds", [10, 1000])
def test_cancelled_reminder_is_not_sent(world, shop, delay_seconds):
    id = world.remind(delay_seconds=delay_seconds)["id"]
    for target in ({"key": "k"}, {"id": id}):
        reply = world.post("/v1/reminders/cancel", **target)
        assert (reply.status, reply["state"]) == (200, "cancelled")
    world.advance(2000)
    assert shop.requests == []


def test_delivered_reminder_cannot_be_cancelled(world, shop):
    world.remind()
    world.advance(0)
    assert world.post("/v1/reminders/cancel", key="k")["code"] == "already_finished"


def test_lists_filter_and_page(world, shop):
    other = world.webhook("other", rate_per_second=300)
    other.answer = 400
    world.remind_many(7, 1000, subject="a, b")
    world.remind_many(5, destination="other", prefix="f")
    world.remind("done")
    world.advance(1)

    def found(**query):
        return sorted(item["key"] for item in world.items("/v1/reminders", limit=2, **query))

    waiting, failed = [f"k{n}" for n in range(7)], [f"f{n}" for n in range(5)]
    assert found(subject="a, b") == found(state="pending") == found(state="open") == waiting
    assert found(state="failed") == found(destination="other") == failed
    assert found(state="delivered") == found(key="done") == ["done"]
    assert found(key="none") == found(key="done", state="failed") == found(state="failed", destination="shop") == []
    assert len(found()) == 13


def test_each_attempt_logs_one_line(world, shop):
    shop.script.append(500)
    id = world.remind(subject="s")["id"]
    world.advance(10)
    first, second = (line for line in world.logs if line["message"] == "attempt")
    assert [first[name] for name in ("id", "key", "subject", "attempt", "outcome")] == [id, "k", "s", 1, "retryable"]
    assert first["next_attempt_at"] == world.reminder()["attempts"][1]["started_at"]
    assert (second["outcome"], second.get("next_attempt_at")) == ("delivered", None)


def test_requests_do_not_grow_with_each_attempt(new_world):
    world, sizes = new_world(shortcuts=False), []
    world.webhook()
    world.before(calls("deliver", "PutItem"), lambda call: sizes.append(len(str(call.headers))), times=1000)
    for n in range(8):
        world.remind(f"k{n}")
        world.advance(1)
    assert sizes[-2:] == sizes[2:4]


def test_why_tells_what_happens_next(world, shop):
    shop.script.append(500)
    assert world.remind(delay_seconds=600)["why"] == "Not sent yet; it is due at 2026-10-24T14:10:00Z."
    world.advance(600)
    assert world.reminder()["why"].startswith("Attempt 1 failed (http_500); the next is at 2026-10-24T14:10:0")
    world.post("/v1/pause")
    assert world.reminder()["why"].endswith("shop is paused, so it waits for a resume.")
