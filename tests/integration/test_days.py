"""Days as people count them: on the wall calendar, on a calendar's open days, and in schedules."""

from datetime import date

import pytest

from duework_core.api import checks
from duework_core.domain import public_holidays
from duework_core.domain.calendars import Calendar
from duework_core.models.calendars import PutCalendar
from duework_core.models.rules import PutRule, Schedule
from tests.integration.test_deadlines import go_to
from tests.integration.test_zones import KINDS, LOCAL_TIME, create, refusal, times

HOURS = [{"days": "mon-fri", "from": "09:00", "to": "17:00"}]


def office(world, **fields):
    return world.put("/v1/calendars/office", **{"timezone": "UTC", "hours": HOURS} | fields)


def timer(world, name="t", **fields):
    return world.put(f"/v1/timers/{name}", **{"destination": "shop"} | fields)


def due(reply):
    return [step["due_at"][5:16] for step in reply["steps"]]


def test_day_before_keeps_its_local_time_across_a_clock_change(world, shop):
    steps = [{"name": "before", "offset_days": -1}, {"name": "exact", "offset_seconds": -86400}]
    assert due(timer(world, at="2026-10-25T09:00:00+01:00[Europe/Berlin]", steps=steps)) == [
        "10-24T07:00",
        "10-24T08:00",
    ]
    assert refusal(timer(world, at="2026-10-25T09:00:00+01:00", steps=steps)).startswith("timezone:")
    assert due(timer(world, "in", delay_days=1, timezone="Europe/Berlin")) == ["10-25T15:00"]


def test_evening_before_stays_when_the_appointment_moves(world, shop):
    steps = [{"name": "eve", "offset_days": -1, "time": "18:00"}]
    assert due(timer(world, at="2026-10-27T10:00:00+01:00[Europe/Berlin]", steps=steps)) == ["10-26T17:00"]
    assert due(world.post("/v1/timers/t/move", at="2026-10-27T16:00:00+01:00")) == ["10-26T17:00"]
    assert due(world.post("/v1/timers/t/move", by_days=1)) == ["10-27T17:00"]


def test_days_on_a_calendar_are_open_days(world, shop):
    office(world)
    for start, deadline in (("10-27T11:00", "10-28T11:00"), ("10-30T11:00", "11-02T11:00")):
        assert due(timer(world, calendar="office", started_at=f"2026-{start}:00Z", delay_days=1)) == [deadline]
    nudges = [{"name": f"n{days}", "offset_days": days} for days in (2, 4, 6)]
    nudged = timer(world, "nudges", calendar="office", at="2026-10-29T11:00:00Z", steps=nudges)
    assert due(nudged) == ["11-02T11:00", "11-04T11:00", "11-06T11:00"]


@pytest.mark.parametrize("when_closed", ["wait", "skip"])
def test_deadline_that_runs_out_at_closing_time_goes_then(world, shop, when_closed):
    office(world)
    window = {"calendar": "office", "when_closed": when_closed}
    reply = timer(world, calendar="office", window=window, delay_seconds=8 * 3600)
    assert reply["steps"][0]["sends_at"].startswith("2026-10-26T17:00")
    world.post("/v1/reminders", key="no deadline", destination="shop", due_at="2026-10-26T17:00:00Z", window=window)
    go_to(world, "2026-10-27T08:00:00Z")
    assert (times(shop), shop.keys) == (["Mon 17:00"], ["timer/t/1/due"])


def test_retry_of_a_deadline_waits_for_the_next_opening(world, shop):
    office(world)
    shop.script.append(500)
    timer(world, calendar="office", window={"calendar": "office"}, delay_seconds=8 * 3600)
    go_to(world, "2026-10-27T09:01:00Z")
    assert times(shop) == ["Mon 17:00", "Tue 09:00"]


def test_step_longer_than_its_field_is_refused(world, shop):
    for cron in ("*/90 * * * *", "0 */36 * * *", "0 0 */45 * *", "0 0 1 */18 *", "0 0 * * */14", "0,5-59/61 * * * *"):
        assert "every_seconds" in refusal(world.put("/v1/rules/r", destination="shop", schedule={"cron": cron}))
    for cron in ("*/60 * * * *", "0 */24 * * *", "0 0 1 */12 *"):
        world.rule(cron=cron)


def test_country_that_lacks_a_common_holiday_is_refused(world):
    assert "GB-ENG" in refusal(office(world, holidays="GB"))
    assert "2027-03-29" in [each["date"] for each in office(world, holidays="GB-ENG")["closed_days"]]
    assert [code for code in ("AU", "CH", "ES", "FR") if office(world, holidays=code).status == 422] == [
        "AU",
        "CH",
        "ES",
    ]
    assert office(world, holidays="CA").status == 422
    assert office(world, holidays="CA", holiday_categories=["government"]).status == 200


@pytest.mark.parametrize("code", ["DE", "US"])
def test_country_stays_valid(code):
    assert not any(public_holidays.why_too_broad(code, year) for year in range(2026, 2036))


def test_categories_add_to_the_public_holidays(world):
    closed = {each["date"] for each in office(world, holidays="SE", holiday_categories=["de_facto"])["closed_days"]}
    assert {"2026-12-24", "2026-12-25"} <= closed


def test_working_weekend_takes_a_weekdays_hours(world, shop):
    office(world, timezone="Asia/Shanghai", holidays="CN")
    started_at = "2026-10-09T16:00:00+08:00"
    assert due(timer(world, calendar="office", started_at=started_at, delay_seconds=4 * 3600)) == ["10-10T04:00"]
    terms = {"timezone": "Asia/Shanghai", "holidays": "CN", "hours": HOURS}
    for other in ({"closed": ["2026-10-10"]}, {"hours": [HOURS[0] | {"days": "mon"}]}):
        assert not Calendar.of(terms | other).opens_on(date(2026, 10, 10))


def weekly(world, on_closed, **bounds):
    office(world, closed=["2026-10-26", "2026-10-30"])
    schedule = {"cron": "0 10 * * mon,fri", "calendar": "office", "on_closed": on_closed} | bounds
    return world.rule(schedule=schedule)


def test_run_may_move_past_the_end_of_its_schedule(world, shop):
    weekly(world, "next", starts_at="2026-10-28T00:00:00Z", ends_at="2026-10-31T00:00:00Z")
    go_to(world, "2026-11-10T00:00:00Z")
    assert ([f"{each.at:%m-%d}" for each in shop.requests], world.get("/v1/rules/r")["state"]) == (["11-02"], "ended")


def test_run_may_move_before_the_start_but_not_into_the_past(world, shop):
    weekly(world, "previous", ends_at="2026-10-31T00:00:00Z")
    schedule = world.get("/v1/rules/r")["schedule"] | {"starts_at": "2026-10-30T00:00:00Z"}
    world.rule("later", schedule=schedule)
    go_to(world, "2026-11-03T00:00:00Z")
    assert times(shop) == ["Thu 10:00"] * 2
    shown = world.items("/v1/rules/r/occurrences", since="2026-10-25T00:00:00Z", include_closed="true")
    moves = {each["at"][5:10]: each["moved_to"] and each["moved_to"][5:10] for each in shown}
    assert moves == {"10-26": None, "10-29": None, "10-30": "10-29"}


def test_repeat_of_what_an_earlier_release_took_changes_nothing(world, shop, monkeypatch):
    offset = {"rrule": "FREQ=WEEKLY;BYDAY=MO", "starts_at": "2026-11-02T18:00:00-08:00"}

    def requests():
        return [
            office(world, holidays="GB"),
            world.put("/v1/calendars/se", timezone="UTC", holidays="SE", holiday_categories=["de_facto"]),
            world.rule("step", cron="*/90 * * * *", message=LOCAL_TIME),
            world.rule("offset", schedule=offset),
            world.rule("brackets", schedule=offset | {"starts_at": f"{offset['starts_at']}[America/Los_Angeles]"}),
            *(create(world, kind, "2026-10-24T15:00:00Z", message=LOCAL_TIME) for kind in KINDS[:3]),
        ]

    with monkeypatch.context() as earlier:
        earlier.setattr(public_holidays, "why_too_broad", lambda *_: None)
        earlier.setattr(PutCalendar, "terms", PutCalendar.as_given)
        earlier.setattr(PutRule, "fingerprint", PutRule.fingerprint_without_zone)
        earlier.setattr(Schedule, "check_as_new", lambda _: None)
        earlier.setattr(checks, "check_content", lambda *_: None)
        assert {each.status for each in requests()} == {201}
    rows = world.emulator.rows()
    assert {each.status for each in requests()} == {200}
    assert world.emulator.rows() == rows
