"""G15: an ending that asks for a report or a fallback has exactly one of each."""

import pytest

from duework_core.domain.times import after, stamp
from tests.support.world import LOSE, START, crash, lose_response, writes_state

PHONE = "+447700900123"
TEXT = {"destination": "sms", "recipient": PHONE, "message": {"text": "Due {{due_at}}"}, "subject": "s"}
BY_EMAIL = {"destination": "mail", "recipient": "pat@example.com"}
ELSEWHERE = {"fallback": {"destination": "app"}, "subject": "s", "payload": {"mark": "M4RKED"}}


@pytest.fixture
def app(world):
    return world.webhook("app")


@pytest.fixture
def shop(world, app):
    return world.webhook(reports={"destination": "app"})


def told(app):
    return [(each.event["type"], each.event["data"].get("reminder", {}).get("key")) for each in app.requests]


@pytest.mark.parametrize(
    ("outcome", "channels", "reports"),
    [
        ("permanent", ["email"], ["reminder.failed"]),
        ("unknown", ["sms"], ["reminder.unknown"]),
        ("retryable", ["sms"], []),
        ("throttled", ["sms"], []),
    ],
)
def test_text_that_is_refused_goes_as_an_email_once(duework_sandbox, outcome, channels, reports):
    client, app = duework_sandbox.client, duework_sandbox.webhook("app")
    client.put_destination("sms", channel="sms", reports={"destination": "app"})
    client.put_destination("mail", channel="email", sender="desk@example.com")
    duework_sandbox.answer(PHONE, outcome)
    client.create_reminder("k", delay_seconds=60, fallback=BY_EMAIL, **TEXT)
    duework_sandbox.advance(600)
    assert [(each["channel"], each["text"]) for each in duework_sandbox.outbox] == [
        (channel, "Due 2026-10-24 14:01 UTC") for channel in channels
    ]
    assert [event["type"] for event in app.events] == reports
    assert client.get_reminder("k").attempts[0].outcome == outcome


def test_report_and_fallback_say_what_they_are_about_and_go_at_once(world, shop, app):
    shop.answer = 400
    first = world.remind(**ELSEWHERE)
    world.advance(0)
    fallback, report = (each.event for each in app.requests)
    about = {"id": first["id"], "key": "k"}
    assert (fallback["type"], fallback["data"]["fallback_for"]) == ("reminder.due", about)
    assert fallback["data"]["payload"] == ELSEWHERE["payload"]
    ending = {"destination": "shop", "state": "failed", "reason": "rejected", "attempt_count": 1}
    assert (report["type"], report["data"]["reminder"]) == ("reminder.failed", about | ending)
    assert report["data"]["subject"] == "s" and "M4RKED" not in str(report)
    assert world.reminder()["fallback_key"] == fallback["data"]["key"] in world.reminder()["why"]


def test_each_ending_has_its_own_report_and_only_the_first_a_fallback(world, shop, app):
    shop.answer = 400
    world.remind(**ELSEWHERE)
    world.advance(1)
    assert world.post("/v1/reminders/retry", key="k")["code"] == "possible_duplicate"
    assert world.post("/v1/reminders/retry-all", destination="shop", state="failed")["items"] == []
    world.post("/v1/reminders/retry", key="k", allow_duplicate=True)
    world.advance(1)
    assert sorted(told(app)) == [("reminder.due", None), ("reminder.failed", "k"), ("reminder.failed", "k")]


def test_report_makes_no_report(world, shop):
    app = world.webhook("app", reports={"destination": "shop"})
    shop.answer = 400
    app.script += [400, 400]  # and no more, so that a chain of reports would fail the test and not hang it
    world.remind()
    world.advance(60)
    assert (len(shop.keys), len(app.keys), world.metric("FailedNotices")) == (1, 1, [1])


@pytest.mark.parametrize("when", ["before", "after"])
@pytest.mark.parametrize("fault", [crash, lose_response])
def test_fault_at_the_ending_write_loses_and_doubles_nothing(world, shop, app, when, fault):
    shop.answer = 400
    getattr(world, when)(writes_state("failed"), fault)
    world.remind(**ELSEWHERE)
    world.advance(900)
    in_doubt = world.reminder()["maybe_sent"]
    assert in_doubt == ((when, fault) == ("before", crash))
    assert sorted(told(app)) == [("reminder.due", None)] * (not in_doubt) + [("reminder.failed", "k")]


def test_unknown_outcome_has_no_fallback_until_an_operator_says_that_it_failed(world, app):
    world.webhook(on_unknown="hold", reports={"destination": "app"}).answer = LOSE
    world.remind(**ELSEWHERE)
    world.advance(600)
    assert told(app) == [("reminder.unknown", "k")]
    assert world.post("/v1/reminders/resolve", key="k", state="failed", note="not in the log")["ended_by"]
    world.advance(0)
    assert told(app)[1:] == [("reminder.due", None), ("reminder.failed", "k")]


def test_cancel_that_was_asked_stops_the_fallback(world, shop, app):
    shop.answer = lambda request: world.post("/v1/reminders/cancel", key="k") and 400
    world.remind(**ELSEWHERE)
    world.advance(600)
    assert (told(app), world.reminder()["ended_by"]) == ([("reminder.failed", "k")], None)


@pytest.mark.parametrize("owner", ["timer", "hold", "rule", "deadline"])
def test_fallback_is_bound_as_the_first_reminder_was(world, shop, app, owner):
    make, end = {
        "timer": (
            lambda: world.put("/v1/timers/t", destination="shop", delay_seconds=0, **ELSEWHERE),
            lambda: world.post("/v1/timers/t/cancel"),
        ),
        "hold": (
            lambda: world.hold(remind_before_seconds=[1800], **ELSEWHERE),
            lambda: world.post("/v1/reservations/8472/confirm"),
        ),
        "rule": (lambda: world.rule(cron="1 14 * * *", **ELSEWHERE), lambda: world.post("/v1/rules/r/pause")),
        "deadline": (lambda: world.remind(deliver_by=stamp(after(START, 65)), **ELSEWHERE), lambda: None),
    }[owner]
    shop.answer = 400
    world.post("/v1/pause", destination="app")
    make()
    world.advance(70)
    end()
    world.post("/v1/resume")
    world.advance(60)
    [fallback] = (each for each in world.items("/v1/reminders", subject="s") if each["fallback_for"])
    state = "failed" if owner == "deadline" else "suppressed"
    assert (fallback["state"], [type for type, _ in told(app)]) == (state, ["reminder.failed"])


def test_fallback_of_a_timer_is_sent_and_the_timer_waits_for_it(world, shop, app):
    shop.answer, app.answer = 400, 503
    world.put("/v1/timers/t", destination="shop", delay_seconds=0, **ELSEWHERE)
    world.advance(1)
    assert world.get("/v1/timers/t")["state"] == "set"
    app.answer = 204
    world.advance(60)
    assert world.get("/v1/timers/t")["state"] == "done"


def test_notice_has_no_fallback(world, shop, app):
    shop.answer = 400
    world.hold(hold_seconds=5, **ELSEWHERE)
    world.advance(60)
    assert told(app) == [("reminder.failed", "reservation-8472-expiry")]


def test_erasure_follows_a_reminder_to_its_fresh_fallback(world, shop, app):
    shop.answer = 400
    world.post("/v1/pause", destination="app")
    first = world.remind(**ELSEWHERE)
    world.advance(1)
    world.hide_from_index("subject", "reminder#", but=first["id"])
    world.post("/v1/subjects/erase", subject="s")
    assert "M4RKED" not in str(world.emulator.rows())
    world.post("/v1/resume")
    world.advance(1)
    assert told(app) == [("reminder.failed", "k")]


def test_every_way_of_being_suppressed_is_reported_if_that_is_asked(world, app):
    world.webhook(reports={"destination": "app", "on": ["suppressed", "delivered"]})
    world.remind("sent")
    world.remind("late", None, due_at=stamp(after(START, -9)), deliver_by=stamp(after(START, -5)))
    world.hold()
    world.post("/v1/reservations/8472/confirm")
    for delay in (900, 9000):
        world.put("/v1/timers/t", destination="shop", delay_seconds=delay)
    world.advance(1)
    world.advance(300, outage=True)
    world.advance(1)
    suppressed = [("reminder.suppressed", key) for key in ("late", "reservation-8472-reminder", "timer/t/1/due")]
    assert sorted(told(app)) == [("reminder.delivered", "sent"), *suppressed]


def test_hundreds_that_fail_together_have_one_of_each(world, shop, app):
    shop.answer = 400
    world.remind_many(120, **ELSEWHERE)
    world.advance(30)
    assert len(app.keys) == len(set(app.keys)) == 240


@pytest.mark.parametrize(
    ("fallback", "cause"),
    [
        ({"destination": "nowhere"}, "fallback.destination: there is no destination nowhere"),
        ({"destination": "sms"}, "fallback.recipient: an sms destination needs"),
        ({"destination": "shop", "message": {"text": "{{payload.x}}"}}, "fallback.message.text"),
    ],
)
def test_fallback_is_checked_at_creation(world, shop, fallback, cause):
    world.put("/v1/destinations/sms", channel="sms")
    reply = world.post("/v1/reminders", key="k", destination="shop", delay_seconds=0, fallback=fallback)
    assert reply.status == 422 and cause in reply["detail"]


@pytest.mark.parametrize("to", ["nowhere", "sms"])
def test_reports_go_only_to_a_program_that_exists(world, to):
    reply = world.put("/v1/destinations/sms", channel="sms", reports={"destination": to})
    assert reply.status == 422 and "reports.destination" in reply["detail"]
