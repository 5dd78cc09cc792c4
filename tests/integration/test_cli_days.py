"""Zones and days on the command line. The clock stands at 16:00 in Berlin on the Saturday before its clocks go back."""

import json

import pytest

BERLIN = "--timezone Europe/Berlin"
OFFICE = f"calendars put office {BERLIN} --hours 'mon-fri 09:00-17:00'"
HOUR = 3600


@pytest.fixture
def ask(cli):
    cli("destinations put shop --channel eventbridge")
    cli(OFFICE)
    return lambda line: json.loads(cli(f"{line} --json").stdout)


def due(timer):
    return [step["due_at"] for step in timer["steps"]]


@pytest.mark.parametrize("text", ["", "--text Hi"])
@pytest.mark.parametrize("command", ["reminders create", "timers put", "reservations create"])
@pytest.mark.parametrize("at", [f"'2026-11-03 09:00' {BERLIN}", "2026-11-03T09:00:00+01:00[Europe/Berlin]"])
def test_work_gets_its_zone(ask, command, at, text):
    assert ask(f"{command} a --to shop --at {at} {text}")["timezone"] == "Europe/Berlin"


def test_day_before_keeps_the_local_time_or_takes_its_own(ask):
    steps = "--step before=-1d --step eve=-1d@18:00:shop --step morning=0@8:00 --step exact=-24h"
    timer = ask(f"timers put t --to shop --at '2026-10-25 09:00' {BERLIN} {steps}")
    assert due(timer) == [
        "2026-10-24T07:00:00Z",
        "2026-10-24T16:00:00Z",
        "2026-10-25T07:00:00Z",
        "2026-10-24T08:00:00Z",
    ]
    assert due(ask(f"timers move t --at '2026-10-25 16:00' {BERLIN}"))[1] == "2026-10-24T16:00:00Z"


def test_day_on_a_calendar_is_an_open_day(ask):
    put = f"timers put t --to shop --calendar office {BERLIN}"
    assert ask(f"{put} --started-at '2026-10-27 11:00' --in 1d")["at"] == "2026-10-28T10:00:00Z"
    assert ask("timers move t --by 3d")["at"] == "2026-11-02T10:00:00Z"
    nudges = ask(f"{put} --at '2026-10-29 11:00' --step a=2d --step b=4d --step c=6d")
    assert due(nudges) == [f"2026-11-0{day}T10:00:00Z" for day in (2, 4, 6)]


@pytest.mark.parametrize(("put", "move", "hour"), [(BERLIN, "", 15), ("", BERLIN, 15), ("", "", 14)])
def test_move_counts_days_in_the_timers_zone(ask, put, move, hour):
    ask(f"timers put t --to shop --in 1h {put}")
    assert ask(f"timers move t --by 1d {move}")["at"] == f"2026-10-25T{hour + 1}:00:00Z"
    assert ask(f"timers move t --in 1d {move}")["at"] == f"2026-10-25T{hour}:00:00Z"


def test_timer_refuses_days_mixed_with_hours_only_where_days_vary(ask, cli):
    assert ask("timers put t --to shop --in 1d12h")["at"] == "2026-10-26T02:00:00Z"
    for flags in (f"--in 1d12h {BERLIN}", "--in 9h --calendar office --step a=-1d1h", "--in 9h --step a=-2h@18:00"):
        assert "whole days" in cli(f"timers put t --to shop {flags}", 2).stderr
    assert "timezone" in cli("timers put t --to shop --in 9h --step a=-1d@18:00", 2).stderr


def test_reminder_and_hold_count_days_in_their_zone_and_can_be_repeated_after_the_clock_change(ask, duework_sandbox):
    for _ in range(2):
        assert ask(f"reminders create k --to shop --in 2d1h {BERLIN}")["due_at"] == "2026-10-26T16:00:00Z"
        hold = ask(f"reservations create h --to shop --in 3d --remind-before 3d {BERLIN}")
        assert (hold["expires_at"], hold["remind_before_seconds"]) == ("2026-10-27T15:00:00Z", [73 * HOUR])
        duework_sandbox.advance(12 * HOUR)


def test_hold_is_changed_in_its_own_zone_until_it_is_given_another(ask):
    ask(f"reservations create h --to shop --text Hi {BERLIN}")
    assert ask("reservations extend h --in 1d")["expires_at"] == "2026-10-25T15:00:00Z"
    assert ask("reservations update h --in 2d")["expires_at"] == "2026-10-26T15:00:00Z"
    hold = ask("reservations update h --timezone Asia/Tokyo")
    assert hold["timezone"] == hold["message"]["timezone"] == "Asia/Tokyo"


@pytest.mark.parametrize("message", [None, {"text": "Hi", "timezone": "Europe/Berlin"}])
def test_command_repeats_the_request_that_release_1_2_made_of_it(ask, cli, duework_sandbox, message):
    client = duework_sandbox.client
    flags = f"--to shop {BERLIN} {'--text Hi' if message else ''}"
    client.create_reminder("k", destination="shop", delay_seconds=24 * HOUR, message=message)
    client.create_reservation("h", destination="shop", hold_seconds=24 * HOUR, message=message)
    steps = [{"name": "before", "offset_seconds": -24 * HOUR}]
    client.put_timer("t", destination="shop", at="2026-10-26T08:00:00Z", steps=steps, message=message)
    duework_sandbox.advance(19 * HOUR)
    assert ask(f"reminders create k --in 1d {flags}")["due_at"] == "2026-10-25T14:00:00Z"
    assert ask(f"reservations create h --in 1d {flags}")["expires_at"] == "2026-10-25T14:00:00Z"
    ask(f"timers put t --at '2026-10-26 09:00' --step before=-1d {flags}")
    duework_sandbox.advance(60)
    assert len(duework_sandbox.outbox) == 1
    cli(f"reminders create k --in 2d {flags}", 1)


@pytest.mark.parametrize("start", [f"'2026-10-24 18:00' {BERLIN}", "2026-10-24T18:00:00+02:00[Europe/Berlin]"])
def test_rule_of_days_keeps_its_local_time(ask, duework_sandbox, start):
    assert ask(f"rules put r --to shop --every 2d --starts-at {start}")["next_at"] == "2026-10-24T16:00:00Z"
    duework_sandbox.advance(3 * HOUR)
    assert ask("rules get r")["next_at"] == "2026-10-26T17:00:00Z"


def test_refusals_name_what_settles_them(ask, cli):
    for start in ("2026-11-02T18:00:00-08:00", "20261102T180000-0800", "'2 Nov 2026 6:00 PM UTC-8'"):
        for command in ("preview", "put r --to shop"):
            assert "timezone" in cli(f"rules {command} --rrule 'FREQ=WEEKLY;BYDAY=MO' --starts-at {start}", 2).stderr
    assert "every_seconds" in cli("rules preview --cron '*/90 * * * *'", 2).stderr
    assert "GB-ENG" in cli("calendars put c --timezone Europe/London --holidays GB", 2).stderr
    assert "timezone" in cli("timers put t --to shop --in 1h --text '{{at:HH:mm}}'", 2).stderr


def test_cancel_keeps_the_time_left_when_it_happened(ask, cli):
    ask(f"timers put t --to shop --at '2026-10-24 15:55' {BERLIN} --step late=1h")
    assert "5 min 0 s remaining" in cli(f"timers cancel t --at '2026-10-24 15:50' {BERLIN}").stdout


def test_steps_show_when_they_go_and_why_if_that_is_not_when_due(ask, cli):
    shown = cli("timers put t --to shop --in 1h --window office --step gone=-2h --step due=0").stdout
    assert "sends at" in shown and "2026-10-26T08:00:00Z" in shown
    assert "gone: Not sent because its time had already passed" in shown


def test_status_shows_a_calendars_edit_until_it_is_applied(ask, cli, duework_sandbox):
    cli(f"{OFFICE} --closed 2026-10-26")
    assert "Applying the edit of calendar office" in cli("status").stdout
    duework_sandbox.advance(300)
    assert "Applying" not in cli("status").stdout
