"""What a provider says of a message after it has taken it."""

import json
import re
from itertools import permutations

import pytest

from duework.local import answers
from duework_core.domain.times import stamp
from tests.support import template
from tests.support.world import aws_error, calls, lose_response

DAY = 86400
EVENTS = {
    "delivery": {"eventType": "Delivery"},
    "complaint": {"eventType": "Complaint", "complaint": {"complaintSubType": None}},
    "suppressed": {"eventType": "Complaint", "complaint": {"complaintSubType": "OnAccountSuppressionList"}},
    "bounce": {
        "eventType": "Bounce",
        "bounce": {"bounceType": "Permanent", "bounceSubType": "General", "bouncedRecipients": [{"action": "failed"}]},
    },
    "out of office": {
        "eventType": "Bounce",
        "bounce": {"bounceType": "Transient", "bounceSubType": "General", "bouncedRecipients": [{}]},
    },
}


def through_the_rule(name, id, at):
    """The message that the template's own transformer makes of an event in SES's documented shape."""
    detail = EVENTS[name] | {"mail": {"tags": {"duework-id": [id]}}}
    return template.transformed("ReceiptRule", {"time": at, "detail": detail})


def hear(world, name, key="k"):
    body = through_the_rule(name, world.reminder(key)["id"], stamp(world.now))
    world.emulator.queues[world.settings.queue_url].send(body, world.now)


@pytest.fixture
def world(new_world):
    """SES says nothing but what a test has it say."""
    return new_world(email_configuration_set="")


@pytest.fixture
def app(world):
    app = world.webhook("app")
    reports = {"destination": "app", "on": ["bounced", "complained"]}
    world.put("/v1/destinations/mail", channel="email", sender="desk@example.com", reports=reports, rate_per_second=50)
    world.put("/v1/destinations/sms", channel="sms", rate_per_second=50)
    return app


def mail(world, key="k", to="pat@example.com"):
    fallback = {"destination": "sms", "recipient": "+12025550143"}
    world.remind(key, 0, "mail", recipient=to, message={"text": "Hi"}, subject="pat", fallback=fallback)


def told(world, app):
    texts = [each for each in world.emulator.outbox if each["channel"] == "sms"]
    return sorted(each.event["type"] for each in app.requests), len(texts)


def test_emulator_sends_what_the_template_would():
    at = "2026-10-24T14:00:00Z"
    request = {"ConfigurationSetName": "s", "EmailTags": [{"Name": "duework-id", "Value": "rem_1"}]}
    for outcome, names in {None: ["delivery"], "bounced": ["bounce"], "complained": ["delivery", "complaint"]}.items():
        expected = [json.loads(through_the_rule(name, "rem_1", at)) for name in names]
        assert list(map(json.loads, answers.receipts(request, outcome, at))) == expected


def test_events_twice_and_in_any_order_end_the_same(world, app):
    orders = list(permutations(["delivery", "bounce", "complaint"]))
    for n, order in enumerate(orders):
        mail(world, f"k{n}", f"pat{n}@example.com")
        world.advance(1)
        for name in order * 2:
            hear(world, name, f"k{n}")
            world.advance(n % 2)  # one by one, or all at once
        world.advance(5)
        reminder = world.reminder(f"k{n}")
        assert (reminder["state"], reminder["receipt"]["status"]) == ("delivered", "complained")
    assert told(world, app) == (["reminder.bounced"] * 6 + ["reminder.complained"] * 6, 6)


@pytest.mark.parametrize("answer_is_lost", [False, True])
def test_bounce_before_the_finish_takes_effect_with_it(world, app, answer_is_lost):
    def bounce(call):
        hear(world, "bounce")
        world.clock.sleep(1)
        assert (world.reminder()["state"], world.reminder()["receipt"]["status"]) == ("sending", "bounced")
        assert told(world, app) == ([], 0)
        return lose_response(call) if answer_is_lost else None

    world.after(calls("deliver", service="ses"), bounce)
    mail(world)
    world.advance(10)
    assert (world.reminder()["state"], told(world, app)) == ("delivered", (["reminder.bounced"], 1))
    assert re.search("but it bounced at .* fallback to sms has the key fallback/", world.reminder()["why"])


@pytest.mark.parametrize(("name", "status", "texts"), [("suppressed", "bounced", 1), ("complaint", "complained", 0)])
def test_complaint_falls_back_only_if_the_email_was_never_sent(world, app, name, status, texts):
    mail(world)
    world.advance(1)
    hear(world, name)
    world.advance(5)
    assert (world.reminder()["receipt"]["status"], told(world, app)) == (status, ([f"reminder.{status}"], texts))


def test_receipt_that_an_earlier_releases_rule_wrote_is_read(world, app):
    mail(world)
    world.advance(1)
    message = json.loads(through_the_rule("complaint", world.reminder()["id"], stamp(world.now)))
    del message["complaint"]
    world.emulator.queues[world.settings.queue_url].send(json.dumps(message), world.now)
    world.advance(5)
    assert world.reminder()["receipt"]["status"] == "complained"


def test_receipt_settles_an_unknown_outcome(world, app):
    world.after(calls("deliver", service="ses"), lose_response)
    mail(world)
    world.advance(5)
    assert world.reminder()["state"] == "unknown"
    hear(world, "delivery")
    world.advance(1)
    assert (world.reminder()["state"], told(world, app)) == ("delivered", ([], 0))


@pytest.mark.parametrize("gone", ["erased", "past its retention"])
def test_bounce_brings_no_content_back(world, app, gone):
    mail(world)
    world.advance(1)
    world.post("/v1/subjects/erase", subject="pat") if gone == "erased" else world.advance(8 * DAY)
    hear(world, "bounce")
    world.advance(5)
    assert (world.reminder()["receipt"]["status"], told(world, app)) == ("bounced", (["reminder.bounced"], 0))
    assert "pat@example.com" not in str(world.emulator.rows())


@pytest.mark.parametrize(("dry_run", "texts"), [(False, 0), (True, 1)])
def test_bounce_after_its_subject_was_cancelled_has_no_fallback(world, app, dry_run, texts):
    mail(world)
    world.advance(1)
    assert [each["key"] for each in world.post("/v1/subjects/cancel", subject="pat", dry_run=dry_run)["items"]] == ["k"]
    hear(world, "bounce")
    world.advance(5)
    assert (world.reminder()["state"], told(world, app)) == ("delivered", (["reminder.bounced"], texts))


def test_subjects_cancel_at_the_command_line_reaches_what_can_still_bounce(duework_sandbox, cli):
    cli("destinations put mail --channel email --sender desk@example.com")
    cli("destinations put sms --channel sms")
    ways = {"mail": "pat@example.com", "sms": "+12025550143"}
    for first, second in (("mail", "sms"), ("sms", "mail")):
        fallback = f"--fallback-to {second} --fallback-recipient {ways[second]}"
        content = f"--recipient {ways[first]} --text Hi --subject pat"
        cli(f"reminders create by-{first} --to {first} --in 1s {content} {fallback}")
    duework_sandbox.answer(ways["mail"], "bounced")
    duework_sandbox.advance(1.5)
    assert sorted(re.findall(r"by-\w+", cli("subjects cancel pat --yes").output)) == ["by-mail", "by-sms"]
    duework_sandbox.advance(60)
    assert duework_sandbox.client.get_reminder("by-mail").receipt.status == "bounced"
    assert sorted(each["channel"] for each in duework_sandbox.outbox) == ["email", "sms"]


def test_out_of_office_and_a_strangers_id_change_nothing(world, app):
    mail(world)
    world.advance(1)
    hear(world, "out of office")
    queue = world.emulator.queues[world.settings.queue_url]
    queue.send(through_the_rule("bounce", "rem_none", stamp(world.now)), world.now)
    world.advance(5)
    assert (world.reminder()["receipt"], told(world, app), list(queue.messages)) == (None, ([], 0), [])


def test_receipt_whose_write_fails_or_is_unseen_is_told_once(world, app):
    mail(world)
    world.advance(1)
    writes = calls("deliver", "TransactWriteItems")
    world.before(writes, lambda call: aws_error("AccessDeniedException"))
    world.after(writes, lose_response)
    hear(world, "bounce")
    world.advance(900)
    assert told(world, app) == (["reminder.bounced"], 1)


def test_sandbox_scripts_a_bounce(duework_sandbox):
    client = duework_sandbox.client
    client.put_destination("mail", channel="email", sender="desk@example.com")
    duework_sandbox.answer("gone@example.com", "bounced")
    for key in ("gone", "here"):
        recipient = f"Pat <{key}@example.com>"
        client.create_reminder(key, destination="mail", delay_seconds=0, recipient=recipient, message={"text": "Hi"})
    duework_sandbox.advance(10)
    assert [client.get_reminder(key).receipt.status for key in ("gone", "here")] == ["bounced", "accepted_by_server"]


def test_unverified_sender_is_retried_until_it_is_verified(world, app):
    words = {"message": "Email address is not verified. The following identities failed the check: desk@example.com"}
    refusal = (400, {"x-amzn-errortype": "MessageRejected"}, json.dumps(words).encode())
    world.before(calls("deliver", service="ses"), lambda call: refusal, times=2)
    mail(world)
    world.advance(60)
    assert [each["outcome"] for each in world.reminder()["attempts"]] == ["retryable", "retryable", "delivered"]


def test_connection_is_not_kept_where_a_reset_would_page(world, app):
    seen = []
    world.before(
        lambda call: call.service in ("ses", "events"), lambda call: seen.append(call.headers.get("connection")), 2
    )
    world.put("/v1/destinations/bus", channel="eventbridge")
    mail(world)
    world.remind("other", 1, "bus")
    world.advance(2)
    assert seen == ["close", None]
