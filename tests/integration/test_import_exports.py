"""The importer takes other tools' exports: it suggests flags that work, and reminds nobody who has cancelled."""

import json

import pytest

from duework.cli.import_columns import is_set
from duework.cli.import_hints import Column

BOOKINGS = """\
Invitee Name,Invitee Email,Invitee Time Zone,Event Type Name,Start Date & Time,End Date & Time,\
Event Created Date & Time,Canceled,Event UUID
A B,a@example.com,Eastern Time - US & Canada,Intro,2026-11-05 09:30 am,2026-11-05 10:00 am,2026-10-01 08:15 am,false,e-1
C D,c@example.com,Eastern Time - US & Canada,Intro,2026-11-06 02:00 pm,2026-11-06 02:30 pm,2026-10-02 11:45 am,true,e-2
"""
CLINIC = """\
Patient ID;Name;Calendar;Created;End;Day;Time;Zone;Home Phone;Mobile (+1);Email;Status;Booking #
p-1;A B;Dr E;10/01/2026;10:00;11/05/2026;9:30 AM;America/New_York;+12025550100;+12025550143;a@example.com;Booked;e-1
p-2;C D;Dr E;10/02/2026;14:30;11/16/2026;2:00 PM;America/New_York;;+12025550144;c@example.com;Cancelled by client;e-2
"""
TERSE = """\
Host Email,Who,Updated,Slot,Cancelled At,Cancellation Reason,Token
h@example.com,a@example.com,20261001T080000Z,20261105T143000Z,NULL,,e-1
h@example.com,c@example.com,20261001T080000Z,,2026-10-03 08:00,ill,e-2
"""


@pytest.fixture
def run(cli, duework_sandbox, tmp_path):
    duework_sandbox.client.put_destination("shop", channel="eventbridge")

    def run(text, options="", code=0):
        (tmp_path / "file").write_text(text)
        return cli(f"import {tmp_path / 'file'} --to shop {options}", code)

    return run


def suggested(run, text, options=""):
    return run(text, options, code=2).stderr.partition("\nPerhaps: ")[2].strip()


def rows(run, text, options=""):
    return json.loads(run(text, f"{options} --dry-run --json").stdout)


@pytest.mark.parametrize(
    ("text", "to", "recipient"),
    [
        (BOOKINGS, "shop", "a@example.com"),
        ("Bookings, October\n\n" + BOOKINGS.replace("false", "No").replace("true", "YES"), "shop", "a@example.com"),
        (CLINIC, "sms", "+12025550143"),
        (TERSE, "shop", "a@example.com"),
    ],
    ids=["bookings", "titled", "clinic", "terse"],
)
def test_suggested_flags_work_when_they_are_pasted(run, duework_sandbox, text, to, recipient):
    duework_sandbox.client.put_destination("sms", channel="sms")
    for kind, name, time in (("timers", "name", "at"), ("reminders", "key", "due_at")):
        options = f"--as {kind} --to {to} --text Hi"
        kept, cancelled = rows(run, text, f"{options} {suggested(run, text, options)}")
        assert (kept[name], kept[time], kept["recipient"]) == ("e-1", "2026-11-05T14:30:00Z", recipient)
        assert cancelled == {name: "e-2", "cancel": True}


@pytest.mark.parametrize(
    ("heading", "value", "flags"),
    [
        ("deliverby", "2027-01-01T00:00Z", "--column deliver_by=deliverby"),
        ("Recipent", "", "--column recipient=Recipent"),
        ("paylod.dock", "7", "--column payload.dock=paylod.dock"),
        ("Body", "Hi", "--column text=Body"),
        ("TZ", "UTC", "--column timezone=TZ"),
        ("Region", "Europe/Berlin", "--column timezone=Region"),
        ("Customer's Email", "a@example.com", """--column 'recipient=Customer'"'"'s Email'"""),
        ("isCancelled", "0", "--cancel-if isCancelled=1"),
        ("Active", "yes", "--cancel-if Active=no"),
        ("Status", "booked", "--cancel-if Status=cancelled --cancel-if Status=canceled"),
        ("Outcome", "Declined", "--cancel-if Outcome=declined"),
        ("Cancellation Policy", "24 hours", "--ignore 'Cancellation Policy'"),
        ("max_lateness_seconds", "60", "--ignore max_lateness_seconds"),
    ],
)
def test_column_that_may_change_what_is_sent_is_refused_with_its_fix(run, heading, value, flags):
    text = f"key,delay_seconds,{heading}\na,60,{value}\n"
    assert suggested(run, text) == flags
    assert run(text, f"{flags} --dry-run").stderr == ""


def test_other_columns_are_left_out_with_a_warning(run):
    text = (
        "key,delay_seconds,Notes,City,State,Created,Event Type Name\na,60,call at 9:30,London,NY,2026-10-01 08:00,x\n"
    )
    result = run(text)
    assert result.stdout.startswith("1 created") and result.stderr.startswith("Left out 5 columns: 'Notes', 'City'")
    assert run("key,delay_seconds,Notes\na,60,x\n", "--ignore notes").stderr == ""


@pytest.mark.parametrize("kind", ["timers", "reminders"])
def test_each_days_export_reminds_nobody_who_has_cancelled(run, duework_sandbox, kind):
    flags = f"--as {kind} --cancel-if status=cancelled --cancel-if 'Status=no show'"
    today = "key,delay_seconds,Status\na,60,booked\nb,60,booked\nc,soon,CANCELLED\nd,1,\n"
    tomorrow = today.replace("b,60,booked", "b,,No Show").replace("d,1,", "d,1,cancelled")
    assert run(today, flags).stdout.endswith("0 cancelled, 1 with nothing to cancel, 0 refused\n")
    duework_sandbox.advance(5)
    assert json.loads(run(tomorrow, f"{flags} --json").stdout)["cancelled"] == (2 if kind == "timers" else 1)
    assert run(tomorrow, flags).stdout.endswith("0 cancelled, 3 with nothing to cancel, 0 refused\n")
    duework_sandbox.advance(60)
    sent = [each["detail"]["data"] for each in duework_sandbox.outbox]
    assert [each.get("timer", {}).get("name", each["key"]) for each in sent] == ["d", "a"]


def test_cancel_keeps_its_sequence_so_an_older_export_sets_nothing(run):
    flags = "--as timers --cancel-if cancelled=true"
    run('{"name": "a", "sequence": 2, "cancelled": true}', flags)
    assert (
        "at sequence 2" in run('{"name": "a", "sequence": 1, "delay_seconds": 9, "cancelled": false}', flags, 1).stderr
    )
    assert "Line 2: The timer is at sequence 2" in run("name,sequence,cancelled\na,1,true\n", flags, 1).stderr


def test_mistakes_in_cancelling_are_named(run):
    text = "key,delay_seconds,Status\na,60,Canceled\nb,60,Canceled\n"
    assert "no columns are headed 'State'" in run(text, "--cancel-if State=x", 2).stderr
    assert "write COLUMN=VALUE" in run(text, "--cancel-if Status=", 2).stderr
    assert "only one of the two is cancelled" in run(f"{text}a,60,\n", "--cancel-if Status=canceled", 2).stderr
    assert "Line 4: key: " in run(f"{text},60,Canceled\n", "--cancel-if Status=canceled", 2).stderr
    said = run(text, "--cancel-if Status=cancelled --dry-run").stderr
    assert said == "Line 2: Status is 'Canceled'. No --cancel-if names that, so such rows are sent.\n"


def test_columns_and_options_give_each_message_its_settings(run):
    text = "name,at,Locale,message.unsubscribe_url,Zone\na,20261103T090000,fr,https://example.com/a,Paris\n"
    flags = "--as timers --timezone UTC --column message.timezone=Zone --locale de --text Hi"
    flags += """ --unsubscribe-url https://example.com/u --step '{"name": "s", "message": {"text": "Hi"}}'"""
    own, plain = rows(run, f"{text}b,20261103T100000+0100\n", flags)
    assert own["at"] == plain["at"] == "2026-11-03T09:00:00Z"
    for row, settings in ((own, ("Europe/Paris", "fr", "a")), (plain, ("UTC", "de", "u"))):
        timezone, locale, path = settings
        message = {
            "text": "Hi",
            "timezone": timezone,
            "locale": locale,
            "unsubscribe_url": f"https://example.com/{path}",
        }
        assert row["message"] == row["steps"][0]["message"] == message


@pytest.mark.parametrize(
    ("heading", "values", "cancelling"),
    [
        ("Status", ("Confirmed", "Late Cancel", "Client Cancelled"), ["late cancel", "client cancelled"]),
        ("Cancellation Policy Accepted", ("yes",), []),
        ("Cancellable", ("true",), []),
        ("Is Cancelled", ("false",), ["true"]),
    ],
)
def test_only_what_says_that_a_row_is_cancelled_is_suggested_for_cancel_if(heading, values, cancelling):
    assert Column(heading, values).cancelling_values == cancelling


def test_zero_date_of_mysql_cancels_nothing():
    assert [is_set(each) for each in ("0000-00-00 00:00:00", "0000-00-00", "2026-10-01")] == [False, False, True]
