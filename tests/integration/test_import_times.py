"""The importer reads times as they were meant, and sends nothing late or twice. It is 15:00 in London on 24 October."""

import json

import pytest

from duework.cli.human_time import Notation

PAST = "key,due_at,recipient\nold-1,2026-09-14 09:00,+447700900131\nsoon-1,2026-10-24 18:00,+447700900132\n"
TEXTS = "--to sms --text Hi --timezone Europe/London"
BERLIN = "--timezone Europe/Berlin"


@pytest.fixture
def client(duework_sandbox):
    duework_sandbox.client.put_destination("shop", channel="eventbridge")
    duework_sandbox.client.put_destination("sms", channel="sms")
    hours = [{"days": "mon-fri", "from": "09:00", "to": "17:00"}]
    duework_sandbox.client.put_calendar("office", timezone="Europe/Berlin", hours=hours)
    return duework_sandbox.client


@pytest.fixture
def run(cli, client, tmp_path):
    def run(text, options="", code=0):
        (tmp_path / "file").write_text(text)
        return cli(f"import {tmp_path / 'file'} --to shop {options}", code)

    return run


@pytest.fixture
def texted(duework_sandbox):
    def texted(seconds=5):
        duework_sandbox.advance(seconds)
        return sorted(each["recipient"][-3:] for each in duework_sandbox.outbox)

    return texted


@pytest.mark.parametrize("flags", ["--lead 1d", "--as timers --step a=-1d --send-if-past a --step b=4h"])
def test_row_that_is_long_past_is_refused_until_it_is_skipped(run, texted, flags):
    said = run(PAST, f"{TEXTS} {flags}", 2).stderr
    assert "Line 2: " in said and "--past" in said and texted() == []
    assert "1 skipped" in run(PAST, f"{TEXTS} {flags} --past skip").stdout
    assert texted() == ["132"]


@pytest.mark.parametrize("flags", ["", "--as timers"])
def test_past_rows_go_when_asked_and_are_repeats_from_then_on(run, texted, flags):
    run(PAST, f"{TEXTS} {flags} --past send")
    assert texted(86400) == ["131", "132"]
    assert run(PAST, f"{TEXTS} {flags}").stdout.startswith("0 created")
    assert texted() == ["131", "132"]


def test_row_with_a_lead_is_never_sent_after_its_own_time(run, texted, client):
    assert "Line 2: too late" in run(PAST, f"{TEXTS} --lead 1h --past send").stderr
    run("key,due_at,recipient\njust,2026-10-24 14:30,+447700900133\n", f"{TEXTS} --lead 1h")
    client.pause_destination("sms")
    texted(4 * 3600)
    client.resume_destination("sms")
    assert texted(120) == []


@pytest.mark.parametrize(
    ("row", "flags", "code"),
    [
        ({"key": "a", "due_at": "2026-10-24T13:01:00Z"}, "", 0),
        ({"key": "a", "due_at": "2026-10-01T09:00:00Z", "deliver_by": "2026-10-02T09:00:00Z"}, "", 0),
        ({"name": "a", "at": "2026-10-01T09:00:00Z"}, "--as timers --step a=-1h --send-if-past a", 0),
        ({"name": "a", "at": "2026-10-01T09:00:00Z", "max_lateness_seconds": 60}, "--as timers", 0),
        ({"name": "a", "started_at": "2026-10-23T14:00:00Z", "delay_seconds": 7200}, "--as timers", 2),
        (
            {"name": "a", "started_at": "2026-10-23T14:00:00Z", "delay_seconds": 7200},
            "--as timers --calendar office",
            0,
        ),
        ({"name": "a", "started_at": "2026-10-22T14:00:00Z", "delay_days": 1}, "--as timers --calendar office", 2),
    ],
)
def test_only_what_would_send_late_is_refused(run, row, flags, code):
    assert ("--past" in run(json.dumps(row), flags, code).stderr) == bool(code)


def test_old_export_does_not_bring_back_a_cancelled_timer_that_is_past(run, client, duework_sandbox):
    text = "name,at\na,2026-10-24T15:00:00Z\n"
    run(text, "--as timers")
    client.cancel_timer("a")
    duework_sandbox.advance(86400)
    assert "--past" in run(text, "--as timers", 2).stderr


@pytest.mark.parametrize(
    ("cells", "flags", "due_at"),
    [
        ("18/Nov/26 9:10 AM", "--date-format '%d/%b/%y %I:%M %p'", "2026-11-18T09:10:00Z"),
        ("18.11.26", "--date-format %d.%m.%y --time 5pm", "2026-11-18T17:00:00Z"),
        ("2026-11-18T09:10:00+01:00", "--date-format %d.%m.%y", "2026-11-18T08:10:00Z"),
        *((each, "", "2026-11-03T09:00:00Z") for each in ("1793696400000", "1793696400", "1793696400000000")),
        ("1793696400.25", "", "2026-11-03T09:00:00.250Z"),
        ("2026-11-18,Asia/Tokyo", "--time 09:00", "2026-11-18T00:00:00Z"),
        ("2026-11-18 00:00", "--time 09:00", "2026-11-18T00:00:00Z"),
        ("2027-01-15 09:00,EST", "", "2027-01-15T14:00:00Z"),
        ("2027-07-15 09:00,CET", "", "2027-07-15T07:00:00Z"),
        ("2026-10-25 09:00,Europe/Berlin", "--lead 1d", "2026-10-24T07:00:00Z"),
        ("2026-10-25 09:00,Europe/Berlin", "--lead 24h", "2026-10-24T08:00:00Z"),
    ],
)
def test_time_is_read(run, cells, flags, due_at):
    said = run(f"key,due_at,timezone\nHD-5,{cells}\n", f"--timezone UTC {flags} --dry-run --json").stdout
    assert json.loads(said)[0]["due_at"] == due_at


@pytest.mark.parametrize(
    ("cells", "flags", "cause"),
    [
        ("2027-07-15 09:00,EST", "", "America/New_York"),
        ("2027-07-15 09:00,mst", "", "America/Denver"),
        ("2027-07-15 09:00,PDT", "", "America/Los_Angeles"),
        ("2027-07-15 09:00", "--timezone EST", "America/New_York"),
        ("11/03/2026 12:30-1:00", "--timezone America/Chicago --date-order month-first", "looks like a slot"),
        ("18/Nov/26 9:10 AM", "", "--date-format"),
        ("03/04/2027 09:00", "--date-format '%d/%b/%y %H:%M'", "does not match --date-format"),
        ("2026-11-18", "", "--time"),
        ("2026-11-18", "--time soon", "not a time of day"),
        ("46329.375", "", "spreadsheet's serial number"),
        ("46329", "--time 09:00", "spreadsheet's serial number"),
    ],
)
def test_time_that_could_be_misread_is_refused(run, cells, flags, cause):
    assert cause in run(f"key,due_at,timezone\nHD-5,{cells}\n", f"--timezone UTC {flags}", 2).stderr


@pytest.mark.parametrize("format", ["%d/%m %H:%M", "%d/%m/%Y %I:%M", "%d/%m/%Y %H:%m", "%x %X %Z", "dd/MM/yyyy"])
def test_format_that_would_lose_part_of_a_time_is_refused(format):
    with pytest.raises(ValueError, match="--date-format"):
        Notation(format=format)


def test_work_has_its_rows_zone_and_counts_days_in_it(run, client):
    text = "name,at,timezone,started_at,delay_days\na,2026-11-01 09:00,America/New_York\nb,,,2026-10-24 09:00,2\n"
    run(text, f"--as timers {BERLIN} --step before=-1d --step eve=-1d@18:00")
    a, b = client.get_timer("a"), client.get_timer("b")
    assert (a.timezone, b.timezone, f"{b.at:%d %H}") == ("America/New_York", "Europe/Berlin", "26 08")
    assert [f"{step.due_at:%d %H}" for step in a.steps] == ["31 13", "31 22"]
    run("name,at\nc,2026-11-01T09:00:00Z\nd,2026-11-01T09:00:00-05:00[America/New_York]\n", "--as timers --step a=-1d")
    assert [f"{client.get_timer(name).steps[0].due_at:%d %H}" for name in "cd"] == ["31 09", "31 13"]


def test_zone_and_days_are_checked_before_anything_is_set(run):
    assert "--timezone" in run("name,delay_days\na,2\n", "--as timers", 2).stderr
    assert "--timezone" in run("key,delay_seconds\na,2\n", "--text {{due_at:HH:mm}}", 2).stderr


def test_reminder_that_release_1_2_imported_is_a_repeat(run, client):
    message = {"text": "Hi", "timezone": "Europe/Berlin"}
    client.create_reminder("a", destination="shop", due_at="2026-10-24T08:00:00Z", message=message)
    text, flags = "key,due_at\na,2026-10-25 09:00\n", f"{BERLIN} --lead 1d --text Hi"
    assert run(text, flags).stdout == "0 created, 1 already there, 0 refused\n"
    assert "A different reminder" in run(text.replace("09:00", "10:00"), flags, 1).stderr


def test_timer_that_release_1_2_imported_is_a_repeat_until_it_moves(run, client, duework_sandbox):
    put = {"destination": "shop", "steps": [{"name": "before", "offset_seconds": -86400}]}
    client.put_timer("a", at="2026-11-03T08:00:00Z", **put)
    client.put_timer("b", at="2026-11-03T08:00:00Z", sequence=4, **put)
    client.put_timer("c", delay_seconds=900000, **put)
    duework_sandbox.advance(60)
    text = "name,at,sequence,delay_seconds\na,2026-11-03 09:00\nb,2026-11-03 09:00,4\nc,,,900000\n"
    flags = f"--as timers {BERLIN} --step before=-1d"
    assert run(text, flags).stdout == "0 created, 0 moved, 0 changed, 3 unchanged, 0 refused\n"
    run(text.replace("a,2026-11-03", "a,2026-11-04"), flags)
    assert (client.get_timer("a").timezone, client.get_timer("a").steps[0].offset_days) == ("Europe/Berlin", -1)


def test_steps_whose_time_has_passed_are_named_once(run):
    rows = "name,at\na,2026-10-25 09:00\nb,2026-10-25 10:00\nc,2026-10-27 09:00\n"
    said = run(rows, f"--as timers {BERLIN} --step before=-1d").stderr
    assert said.startswith("Line 2 and 1 more: the step before is not sent") and said.count("Line") == 1
