"""An opt-out lasts, and applies to whatever is already scheduled."""

import json

import pytest

from duework.local import answers
from tests.support.world import aws_error, calls, writes_state

PHONE, MAIL, DAY = "+447700900123", "pat@example.com", 86400


@pytest.fixture
def world(world):
    world.put("/v1/destinations/sms", channel="sms", rate_per_second=50)
    world.put("/v1/destinations/mail", channel="email", sender="desk@example.com", rate_per_second=50)
    return world


def tell(world, key="k", to="sms", recipient=PHONE, seconds=60, **fields):
    return world.remind(key, seconds, to, recipient=recipient, message={"text": "Hi"}, **fields)


def opt(world, path="", recipient=PHONE, **fields):
    return world.post(f"/v1/opt-outs{path}", recipient=recipient, **fields)


def reached(world):
    return [each["recipient"] for each in world.emulator.outbox]


@pytest.mark.parametrize(
    ("to", "scheduled", "opted"),
    [
        ("sms", "+44 07700 900123", "tel:+44-7700-900123"),
        ("mail", "Pat <Pat@Example.com>", " pat@example.COM\u200b"),
        ("mail", "pat@bücher.example", "pat@xn--bcher-kva.example"),
        ("shop", "+44 7700 900123", PHONE),
        ("shop", "user-7", "user-7"),
    ],
)
def test_scheduled_message_is_suppressed_with_no_attempt(world, shop, to, scheduled, opted):
    tell(world, to=to, recipient=scheduled)
    assert opt(world, recipient=opted)["opted_out"]
    assert "has opted out" in world.reminder()["why"]
    world.advance(120)
    ended = world.reminder()
    assert (ended["state"], ended["reason"], ended["attempt_count"]) == ("suppressed", "opted_out", 0)
    assert not reached(world) and not shop.keys


def test_it_spares_a_holds_warning_and_not_its_notice(world, shop):
    opt(world)
    world.hold(recipient=PHONE, hold_seconds=600, remind_before_seconds=[300])
    world.advance(700)
    assert [each.event["type"] for each in shop.requests] == ["reservation.expired"]


def test_opt_out_of_one_destination_and_its_removal(world, shop):
    first = opt(world, destination="sms")
    world.advance(1)
    assert opt(world, destination="sms") == first == opt(world, "/check", destination="sms")
    assert (opt(world, "/check")["opted_out"], opt(world, "/check")["destinations"]) == (False, ["sms"])
    opt(world, "/remove")
    tell(world, "a"), tell(world, "b", "shop")
    world.advance(120)
    assert not opt(world, "/remove", destination="sms")["opted_out"]
    tell(world, "c")
    world.advance(120)
    assert (reached(world), shop.keys) == ([PHONE], ["b"])


@pytest.mark.parametrize(
    ("fallback", "also", "expected"),
    [
        ({"destination": "mail", "recipient": MAIL}, None, [MAIL]),
        ({"destination": "mail", "recipient": MAIL}, MAIL, []),
        ({"destination": "shop"}, None, []),
    ],
)
def test_fallback_goes_only_to_another_address_that_has_not_opted_out(world, shop, fallback, also, expected):
    opt(world, destination="sms")
    opt(world, recipient=also or "other@example.com")
    tell(world, fallback=fallback)
    world.advance(120)
    assert (reached(world), shop.keys) == (expected, [])


def test_it_outlives_an_erasure_and_retention_and_stores_no_address(world):
    tell(world, subject="pat")
    opt(world)
    world.post("/v1/subjects/erase", subject="pat")
    assert PHONE[3:] not in json.dumps(world.emulator.rows())
    world.advance(500 * DAY)
    tell(world, "later")
    world.advance(120)
    assert (world.reminder("later")["reason"], reached(world)) == ("opted_out", [])


def test_first_opt_out_that_is_answered_just_before_the_start_holds(world):
    world.before(writes_state("sending"), lambda call: opt(world) and None)
    tell(world)
    world.advance(120)
    assert (world.reminder()["reason"], reached(world)) == ("opted_out", [])


def test_nothing_goes_while_the_list_cannot_be_read(world):
    opt(world, recipient=MAIL)
    tell(world)
    world.runtime.secrets.parameter.cache_clear()
    world.before(calls("deliver", "GetParameter"), lambda call: aws_error("ParameterNotFound"), times=3)
    world.advance(200)
    assert not reached(world)
    world.advance(200)
    assert (reached(world), world.reminder()["attempt_count"]) == ([PHONE], 1)


def test_complaint_opts_out_of_that_destination(world):
    world.emulator.script.add(answers.Answer(recipient=MAIL, outcome="complained"))
    tell(world, "first", "mail", MAIL, 0), tell(world, "second", "mail", MAIL)
    world.advance(120)
    found = opt(world, "/check", MAIL, destination="mail")
    assert (found["by"], found["destination"], reached(world)) == ("complaint", "mail", [MAIL])


def test_retry_to_someone_who_has_since_opted_out_is_refused(world):
    world.emulator.script.add(answers.Answer(recipient=PHONE, outcome="permanent"))
    tell(world, seconds=0)
    world.advance(5)
    opt(world)
    assert "has opted out" in world.post("/v1/reminders/retry", key="k")["detail"]


def test_address_that_would_match_nobody_is_refused(world, shop):
    items = [
        {"recipient": "07700 900123"},
        {"recipient": "+44 12"},
        {"recipient": MAIL, "destination": "sms"},
        {"recipient": PHONE, "destination": "smss"},
        {"recipient": "123456789", "destination": "shop"},
        {"recipient": PHONE},
    ]
    assert [each["status"] for each in world.post("/v1/opt-outs/batch", items=items)["items"]] == [422] * 4 + [200] * 2
