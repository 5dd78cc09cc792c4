"""The CLI takes calendars, schedules and messages as people really have them. The clock stands on 24 October 2026."""

import json

import pytest

BERLIN = "TZID=W. Europe Standard Time"
# Outlook names its zones as Windows does, and defines them in the file.
OUTLOOK_ZONE = """BEGIN:VTIMEZONE
TZID:W. Europe Standard Time
BEGIN:STANDARD
DTSTART:16011028T030000
RRULE:FREQ=YEARLY;BYDAY=-1SU;BYMONTH=10
TZOFFSETFROM:+0200
TZOFFSETTO:+0100
END:STANDARD
BEGIN:DAYLIGHT
DTSTART:16010325T020000
RRULE:FREQ=YEARLY;BYDAY=-1SU;BYMONTH=3
TZOFFSETFROM:+0100
TZOFFSETTO:+0200
END:DAYLIGHT
END:VTIMEZONE
"""
EVE = "DTSTART;VALUE=DATE:20261224"
YEARLY = f"UID:y|{EVE}|DTEND;VALUE=DATE:20261225|RRULE:FREQ=YEARLY"


def ics(*events):
    """Return a calendar file. Each event is its lines, joined by |."""
    body = "".join(f"BEGIN:VEVENT|{event}|END:VEVENT|" for event in events)
    text = f"BEGIN:VCALENDAR|VERSION:2.0|{OUTLOOK_ZONE}{body}END:VCALENDAR|"
    return text.replace("|", "\n").replace("\n", "\r\n").encode()


@pytest.fixture
def put(cli, tmp_path):
    def put(data, flags="", code=0):
        (tmp_path / "a.ics").write_bytes(data)
        result = cli(f"calendars put c --timezone Europe/Berlin --closed-from {tmp_path}/a.ics --json {flags}", code)
        return json.loads(result.stdout).get("closed"), result.stderr

    return put


@pytest.mark.parametrize(
    ("rule", "change", "days"),
    [
        ("UNTIL=20261119T230000Z", None, [6, 13, 20]),
        ("UNTIL=20261119T225959Z", None, [6, 13]),
        ("COUNT=3|EXDATE:20261112T230000Z", None, [6, 20]),
        ("COUNT=3|EXDATE:20261113T000000Z", None, [6, 20]),
        ("COUNT=3", "RECURRENCE-ID:20261119T230000Z|DTSTART;VALUE=DATE:20261119", [6, 13, 19]),
        ("COUNT=3", "RECURRENCE-ID;VALUE=DATE:20261113|STATUS:CANCELLED", [6, 20]),
    ],
)
def test_all_day_series_follows_its_end_and_exceptions_however_they_are_written(put, rule, change, days):
    series = f"UID:a|DTSTART;VALUE=DATE:20261106|RRULE:FREQ=WEEKLY;{rule}"
    closed, _ = put(ics(series, f"UID:a|{change}") if change else ics(series))
    assert closed == [f"2026-11-{day:02}" for day in days]


def on_days(*marks):
    """Return a file with an event of its own title for each of these, from 1 October on."""
    return ics(*(f"DTSTART;VALUE=DATE:2026100{n}|SUMMARY:Day {n}|{mark}" for n, mark in enumerate(marks, 1)))


APPLE = "X-APPLE-SPECIAL-DAY"


@pytest.mark.parametrize(
    ("marks", "kind", "listed"),
    [
        ([f"{APPLE}:WORK-HOLIDAY", f"{APPLE}:ALTERNATE-WORKDAY", "CATEGORIES:節慶"], "WORK-HOLIDAY", "'節慶' (1)"),
        ([f"CATEGORIES:節慶|{APPLE}:WORK-HOLIDAY", "CATEGORIES:節慶"], f"{APPLE}:work-holiday", "'unmarked' (1)"),
        (["CATEGORIES:Férié,France", "CATEGORIES:Fête|CATEGORIES:France"], "férié", "'Fête' (1)"),
        (["DESCRIPTION:Feiertag", *(rf"DESCRIPTION:Gedenktag\n{n}" for n in "ab")], "Feiertag", "'Gedenktag' (2)"),
        (["CLASS:PUBLIC", "CATEGORIES:Birthday"], "unmarked", "'Birthday' (1)"),
    ],
)
def test_file_with_several_kinds_of_event_is_refused_until_one_is_chosen(put, marks, kind, listed):
    said = put(on_days(*marks), code=2)[1]
    assert "--kind" in said and listed in said
    assert listed in put(on_days(*marks), f"--kind {kind} --kind other", code=2)[1]
    assert put(on_days(*marks), f"--kind {kind}")[0] == ["2026-10-01"]


@pytest.mark.parametrize(
    "marks",
    [
        ["DESCRIPTION:Stocktaking", "DESCRIPTION:We move house", "CLASS:PUBLIC"],
        [f"CATEGORIES:Closed|X-ID:c847e7d3b16{n}|X-MOZ-GENERATION:{n}|X-ALT-DESC:<p>{'abc'[n]}</p>" for n in range(3)],
    ],
)
def test_companys_own_file_needs_no_kind(put, marks):
    assert len(put(on_days(*marks))[0]) == 3


def test_all_day_event_closes_its_days_however_it_is_written(put):
    two_days = [
        f"{EVE}|DTEND;VALUE=DATE:20261226",
        f"{EVE}|DURATION:P2D",
        "DTSTART:20261224|DTEND:20261226",
        f"DTSTART;{BERLIN}:20261224T000000|DTEND;{BERLIN}:20261226T000000",
        "DTSTART;TZID=Asia/Tokyo:20261224T000000|DURATION:PT48H",
        "DTSTART:20261223T230000Z|DTEND:20261225T230000Z",
        "DTSTART:20261224T000000|DTEND:20261225T235900",
        "DTSTART:20261224T050000Z|DTEND:20261226T050000Z|X-MICROSOFT-CDO-ALLDAYEVENT:TRUE",
    ]
    for data in (
        *map(ics, two_days),
        ics(f"UID:same|{EVE}", "UID:same|DTSTART;VALUE=DATE:20261225|DTEND;VALUE=DATE:20261225"),
        ics("UID:a|DTSTART;VALUE=DATE:20261201", f"UID:a|SEQUENCE:1|{two_days[0]}"),
        ics(EVE) + ics("DTSTART;VALUE=DATE:20261225"),
        b"\xef\xbb\xbf"
        + ics(f"SUMMARY:Büro|{two_days[0]}").replace(b"\xc3", b"\xc3\r\n ").replace(b"=DA", b"=\r\n\tDA"),
        ics(f"SUMMARY:Büro|{two_days[0]}").decode().replace("\r", "").encode("cp1252"),
    ):
        said = "Found 2 closed days from 2025-01-01 to 2029-12-31, and read no further.\n"
        assert put(data) == (["2026-12-24", "2026-12-25"], said), data


@pytest.mark.parametrize("form", [";VALUE=DATE:{}", f";{BERLIN}:{{}}T000000"], ids=["Google", "Outlook"])
def test_yearly_event_follows_its_exceptions(put, form):
    closed, said = put(
        ics(
            f"{YEARLY}|EXDATE{form.format(20271224)}",
            f"UID:y|RECURRENCE-ID{form.format(20281224)}|DTSTART;VALUE=DATE:20281222|DTEND;VALUE=DATE:20281223",
            f"UID:y|RECURRENCE-ID{form.format(20291224)}|DTSTART;VALUE=DATE:20291224|STATUS:CANCELLED|SUMMARY:Eve",
        ),
        "--closed-until 2030-12-24",
    )
    assert closed == ["2026-12-24", "2028-12-22", "2030-12-24"]
    assert said.startswith("Left out 'Eve' (2029-12-24): it is cancelled.")


def test_events_that_close_no_day_are_named_with_the_reason(put):
    reasons = {
        f"DTSTART;{BERLIN}:20261210T120000|DURATION:PT1H|RRULE:FREQ=DAILY;COUNT=3": "10 and 2 more): it does not last",
        "DTSTART:20261210T000000|SUMMARY:\x1b[2J[red]": r"'\x1b[2J[red]' (2026-12-10): it does not last all day",
        f"{EVE}|SUMMARY:Canceled: Outing": "Outing' (2026-12-24): it is cancelled",
        "DTSTART;VALUE=DATE:20200101": "(2020-01-01): it has no day from 2025-01-01 to 2029-12-31",
        "DTSTART;VALUE=DATE:20261324": "(no date): it cannot be read: its DTSTART is not valid",
        f"{EVE}|RRULE:FREQ=YEARLY|EXDATE:soon": "its EXDATE is not valid",
        f"{EVE}|RRULE:BYDAY=MO|SUMMARY:Rule": "'Rule' (2026-12-24): it cannot be read",
        f"{EVE}|RRULE:FREQ=SECONDLY": "more often than daily",
        "SUMMARY:Undated": "it has no DTSTART",
    }
    closed, said = put(ics(*reasons, "DTSTART;VALUE=DATE:20261231"))
    assert (closed, [each for each in reasons.values() if each not in said]) == (["2026-12-31"], [])


def test_options_add_to_a_files_days_and_take_them_back(put):
    flags = "--closed 2026-11-02 --closed 2026-12-27 --open 2026-12-25 --special-hours '2026-12-26 09:00-12:00'"
    closed, _ = put(ics("DTSTART;VALUE=DATE:20261220|DURATION:P8D"), f"{flags} --closed-since 2026-12-24")
    assert closed == ["2026-11-02", "2026-12-24", "2026-12-27"]


def test_too_many_days_are_refused_with_a_span_that_fits(put):
    data = ics(f"{EVE}|RRULE:FREQ=DAILY")
    assert (
        "a calendar holds 400. Read fewer with --closed-since, or with --closed-until 2028-01-27" in put(data, "", 2)[1]
    )
    assert len(put(data, "--closed-until 2028-01-27")[0]) == 400


def test_file_that_is_no_calendar_is_refused(put, cli):
    for data in (b"", b"Date,Name\n2026-12-24,Eve\n", b"PK\x03\x04\xff", b"BEGIN:VCARD\nEND:VCARD\n", ics(EVE)[:-15]):
        assert "is not a whole iCalendar file" in put(data, code=2)[1]
    cli("calendars get c", 3)


def test_calendar_takes_special_hours_categories_and_seconds_and_shows_the_past(cli):
    hours = "--hours 'mon-fri 09:00:00-17:00:00.000' --special-hours '2026-12-23 09:00:00-12:00'"
    flags = "--timezone Europe/Stockholm --holidays SE --holiday-category public --holiday-category de_facto"
    words = " ".join(cli(f"calendars put c {hours} {flags}").stdout.split())
    assert all(each in words for each in ("Friday 09:00-17:00", "2026-12-23 09:00-12:00", "2026-12-24 Christmas Eve"))
    days = json.loads(cli("calendars get c --since 2026-01-01 --until 2026-01-01 --json").stdout)["closed_days"]
    assert [each["date"] for each in days] == ["2026-01-01"]
    assert "write a date" in cli("calendars get c --since March", 2).stderr


def test_warnings_reach_the_user(cli):
    cli("destinations put shop --channel eventbridge")
    for command in ("preview", "put r --to shop"):
        assert "one gap is shorter" in cli(f"rules {command} --cron '*/45 * * * *'").stderr


def test_rrule_takes_several_lines(cli):
    start = "--starts-at 20261102T090000 --timezone America/New_York"
    for between in ("\n", "\\n", " "):
        rule = f"'RRULE:FREQ=DAILY;COUNT=4{between}EXDATE;TZID=America/New_York:20261103T090000'"
        found = json.loads(cli(f"rules preview --rrule {rule} {start} --json").stdout)["occurrences"]
        assert found == [f"2026-11-0{day}T14:00:00Z" for day in (2, 4, 5)]


def test_every_message_takes_a_locale_and_an_unsubscribe_url(cli):
    cli("destinations put shop --channel eventbridge")
    flags = "--text Hi --locale fr-FR --unsubscribe-url https://example.com/u --json"
    for command in (
        "reminders create k --to shop --at 20261103T090000Z",
        "timers put t --to shop --in 1h",
        "rules put r --to shop --cron @daily",
        "reservations create h --to shop",
        "reservations update h",
    ):
        message = json.loads(cli(f"{command} {flags}").stdout)["message"]
        assert (message["locale"], message["unsubscribe_url"]) == ("fr-FR", "https://example.com/u")
    assert "need --text" in cli("reservations update h --locale de", 2).stderr
