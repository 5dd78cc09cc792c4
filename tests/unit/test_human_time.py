import pytest

from duework.cli.human_time import instant, span_seconds
from duework_core.domain.times import stamp


@pytest.mark.parametrize(
    "text",
    [
        *("2026-10-23 17:00", "2026-10-23T17:00:00", "2026/10/23 17:00", " 23.10.2026  17:00 ", "23/10/2026 17:00"),
        *("10/23/2026 5:00 PM", "23 Oct 2026 17:00", "Friday, October 23, 2026 5pm", "23-10-2026 17:00:00.000"),
        *("2026-10-23T15:00:00Z", "2026-10-23 15:00 UTC", "2026-10-23 20:30+05:30", "2026-10-23 12:00 UTC-3"),
        *("20261023T150000Z", "20261023T160000+0100", "20261023T170000", "20261023t1700"),
        *("Fri, 23.10.2026 17:00", "17:00 2026-10-23", "2026-10-23 11:00-04:00", "2026-10-23 05:00:00-10:00"),
    ],
)
def test_one_time_however_it_is_written(text):
    assert stamp(instant(text, "Europe/Berlin")) == "2026-10-23T15:00:00Z"


@pytest.mark.parametrize(
    ("text", "order", "expected"),
    [
        ("03/04/2027 09:00", "day-first", "2027-04-03"),
        ("03/04/2027 09:00", "month-first", "2027-03-04"),
        ("03.04.2027 09:00", None, "2027-04-03"),
        ("2027-03-04 09:00", "day-first", "2027-03-04"),
        ("Sat, 03.04.2027 09:00", None, "2027-04-03"),
        ("09:00 2027-03-04", "day-first", "2027-03-04"),
        ("4 March 2027 09:00", None, "2027-03-04"),
    ],
)
def test_order_of_day_and_month(text, order, expected):
    assert stamp(instant(text, "UTC", order)).startswith(expected)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("03/04/2027 09:00", "could be 4 March or 3 April"),
        ("2027-03-28 02:30", "a clock change skips it"),
        ("2026-10-25 02:30", "happens twice in Europe/Berlin. Write 2026-10-25T00:30:00Z or 2026-10-25T01:30:00Z"),
        ("2026-10-23", "no time of day"),
        ("46318.7083", "serial number"),
        ("10/11/26 09:00", "four-digit year"),
        ("October 2026 09:00", "not a whole date"),
        ("2026-10-23 17:00 CST", "more than one zone"),
        ("2026-11-03 09:00-10:00", "looks like a slot"),
        ("3 Nov 2026 9:00-9:30", "looks like a slot"),
        *(
            (f"23/11/2026 {each}", "looks like a slot")
            for each in ("12:30-1:00", "12:30-01:00", "12:30 PM-1", "9:00-10")
        ),
        ("2026-11-03 23:30-00:30", "looks like a slot"),
        ("2026110309", "not a date|no time of day"),
        ("2026-11-03 9:00 10:00", "more than one time"),
        ("2026-11-03 09:00 - 10:00", "more than one time"),
        ("2026-11-03 9am 10am", "more than one time"),
        ("2026-11-03 14:00 30 minutes", "more than one time"),
        ("2026-02-30 17:00", "not a date"),
        ("2026-13-01 17:00", "not a date"),
        ("0001-01-01 00:00+01:00", "between"),
    ],
)
def test_what_could_mean_two_things_or_nothing_is_refused(text, cause):
    with pytest.raises(ValueError, match=cause):
        instant(text, "Europe/Berlin")


def test_offset_that_could_end_a_slot_is_taken_unless_the_zone_rules_it_out():
    for timezone in ("Pacific/Honolulu", None):
        assert stamp(instant("2026-11-03 09:00-10:00", timezone)) == "2026-11-03T19:00:00Z"
    with pytest.raises(ValueError, match="looks like a slot"):
        instant("2026-11-03 13:30-14:00", None)


@pytest.mark.parametrize(("text", "order"), [("13/11/2026 09:00", "month-first"), ("11/13/2026 09:00", "day-first")])
def test_date_that_contradicts_the_given_order_is_refused(text, order):
    with pytest.raises(ValueError, match=f"is not {order}"):
        instant(text, "UTC", order)


def test_local_time_needs_a_zone():
    with pytest.raises(ValueError, match="--timezone"):
        instant("2026-10-23 17:00", None)


@pytest.mark.parametrize(("text", "seconds"), [("10m", 600), ("1h30m", 5400), ("2 days", 172800), ("0s", 0)])
def test_spans(text, seconds):
    assert span_seconds(text) == seconds


@pytest.mark.parametrize("text", ["10", "", "1.5h", "-5m", "1 month"])
def test_span_without_a_clear_unit_is_refused(text):
    with pytest.raises(ValueError, match="not a span"):
        span_seconds(text)
