"""Windows (G13), business time and business days. START is Saturday 24 October, 16:00 in Berlin."""

from datetime import datetime

import pytest

from duework_core.domain.times import after, seconds_between, stamp
from tests.support.world import START, calls, per_second

HOUR, DAY = 3600, 86400
OFFICE = {
    "timezone": "Europe/Berlin",
    "holidays": "DE-BY",
    "hours": [{"days": "mon-fri", "from": "09:00", "to": "17:00"}],
}
MONDAY = "2026-10-26T08:00:00Z"
WINDOW = {"calendar": "office"}


@pytest.fixture(autouse=True)
def office(world):
    assert world.put("/v1/calendars/office", **OFFICE).status == 201


def until(world, time):
    world.advance(seconds_between(world.now, datetime.fromisoformat(time)))


def sent_at(endpoint):
    return [stamp(request.at) for request in endpoint.requests]


def fired(endpoint):
    return [request.event["timestamp"][5:13] for request in endpoint.requests]


def test_calendar_shows_its_closed_days_and_outlives_its_deletion(world, shop):
    shown = world.put("/v1/calendars/office", **OFFICE, closed=["2026-12-24"], open=["2026-11-01"])
    assert (shown.status, shown["is_open"], shown["next_open_at"]) == (200, False, MONDAY)
    assert shown["closed_days"][:2] == [
        {"date": "2026-12-24", "name": "Closed"},
        {"date": "2026-12-25", "name": "Christmas Day"},
    ]
    world.remind(delay_seconds=HOUR, window=WINDOW)
    world.put("/v1/timers/t", destination="shop", delay_seconds=HOUR, calendar="office")
    assert world.call("DELETE", "/v1/calendars/office").status == 204
    assert (world.get("/v1/calendars/office").status, world.items("/v1/calendars")) == (404, [])
    assert world.post("/v1/reminders", key="new", destination="shop", delay_seconds=0, window=WINDOW).status == 422
    assert world.post("/v1/timers/t/move", at="2026-10-26T10:00:00Z").status == 200
    world.advance(3 * DAY)
    assert sent_at(shop) == [MONDAY, "2026-10-26T10:00:00Z"]


@pytest.mark.parametrize(
    ("terms", "cause"),
    [
        ({"hours": []}, "never opens"),
        ({"hours": [{"days": "weekdays", "from": "09:00", "to": "17:00"}]}, "hours.0.days"),
        ({"hours": [{"days": "mon", "from": "9am", "to": "17:00"}]}, "hours.0.from"),
        ({"hours": [{"days": "mon", "from": "09:00", "to": "9:00"}]}, "All day is 00:00 to 24:00"),
        ({"holidays": "DE-XX"}, "Its subdivisions are BB, BE"),
        ({"holidays": "Germany"}, "as in DE or DE-BY"),
        ({"closed": ["24.12.2026"]}, "closed.0"),
        ({"closed": ["2026-12-24"], "open": ["2026-12-24"]}, "in both"),
        ({"timezone": "GMT+2"}, "Etc/GMT-2"),
    ],
)
def test_bad_calendar_is_refused_with_its_cause(world, terms, cause):
    reply = world.put("/v1/calendars/bad", **OFFICE | terms)
    assert reply.status == 422 and cause in reply["detail"]


def test_waiting_for_a_window_spends_no_attempt_pages_nobody_and_costs_one_write(world, shop):
    created = world.remind(window=WINDOW)
    assert created["next_attempt_at"] == MONDAY and f"Berlin), which opens at {MONDAY}" in created["why"]
    until(world, "2026-10-26T07:00:00Z")
    waiting = world.reminder()
    assert (waiting["state"], waiting["attempt_count"], world.row()["v"]) == ("pending", 0, "2")
    assert f"Berlin), which opens at {MONDAY}" in waiting["why"]
    world.advance(2 * HOUR)
    assert (sent_at(shop), max(world.metric("OldestDueAge")), world.metric("Lateness")) == ([MONDAY], 0, [0])


def test_backlog_stops_when_the_window_closes_and_goes_on_at_its_rate_when_it_opens(world):
    shop = world.webhook(rate_per_second=2, window=WINDOW)
    until(world, "2026-10-26T15:59:50Z")
    world.remind_many(100)
    world.advance(DAY)
    assert (len(shop.keys), sent_at(shop)[19:21]) == (100, ["2026-10-26T15:59:59Z", "2026-10-27T08:00:00Z"])
    assert max(per_second(shop.requests).values()) == 2 and sent_at(shop)[-1] == "2026-10-27T08:00:39Z"


def test_weekend_between_two_attempts_does_not_run_down_the_ceiling(world, shop):
    shop.answer = 503
    until(world, "2026-10-30T15:59:00Z")
    world.remind(window=WINDOW)
    until(world, "2026-11-02T08:10:00Z")
    assert world.reminder()["state"] in ("pending", "queued")
    assert {each[:13] for each in sent_at(shop)} == {"2026-10-30T15", "2026-11-02T08"}


def test_window_is_judged_again_at_start(world, shop):
    until(world, MONDAY)
    world.remind(delay_seconds=100, window=WINDOW)
    world.put("/v1/calendars/office", **OFFICE, closed=["2026-10-26"])
    world.advance(2 * DAY)
    assert sent_at(shop) == ["2026-10-27T08:00:00Z"]


def test_window_can_be_read_in_the_recipients_zone_and_overrides_the_destinations(world):
    shop = world.webhook(window=WINDOW)
    world.remind(window=WINDOW | {"timezone": "america/new_york"})
    world.advance(3 * DAY)
    assert sent_at(shop) == ["2026-10-26T13:00:00Z"]


def test_what_cannot_wait_is_suppressed_and_notices_and_reports_never_wait(world):
    app = world.webhook("app", window=WINDOW)
    shop = world.webhook(window=WINDOW, reports={"destination": "app", "on": ["suppressed"]})
    world.remind("skips", window=WINDOW | {"when_closed": "skip"})
    world.remind("deadline", deliver_by=stamp(after(START, DAY)))
    world.hold()
    world.put("/v1/timers/t", destination="shop", at=MONDAY, steps=[{"name": "eve", "offset_seconds": -DAY}])
    world.advance(DAY)
    reasons = {each.event["data"]["reminder"]["key"]: each.event["data"]["reminder"]["reason"] for each in app.requests}
    assert reasons == {"skips": "window_closed"} | dict.fromkeys(
        ["deadline", "reservation-8472-reminder", "timer/t/1/eve"], "too_late"
    )
    assert shop.keys == ["reservation-8472-expiry"]
    assert "window would have opened too late" in world.reminder("deadline")["why"]


def test_fallback_inherits_the_window(world, shop):
    other, shop.answer, shop.seconds = world.webhook("other"), 400, 2
    until(world, "2026-10-26T15:59:59Z")
    world.remind(window=WINDOW, fallback={"destination": "other"})
    world.advance(DAY)
    assert sent_at(other) == ["2026-10-27T08:00:00Z"]


def test_calendar_that_cannot_be_read_holds_only_its_own_reminders(world, shop):
    world.remind("within", 200, window=WINDOW)
    world.remind("free", 200)
    world.tamper("calendar#office", tm={"S": "{"})
    world.advance(500)
    assert (shop.keys, world.get("/v1/status")["oldest_due_key"]) == (["free"], "within")
    world.put("/v1/calendars/office", timezone="UTC")
    world.advance(60)
    assert shop.keys == ["free", "within"]


def test_deadline_counts_business_hours_and_follows_an_edit(world, shop):
    until(world, "2026-10-30T14:00:00Z")
    steps = [{"name": "warn", "offset_seconds": -3 * HOUR}, {"name": "escalate"}]
    request = {"destination": "shop", "delay_seconds": 4 * HOUR, "calendar": "office", "steps": steps}
    world.put("/v1/timers/t", **request)
    world.put("/v1/calendars/office", **OFFICE, closed=["2026-11-02"])
    world.advance(5 * DAY)
    assert sent_at(shop) == ["2026-10-30T15:00:00Z", "2026-11-03T10:00:00Z"]
    assert "not open for that long" in world.put("/v1/timers/t", **request | {"delay_seconds": 3000 * DAY})["detail"]


def month_end(world, **fields):
    schedule = {"cron": "0 9 L * *", "timezone": "Europe/Berlin", "calendar": "office", "on_closed": "previous"}
    return world.rule(schedule=schedule, **fields)


def findings(world):
    found = world.items("/v1/rules/r/occurrences", since=stamp(START))
    return [(each["at"][5:13], each["finding"]) for each in found]


@pytest.mark.parametrize(
    ("edited_at", "terms", "day"),
    [
        ("2026-10-29T07:00:00Z", {"closed": ["2026-10-30"]}, "10-29T08"),
        ("2026-10-29T12:00:00Z", {"closed": ["2026-10-30"]}, "10-30T08"),  # it cannot move into the past
        ("2026-10-30T07:00:00Z", {"hours": None}, "10-31T08"),
        ("2026-10-30T07:59:00Z", {"hours": None}, "10-30T08"),  # it is made already
        ("2026-10-30T12:00:00Z", {"hours": None}, "10-30T08"),
    ],
)
def test_last_working_day_fires_once_however_the_calendar_is_edited(world, shop, edited_at, terms, day):
    assert month_end(world)["next_at"] == "2026-10-30T08:00:00Z"
    until(world, edited_at)
    world.put("/v1/calendars/office", **OFFICE | terms)
    until(world, "2026-11-03T00:00:00Z")
    assert (fired(shop), findings(world)) == ([day], [(day, "made")])


def test_day_that_an_edit_opens_is_not_slept_through(world, shop):
    world.put("/v1/calendars/office", **OFFICE, closed=["2026-10-26", "2026-10-27"])
    schedule = {"cron": "0 9 * * *", "timezone": "Europe/Berlin", "calendar": "office"}
    assert world.rule(schedule=schedule)["next_at"] == "2026-10-28T08:00:00Z"
    until(world, "2026-10-27T07:00:00Z")
    world.put("/v1/calendars/office", **OFFICE)
    until(world, "2026-10-28T12:00:00Z")
    assert findings(world) == [("10-27T08", "made"), ("10-28T08", "made")]


def test_catch_up_counts_only_business_days_and_backfill_makes_the_rest_once(world, shop):
    schedule = {"rrule": "FREQ=DAILY", "starts_at": "1996-01-01T09:00:00+01:00", "timezone": "Europe/Berlin"}
    world.rule(schedule=schedule | {"calendar": "office"}, max_lateness_seconds=DAY)
    world.post("/v1/rules/r/skip", at="2026-10-27T08:00:00Z")
    world.advance(9 * DAY, outage=True)
    world.advance(60)
    assert fired(shop) == ["11-02T08"]
    span = {"since": MONDAY, "until": stamp(world.now)}
    missing = [f"r/2026-10-{day}T08:00:00Z" for day in (26, 28, 29, 30)]
    assert world.post("/v1/rules/r/backfill", **span, dry_run=True)["items"] == missing
    first = world.post("/v1/rules/r/backfill", **span, limit=3)
    assert first["items"] + world.post("/v1/rules/r/backfill", **span, cursor=first["next_cursor"])["items"] == missing
    assert world.post("/v1/rules/r/backfill", **span)["items"] == []
    world.advance(5)
    assert (sorted(shop.keys[1:]), findings(world)[1]) == (missing, ("10-27T08", "skipped"))


def test_backfill_is_refused_while_paused_and_stopped_by_an_erasure(world, shop):
    world.rule(cron="@hourly", subject="s", payload={"mark": "M4RKED"})
    world.post("/v1/rules/r/pause")
    world.advance(30 * HOUR)
    span = {"since": stamp(START), "until": stamp(world.now)}
    assert world.post("/v1/rules/r/backfill", **span)["code"] == "rule_inactive"
    world.post("/v1/rules/r/resume")
    world.before(
        calls("api", "TransactWriteItems", containing="rule.backfill"),
        lambda call: world.post("/v1/subjects/erase", subject="s"),
    )
    assert world.post("/v1/rules/r/backfill", **span).status == 404
    assert "M4RKED" not in str(world.emulator.rows())


def test_skip_drops_one_occurrence_whether_or_not_it_is_made_yet(world, shop):
    world.rule(cron="*/2 * * * *")
    for minutes in (2, 6, 6):
        rule = world.post("/v1/rules/r/skip", at=stamp(after(START, minutes * 60)))
    assert (rule["next_at"], len(rule["skips"])) == ("2026-10-24T14:04:00Z", 2)
    assert "is 2026-10-24T14:08:00Z" in world.post("/v1/rules/r/skip", at="2026-10-24T14:07:00Z")["detail"]
    world.advance(500)
    assert [each[11:16] for each in sent_at(shop)] == ["14:04", "14:08"]
    assert [finding for _, finding in findings(world)] == ["made", "made", "skipped", "made"]


def test_max_lateness_suppresses_what_a_pause_kept_too_long(world, shop):
    world.rule(cron="@hourly", max_lateness_seconds=600)
    world.post("/v1/pause")
    world.advance(2 * HOUR + 300)
    world.post("/v1/resume")
    world.advance(1)
    assert fired(shop) == ["10-24T16"]


def test_preview_warns_and_shows_local_time(world):
    def preview(**schedule):
        return world.post("/v1/schedules/preview", schedule=schedule, after="2027-07-01T00:00:00Z", count=1)

    zoned = preview(cron="CRON_TZ=America/New_York 0 9 * * *")
    assert (zoned["occurrences"], zoned["local_times"]) == (["2027-07-01T13:00:00Z"], ["2027-07-01T09:00:00-04:00"])
    assert zoned["warnings"] == preview(cron="0 9 L * *")["warnings"] == preview(cron="0 9 31 1 *")["warnings"] == []
    assert "BYMONTHDAY=-1" in preview(rrule="FREQ=MONTHLY", starts_at="2027-01-31T09:00:00Z")["warnings"][0]
    assert "too short" in preview(cron="0 9 31 * *")["warnings"][0]
    assert "either" in preview(cron="0 9 8-14 * tue")["warnings"][0]
    assert "Europe/Berlin" in preview(cron="0 9 * * *", calendar="office")["warnings"][0]
    assert "Give one" in preview(cron="TZ=Asia/Tokyo 0 9 * * *", timezone="Europe/Berlin")["detail"]


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("FREQ=HOURLY", "use cron or every_seconds"),
        ("FREQ=DAILY;INTERVAL=0", "INTERVAL takes one number from 1"),
        ("FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30", "never fires"),
        ("FREQ=DAILY;COUNT=2;UNTIL=20270101", "either COUNT or UNTIL"),
        ("FREQ=DAILY;UNTIL=2027-01-01", "UNTIL is written"),
        ("DTSTART:20270101T090000\nRRULE:FREQ=DAILY", "as starts_at"),
        ("FREQ=WEEKLY;BYDAY=2TU", "BYDAY can count"),
        ("FREQ=MONTHLY;BYDAY=MO,2TU", "cannot mix"),
        ("FREQ=YEARLY;BYEASTER=0", "BYEASTER is not a part"),
        ("FREQ=WEEKLY;BYDAY=SU", "never fires after now"),
    ],
)
def test_bad_rrule_is_refused_with_its_cause(world, shop, rule, cause):
    schedule = {"rrule": rule, "starts_at": "1996-01-01T09:00:00Z", "calendar": "office"}
    reply = world.put("/v1/rules/r", destination="shop", schedule=schedule)
    assert reply.status == 422 and cause in reply["detail"]
