"""A hint is offered only if following it means the same."""

import re
from datetime import UTC, datetime, timedelta
from itertools import takewhile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from duework_core.domain.recurrence import Recurrence
from duework_core.domain.times import zone, zone_names
from duework_core.models.rules import Schedule

FIRST = datetime(2026, 12, 1, tzinfo=UTC)
DAYS = [FIRST + timedelta(days=n) for n in range(75)]


def hint_for(text):
    with pytest.raises(ValidationError) as refusal:
        Schedule(cron=text)
    found = re.search(r"Did you mean '(.*)'\?", refusal.value.errors()[0]["msg"])
    return found and found[1]


def meaning(*pairs):
    return st.sampled_from(pairs)


ANY_DAY = ("*", lambda day: True)
SECONDS = meaning(("0", {0}), ("0", {0}), ("30", {30}), ("*/30", {0, 30}))
YEARS = meaning(("*", {2026, 2027}), ("*", {2026, 2027}), ("2027", {2027}), ("2026-2026", {2026}))
MONTH_DAYS = meaning(
    ANY_DAY, ("1,15", lambda day: day.day in (1, 15)), ("L", lambda day: (day + timedelta(1)).day == 1)
)
# As EventBridge and Quartz count: Sunday is 1.
SUNDAY_ONE = meaning(
    *(("1", {1}), ("7", {7}), ("2-6", {2, 3, 4, 5, 6}), ("1,7", {1, 7}), ("MON-FRI", {2, 3, 4, 5, 6})),
    *(("*/2", {1, 3, 5, 7}), ("2/2", {2, 4, 6}), ("MON/2", {2, 4, 6}), ("6-2", {6, 7, 1, 2}), ("L", {7})),
).map(lambda each: (each[0], lambda day: day.isoweekday() % 7 + 1 in each[1])) | meaning(
    ("3#2", lambda day: day.weekday() == 1 and 7 < day.day <= 14),
    ("6L", lambda day: day.weekday() == 4 and (day + timedelta(7)).day <= 7),
)
SUNDAY_ZERO = meaning(ANY_DAY, ("1", lambda day: day.weekday() == 0), ("sat,sun", lambda day: day.weekday() > 4))


@st.composite
def foreign(draw):
    """An expression, and the instants that its own dialect means by it."""
    dialect = draw(st.sampled_from(["eventbridge", "wrapped", "quartz", "quartz with a year", "seconds first"]))
    second, year = draw(SECONDS), draw(YEARS)
    unset = ("?", ANY_DAY[1])
    day, weekday = draw(st.tuples(MONTH_DAYS, st.just(unset)) | st.tuples(st.just(unset), SUNDAY_ONE))
    if dialect == "seconds first":
        day, weekday = draw(MONTH_DAYS), draw(SUNDAY_ZERO)
    has_second, has_year = dialect not in ("eventbridge", "wrapped"), dialect not in ("quartz", "seconds first")
    text = " ".join([second[0]] * has_second + ["15", "9", day[0], "*", weekday[0]] + [year[0]] * has_year)
    days = [each for each in DAYS if day[1](each) and weekday[1](each) and (not has_year or each.year in year[1])]
    timezone = draw(st.sampled_from([None, "America/New_York"]))
    local = zone(timezone or "UTC")
    times = [
        each.replace(hour=9, minute=15, second=s, tzinfo=local)
        for each in days
        for s in sorted(second[1] if has_second else {0})
    ]
    return (f"CRON_TZ={timezone} " if timezone else "") + (f"cron({text})" if dialect == "wrapped" else text), times


@settings(max_examples=400)
@given(foreign())
def test_hint_fires_when_the_refused_expression_would_have(case):
    text, times = case
    if hint := hint_for(text):
        found = Recurrence.of(Schedule(cron=hint).stored()).after(FIRST)
        assert list(takewhile(lambda each: each < DAYS[-1] + timedelta(1), found)) == times


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("TZ=Europe/Berlin cron(0 9 ? * 2-6 *)", "CRON_TZ=Europe/Berlin 0 9 * * 1-5"),
        ("0 0 9 ? * 6L", "0 9 * * 5L"),
        ("cron(0 9 * * ? 2027)", None),
        ("30 0 9 * * ?", None),
        ("at(2027-01-01T09:00:00)", None),
        ("0 9 * * * *", None),
        ("0 9 ? * 2", None),
        ("0 0 31 2 *", None),
    ],
)
def test_known_hints(text, hint):
    assert hint_for(text) == hint


@given(
    st.sampled_from(["GMT", "UTC", "gmt ", ""]),
    st.integers(-12, 14).filter(bool),
    st.sampled_from(["{:+d}", "{:+03d}:00"]),
)
def test_offset_is_read_or_hinted_as_people_mean_it(prefix, hours, form):
    try:
        name = zone(prefix + form.format(hours)).key
    except ValueError as error:
        [name] = re.findall(r"'(Etc/.*?)'", str(error))
    assert FIRST.astimezone(zone(name)).utcoffset() == timedelta(hours=hours)


def test_every_zone_is_known_in_any_case_and_by_its_windows_name():
    assert all(zone(name.lower()).key == name for name in zone_names())
    assert zone("W. Europe Standard Time").key == zone(" europe/berlin").key == "Europe/Berlin"


@pytest.mark.parametrize("name", ["CEST", "America/Santa_Fe", "Pacific", "GMT+5:30"])
def test_near_miss_of_a_zone_gets_no_hint(name):
    with pytest.raises(ValueError, match="use an IANA name"):
        zone(name)
