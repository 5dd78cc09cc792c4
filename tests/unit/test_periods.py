from datetime import datetime

import pytest

from duework.cli.periods import bound
from duework_core.domain.times import stamp, zone

NOW = datetime.fromisoformat("2026-10-26T23:30:00Z")  # It is already Tuesday in Berlin, whose Sunday had 25 hours.


def ends(text, timezone="Europe/Berlin"):
    return [stamp(bound(text, timezone and zone(timezone), lambda: NOW, is_end=is_end)) for is_end in (False, True)]


@pytest.mark.parametrize("text", ["sunday", " Sun", "last Sunday", "2026-10-25", "25.10.2026", "Sunday, 25 Oct 2026"])
def test_day_counts_whole_through_a_clock_change(text):
    assert ends(text) == ["2026-10-24T22:00:00Z", "2026-10-25T23:00:00Z"]


def test_day_whose_midnight_is_skipped_starts_when_the_clocks_change():
    assert ends("2026-09-06", "America/Santiago") == ["2026-09-06T04:00:00Z", "2026-09-07T03:00:00Z"]


@pytest.mark.parametrize(
    ("text", "timezone", "expected"),
    [
        ("today 0:15", "Europe/Berlin", "2026-10-26T23:15:00Z"),
        ("today 0:15", "UTC", "2026-10-26T00:15:00Z"),
        ("Yesterday at 9am", "Europe/Berlin", "2026-10-26T08:00:00Z"),
        ("last tue 17:00", "Europe/Berlin", "2026-10-20T15:00:00Z"),
        ("2026-10-20 17:00+02:00", None, "2026-10-20T15:00:00Z"),
        ("1h30m ago", None, "2026-10-26T22:00:00Z"),
        ("9999999999 days ago", None, "1970-01-01T00:00:00Z"),
        ("now", None, "2026-10-26T23:30:00Z"),
    ],
)
def test_time_is_the_same_at_either_end(text, timezone, expected):
    assert ends(text, timezone) == [expected, expected]


@pytest.mark.parametrize(
    ("text", "timezone", "cause"),
    [
        ("tuesday", "Europe/Berlin", "could be today or a week ago"),
        ("sunday 2:30", "Europe/Berlin", "happens twice"),
        ("monday", None, "--timezone"),
        ("2026-10-20", None, "--timezone"),
        ("friday 14", "UTC", "no time of day"),
        ("2026-10-20 14", "UTC", "no clear time of day"),
        ("03/04/2026", "UTC", "could be 4 March or 3 April"),
        ("October 2026", "UTC", "not a whole date"),
        ("last week", "UTC", "not a time or a day"),
        ("", "UTC", "not a time or a day"),
        ("a month ago", "UTC", "not a span"),
    ],
)
def test_what_could_mean_two_things_or_nothing_is_refused(text, timezone, cause):
    with pytest.raises(ValueError, match=cause):
        ends(text, timezone)
