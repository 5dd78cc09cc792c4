"""Addresses, times and numbers as people and their programs really write them."""

import json
from email.header import decode_header, make_header
from email.utils import getaddresses

import pytest

from duework_core.channels.http import Answer

TEXT = {"text": "Hello"}


@pytest.fixture
def send(world):
    world.put("/v1/destinations/email", channel="email", sender="desk@example.com", rate_per_second=50)
    world.put("/v1/destinations/sms", channel="sms", rate_per_second=50)

    def send(channel, recipient, message=TEXT, **fields):
        """What the provider got, or the refusal."""
        request = {"key": f"k{len(world.emulator.outbox)}", "destination": channel, "delay_seconds": 0}
        reply = world.post("/v1/reminders", **request, recipient=recipient, message=message, **fields)
        world.advance(1)
        return world.emulator.outbox[-1] if reply.status == 201 else reply

    return send


def as_mail_reads(header):
    assert header.isascii()
    [(name, address)] = getaddresses([header])
    return str(make_header(decode_header(name))), address


def test_names_and_domains_reach_mail_as_it_needs_them(world, send):
    for given, name, address in [
        ("Praxis Müller <desk@example.com>", "Praxis Müller", "desk@example.com"),
        ("Smith, Jones & Co. (UK) <a@example.com>", "Smith, Jones & Co. (UK)", "a@example.com"),
        ('"O\'Neil, \\"Pat\\"" <a@example.com>', 'O\'Neil, "Pat"', "a@example.com"),
        ("Müller, " + "水" * 60 + " <a@example.com>", "Müller, " + "水" * 60, "a@example.com"),
        ("pat@bücher.example", "", "pat@xn--bcher-kva.example"),
        (" <pat@shop.test> ", "", "pat@shop.test"),
    ]:
        world.put("/v1/destinations/email", channel="email", sender=given, reply_to=given, rate_per_second=50)
        sent = send("email", given)
        assert {as_mail_reads(sent[field]) for field in ("sender", "reply_to", "recipient")} == {(name, address)}


def test_what_is_not_one_address_is_refused(world, send):
    for given in ("a@example.com, b@example.com", "a@example.com, B <b@example.com>", "pät@example.com", "pat", "A <>"):
        assert send("email", given)["detail"].startswith("recipient: must be one")
        assert world.put("/v1/destinations/x", channel="email", sender=given)["detail"].startswith("sender:")


def test_phone_numbers_as_pasted(send):
    for given in (
        "+1 (202) 555-0143",
        "+1.202.555.0143",
        "\u202a+1\xa0202\u2011555\u20110143\u202c",
        "tel:+12025550143",
    ):
        assert send("sms", given)["recipient"] == "+12025550143"
    assert send("sms", "+44 (0)7700 900123")["recipient"] == "+447700900123"
    for given in ("(202) 555-0143", 12025550143, "+1 202 555 0143 x12", "+1 555 0143", "+1 202 555 HOME"):
        assert "country code" in send("sms", given)["detail"]


def test_sms_length_depends_on_its_alphabet(send):
    for character, most in (("é", 1530), ("€", 765), ("ж", 630), ("🙂", 315)):
        assert send("sms", "+12025550143", {"text": character * most})["text"] == character * most
        assert "at most" in send("sms", "+12025550143", {"text": character * (most + 1)})["detail"]


def test_sms_sender(world, send):
    for sender in ("Praxis", "+12025550100"):
        world.put("/v1/destinations/sms", channel="sms", sender=sender)
        assert send("sms", "+12025550143")["sender"] == sender
    assert world.put("/v1/destinations/sms", channel="sms", sender="Praxis Müller GmbH").status == 422


def test_title_is_cleaned_and_cut_and_html_is_escaped(send):
    message = {"title": "A\0B\x1b {{payload.long}}", "text": "{{payload.name}}", "html": "<b>{{payload.name}}</b>"}
    sent = send("email", "a@example.com", message, payload={"long": "x" * 9000, "name": '<i a="">&'})
    assert sent["title"] == "AB " + "x" * 252 + "…"
    assert (sent["text"], sent["html"]) == ('<i a="">&', "<b>&lt;i a=&quot;&quot;&gt;&amp;</b>")


def test_url_is_sent_in_ascii(world):
    for given, sent in [
        ("https://bücher.example/hook", "https://xn--bcher-kva.example/hook"),
        ("https://Straße.example:8443/ü?q=%20é", "https://xn--strae-oqa.example:8443/%C3%BC?q=%20%C3%A9"),
    ]:
        assert world.put("/v1/destinations/d", channel="webhook", url=given)["url"] == sent
    assert world.put("/v1/destinations/d", channel="webhook", url="https://\uff11\uff10.0.0.1/").status == 422


def test_times_as_programs_print_them(world, shop):
    def create(due_at):
        return world.post("/v1/reminders", key=due_at, destination="shop", due_at=due_at)

    for given in (
        "2026-11-02 08:00:00+00",
        "2026-11-02T09:00+01:00[Europe/Berlin]",
        "2026-11-02T08:00Z[!Asia/Tokyo][u-ca=japanese]",
        "2026-11-02 02:59:59.999001-05",
    ):
        assert create(given)["due_at"] == "2026-11-02T08:00:00Z"
    assert "Europe/Berlin is at +0100" in create("2026-11-02T09:00+02:00[Europe/Berlin]")["detail"]


def test_numbers_stay_as_written_through_every_owner(duework_sandbox, cli):
    shop, payload = duework_sandbox.webhook("shop"), '{"price":19.90,"small":[0.00000050,1E3]}'
    shared = f"--to shop --payload '{payload}' --text '{{{{payload.price}}}} {{{{payload.small}}}}'"
    cli(f"reminders create k --in 1m {shared}")
    cli(f"timers put t --in 1m {shared}")
    cli(f"reservations create h {shared}")
    cli(f"rules put r --cron '*/30 * * * *' --timezone UTC {shared}")
    duework_sandbox.advance(1801)
    worded = {each.event["type"]: each.event["data"]["message"] for each in shop.deliveries}
    assert worded.pop("reservation.expired") is None
    assert worded.keys() == {"reminder.due", "timer.due", "reservation.expiring"}
    assert {message["text"] for message in worded.values()} == {"19.90 [0.00000050,1E3]"}


def test_body_has_the_number_as_written_and_its_spelling_is_no_new_request(world, shop):
    request = b'{"key": "k", "destination": "shop", "delay_seconds": 0, "payload": {"price": %s}}'
    assert [world.call("POST", "/v1/reminders", request % price).status for price in (b"19.90", b"19.9")] == [201, 200]
    world.advance(1)
    assert b'"payload":{"price":19.90}' in shop.requests[0].body


def test_integer_too_large_for_the_bus_goes_as_text(world):
    world.put("/v1/destinations/bus", channel="eventbridge")
    world.remind(destination="bus", payload={"n": [2**63 - 1, 2**63, -(2**63) - 1]})
    world.advance(1)
    assert world.emulator.outbox[0]["detail"]["data"]["payload"] == {"n": [2**63 - 1, str(2**63), str(-(2**63) - 1)]}


def test_numeric_ids_and_empty_arrays_are_taken_for_what_they_mean(world, shop):
    created = world.post("/v1/reservations", id=8472, destination="shop", subject=7, payload=[], message=[])
    assert (created.status, created["id"], created["subject"], created["payload"]) == (201, "8472", "7", {})
    assert (
        world.post("/v1/reservations", id="8472", destination="shop", subject="7", payload={}, message={}).status == 200
    )
    assert world.call("POST", "/v1/reservations/8472/confirm", b"[]").status == 200
    for id in (1.5, True):
        assert world.post("/v1/reservations", id=id, destination="shop").status == 422


@pytest.mark.parametrize("status", [429, 502, 503, 504])
def test_retry_after_is_heeded(world, shop, status):
    shop.script.append(Answer(status, "292.05"))
    world.remind()
    world.advance(292)
    assert len(shop.requests) == 1
    world.advance(2)
    assert world.reminder()["state"] == "delivered"


def test_gateway_error_stays_in_doubt_under_hold(world):
    world.webhook(on_unknown="hold").script.append(Answer(504, "5"))
    world.remind()
    world.advance(60)
    assert world.reminder()["state"] == "unknown"


def test_endpoint_that_is_gone_shows_as_failing_and_gets_one_attempt_for_each_reminder(world, shop):
    shop.answer = 410
    for n in range(10):
        world.remind(f"k{n}")
        world.advance(1)
    world.advance(600)
    assert world.get("/v1/status")["destinations"][0]["health"] == "failing"
    assert len(shop.requests) == len(world.items("/v1/reminders", state="failed")) == 10


def test_headers_are_sent_and_never_shown(world):
    headers = {"Authorization": "Bearer s3cr3t-t0ken"}
    shop = world.webhook(headers=headers)
    shop.script.append(Answer(308, text="s3cr3t-t0ken is wrong", location="https://new.example.com/hook"))
    assert world.webhook() is not None  # a put that leaves them out keeps them
    world.endpoints["https://shop.example.com/hook"] = shop
    world.remind()
    world.advance(10)
    assert [each.headers["Authorization"] for each in shop.requests] == [headers["Authorization"]] * 2
    assert world.reminder()["attempts"][0]["detail"] == "Location: https://new.example.com/hook [hidden] is wrong"
    assert world.get("/v1/destinations/shop")["header_names"] == ["Authorization"]
    assert "s3cr3t" not in str((world.emulator.rows(), world.get("/v1/audit"), world.logs))
    moved = {"channel": "webhook", "url": "https://other.example.com/hook"}
    assert "another host" in world.put("/v1/destinations/shop", **moved)["detail"]
    assert world.put("/v1/destinations/shop", **moved, headers={})["header_names"] == []


def test_headers_do_not_follow_a_url_that_the_first_release_has_changed(world):
    world.webhook(headers={"X-Api-Key": "a secret"})
    other = world.webhook("other")
    world.tamper("lanes", "shop", u={"S": "https://other.example.com/hook"})
    world.remind()
    world.advance(1)
    assert (other.requests, world.reminder()["attempts"][0]["reason"]) == ([], "secret_unavailable")
    world.put("/v1/destinations/shop", channel="webhook", url="https://other.example.com/hook", headers={})
    world.advance(60)
    assert other.keys == ["k"]


def test_headers_that_would_change_the_request_are_refused(world):
    for headers in (
        *({name: "s3cr3t"} for name in ("Webhook-Id", "HOST", "Transfer-Encoding", "A B")),
        {"A": "s3cr3t\r\nB: c"},
        {"A": "s3cr3t", "a": "s3cr3t"},
        {"A": "s3cr3t" * 700},
    ):
        refusal = world.put("/v1/destinations/d", channel="webhook", url="https://example.com", headers=headers)
        assert (refusal["detail"][:8], "s3cr3t" in json.dumps(refusal)) == ("headers:", False)


def test_queue_gets_the_body_and_a_fifo_its_id_and_group(new_world):
    world, base = (
        new_world(queue_arns="arn:aws:sqs:us-east-1:123456789012:shop-*"),
        "https://sqs.us-east-1.amazonaws.com",
    )

    def put(url):
        return world.put("/v1/destinations/q", channel="sqs", queue_url=url)

    assert "QueueArns" in put(f"{base}/123456789012/other")["detail"]
    assert "region" in put("https://sqs.eu-west-1.amazonaws.com/123456789012/shop-a")["detail"]
    assert "own" in put(world.settings.queue_url)["detail"]
    put(f"{base}/123456789012/shop-events.fifo")
    for n, subject in enumerate(("order-7", None, "Bestellung für 7")):
        world.remind(f"k{n}", n, destination="q", subject=subject)
    world.advance(3)
    plain, none, spaced = world.emulator.outbox
    assert (plain["body"]["data"]["key"], plain["deduplication_id"]) == ("k0", world.reminder("k0")["id"])
    assert (plain["group"], none["group"], len(spaced["group"])) == ("order-7", none["deduplication_id"], 64)
