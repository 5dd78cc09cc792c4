import json

import pytest

from duework.cli.import_file import MAX_LINE_CHARACTERS
from duework_core.channels.sms import in_e164

CLEAN = "key,destination,due_at,text,payload.dock\na,shop,2026-10-26T16:00:00Z,Grüße,7\nb,shop,2026-10-27T08:30:00Z,,\n"
MESSAGE = {"text": "Grüße"}
EXPECTED = [
    {"key": "a", "destination": "shop", "due_at": "2026-10-26T16:00:00Z", "message": MESSAGE, "payload": {"dock": "7"}},
    {"key": "b", "destination": "shop", "due_at": "2026-10-27T08:30:00Z"},
]
EXPECTED = [row | {"timezone": "Europe/Berlin"} for row in EXPECTED]
HEADER = "key,destination,due_at\n"


@pytest.fixture
def run(cli, duework_sandbox, tmp_path):
    duework_sandbox.client.put_destination("shop", channel="eventbridge")

    def run(text, options="", code=0):
        (tmp_path / "file").write_bytes(text if isinstance(text, bytes) else text.encode())
        return cli(f"import {tmp_path / 'file'} --timezone Europe/Berlin {options}", code)

    return run


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace(",", ";").replace("\n", "\r\n"),
        CLEAN.replace(",", "\t").replace("\n", "\r"),
        "sep=,\n" + CLEAN.rstrip(),
        "Pick-ups, October\n,,,\n\n" + CLEAN.replace("\n", ",\n\n,,,,\n"),
        CLEAN.replace("key,destination,due_at,text", " Key , Destination ,Due At,Message"),
        CLEAN.replace("due_at", "dueAt").replace(",,\n", "\n") * 2,
        CLEAN.replace("2026-10-26T16:00:00Z", "2026-10-26 17:00").replace("2026-10-27T08:30:00Z", "10/27/2026 9:30 AM"),
        "\ufeff\n" + "\r\n\r\n".join(map(json.dumps, EXPECTED)),
    ],
)
def test_file_as_people_save_it_gives_the_same_reminders(run, text):
    assert json.loads(run(text, "--dry-run --json").stdout) == EXPECTED


def test_import_is_safe_to_run_again_and_reports_a_taken_key(run, duework_sandbox):
    assert run(CLEAN).stdout == "2 created, 0 already there, 0 refused\n"
    assert run(CLEAN.replace(",", ";")).stdout == "0 created, 2 already there, 0 refused\n"
    result = run(CLEAN.replace("08:30", "09:30"), code=1)
    assert result.stderr.startswith("Line 3: A different reminder has this key")
    assert duework_sandbox.client.get_reminder("a").payload == {"dock": "7"}


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("x,shop,03/04/2027 09:00", "Line 3: due_at: '03/04/2027 09:00' could be 4 March or 3 April"),
        ("x,shop,2027-03-28 02:30", "Line 3: due_at: '2027-03-28 02:30' does not exist"),
        ("x,shop,2026-10-25 02:30", "Line 3: due_at: '2026-10-25 02:30' happens twice"),
        ("x,nowhere,2027-01-01 09:00", "Line 3: destination"),
        ("good,shop,2027-01-02 09:00", "Line 3: key: line 2 has the same key"),
        ("x,shop,2027-01-01 09:00,extra", "Line 3: a cell has no heading"),
        ("1.23457E+11,shop,2027-01-01 09:00", "Line 3: key: a spreadsheet has rounded it"),
        ('x,"shop,2027-01-01 09:00\ny,shop,2027-01-01 09:00', "Line 3: unexpected end of data"),
        ("x,shop,", "Line 3: give either due_at or delay_seconds"),
        ("x" * (MAX_LINE_CHARACTERS + 1), "A line is over"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_row_is_named_and_nothing_is_created(run, duework_sandbox, row, cause):
    assert cause in run(f"{HEADER}good,shop,2027-01-01 09:00\n{row}\n", code=2).stderr
    assert list(duework_sandbox.client.list_reminders()) == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.encode("cp1252"), "CSV UTF-8"),
        (CLEAN.encode("utf-16"), "CSV UTF-8"),
        ("", "No header"),
        ("[]", "JSON array"),
        ("key,due_at,Due At\n", "Two columns"),
        ('{"key": "a"}\n{oops', "Line 2: the line is not JSON"),
        ('{"key": "a", "destination": "shop", "delay_seconds": 1, "payload": {"a": NaN}}', "Line 1"),
    ],
)
def test_bad_file_is_refused_with_its_cause(run, text, cause):
    assert cause in run(text, code=2).stderr


def test_bad_rows_are_in_the_json_too(run):
    problem = json.loads(run(f"{HEADER}x,nowhere,2027-01-01 09:00\n", "--json", code=2).stdout)
    assert problem["rows"] == [{"line": 2, "detail": "destination: there is no destination nowhere"}]


def test_options_settle_what_the_file_leaves_open(run):
    text = "Key,Due At,Notes,Time Zone\na,03/04/2027 09:00,call first,Asia/Tokyo\n"
    result = run(text, "--to shop --date-order day-first --ignore notes --dry-run --json")
    assert json.loads(result.stdout) == [
        {"key": "a", "destination": "shop", "due_at": "2027-04-03T00:00:00Z", "timezone": "Asia/Tokyo"}
    ]


def test_tomorrows_export_moves_the_appointments_that_changed(run, duework_sandbox):
    flags = "--as timers --to shop --step day-before=-1d --step late=15m:shop --text 'See you at {{at}}'"
    today = "Name;At;Subject\na;2026-11-03 09:00;x\nb;2026-11-03 10:00;y\nc;2026-11-03 11:00;z\n"
    assert run(today, flags).stdout == "3 created, 0 moved, 0 changed, 0 unchanged, 0 refused\n"
    tomorrow = (
        today.replace("Name;At", "key;due_at").replace("10:00", "16:00").replace(";z", ";w") + "d;2026-11-04 09:00"
    )
    assert run(tomorrow, flags).stdout == "1 created, 1 moved, 1 changed, 1 unchanged, 0 refused\n"
    duework_sandbox.advance(12 * 86400)
    texts = [each["detail"]["data"]["message"]["text"] for each in duework_sandbox.outbox]
    assert (len(texts), texts.count("See you at 2026-11-03 16:00 CET")) == (8, 2)


def test_deadlines_count_from_their_start_on_a_calendar(run, duework_sandbox):
    client, flags = duework_sandbox.client, "--as timers --to shop --calendar office"
    client.put_calendar("office", timezone="Europe/Berlin", hours=[{"days": "mon-fri", "from": "09:00", "to": "17:00"}])
    run("Name,Started At,delay_seconds\na,2026-10-23 14:00,14400\n", flags)
    assert client.get_timer("a").at.isoformat() == "2026-10-26T09:00:00+00:00"
    row = {"name": "a", "started_at": "2026-10-23 14:00", "delay_seconds": 14400}
    assert "1 paused" in run(json.dumps(row | {"pauses": [{"from": "2026-10-23 15:30"}]}), flags).stdout
    assert (client.get_timer("a").state, client.get_timer("a").remaining_seconds) == ("paused", 9000)
    run("name,delay_seconds\na,60\n", flags)
    assert (client.get_timer("a").state, client.get_timer("a").remaining_seconds) == ("paused", 60)


def test_pools_are_created_or_set_and_one_that_is_refused_spoils_no_other(run, duework_sandbox):
    assert run("Name;Capacity\na;2\nb;2\n", "--as pools").stdout == "2 created, 0 set, 0 refused\n"
    duework_sandbox.client.create_reservation("h", destination="shop", items=[{"pool": "a", "quantity": 2}])
    result = run("name,capacity\na,1\nb,5\nc,1\n", "--as pools", code=1)
    assert result.stdout == "1 created, 1 set, 1 refused\n" and result.stderr.startswith("Line 2: ")
    assert [pool.capacity for pool in duework_sandbox.client.list_pools()] == [2, 5, 1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,capacity\na,1\nb,many\n", "Line 3: capacity: 'many' is not a whole number"),
        ("name,capacity\na,1\nb,2\nTotal,3\n", "Line 4: 'Total' looks like a row of totals"),
        ("name,capacity\na,1\na,2\n", "line 2 has the same name for a different pool"),
        ("name,capacity,text\na,1,Hi\n", "Known: name, capacity. [invalid]"),
        ("slot,size\na,1\n", "No column gives name, and none gives capacity"),
    ],
)
def test_bad_file_of_pools_sets_none(run, duework_sandbox, text, cause):
    assert cause in run(text, "--as pools", code=2).stderr
    assert list(duework_sandbox.client.list_pools()) == []


def test_row_that_is_older_than_its_timer_is_refused_alone(run, duework_sandbox):
    duework_sandbox.client.cancel_timer("a", sequence=5)
    result = run("name,at,sequence\na,2026-11-03 09:00,4\nb,2026-11-03 09:00,4\n", "--as timers --to shop", code=1)
    assert result.stdout.startswith("1 created") and "Line 2: The timer is at sequence 5" in result.stderr


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--as timers --step a=1h:nowhere", "Line 2: step a: destination"),
        ("--as timers --step a", "write NAME=OFFSET"),
        ("--step a=1h", "Pass --as timers"),
    ],
)
def test_bad_step_is_named_before_anything_is_set(run, duework_sandbox, flags, cause):
    assert cause in run(CLEAN, flags, code=2).stderr
    assert list(duework_sandbox.client.list_timers()) == []


def test_create_that_meets_a_cancelled_reminder_says_so_loudly(run, cli, duework_sandbox):
    create = "reminders create a --to shop --at 2026-10-26T16:00:00Z"
    cli(create)
    cli("reminders cancel a")
    for said in (cli(create).stderr, run(f"{HEADER}a,shop,2026-10-26T16:00:00Z\n").stderr):
        assert "NOTHING WILL BE SENT" in said and "duework timers" in said


def test_refusal_lists_the_headings_and_the_missing_fields(run):
    text = "Bookings\nappointment_id,contact_email,Start Date,Start Time\n7,a@example.com,2026-11-03,9:00 AM\n"
    said = run(text, "--to shop", code=2).stderr
    assert "No column gives key, and none gives due_at or delay_seconds" in said and "--column 'FIELD=HEADING'" in said
    assert "'appointment_id', 'contact_email', 'Start Date', 'Start Time'" in said
    flags = "--column key=appointment_id --column recipient=contact_email --column 'due_at=Start Date+Start Time'"
    [row] = json.loads(run(text, f"--to shop {flags} --lead 1h30m --dry-run --json").stdout)
    assert (row["key"], row["due_at"], row["recipient"]) == ("7", "2026-11-03T06:30:00Z", "a@example.com")
    assert "no columns are headed 'When'" in run(text, "--column key=appointment_id --column due_at=When", 2).output


def test_heading_is_read_in_any_case_and_a_payloads_field_keeps_its_own(run):
    [row] = json.loads(
        run("KEY,DELAY_SECONDS,PAYLOAD.FEE,Payload.orderId\na,1,2,3\n", "--to shop --dry-run --json").stdout
    )
    assert row["payload"] == {"FEE": "2", "orderId": "3"}


def test_local_numbers_need_a_country(run, duework_sandbox):
    duework_sandbox.client.put_destination("sms", channel="sms")
    text, flags = "key,delay_seconds,recipient\na,0,07700 900123\nb,1,+1 (202) 555-0143\n", "--to sms --text Hi"
    assert "--country" in run(text, flags, code=2).output
    assert "two-letter" in run(text, f"{flags} --country UK", code=2).output
    run(text, f"{flags} --country gb")
    duework_sandbox.advance(5)
    assert [each["recipient"] for each in duework_sandbox.outbox] == ["+447700900123", "+12025550143"]


@pytest.mark.parametrize(
    ("text", "country", "number"),
    [
        *((text, "DE", "+4917612345678") for text in ("4917612345678", "17612345678", "17612345678.0", "017612345678")),
        ("17012345678", "DE", "+4917012345678"),
        ("436641234567", "DE", "+436641234567"),
        ("447700900123", "GB", "+447700900123"),
        ("2025550143", "US", "+12025550143"),
    ],
)
def test_number_that_a_spreadsheet_took_for_a_figure_is_the_same_number(text, country, number):
    assert in_e164(text, country) == number


def test_import_reads_times_and_numbers_as_the_api_does(run, duework_sandbox):
    row = '{"key": "a", "destination": "shop", "due_at": "2026-11-02T08:59:59.9991+01:00[Europe/Berlin]", '
    run(row + '"message": {"text": "{{payload.price}}"}, "payload": {"price": 19.90}}')
    duework_sandbox.advance(400 * 86400 // 10)
    [sent] = duework_sandbox.outbox
    assert (sent["detail"]["timestamp"], sent["detail"]["data"]["message"]["text"]) == ("2026-11-02T08:00:00Z", "19.90")
