"""The importer takes other tools' exports: it refuses columns that may matter, and reminds nobody who has cancelled."""

import json

import pytest

from duework.cli.import_columns import is_set


@pytest.fixture
def run(cli, duework_sandbox, tmp_path):
    duework_sandbox.client.put_destination("shop", channel="eventbridge")

    def run(text, options="", code=0):
        (tmp_path / "file").write_text(text)
        return cli(f"import {tmp_path / 'file'} --to shop {options}", code)

    return run


def rows(run, text, options=""):
    return json.loads(run(text, f"{options} --dry-run --json").stdout)


def with_column(heading, values):
    return f"key,delay_seconds,{heading}\n" + "".join(f"k{n},60,{value}\n" for n, value in enumerate(values.split("|")))


@pytest.mark.parametrize(
    ("heading", "values"),
    [
        *(
            ("deliverby", "2027-01-01T00:00Z"),
            ("Recipent", ""),
            ("paylod.dock", "7|7"),
            ("max_lateness_seconds", "600"),
        ),
        *(("TZ", "UTC|UTC"), ("Region", "Europe/Berlin|Asia/Tokyo"), ("Contact", "a@example.com|b@example.com")),
        *(("state", "Closed|New"), ("Status", "Closed|Closed"), ("Ticket State", "In Progress|On Hold")),
        *(("Estado", "Fechado|Em andamento"), ("状态", "已关闭|新建"), ("Stage", "No show|On site|No show|On site")),
        *(("Active", "no|no"), ("Deleted", "0|1"), ("Outcome", "Declined"), ("Storniert am", "|01.10.2026 09:00")),
        pytest.param("Stage", "New|" * 1200 + "Closed", id="sorted"),
    ],
)
def test_column_that_may_change_what_is_sent_is_refused_until_it_is_named(run, heading, values):
    text = with_column(heading, values)
    assert f"may change what is sent: {heading!r}" in run(text, code=2).stderr
    assert run(text, f"--ignore '{heading}' --dry-run").stderr == ""


@pytest.mark.parametrize(
    ("heading", "values"),
    [
        *(("Notes", "call at 9:30||first visit"), ("Remarks", "checked|checked"), ("Invitee Name", "A B|C D")),
        *(("Created", "2026-10-01 08:00|2026-10-02 09:00"), ("Account", "10441|10442"), ("Spare", "|")),
    ],
)
def test_other_columns_are_left_out_with_a_warning(run, heading, values):
    assert run(with_column(heading, values)).stderr.startswith(f"Left out 1 column: {heading!r}")


def test_closed_ticket_gets_no_timer(run, duework_sandbox):
    text = "number,due_date,state\nINC001,2026-10-27 09:00,Closed\nINC002,2026-10-27 09:00,New\n"
    flags = "--as timers --timezone UTC --column name=number --column at=due_date"
    assert "'state'" in run(text, flags, 2).stderr
    run(text, f"{flags} --cancel-if state=closed")
    assert [timer.name for timer in duework_sandbox.client.list_timers()] == ["INC002"]


@pytest.mark.parametrize(
    ("value", "cell"),
    [
        *(("cancelled", each) for each in ("Canceled", "Late Cancel", "Cancelled by client", "cnacelled")),
        *(("no show", "No-Show"), ("no show", "NOSHOW"), ("annulé", "Annulée"), ("void", "Voided"), ("取消", "已取消")),
        *(("true", "Yes"), ("true", "1"), ("yes", "x"), ("no", "FALSE")),
    ],
)
def test_value_that_is_like_a_cancelling_one_is_refused_until_it_is_named(run, value, cell):
    text, flag = with_column("S", cell), f"--cancel-if 'S={value}'"
    assert f"Line 2: S is {cell!r}" in run(text, flag, 2).stderr
    assert rows(run, text, f"{flag} --cancel-if 'S={cell}'") == [{"key": "k0", "cancel": True}]
    assert "cancel" not in rows(run, text, f"{flag} --send-if 'S={cell}'")[0]


@pytest.mark.parametrize(
    ("value", "cell"),
    [("cancelled", "Confirmed"), ("inactive", "Active"), ("unconfirmed", "Confirmed"), ("true", "No"), ("1", "2")],
)
def test_unlike_value_is_sent(run, value, cell):
    assert "cancel" not in rows(run, with_column("S", cell), f"--cancel-if S={value}")[0]


def test_values_that_are_sent_are_listed_and_can_be_limited(run):
    text = with_column("S", "Booked|Declined")
    assert "sent if S is 'booked', 'declined'" in run(text, "--cancel-if S=cancelled --dry-run").stderr
    assert "Line 3: S is 'Declined'" in run(text, "--cancel-if S=cancelled --send-if S=booked", 2).stderr


def test_id_that_is_no_name_gives_the_same_timer_at_every_import(run, duework_sandbox):
    flags = "--as timers --timezone America/Sao_Paulo --column name=ID --column 'at=Tempo para solução'"
    ids = ("52 267", "52267", "52-267", "52/267", "#52267", "票一", "票二", "x" * 200 + "a", "x" * 200 + "b")
    text = "ID;Tempo para solução\n" + "".join(f"{id};27/10/2026 15:49\n" for id in ids)
    assert run(text, flags).stdout.startswith("9 created")
    assert "9 unchanged" in run(text, flags).stdout
    assert rows(run, text, flags)[0]["name"] == "52-267-82194df97b82e38b"
    assert "1 cancelled" in run("name;S\n52 267;x\n", "--as timers --cancel-if S=x").stdout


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


def test_columns_and_options_give_each_message_its_settings(run):
    text = "name,at,Locale,message.unsubscribe_url,Zone\na,20261103T090000,fr,https://example.com/a,Paris\n"
    flags = "--as timers --timezone UTC --column message.timezone=Zone --locale de --text Hi"
    flags += """ --unsubscribe-url https://example.com/u --step '{"name": "s", "message": {"text": "Hi"}}'"""
    own, plain = rows(run, f"{text}b,20261103T100000+0100\n", flags)
    assert own["at"] == plain["at"] == "2026-11-03T09:00:00Z"
    for row, settings in ((own, ("Europe/Paris", "fr", "a")), (plain, (None, "de", "u"))):
        timezone, locale, path = settings
        message = {
            "text": "Hi",
            "timezone": timezone,
            "locale": locale,
            "unsubscribe_url": f"https://example.com/{path}",
        }
        assert row["message"] == row["steps"][0]["message"] == {name: part for name, part in message.items() if part}


def test_zero_date_of_mysql_cancels_nothing():
    assert [is_set(each) for each in ("0000-00-00 00:00:00", "0000-00-00", "2026-10-01")] == [False, False, True]
