"""The commands for a destination's history, its replay and its erasure, and --event-type."""

import csv
import io
import json
import sys

import pytest

from duework import Client
from duework_core.domain.errors import IndexNotReady
from duework_core.store import indexes

DAY = 86400
TUESDAY = "--since tuesday --until tuesday --timezone Asia/Tokyo"


@pytest.fixture
def week(duework_sandbox):
    """Make reminders around a Tuesday in Tokyo, of which one fails, and move the clock to Thursday."""
    receiver = duework_sandbox.webhook("shop")
    for key, time in {"monday": "26T23:59", "early": "27T00:00", "late": "27T23:59", "wednesday": "28T00:00"}.items():
        fields = {"due_at": f"2026-10-{time}+09:00", "payload": {"name": "Zoë"}, "event_type": "order.shipped"}
        duework_sandbox.client.create_reminder(key, destination="shop", **fields)
    duework_sandbox.advance(2.5 * DAY)
    receiver.fail(400)
    duework_sandbox.client.create_reminder("refused", destination="shop", delay_seconds=0)
    duework_sandbox.advance(2 * DAY)
    return receiver


def keys(result):
    return [each["key"] for each in json.loads(result.stdout)]


@pytest.mark.usefixtures("week")
def test_history_of_a_named_day_is_read_and_shown_in_the_zone(cli):
    assert keys(cli(f"destinations history shop {TUESDAY} --json")) == ["late", "refused", "early"]
    assert keys(cli("destinations history shop --state delivered --order asc --limit 2 --json")) == ["monday", "early"]
    shown = cli(f"destinations history shop {TUESDAY}")
    assert shown.stderr == "These are due from 2026-10-27T00:00:00+09:00 up to 2026-10-28T00:00:00+09:00.\n"
    assert shown.stdout.splitlines()[1].split()[:3] == ["2026-10-27T23:59:00+09:00", "late", "order.shipped"]
    assert cli("destinations history shop --since '1h ago'").stdout == "None.\n"


def test_csv_has_every_row_as_it_arrives_and_keeps_text_as_text(cli, duework_sandbox, monkeypatch):
    client, written = duework_sandbox.client, []
    client.put_destination("shop", channel="eventbridge")
    client.create_reminder("=1+1", destination="shop", delay_seconds=5, subject="007", payload={"name": 'Zoë "\n'})

    def many(self, **filters):
        reminder = client.get_reminder("=1+1")
        for _ in range(150):
            yield reminder
            sys.stdout.flush()
            written.append(sys.stdout.buffer.tell())

    monkeypatch.setattr(Client, "list_reminders", many)
    rows = list(csv.DictReader(io.StringIO(cli("destinations history shop --csv").stdout)))
    assert len(rows) == len(set(written)) == 150
    assert (rows[0]["key"], rows[0]["subject"], rows[0]["type"]) == ("'=1+1", "'007", "reminder.due")
    assert json.loads(rows[0]["payload"]) == {"name": 'Zoë "\n'}


@pytest.mark.usefixtures("week")
@pytest.mark.parametrize("option", ["", "--json", "--csv"])
def test_warning_of_a_history_goes_to_standard_error(cli, monkeypatch, option):
    def building(**options):
        raise IndexNotReady

    monkeypatch.setattr(indexes, "of_destination", lambda *arguments, **options: {"history": building})
    shown = cli(f"destinations history shop {option}")
    [warning] = shown.stderr.splitlines()
    assert warning.startswith("DynamoDB is still building") and "wednesday" in shown.stdout


def test_replay_says_what_it_would_send_and_leave_out_before_it_asks(cli, duework_sandbox, week):
    counts = "Would replay 2 reminders.\nLeft out: 1 not delivered (for failed ones"
    assert cli(f"reminders replay shop {TUESDAY} --dry-run").stdout.startswith(counts)
    asked = cli(f"reminders replay shop {TUESDAY}", 2).stderr
    assert asked.index(counts) < asked.index("Send 2 reminders to shop again? Pass --yes")
    assert cli("reminders replay shop --since now").stdout == "Replayed 0 reminders.\n"
    assert "--since" in cli("reminders replay shop --yes", 2).stderr
    duework_sandbox.advance(1)
    assert len(week.deliveries) == 5


def test_replay_can_be_repeated_with_the_options_that_it_prints(cli, duework_sandbox, week):
    again = cli("reminders replay shop --since '2d ago' --yes").stderr.partition("finish it with: ")[2]
    duework_sandbox.advance(DAY)
    made, _ = json.loads(cli(f"reminders replay shop {again} --yes --json").stdout)["items"]
    duework_sandbox.advance(1)
    assert sorted(each.event["data"]["key"] for each in week.deliveries[5:]) == ["late", "wednesday"]
    assert "key_conflict" in cli(f"reminders replay shop {again.split()[0]} {TUESDAY} --yes", 1).stderr
    story = cli(f"why {made['replay_key']}").stdout
    assert f"the id {made['id']}: see `duework why late`" in story and "created as order.shipped" in story
    rows = csv.DictReader(io.StringIO(cli("destinations history shop --csv").stdout))
    assert [row["replay_of"] for row in rows if row["event_id"] == made["id"]] == ["late", ""]


@pytest.mark.usefixtures("week")
def test_erase_counts_and_asks_first_and_shows_its_progress(cli, duework_sandbox, monkeypatch):
    cli("rules put r --to shop --cron @yearly")
    assert cli("destinations erase shop --dry-run").stdout.startswith("Would erase 5 reminders, 1 rule of shop.")
    assert "Erase 5 reminders, 1 rule of shop? It cannot be undone." in cli("destinations erase shop", 2).stderr
    assert duework_sandbox.client.get_reminder("late").payload
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    done = cli("destinations erase shop --yes")
    assert "Erasing: 1 page, 6 records" in done.stderr and "Not reached: The destination itself" in done.stdout
    assert duework_sandbox.client.get_reminder("late").payload is None


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        ("destinations history nowhere --csv", 3, "no destination nowhere"),
        ("destinations history sms --csv --json", 2, "not both"),
        ("destinations history sms --timezone Berlin", 2, "Europe/Berlin"),
        ("destinations history sms --since now --until '1h ago'", 2, "must be later"),
        ("destinations erase nowhere --yes", 3, "no destination nowhere"),
        ("reminders replay sms --since '1h ago'", 2, "name a webhook"),
        ("reminders create k --to sms --in 1m --event-type timer.due", 2, "event_type: must not start"),
    ],
)
def test_mistake_is_named(cli, line, code, words):
    cli("destinations put sms --channel sms")
    assert words in cli(line, code).stderr.splitlines()[-1]


def test_event_type_is_an_option_and_a_column(cli, duework_sandbox, tmp_path):
    receiver, file = duework_sandbox.webhook("shop"), tmp_path / "events.csv"
    cli("reminders create k --to shop --in 1s --event-type a")
    cli("timers put t --to shop --in 2s --event-type b")
    file.write_text("key,delay_seconds,Event Type\nown,3,c\nplain,4,\n")
    cli(f"import {file} --to shop --event-type d")
    file.write_text("name,delay_seconds,event_type\nu,5,e\n")
    cli(f"import {file} --to shop --as timers")
    cli("rules put r --to shop --cron '1 * * * *' --event-type f")
    duework_sandbox.advance(60)
    assert [event["type"] for event in receiver.events] == list("abcdef")
    assert cli("rules put r --to shop --cron '1 * * * *'").stderr == "Changed event_type from f to nothing.\n"
