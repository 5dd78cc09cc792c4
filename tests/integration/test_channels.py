import json

import botocore.session
import pytest
from botocore.exceptions import EndpointConnectionError
from standardwebhooks.webhooks import Webhook, WebhookVerificationError

from duework.local.emulator import json_reply
from duework_core.channels import email, sms
from duework_core.channels.http import Answer
from tests.support.world import HANG, LOSE, REFUSE, aws_error, calls, lose_response

CHANNELS = {
    "email": ({"sender": "Holds <holds@example.com>"}, "a@example.com", "ses"),
    "sms": ({}, "+12025550123", "sms-voice"),
    "eventbridge": ({}, None, "events"),
}


def send(world, channel, message=None, **destination):
    options, recipient, _ = CHANNELS[channel]
    world.put("/v1/destinations/out", channel=channel, **options, **destination)
    world.remind(destination="out", recipient=recipient, message=message or {"text": "Hello"}, payload={"a": {"b": 7}})
    world.advance(1)
    return world.reminder()


@pytest.mark.parametrize(
    ("answers", "outcome"),
    [
        ([200, 202, 299], "delivered"),
        ([429, Answer(503, "5")], "throttled"),
        ([REFUSE, 301, 307, 401, 403, 404, 408, 409, 425, 500, 501, 502, 503, 504], "retryable"),
        ([HANG, LOSE, 103], "unknown"),
        ([400, 405, 410, 413, 422], "permanent"),
    ],
)
def test_webhook_answers_are_sorted(world, answers, outcome):
    for n, answer in enumerate(answers):
        world.webhook(f"d{n}").script.append(answer)
        world.remind(f"k{n}", destination=f"d{n}")
    world.advance(16)
    assert {world.reminder(f"k{n}")["attempts"][0]["outcome"] for n in range(len(answers))} == {outcome}


def verifies(secret, request):
    try:
        return Webhook(secret).verify(request.body, request.headers) == request.event
    except WebhookVerificationError:
        return False


def test_earlier_secrets_also_sign_for_a_day(world):
    first = world.put("/v1/destinations/shop", channel="webhook", url="https://shop.example.com/hook")["secret"]
    shop = world.webhook()
    second, third = (world.post("/v1/destinations/shop/rotate-secret")["secret"] for _ in range(2))
    world.remind("soon", 86399, payload={"text": "zß水🙂"})
    world.remind("later", 86400)
    world.advance(86400)
    assert [[verifies(secret, each) for secret in (first, second, third)] for each in shop.requests] == [
        [True, True, True],
        [False, False, True],
    ]
    for place in (world.emulator.rows(), world.get("/v1/destinations"), world.get("/v1/audit"), world.logs):
        assert not any(secret[6:] in str(place) for secret in (first, second, third))


def test_secrets_are_sealed_under_one_key_and_go_with_their_destination(world, shop):
    ssm = world.runtime.aws.client("ssm")
    world.webhook("other")
    for _ in range(2):
        world.post("/v1/destinations/shop/rotate-secret")
        world.advance(86400)
    assert [each["Type"] for each in ssm.get_parameters_by_path(Path="/duework", Recursive=True)["Parameters"]] == [
        "SecureString"
    ]
    assert len(json.loads(world.stored("lanes", "shop").attrs["sv"].value)) == 2
    world.remind(delay_seconds=600)
    assert world.call("DELETE", "/v1/destinations/shop")["code"] == "destination_in_use"
    world.post("/v1/reminders/cancel", key="k")
    assert world.call("DELETE", "/v1/destinations/shop").status == 204
    assert world.get("/v1/destinations/shop").status == 404
    assert "sv" not in world.stored("lanes", "shop").attrs


def test_lost_key_is_mended_by_putting_the_secret_again(world):
    secret = "whsec_" + "A" * 32
    shop = world.webhook(secret=secret)
    world.runtime.aws.client("ssm").delete_parameter(Name=f"/duework/{world.settings.stack}/key")
    world.runtime.secrets.parameter.cache_clear()
    world.remind()
    world.advance(1)
    assert world.reminder()["attempts"][0]["reason"] == "secret_unavailable"
    world.webhook(secret=secret)
    world.advance(10)
    assert verifies(secret, *shop.requests)


def test_secret_that_cannot_be_read_is_retried(world, shop):
    world.runtime.secrets.parameter.cache_clear()
    world.before(calls("deliver", service="ssm"), lambda call: aws_error("AccessDeniedException"))
    world.remind()
    world.advance(10)
    assert [each["reason"] for each in world.reminder()["attempts"]] == ["secret_unavailable", None]


def test_put_has_defaults_shows_the_secret_once_and_keeps_the_channel(world):
    hook = {"channel": "webhook", "url": "https://example.com"}
    created, again = (world.put("/v1/destinations/a@b:c", **hook) for _ in range(2))
    assert (created.status, created["rate_per_second"], created["on_unknown"]) == (201, 50, "retry")
    assert (again.status, "secret" in again, "secret" in world.get("/v1/destinations/a%40b%3Ac")) == (200, False, False)
    assert world.put("/v1/destinations/a@b:c", channel="sms")["code"] == "channel_conflict"
    text = world.put("/v1/destinations/text", channel="sms")
    assert (text["rate_per_second"], text["on_unknown"]) == (1, "hold")
    assert [each["name"] for each in world.items("/v1/destinations", limit=1)] == ["a@b:c", "text"]


def test_destinations_are_limited(world, monkeypatch):
    monkeypatch.setattr("duework_core.api.destinations.changes.MAX_DESTINATIONS", 2)
    assert [world.put(f"/v1/destinations/d{n}", channel="sms").status for n in (1, 2, 3, 2)] == [201, 201, 409, 200]


def test_channel_needs_its_parameter(new_world):
    world = new_world(sms_enabled=False)
    assert "SmsEnabled=true" in world.put("/v1/destinations/text", channel="sms")["detail"]


def test_email_is_filled_in_and_no_text_adds_a_header(world):
    title = "Dock {{ payload.a.b }}\r\nBcc: evil@example.com"
    message = {"title": title, "text": "At {{due_at}}, {not} {{payload.a}}", "timezone": "Asia/Tokyo"}
    assert send(world, "email", message)["state"] == "delivered"
    assert world.emulator.outbox == [
        {
            "at": "2026-10-24T14:00:00Z",
            "channel": "email",
            "sender": "Holds <holds@example.com>",
            "recipient": "a@example.com",
            "title": "Dock 7 Bcc: evil@example.com",
            "text": 'At 2026-10-24 23:00 JST, {not} {"b":7}',
        }
    ]


def test_payload_text_is_not_substituted_again(world, shop):
    world.remind(message={"text": "{{payload.a}}"}, payload={"a": "{{due_at}}"})
    world.advance(0)
    assert shop.requests[0].event["data"]["message"]["text"] == "{{due_at}}"


def test_sms_and_bus_events_are_sent(world):
    assert send(world, "sms")["state"] == "delivered"
    world.put("/v1/destinations/bus", channel="eventbridge")
    world.remind("event", destination="bus")
    world.advance(1)
    text, event = world.emulator.outbox
    assert (text["recipient"], text["text"]) == ("+12025550123", "Hello")
    assert (event["type"], event["detail"]["data"]["key"]) == ("reminder.due", "event")


@pytest.mark.parametrize("channel", CHANNELS)
def test_sdk_does_not_resend_after_a_timeout(world, channel):
    world.after(calls(service=CHANNELS[channel][2]), lose_response)
    reminder = send(world, channel, on_unknown="hold")
    assert (reminder["state"], len(world.emulator.outbox)) == ("unknown", 1)


def failed_entry(code):
    return json_reply(200, {"FailedEntryCount": 1, "Entries": [{"ErrorCode": code}]})


def unreachable(call):
    raise EndpointConnectionError(endpoint_url="injected")


@pytest.mark.parametrize(
    ("channel", "reply", "outcome"),
    [
        ("email", aws_error("TooManyRequestsException", 429), "throttled"),
        ("email", aws_error("LimitExceededException"), "throttled"),
        ("email", aws_error("SendingPausedException"), "retryable"),
        ("email", aws_error("AccessDeniedException", 403), "retryable"),
        ("email", aws_error("MessageRejected"), "permanent"),
        ("email", aws_error("InternalFailure", 500), "unknown"),
        ("email", aws_error("ServiceUnavailable", 503), "retryable"),
        ("email", unreachable, "retryable"),
        ("sms", aws_error("ThrottlingException"), "throttled"),
        ("sms", aws_error("ValidationException", Reason="INVALID_PARAMETER"), "permanent"),
        ("sms", aws_error("ValidationException", Reason="SENDER_ID_NOT_REGISTERED"), "retryable"),
        ("sms", aws_error("ServiceQuotaExceededException", Reason="MONTHLY_SPEND_LIMIT_REACHED_FOR_TEXT"), "retryable"),
        ("sms", aws_error("ConflictException", Reason="DESTINATION_PHONE_NUMBER_NOT_VERIFIED"), "retryable"),
        ("sms", aws_error("ConflictException", Reason="NO_ORIGINATION_IDENTITIES_FOUND"), "retryable"),
        ("sms", aws_error("InternalServerException", 500), "unknown"),
        ("eventbridge", failed_entry("ThrottlingException"), "throttled"),
        ("eventbridge", failed_entry("InternalFailure"), "unknown"),
        ("eventbridge", failed_entry("MalformedDetail"), "permanent"),
    ],
)
def test_provider_errors_are_sorted_by_code(world, channel, reply, outcome):
    world.before(calls(service=CHANNELS[channel][2]), reply if callable(reply) else lambda call: reply)
    assert send(world, channel, on_unknown="hold")["attempts"][0]["outcome"] == outcome


def modelled_codes(service, operation):
    shapes = botocore.session.Session().get_service_model(service).operation_model(operation).error_shapes
    reasons = (shape.members["Reason"].enum for shape in shapes if "Reason" in shape.members)
    return {shape.error_code for shape in shapes}.union(*reasons)


def test_listed_codes_are_the_ones_in_the_sdks_models():
    assert modelled_codes("sesv2", "SendEmail") == {*email.CODES, "TooManyRequestsException"}
    assert set(sms.CODES) <= modelled_codes("pinpoint-sms-voice-v2", "SendTextMessage")


def test_message_that_no_longer_suits_its_destination_fails_with_a_reason(world, shop):
    world.rule(cron="@hourly")
    world.tamper("lanes", "shop", ch={"S": "sms"})  # as release 1.2 left a name that was used again
    world.advance(3600)
    assert world.reminder("r/2026-10-24T15:00:00Z")["reason"] == "destination_changed"
    assert world.emulator.outbox == []
