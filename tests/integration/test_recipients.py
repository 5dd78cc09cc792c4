"""Every new recipient gets the same check, and one that an earlier release stored is still sent."""

from unittest import mock

import phonenumbers
import pytest

from duework_core.channels import CHANNELS
from duework_core.channels.sms import as_imported, in_e164

TEXT = {"text": "Hi"}
ONCE_ACCEPTED = [
    ("sms", "+1202555014"),
    ("sms", "+9991234567"),
    ("email", "a@shop.local"),
    ("email", "a@-shop.com"),
    ("email", "Pat <a@shop.12>"),
]


@pytest.fixture(autouse=True)
def destinations(world):
    world.put("/v1/destinations/email", channel="email", sender="desk@example.com")
    world.put("/v1/destinations/sms", channel="sms")
    world.put("/v1/destinations/bus", channel="eventbridge")


def create(world, channel, recipient):
    return world.post("/v1/reminders", key="k", destination=channel, delay_seconds=5, recipient=recipient, message=TEXT)


def without_address_check(channel):
    return mock.patch.object(type(CHANNELS[channel]), "address", lambda self, text: text)


def test_trunk_prefix_is_dropped_from_a_number_with_no_spaces(world):
    assert create(world, "sms", "+4407700900123").status == 201
    world.advance(60)
    assert [each["recipient"] for each in world.emulator.outbox] == ["+447700900123"]


def test_example_mobiles_read_the_same_with_their_trunk_prefix():
    # In Colombia, a 0 and a mobile number together have a possible length, so the 0 is kept.
    for region in phonenumbers.SUPPORTED_REGIONS - {"CO"}:
        if mobile := phonenumbers.example_number_for_type(region, phonenumbers.PhoneNumberType.MOBILE):
            code = f"+{mobile.country_code}"
            prefix = phonenumbers.ndd_prefix_for_region(region, True) or ""
            national = phonenumbers.national_significant_number(mobile)
            spellings = (code + national, code + prefix + national, f"{code} {prefix} {national}")
            assert set(map(in_e164, spellings)) == {code + national}


@pytest.mark.parametrize(("channel", "recipient"), ONCE_ACCEPTED)
def test_impossible_recipient_is_refused(world, channel, recipient):
    reply = create(world, channel, recipient)
    assert reply.status == 422 and reply["detail"].startswith("recipient: ")


@pytest.mark.parametrize(("channel", "recipient"), ONCE_ACCEPTED)
def test_stored_recipient_is_sent_and_its_requests_still_repeat(world, channel, recipient):
    def request_each_kind():
        fields = {"destination": channel, "recipient": recipient, "message": TEXT}
        hold = {"id": "h", "hold_seconds": 1800, "remind_before_seconds": [1700], "expiry_destination": "bus"}
        replies = [
            create(world, channel, recipient),
            world.put("/v1/timers/t", delay_seconds=10, **fields),
            world.put("/v1/rules/r", schedule={"cron": "1 * * * *"}, **fields),
            world.post("/v1/reservations", **hold, **fields),
        ]
        return {reply.status if reply.status < 400 else reply["detail"] for reply in replies}

    with without_address_check(channel):
        assert request_each_kind() == {201}
    assert request_each_kind() == {200}
    world.advance(300)
    assert [each["recipient"] for each in world.emulator.outbox] == [recipient] * 4
    assert request_each_kind() == {200}


def test_stored_sender_still_sends(world):
    with without_address_check("email"):
        world.put("/v1/destinations/email", channel="email", sender="desk@shop.local", reply_to="help@shop.local")
    create(world, "email", "a@example.com")
    world.advance(60)
    [sent] = world.emulator.outbox
    assert (sent["sender"], sent["reply_to"]) == ("desk@shop.local", "help@shop.local")


def test_import_sends_a_plus_and_digits_as_written_so_that_an_earlier_import_repeats():
    assert as_imported("+4407700900123", "GB") == "+4407700900123"
    assert as_imported("07700 900123", "GB") == "+447700900123"
