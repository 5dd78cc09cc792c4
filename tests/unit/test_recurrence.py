from datetime import datetime, timedelta
from functools import cache
from itertools import islice, pairwise, takewhile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from duework_core.domain.recurrence import Recurrence
from duework_core.domain.rules import plan
from duework_core.domain.times import stamp, zone

MINUTE = timedelta(minutes=1)
at = datetime.fromisoformat


@pytest.mark.parametrize(
    ("timezone", "cron", "since", "expected"),
    [
        ("America/Chicago", "0 0 * * 1-5", "2021-03-12T06:00:01Z", ["2021-03-15T05:00:00Z", "2021-03-16T05:00:00Z"]),
        ("Europe/Berlin", "0 2 * * *", "2023-10-28T12:00:00Z", ["2023-10-29T00:00:00Z", "2023-10-30T01:00:00Z"]),
        ("America/Los_Angeles", "0 * * * *", "2026-11-01T08:00:00Z", ["2026-11-01T09:00:00Z", "2026-11-01T10:00:00Z"]),
        ("America/Toronto", "30 1 * * *", "2026-11-01T06:10:00Z", ["2026-11-02T06:30:00Z", "2026-11-03T06:30:00Z"]),
        ("Europe/Amsterdam", "30 2 * * *", "2023-03-25T01:30:00Z", ["2023-03-26T01:00:00Z", "2023-03-27T00:30:00Z"]),
        ("Australia/Lord_Howe", "0 */2 * * *", "2026-04-04T13:00:00Z", ["2026-04-04T15:30:00Z"]),
        ("UTC", "0 9 * feb fri#2", "2026-01-01T00:00:00Z", ["2026-02-13T09:00:00Z", "2027-02-12T09:00:00Z"]),
        ("UTC", "0 0 L 2 *", "2027-01-01T00:00:00Z", ["2027-02-28T00:00:00Z", "2028-02-29T00:00:00Z"]),
        ("UTC", "0 0 13 * 5", "2026-10-10T00:00:00Z", ["2026-10-13T00:00:00Z", "2026-10-16T00:00:00Z"]),
        ("Asia/Kolkata", " @Weekly ", "2026-10-20T00:00:00Z", ["2026-10-24T18:30:00Z"]),
    ],
)
def test_known_schedules(timezone, cron, since, expected):
    found = Recurrence.of({"cron": cron, "timezone": timezone}).after(at(since))
    assert [stamp(each) for each in islice(found, len(expected))] == expected


# Days on which the clock changes: gaps, repeats, at midnight, by half an hour, in the south, by two hours.
CHANGES = [
    ("Europe/Berlin", "2026-03-29"),
    ("Europe/Berlin", "2026-10-25"),
    ("Europe/Dublin", "2026-10-25"),
    ("America/New_York", "2026-03-08"),
    ("America/St_Johns", "2025-11-02"),
    ("America/Havana", "2025-11-02"),
    ("America/Santiago", "2026-04-05"),
    ("America/Santiago", "2026-09-06"),
    ("Africa/Cairo", "2025-04-25"),
    ("Australia/Lord_Howe", "2026-04-05"),
    ("Australia/Lord_Howe", "2026-10-04"),
    ("Pacific/Chatham", "2026-04-05"),
    ("Pacific/Chatham", "2026-09-27"),
    ("Antarctica/Troll", "2026-03-29"),
    ("Antarctica/Troll", "2026-10-25"),
]


def field(size, interesting):
    """A cron field, and the values that it stands for."""
    stars = st.sampled_from([1, 2, 5, 7, 15]).map(lambda n: (f"*/{n}" if n > 1 else "*", set(range(0, size, n))))
    lists = st.sets(st.sampled_from(interesting), min_size=1, max_size=3)
    return stars | lists.map(lambda values: (",".join(map(str, sorted(values))), values))


@cache
def minutes_between(start, end):
    return [start + n * MINUTE for n in range((end - start) // MINUTE + 1)]


@cache
def wall(instant, timezone):
    return instant.astimezone(zone(timezone)).replace(tzinfo=None, fold=0)


def oracle(timezone, minutes, hours, days, on_gap, start, end):
    """Wakes each minute and looks at the wall clock, as a cron daemon does."""

    def matches(time):
        return time.minute in minutes[1] and time.hour in hours[1] and time.isoweekday() % 7 in days[1]

    fixed = "*" not in minutes[0] + hours[0]
    latest, shifts = wall(start, timezone), 0
    for earlier, instant in pairwise(minutes_between(start, end)):
        now = wall(instant, timezone)
        shifts += now - wall(earlier, timezone) != MINUTE
        skipped = [latest + n * MINUTE for n in range(1, (now - latest) // MINUTE)] if on_gap == "run" else []
        if (now > latest and any(map(matches, [*skipped, now]))) if fixed else matches(now):
            yield instant
        latest = max(latest, now)
    assert shifts == 1


@settings(max_examples=300)
@given(
    change=st.sampled_from(CHANGES),
    minutes=field(60, [0, 1, 15, 30, 44, 45, 59]),
    hours=field(24, [0, 1, 2, 3, 23]),
    days=st.just(("*", set(range(7)))) | field(7, [0, 5, 6]),
    on_gap=st.sampled_from(["run", "skip"]),
    offset_seconds=st.integers(-3 * 3600, 4 * 3600) | st.sampled_from(range(-7200, 14400, 900)),
)
def test_agrees_with_a_minute_by_minute_oracle(change, minutes, hours, days, on_gap, offset_seconds):
    timezone, day = change
    midnight = at(day + "T00:00Z") - at(day + "T00:00Z").astimezone(zone(timezone)).utcoffset()
    since, end = midnight + timedelta(seconds=offset_seconds), midnight + timedelta(hours=28)
    expected = oracle(timezone, minutes, hours, days, on_gap, midnight - timedelta(hours=5), end)
    schedule = {"cron": f"{minutes[0]} {hours[0]} * * {days[0]}", "timezone": timezone, "on_gap": on_gap}
    found = list(takewhile(lambda each: each <= end, Recurrence.of(schedule).after(since)))
    assert found == [each for each in expected if each > since]
    assert all(earlier < later for earlier, later in pairwise([since, *found]))


def test_interval_is_elapsed_time_from_starts_at():
    schedule = {"every_seconds": 86400, "starts_at": "2026-10-24T07:00:00Z", "timezone": "Europe/Berlin"}
    recurrence = Recurrence.of(schedule)
    assert recurrence.first_after(at("2020-01-01T00:00Z")) == at("2026-10-24T07:00Z")
    assert recurrence.first_after(at("2026-10-25T07:00Z")) == at("2026-10-26T07:00Z")
    assert recurrence.describe() == "Every day, from 2026-10-24T07:00:00Z"


@pytest.mark.parametrize(("catch_up", "sent"), [("all", 1000), ("latest", 1), ("skip", 0)])
def test_catch_up_makes_the_newest_and_counts_the_rest(catch_up, sent):
    recurrence = Recurrence.of({"every_seconds": 60, "starts_at": "2026-01-01T00:00:00Z"})
    next_at, now = recurrence.starts_at, at("2026-01-31T00:00Z")
    made, skipped = [], 0
    while next_at < now:
        step = plan(recurrence, next_at, catch_up, missed_before=now, until=now - MINUTE, limit=25)
        assert len(step.make) <= 25 and len(step.missed) <= 20_000
        made, skipped, next_at = made + step.make, skipped + len(step.missed), step.next_at
    assert (made, skipped) == ([now - n * MINUTE for n in range(sent, 0, -1)], 30 * 1440 - sent)
