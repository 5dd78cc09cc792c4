import csv
import io
import json
import re
import socket
import subprocess
import sys

import pytest

from duework import errors
from duework.local import stack
from duework_core.api.app import app
from duework_core.api.route_table import all_routes
from duework_core.models.operations import Switch

DAY = 86400


def test_every_route_is_reachable_with_json(cli, duework_sandbox, monkeypatch, tmp_path):
    reached, handle = set(), stack.HANDLERS["api"]

    def recording(runtime, event, context):
        reached.add((event["requestContext"]["http"]["method"], event["rawPath"]))
        return handle(runtime, event, context)

    monkeypatch.setitem(stack.HANDLERS, "api", recording)
    duework_sandbox.webhook("shop", on_unknown="hold").lose_response(times=2)
    duework_sandbox.client.create_reminders({"key": key, "destination": "shop", "delay_seconds": 0} for key in "uv")
    duework_sandbox.advance(1)
    (tmp_path / "pools.csv").write_text("name,capacity\nq,1\n")
    (tmp_path / "timers.csv").write_text("name,delay_seconds\nu,60\n")
    (tmp_path / "stops.txt").write_text("a@example.com\n")
    for line in f"""
        opt-outs add b@example.com
        opt-outs check b@example.com
        opt-outs remove b@example.com
        opt-outs load {tmp_path}/stops.txt
        destinations put d --webhook-url https://example.com --rate 5
        destinations get d
        destinations list
        destinations rotate-secret d
        destinations erase d --yes
        destinations delete d
        reminders create k --to shop --in 10m --subject s --text Hi --payload '{{"a": 1}}'
        reminders get --id {duework_sandbox.client.get_reminder("u").id}
        reminders list --state pending
        reminders cancel k
        reminders retry u --allow-duplicate
        reminders resolve v delivered --note seen
        reminders receipt v accepted_by_server
        reminders retry-all shop
        reminders replay shop --since 2026-10-24T00:00Z --yes
        reservations create h --to shop --in 1h --remind-before 5m --remind-before 1m
        pools put p --capacity 3
        import {tmp_path}/pools.csv --as pools
        pools adjust p --key k --by -1
        reservations update h --item p=2 --in 50m --text Hi
        reservations update h --item none
        pools get p
        pools list
        pools check p
        pools delete p
        reservations get h
        reservations list
        reservations extend h --in 2h
        reservations confirm h
        reservations release h
        reservations create g --to shop --remind-before none
        reservations cancel g --notify
        timers put t --to shop --in 4h --step warn=-1h --step due=0 --fallback-to shop
        timers move t --in 1d
        timers pause t
        timers resume t
        import {tmp_path}/timers.csv --as timers --to shop
        timers get t
        timers list
        timers cancel t
        timers revisions t
        why t
        rules put r --to shop --cron @daily
        rules preview --every 1h --starts-at '2027-01-01 09:00' --timezone Europe/Berlin
        calendars put c --timezone 'W. Europe Standard Time' --hours 'fri-mon 22:00-6:00' --holidays de
        calendars get c
        calendars list
        rules preview --rrule FREQ=MONTHLY --starts-at '2027-01-31 09:00' --timezone europe/berlin --calendar c
        reminders create w --to shop --in 1m --window c --when-closed skip
        calendars delete c
        rules skip r --at 2026-10-26T00:00Z
        rules backfill r --since 2026-10-20T00:00Z --until 2026-10-24T00:00Z
        rules get r
        rules list
        rules pause r
        rules resume r
        rules revisions r
        rules compare r
        rules delete r
        status
        why k
        pause shop
        resume
        rate 9 shop
        subjects cancel s --yes
        subjects erase s --yes
        audit
        archive sweep
        restore finish
        openapi
    """.strip().splitlines():
        json.loads(cli(f"{line} --json").stdout)
        if re.search(r"(get|list|preview|revisions|compare|status|audit)\b", line):
            assert cli(line).stdout.strip()
    cli("archive export")
    for route in all_routes(app):
        assert any(method == route.method and route.rule.match(path) for method, path in reached), route.path


def test_status_leads_with_the_age_and_can_fail_a_check(cli, duework_sandbox):
    duework_sandbox.webhook("shop")
    cli("reminders create k --to shop --at '2026-10-24 16:00' --timezone Europe/Berlin")
    cli("pause")
    duework_sandbox.advance(100)
    assert cli("status --check").stdout.startswith("Oldest due age: 1 min 40 s (on time")
    duework_sandbox.advance(100)
    assert cli("status --check", 6).stdout.startswith("Oldest due age: 3 min 20 s (LATE")
    assert json.loads(cli("--json status").stdout)["oldest_due_key"] == "k"


def test_why_tells_the_story_and_then_finds_it_in_the_archive(cli, duework_sandbox):
    duework_sandbox.webhook("shop").fail(422, text="\x1b[2J[bold]no such dock")
    cli("reminders create k --to shop --in 0s")
    duework_sandbox.advance(1)
    story = cli("why k").stdout
    assert "attempt 1: permanent, http_422, \\u001b[2J[bold]no such dock" in story and "\x1b" not in story
    duework_sandbox.advance(401 * DAY)
    assert cli("why k").stdout.startswith("k: failed (rejected) at 2026-10-24T14:00:00Z, from the archive")
    cli("why k --since 2026-10-25", 3)


def test_bulk_change_has_a_dry_run_and_asks_first(cli, duework_sandbox, monkeypatch):
    duework_sandbox.webhook("shop").fail(400)
    cli("reminders create k --to shop --in 0s")
    duework_sandbox.advance(1)
    assert "Would retry 1" in cli("reminders retry-all shop --dry-run").stdout
    assert "--yes" in cli("reminders retry-all shop", 2).stderr
    cli("rate 1", 2)
    cli("subjects erase s", 2)
    assert duework_sandbox.client.get_reminder("k").state == "failed"
    assert "Retried 1" in cli("reminders retry-all shop --yes").stdout


def test_exported_csv_is_safe_in_a_spreadsheet(cli, duework_sandbox):
    duework_sandbox.webhook("shop")
    cli("reminders create '=1+1' --to shop --in 0s --subject ' @a;=b'")
    duework_sandbox.advance(8 * DAY)
    text = cli("archive export --csv --key '=1+1'").stdout
    [row] = csv.DictReader(io.StringIO(text))
    assert (row["key"], row["subject"], row["state"]) == ("'=1+1", "' @a;=b", "delivered")


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        ("reminders create k --to shop", 2, "--at or --in"),
        ("reminders create k --to shop --in soon", 2, "not a span"),
        ("reminders create k --to shop --in 1m --payload '{a}'", 2, "not JSON"),
        ("reminders create k --to shop --at '2027-01-01 09:00' --timezone Berlin", 2, "Europe/Berlin"),
        ("reminders create k --to nowhere --in 1m", 2, "no destination"),
        ("timers move t --in 1h --by 1h", 2, "--at or --in or --by"),
        ("timers put t --to shop --in 1h --pause 2026-10-23T15:30Z", 2, "write FROM..TO"),
        ("timers put t --to shop --in 1h --step warn=-1h --send-if-past wran", 2, "no --step has this name"),
        ("import pools.csv --as pools --to shop", 2, "only a name and a capacity"),
        ("reservations get none", 3, "no reservation"),
        ("status --url not-a-url", 2, "not a URL"),
        ("status --url http://127.0.0.1:1 --stack s", 2, "not both"),
        ("status --url http://127.0.0.1:86x0", 2, "86x0"),
        ("import missing.csv", 2, "missing.csv: No such file"),
        ("destinations put d", 2, "--webhook-url"),
        ("rules put r --to shop", 2, "--cron or --every"),
        ("rate 5 nowhere --dry-run", 3, "no destination"),
        ("subjects erase s", 2, "--yes"),
    ],
)
def test_mistake_gets_one_line_and_an_exit_code(cli, line, code, words):
    [message] = cli(line, code).stderr.splitlines()
    assert words in message
    assert words in json.loads(cli(f"{line} --json", code).stdout)["detail"]


def test_dev_refuses_a_clock_that_is_no_time(cli):
    assert "RFC 3339" in cli("dev --clock tomorrow", 2).stderr


def test_version(cli):
    assert re.fullmatch(r"duework \d+\.\d+\.\d+\n", cli("--version").stdout)


def test_put_says_what_it_reset(cli):
    assert cli("destinations put shop --channel eventbridge --rate 5").stderr == ""
    assert cli("destinations put shop --channel eventbridge").stderr == "Changed rate_per_second from 5 to 50.\n"
    cli("rules put r --to shop --cron @daily --subject s")
    assert cli("rules put r --to shop --cron @daily").stderr == "Changed subject from s to nothing.\n"


@pytest.mark.parametrize(
    ("put", "flags", "said"),
    [
        ("rules put r --to shop --cron @daily", "--max-lateness 1m", "max_lateness_seconds from nothing to 60"),
        ("timers put t --to shop --in 1h", "--max-lateness 1m", "max_lateness_seconds from nothing to 60"),
        ("timers put t --to shop --in 1h", "--subject s", "subject from nothing to s"),
        ("calendars put c --timezone UTC", "--closed 2027-01-04", 'closed from nothing to ["2027-01-04"]'),
        (
            "destinations put d --webhook-url https://example.com",
            "--header 'A: b'",
            'header_names from nothing to ["A"]',
        ),
    ],
)
def test_put_says_what_it_set(cli, duework_sandbox, put, flags, said):
    duework_sandbox.webhook("shop")
    assert cli(put).stderr == cli(put).stderr == ""
    assert cli(f"{put} {flags}").stderr == f"Changed {said}.\n"


def test_put_says_no_and_not_nothing(cli):
    cli("destinations put d --channel eventbridge")
    assert cli("destinations put d --channel eventbridge --no-pages").stderr == "Changed pages from yes to no.\n"


def test_timer_put_lists_its_steps_only_if_their_settings_change(cli, duework_sandbox):
    duework_sandbox.webhook("shop")
    cli("timers put t --to shop --in 1h --step warn=-5m --restart")
    duework_sandbox.advance(60)
    assert cli("timers put t --to shop --in 1h --step warn=-5m --restart").stderr == ""
    assert re.fullmatch(r"Changed steps from .*warn.* to .*due.*\n", cli("timers put t --to shop --in 1h").stderr)


def test_put_needs_no_right_to_read(cli, duework_sandbox, monkeypatch):
    def refuse(client, name):
        raise errors.error_for(403, "forbidden", "Forbidden")

    duework_sandbox.webhook("shop")
    monkeypatch.setattr("duework.client.Client.get_timer", refuse)
    assert "(created)" in cli("timers put t --to shop --in 1h").stdout


def test_put_repairs_a_rule_whose_schedule_is_unreadable(cli, duework_sandbox):
    duework_sandbox.webhook("shop")
    cli("rules put r --to shop --cron @daily")
    runtime = duework_sandbox._stack.runtime
    runtime.aws.client("dynamodb").update_item(
        TableName=runtime.settings.table,
        Key={"pk": {"S": "rule#r"}, "sk": {"S": "main"}},
        UpdateExpression="SET sc = :schedule",
        ExpressionAttributeValues={":schedule": {"S": '{"lunar":"full"}'}},
    )
    assert "[unreadable]" in cli("rules get r", 1).stderr
    cli("rules put r --to shop --cron @daily")
    assert duework_sandbox.client.get_rule("r").state == "active"


@pytest.mark.parametrize(
    "line",
    ["reminders create k --in 1h", "timers put t --in 1h", "rules put r --cron @daily", "reservations create h"],
)
def test_fallback_after_is_a_span(cli, duework_sandbox, line):
    duework_sandbox.webhook("shop")
    duework_sandbox.webhook("desk")
    assert "need --fallback-to" in cli(f"{line} --to shop --fallback-after 5m", 2).stderr
    saved = json.loads(cli(f"{line} --to shop --fallback-to desk --fallback-after 5m --json").stdout)
    assert saved["fallback"] == {"destination": "desk", "after_seconds": 300}


def test_exported_csv_has_every_field_of_the_archive(cli, duework_sandbox):
    cli("destinations put mail --channel email --sender shop@example.com")
    duework_sandbox.answer("ann@example.com", "bounced")
    cli("reminders create k --to mail --in 0s --recipient ann@example.com --title Hi --text Hi")
    duework_sandbox.advance(8 * DAY)
    [row] = csv.DictReader(io.StringIO(cli("archive export --csv --key k").stdout))
    assert row["receipt"] == "bounced"
    assert set(json.loads(cli("archive export --key k").stdout)) - set(row) == {"format"}


def test_erasing_a_mistyped_subject_says_that_nothing_was_erased(cli):
    said = cli("subjects erase typo --yes").stdout
    assert "nothing was erased" in said and "Erased at" not in said


def test_why_points_from_a_hold_or_rule_to_its_reminders(cli):
    cli("destinations put shop --channel eventbridge")
    cli("reservations create h --to shop")
    cli("reservations confirm h")
    cli("rules put r --to shop --cron @daily")
    assert "now confirmed. Its reminders: reservation-h-reminder." in cli("why h", 3).stderr
    assert cli("why r").stdout.startswith("r: active.")
    assert "would have been due" in cli("why reservation-h-reminder").stdout


def test_service_that_does_not_answer_is_exit_4(cli, monkeypatch):
    monkeypatch.setattr("urllib3.util.retry.Retry.sleep", lambda *args: None)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        assert "No answer" in cli(f"status --url http://127.0.0.1:{unused.getsockname()[1]}", 4).stderr


@pytest.mark.parametrize("broken", [False, True])
def test_smoke_passes_only_when_work_goes_through(cli, duework_sandbox, monkeypatch, broken):
    clock = type("Time", (), {"sleep": duework_sandbox.advance, "monotonic": lambda: duework_sandbox.now.timestamp()})
    monkeypatch.setattr("duework.cli.smoke.time", clock)
    if broken:
        cli("pause")
    results = json.loads(cli("smoke --json --wait 70", int(broken)).stdout)
    assert results["a reminder is delivered"] != broken and results["the schedule runs a pass"]
    assert len(duework_sandbox.outbox) == (0 if broken else 5)


def test_retry_has_a_line_in_the_story(cli, duework_sandbox):
    duework_sandbox.webhook("shop").fail(400)
    cli("reminders create k --to shop --in 1s")
    duework_sandbox.advance(60)
    cli("reminders retry k")
    duework_sandbox.advance(1)
    assert re.search(r"(?s)attempt 1: permanent.*retried by \S+user/local.*attempt 2: delivered", cli("why k").output)


@pytest.mark.parametrize("loading", [True, False], ids=["while it loads", "while it waits"])
def test_ctrl_c_is_a_quiet_exit(loading):
    interrupt = "sys.addaudithook(lambda event, args: {} and signal.raise_signal(signal.SIGINT))"
    moment = "event == 'import' and args[0] == 'pydantic'" if loading else "event == 'socket.connect'"
    script = f"import signal, sys; {interrupt.format(moment)}; from duework.__main__ import main; main()"
    script = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler); {script}"  # `&` turns it off
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        run = subprocess.run([sys.executable, "-c", script, "status", "--url", url], capture_output=True, text=True)
    assert (run.returncode, run.stderr.strip()) == (130, "")


def test_why_tells_a_timers_story_with_what_each_revision_changed(cli, duework_sandbox):
    duework_sandbox.webhook("shop")
    steps = "--step early=-2h --step due=0"
    for line in (f"put t --to shop --in 1h {steps}", "cancel t", f"put t --to shop --in 90m {steps} --text Hi"):
        cli(f"timers {line}")
    told = cli("why t").output
    assert "13:30:00Z: Not sent because its time had already passed" in told
    assert "due, due 2026-10-24T15:30:00Z: Not sent yet" in told
    assert "set again; moved from 2026-10-24T15:00:00Z to 2026-10-24T15:30:00Z; changed message" in told
    duework_sandbox.advance(420 * DAY)
    assert "t: done at 2026-10-24T15:30:00Z, from the archive" in cli("why t").output


@pytest.fixture
def office(cli):
    """The options of a timer that counts Berlin's office hours. The clock stands on Saturday 24 October."""
    cli("destinations put shop --channel eventbridge")
    cli("calendars put office --timezone Europe/Berlin --hours 'mon-fri 09:00-17:00'")
    return "--to shop --calendar office --timezone Europe/Berlin"


def test_paused_timer_shows_its_pause_and_the_time_remaining(cli, office):
    put = f"timers put t {office} --started-at '2026-10-23 14:00' --in 4h"
    cli(put)
    assert cli("timers pause t --at 2026-10-23T13:30Z").stdout.startswith("t: paused, 2 h 30 min remaining")
    told = cli("why t").stdout
    assert "Paused since 2026-10-23T13:30:00Z." in told and "its timer is paused" in told
    assert re.search(r"(?s)pauses .*2026-10-23T13:30:00Z.*remaining_seconds +9000", cli("timers get t").stdout)
    assert cli("timers resume t").stdout.startswith("t: set for 2026-10-26T10:30:00Z, 2 h 30 min remaining")
    assert re.search(r"(?s)set for .* paused .* resumed, for 2026-10-26T10:30:00Z", cli("timers revisions t").stdout)
    assert "for 2026-10-27T12:30:00Z" in cli(f"{put} --pause '2026-10-23 15:30..2026-10-27 11:00'").stdout
    assert "for 2026-10-27T12:30:00Z" in cli(put).stdout
    assert "for 2026-10-26T09:00:00Z" in cli(f"{put} --pause none").stdout
    assert cli(f"{put} --pause '2026-10-23 15:30..'").stdout.startswith("t: paused")
    assert cli(f"timers put t {office} --in 1h").stdout.startswith("t: paused, 1 h 0 min remaining")


def test_why_explains_a_step_that_was_cancelled_during_a_pause(cli, office):
    for line in (f"put t {office} --in 1h", "pause t", "cancel t"):
        cli(f"timers {line}")
    assert "because its timer was cancelled" in cli("why t").stdout


def test_snooze_counts_on_the_timers_calendar(cli, office):
    cli(f"timers put t {office} --at '2026-10-26 17:00'")
    assert "for 2026-10-27T10:00:00Z" in cli("timers move t --by 2h").stdout
    assert "for 2026-10-26T15:00:00Z" in cli("timers move t --by -3h").stdout
    assert "for 2026-10-26T12:00:00Z" in cli("timers move t --in 4h").stdout


def test_restart_starts_the_countdown_again(cli, duework_sandbox, office):
    cli("timers put t --to shop --in 30m --restart")
    duework_sandbox.advance(60)
    assert "for 2026-10-24T14:31:00Z" in cli("timers put t --to shop --in 30m --restart").stdout


def test_step_whose_time_has_passed_is_sent_only_if_asked(cli, duework_sandbox, office):
    cli("timers put t --to shop --in 3h --step week=-7d --step day=-1d --send-if-past day")
    duework_sandbox.advance(1)
    assert [each["detail"]["data"]["timer"]["step"] for each in duework_sandbox.outbox] == ["day"]


def test_released_booking_gives_its_slot_back(cli, duework_sandbox, office):
    duework_sandbox.client.put_pools({"name": name, "capacity": 1} for name in ("dock-8", "dock-9", "van"))
    cli("reservations create a --to shop --item dock-8=1")
    cli("reservations create b --to shop --item van=1")
    assert "reservation_not_confirmed" in cli("reservations release a", 1).stderr
    cli("reservations confirm a")
    assert [each["id"] for each in json.loads(cli("reservations list --pool dock-8 --json").stdout)] == ["a"]
    assert cli("reservations release a").stdout == "a: released\n"
    docks = json.loads(cli("pools list --prefix dock- --json").stdout)
    assert [(each["name"], each["available"]) for each in docks] == [("dock-8", 1), ("dock-9", 1)]


@pytest.mark.parametrize("option", ["", "--json"])
def test_warnings_of_any_reply_go_to_standard_error_as_text(cli, monkeypatch, option):
    reply = Switch(destination=None, paused=True, warnings=["\x1b[2J[bold]Look again."])
    monkeypatch.setattr("duework.Client.pause_all", lambda client: reply)
    assert cli(f"pause {option}").stderr == "\\u001b[2J[bold]Look again.\n"


def test_calendar_shows_its_week_and_coming_closed_days(cli):
    shown = cli(
        "calendars put c --timezone Europe/Berlin --hours 'mon-fri 9:00-17:00' --hours 'fri 22:00-02:00' --holidays DE"
    )
    words = " ".join(shown.output.split())
    assert "opens Mon 26 Oct 09:00" in words and "Friday 09:00-17:00, 22:00-02:00 Saturday closed" in words
    assert "Fri 2026-12-25 Christmas Day" in words
