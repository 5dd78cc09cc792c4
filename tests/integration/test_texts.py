"""A text's true outcome, through End User Messaging. No emulator has that service, so its model checks each request."""

import json
import re

import botocore.session
import pytest

from duework.local import answers
from duework_core.domain.times import after, stamp
from tests.support import template
from tests.support.world import calls

PHONE = "+12025550143"
BY_MAIL = {"destination": "mail", "recipient": "pat@example.com"}


@pytest.fixture
def world(new_world):
    """The provider says nothing but what a test has it say."""
    world = new_world(sms_configuration_set="")
    world.app = world.webhook("app")
    world.put("/v1/destinations/sms", channel="sms", sender="Shop", reports={"destination": "app"})
    world.put("/v1/destinations/mail", channel="email", sender="desk@example.com")
    return world


def text(world, outcome=None, **fields):
    if outcome:
        world.emulator.script.add(answers.Answer(recipient=PHONE, outcome=outcome))
    world.remind("k", 0, "sms", recipient=PHONE, message={"text": "Hi"}, **fields)
    world.advance(1)


def through_the_rule(event, id, at, *, is_final=True):
    detail = {"eventType": event, "isFinal": is_final, "destinationPhoneNumber": PHONE, "context": {"duework-id": id}}
    return template.transformed("TextReceiptRule", {"time": at, "detail": detail})


def hear(world, event, **more):
    body = through_the_rule(event, world.reminder()["id"], stamp(world.now), **more)
    assert PHONE[1:] not in body
    world.emulator.queues[world.settings.queue_url].send(body, world.now)
    world.advance(5)
    return world.reminder()


def channels(world):
    return [each["channel"] for each in world.emulator.outbox]


@pytest.mark.parametrize(("left", "ttl"), [(None, None), (2, 5), (600, 600), (10 * 86400, 72 * 3600)])
def test_request_fits_the_model_and_lives_no_longer_than_its_use(world, left, ttl):
    requests = []
    world.before(calls(service="sms-voice"), lambda call: requests.append(json.loads(call.body)))
    text(world, **({"deliver_by": stamp(after(world.now, left))} if left else {}))
    [request] = requests
    assert request.get("TimeToLive") == (ttl and pytest.approx(ttl, abs=1))
    model = botocore.session.Session().get_service_model("pinpoint-sms-voice-v2")
    members = model.operation_model("SendTextMessage").input_shape.members
    pairs = [(members[name], value) for name, value in request.items() if isinstance(value, str)]
    for name, value in request["Context"].items():
        pairs += [(members["Context"].key, name), (members["Context"].value, value)]
    for shape, value in pairs:
        assert value in shape.enum or re.fullmatch(shape.metadata["pattern"], value)
        assert len(value) <= shape.metadata.get("max", len(value))


def test_emulator_sends_what_the_template_would():
    at, request = "2026-10-24T14:00:00Z", {"ConfigurationSetName": "s", "Context": {"duework-id": "rem_1"}}
    for outcome, event in {None: "TEXT_DELIVERED", "bounced": "TEXT_INVALID"}.items():
        [body] = answers.receipts(request, outcome, at)
        assert json.loads(body) == json.loads(through_the_rule(event, "rem_1", at))


LOST = (
    "INVALID INVALID_MESSAGE UNREACHABLE CARRIER_UNREACHABLE BLOCKED CARRIER_BLOCKED SPAM TTL_EXPIRED PROTECT_BLOCKED"
)


@pytest.mark.parametrize("event", LOST.split())
def test_undelivered_text_is_reported_and_falls_back_once(world, event):
    text(world, fallback=BY_MAIL)
    assert hear(world, f"TEXT_{event}", is_final=False)["receipt"] is None
    for _ in range(2):
        assert hear(world, f"TEXT_{event}")["receipt"]["status"] == "bounced"
    assert (channels(world), [each.event["type"] for each in world.app.requests]) == (
        ["sms", "email"],
        ["reminder.bounced"],
    )


@pytest.mark.parametrize(
    ("event", "receipt"), [("TEXT_DELIVERED", "accepted_by_server"), ("TEXT_PENDING", None), ("TEXT_UNKNOWN", None)]
)
def test_any_event_settles_an_unknown_text(world, event, receipt):
    text(world, "unknown", fallback=BY_MAIL)
    assert world.reminder()["state"] == "unknown"
    reminder = hear(world, event)
    assert (reminder["state"], (reminder["receipt"] or {}).get("status")) == ("delivered", receipt)
    assert channels(world) == ["sms"]


def test_number_on_the_providers_list_ends_as_opted_out_and_is_not_copied(world):
    text(world, "opted_out", fallback=BY_MAIL)
    world.advance(5)
    assert (world.reminder()["state"], world.reminder()["reason"]) == ("suppressed", "opted_out")
    assert channels(world) == ["email"]
    assert not world.post("/v1/opt-outs/check", recipient=PHONE, destination="sms")["opted_out"]


def test_webhooks_own_provider_reports_back(world):
    bridge = world.webhook("bridge")
    world.remind("k", 60, "bridge", recipient=PHONE, message={"text": "Hi"}, fallback=BY_MAIL)
    assert world.post("/v1/reminders/receipt", key="k", status="bounced")["code"] == "not_attempted"
    world.advance(3600)
    for _ in range(2):
        reply = world.post("/v1/reminders/receipt", id=bridge.requests[0].id, status="bounced")
        world.advance(5)
    assert (reply["receipt"]["status"], channels(world)) == ("bounced", ["email"])


def test_receipt_reaches_a_step_that_was_made_again_under_its_first_id(world):
    bridge = world.webhook("bridge")
    bridge.script.append(504)
    timer = {"destination": "bridge", "at": stamp(world.now), "message": {"text": "Hi"}, "fallback": BY_MAIL}
    for recipient in ("+12025550199", PHONE):
        world.put("/v1/timers/t", recipient=recipient, **timer)
        world.advance(1)
    assert world.post("/v1/reminders/receipt", id=bridge.requests[-1].id, status="bounced")["key"] == "timer/t/2/due"
    world.advance(5)
    assert channels(world) == ["email"]
