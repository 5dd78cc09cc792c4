"""Calendars, rrule and business days, each against an oracle that wakes every minute and looks at the wall clock."""

from bisect import bisect_left
from calendar import monthrange
from datetime import date, datetime, timedelta
from functools import cache
from itertools import islice, takewhile

import pytest
from cronsim import CronSim
from dateutil.rrule import rrule
from hypothesis import given, settings
from hypothesis import strategies as st

from duework_core.domain.business_days import MAX_DROPPED_DAYS, MAX_MOVE_DAYS, CalendarVersion
from duework_core.domain.calendars import Calendar
from duework_core.domain.deadlines import RunningTime
from duework_core.domain.recurrence import Recurrence
from duework_core.domain.times import stamp, zone
from tests.unit.test_recurrence import CHANGES, wall

MINUTE, DAY = timedelta(minutes=1), timedelta(days=1)
NAMES = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
OFFICE = {
    "timezone": "Europe/Berlin",
    "holidays": "DE-BY",
    "hours": [{"days": "mon-fri", "from": "09:00", "to": "17:00"}],
}
at = datetime.fromisoformat


@cache
def minutes_around(day, days):
    first = at(f"{day}T00:00Z") - days * DAY
    return [first + n * MINUTE for n in range(2 * days * 1440)]


def is_open(time, shifts, closed):
    minute, today = time.hour * 60 + time.minute, time.date()
    for day, late in ((today, 0), (today - DAY, 1440)):
        for days, opens, closes in shifts:
            if (
                opens <= minute + late < closes + 1440 * (closes < opens)
                and day.weekday() in days
                and day not in closed
            ):
                return True
    return False


TIMES = st.sampled_from([0, 30, 60, 90, 120, 150, 165, 180, 225, 540, 1020, 1380, 1410])
SHIFT = st.tuples(st.sets(st.integers(0, 6), min_size=3), TIMES, TIMES | st.just(1440)).filter(lambda s: s[1] != s[2])


@settings(max_examples=120)
@given(change=st.sampled_from(CHANGES), shifts=st.lists(SHIFT, min_size=1, max_size=3), data=st.data())
def test_open_time_agrees_with_the_oracle(change, shifts, data):
    timezone, day = change
    closed = {date.fromisoformat(day) + n * DAY for n in data.draw(st.sets(st.integers(-1, 1), max_size=1))}
    hours = [
        {"days": ",".join(NAMES[n] for n in days), "from": f"{a // 60}:{a % 60:02}", "to": f"{b // 60}:{b % 60:02}"}
        for days, a, b in shifts
    ]
    calendar = Calendar.of({"timezone": timezone, "hours": hours, "closed": list(map(str, closed))})
    every = minutes_around(day, 2)
    open_minutes = [each for each in every if is_open(wall(each, timezone), shifts, closed)]
    for start in every[1440 + data.draw(st.integers(0, 96)) : -1440 : 97]:
        split = bisect_left(open_minutes, start)
        earlier, later = open_minutes[:split], open_minutes[split:]
        for count in (1, 30, 240):
            if len(later) >= count:
                assert calendar.next_open(start) == later[0]
                assert RunningTime(calendar).add(start, 60 * count) == later[count - 1] + MINUTE
            if len(earlier) >= count:
                assert RunningTime(calendar).add(start, -60 * count) == earlier[-count]


@pytest.mark.parametrize(
    ("start", "hours", "end"),
    [
        ("2026-10-23T15:00+02:00", 4, "2026-10-26T11:00+01:00"),
        ("2026-10-23T13:00+02:00", 4, "2026-10-23T17:00+02:00"),
        ("2026-10-26T11:00+01:00", -2, "2026-10-26T09:00+01:00"),
        ("2026-10-26T11:00+01:00", -3, "2026-10-23T16:00+02:00"),
        ("2027-01-05T16:00+01:00", 2, "2027-01-07T10:00+01:00"),  # Epiphany, in Bavaria
        ("2026-10-24T12:00+02:00", 0, "2026-10-24T12:00+02:00"),
    ],
)
def test_known_business_times(start, hours, end):
    assert RunningTime(Calendar.of(OFFICE)).add(at(start), hours * 3600) == at(end)


def first(schedule, since, count, *forms):
    return [stamp(each) for each in islice(Recurrence.of(schedule, forms).after(at(since)), count)]


@pytest.mark.parametrize(
    ("rule", "starts_at", "expected"),
    [
        ("FREQ=WEEKLY;INTERVAL=2;BYDAY=TU", "2026-10-13T09:00+02:00", "2026-10-13T07 2026-10-27T08 2026-11-10T08"),
        ("rrule:freq=monthly;", "2027-01-31T09:00+01:00", "2027-01-31T08 2027-03-31T07 2027-05-31T07"),
        ("FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1", "2027-01-01T09:00+01:00", "2027-01-29 2027-02-26 2027-03-31"),
        ("FREQ=YEARLY", "2024-02-29T09:00+01:00", "2028-02-29 2032-02-29 2036-02-29"),
        ("FREQ=YEARLY;BYWEEKNO=1", "2026-01-05T09:00+01:00", "2027-01-04 2028-01-03 2029-01-01"),
        ("FREQ=DAILY;COUNT=2", "2027-03-27T02:30+01:00", "2027-03-27T01:30 2027-03-28T01:30"),
        ("FREQ=DAILY;UNTIL=20261025", "2026-10-24T02:30+02:00", "2026-10-24T00:30 2026-10-25T00:30"),
        ("FREQ=DAILY;UNTIL=20261025T002959Z", "2026-10-24T02:30+02:00", "2026-10-24T00:30"),
        ("FREQ=WEEKLY;INTERVAL=2;BYDAY=TU,SU;WKST=SU", "2027-08-03T09:00+02:00", "2027-08-03 2027-08-15 2027-08-17"),
        ("FREQ=DAILY;INTERVAL=3", "1996-01-01T09:00+01:00", "2026-10-02T07 2026-10-05T07 2026-10-08T07"),
    ],
)
def test_known_rrules(rule, starts_at, expected):
    found = first({"rrule": rule, "starts_at": starts_at, "timezone": "Europe/Berlin"}, "2026-10-01T00:00Z", 3)
    assert [each[: len(expected.split()[0])] for each in found] == expected.split()


def matches(day, start, freq, interval, days):
    monday, first_monday = day - day.weekday() * DAY, start - start.weekday() * DAY
    periods = {
        "DAILY": (day - start).days,
        "WEEKLY": (monday - first_monday).days // 7,
        "MONTHLY": (day.year - start.year) * 12 + day.month - start.month,
        "YEARLY": day.year - start.year,
    }
    implied = {"WEEKLY": day.weekday() == start.weekday(), "MONTHLY": day.day == start.day}
    implied |= {"DAILY": True, "YEARLY": (day.month, day.day) == (start.month, start.day)}
    return periods[freq] % interval == 0 and (day.weekday() in days if days else implied[freq])


@settings(max_examples=120)
@given(
    change=st.sampled_from(CHANGES),
    freq=st.sampled_from(["DAILY", "WEEKLY", "MONTHLY", "YEARLY"]),
    interval=st.sampled_from([1, 1, 2, 3]),
    days=st.just(set()) | st.sets(st.integers(0, 6), min_size=3),
    hours=st.sets(st.sampled_from([0, 1, 2, 3, 23]), min_size=1),
    minutes=st.sets(st.sampled_from([0, 15, 30, 50]), min_size=1),
    age_days=st.sampled_from([0, 1, 7, 14, 61, 365, 730, 10_957]),
    skipped=st.integers(0, 3000),
)
def test_rrule_agrees_with_the_oracle(change, freq, interval, days, hours, minutes, age_days, skipped):
    timezone, day = change
    start = (at(f"{day}T12:00") - age_days * DAY).replace(tzinfo=zone(timezone))

    def is_wanted(time):
        is_time = time.hour in hours and time.minute in minutes and time >= start.replace(tzinfo=None)
        return is_time and matches(time.date(), start.date(), freq, interval, days)

    every, expected = minutes_around(day, 2), set()
    latest = wall(every[0], timezone) - MINUTE
    for instant in every:
        now = wall(instant, timezone)
        # Each time in a gap fires as if the clock had not yet moved. A time that comes twice fires once.
        passed = [latest + n * MINUTE for n in range(1, (now - latest) // MINUTE)]
        expected |= {instant + n * MINUTE for n, time in enumerate(passed) if is_wanted(time)}
        expected |= {instant} if now > latest and is_wanted(now) else set()
        latest = max(latest, now)
    parts = {"BYHOUR": hours, "BYMINUTE": minutes, "BYDAY": [NAMES[n][:2] for n in days]}
    rule = f"FREQ={freq};INTERVAL={interval};" + ";".join(f"{k}={','.join(map(str, v))}" for k, v in parts.items() if v)
    recurrence = Recurrence.of({"rrule": rule, "starts_at": stamp(start), "timezone": timezone})
    found = takewhile(lambda each: each <= every[-1], recurrence.after(every[skipped]))
    assert list(found) == sorted(each for each in expected if each > every[skipped])


@pytest.mark.parametrize(
    ("cron", "on_closed", "expected"),
    [
        ("0 9 L * *", "previous", ["2026-10-30T08", "2026-11-30T08", "2026-12-31T08", "2027-01-29T08"]),
        ("0 9 1 * *", "next", ["2026-11-02T08", "2026-12-01T08", "2027-01-04T08", "2027-02-01T08"]),
        ("0 9 1 * *", "skip", ["2026-12-01T08", "2027-02-01T08", "2027-03-01T08", "2027-04-01T07"]),
        ("0 9 * * *", "next", ["2026-10-23T07", "2026-10-26T08", "2026-10-27T08", "2026-10-28T08"]),
        ("* * * * sun", "skip", []),
    ],
)
def test_known_business_days(cron, on_closed, expected):
    schedule = {"cron": cron, "timezone": "Europe/Berlin", "calendar": "office", "on_closed": on_closed}
    assert [
        each[:13] for each in first(schedule, "2026-10-23T00:00Z", 4, CalendarVersion(Calendar.of(OFFICE)))
    ] == expected


DATES = st.sets(st.integers(1, 28).map(lambda n: f"2027-02-{n:02}"), max_size=12).map(sorted)


@settings(max_examples=60)
@given(
    days=st.sets(st.integers(1, 28), min_size=1, max_size=4),
    on_closed=st.sampled_from(["skip", "next", "previous"]),
    closures=st.lists(DATES, min_size=1, max_size=3),
    edit_hours=st.lists(st.integers(0, 28 * 24), min_size=2, max_size=2).map(sorted),
)
def test_rule_that_wakes_only_when_told_fires_what_the_history_says(days, on_closed, closures, edit_hours):
    """At each look it knows only the edits so far. Afterwards, the whole history must give the same times."""
    start, end = at("2027-01-31T00:00Z"), at("2027-03-05T00:00Z")
    schedule = {"cron": f"30 9 {','.join(map(str, days))} 2 *", "calendar": "c", "on_closed": on_closed}
    edits = [start + timedelta(hours=hours) for hours in edit_hours][: len(closures) - 1]
    calendars = [Calendar.of({"timezone": "UTC", "closed": closed}) for closed in closures]

    def known_at(now):
        past = [
            CalendarVersion(calendar, until) for calendar, until in zip(calendars, edits, strict=False) if until < now
        ]
        return Recurrence.of(schedule, [*past, CalendarVersion(calendars[len(past)])])

    fired, look = [], known_at(start).next_wake_at(start)
    while look < end:
        fired += [look] * (known_at(look).first_after(look - MINUTE) == look)
        look = known_at(look).next_wake_at(look)
    assert fired == list(takewhile(lambda each: each < end, known_at(end).after(start)))
    assert len(fired) <= len(days)
    if not edits and on_closed == "skip":
        assert {each.day for each in fired} == {n for n in days if f"2027-02-{n:02}" not in closures[0]}


def test_last_working_day_is_right_in_every_month_for_years():
    calendar = Calendar.of(OFFICE)
    schedule = {"cron": "0 9 L * *", "timezone": "Europe/Berlin", "calendar": "c", "on_closed": "previous"}
    for each in islice(Recurrence.of(schedule, [CalendarVersion(calendar)]).after(at("2026-01-01T00:00Z")), 60):
        month = [each.date().replace(day=n + 1) for n in range(monthrange(each.year, each.month)[1])]
        assert each.date() == max(filter(calendar.opens_on, month))


def limit_calls(monkeypatch, owner, name, limit):
    """Fail the test as soon as the method is called more than `limit` times."""
    method, calls = getattr(owner, name), iter(range(limit))

    def counted(*args):
        assert next(calls, None) is not None, f"{name} was called more than {limit} times"
        return method(*args)

    monkeypatch.setattr(owner, name, counted)


EACH_QUARTER_HOUR = f"BYHOUR={','.join(map(str, range(24)))};BYMINUTE=0,15,30,45"


@pytest.mark.parametrize(
    "rule",
    [
        "FREQ=DAILY;BYDAY=SA;BYHOUR=9,15;COUNT=10000",
        f"FREQ=MONTHLY;BYDAY=SA,SU;{EACH_QUARTER_HOUR}",
        "FREQ=YEARLY;BYDAY=SA,SU;BYHOUR=9,15",
        "FREQ=YEARLY;BYDAY=SA;BYHOUR=9,15;BYSETPOS=1,2,-2,-1;COUNT=10000",
    ],
)
def test_rrule_that_falls_only_on_closed_days_is_walked_once(monkeypatch, rule):
    limit_calls(monkeypatch, rrule, "__iter__", 1)
    schedule = {"rrule": rule, "starts_at": "1996-01-01T09:00:00Z", "calendar": "office"}
    assert first(schedule, "2026-10-23T00:00Z", 1, CalendarVersion(Calendar.of(OFFICE))) == []


def test_search_ends_though_a_replaced_form_of_the_calendar_was_open(monkeypatch):
    limit_calls(monkeypatch, CronSim, "__next__", 1440 + 2 * MAX_DROPPED_DAYS)
    always_open = CalendarVersion(Calendar.of({"timezone": "UTC"}), until=at("2026-10-25T00:01Z"))
    schedule = {"cron": "* * * * sun", "calendar": "office"}
    found = first(schedule, "2026-10-23T00:00Z", 3, always_open, CalendarVersion(Calendar.of(OFFICE)))
    assert found == ["2026-10-25T00:00:00Z", "2026-10-25T00:01:00Z"]


@pytest.mark.parametrize("on_closed", ["skip", "next", "previous"])
def test_calendar_is_asked_about_each_day_and_not_each_occurrence(monkeypatch, on_closed):
    limit_calls(monkeypatch, Calendar, "opens_on", 2 * MAX_MOVE_DAYS)
    schedule = {"cron": "* * * * *", "calendar": "office", "on_closed": on_closed}
    assert (
        first(schedule, "2026-10-23T00:00Z", 1440, CalendarVersion(Calendar.of(OFFICE)))[-1] == "2026-10-26T00:00:00Z"
    )
