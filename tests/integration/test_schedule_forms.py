"""Schedules, calendars, addresses and texts, as people really have them."""

import pytest

from tests.integration.test_timers import DAY, HOUR

NEW_YORK = {"timezone": "America/New_York", "starts_at": "2026-11-02T09:00:00-05:00"}
HOURS = [{"days": "mon-fri", "from": "09:00", "to": "17:00"}]
PHONE = "+447700900123"


def preview(world, **schedule):
    return world.post("/v1/schedules/preview", schedule=schedule, count=10)


def desk(world, **terms):
    return world.put("/v1/calendars/desk", **{"timezone": "Europe/Berlin", "hours": HOURS} | terms)


def closed_days(world, **query):
    return [each["date"] for each in world.get("/v1/calendars/desk", **query)["closed_days"]]


@pytest.fixture
def send(world):
    """Return a function that creates a text or an email that is due at 14:30 in Paris on Tuesday 3 November."""
    world.put("/v1/destinations/sms", channel="sms")
    world.put("/v1/destinations/email", channel="email", sender="a@example.com")

    def create(recipient=PHONE, **message):
        fields = {"recipient": recipient, "message": {"text": "Hello", "timezone": "Europe/Paris"} | message}
        to = "email" if "@" in recipient else "sms"
        return world.post("/v1/reminders", key="k", destination=to, due_at="2026-11-03T13:30:00Z", **fields)

    return create


def arrived(world):
    world.advance(11 * DAY)
    [message] = world.emulator.outbox
    return message


@pytest.mark.parametrize(
    ("schedule", "is_refused"),
    [
        ({"rrule": "FREQ=WEEKLY;BYDAY=MO", "starts_at": "2026-11-02T18:00:00-08:00"}, True),
        ({"cron": "0 9 * * *", "starts_at": "20261102T000000+0100"}, True),
        ({"rrule": "FREQ=DAILY\nEXDATE;TZID=Asia/Tokyo:20261103T180000", "starts_at": "2026-11-02T09:00:00Z"}, True),
        ({"rrule": "FREQ=DAILY", "starts_at": "2026-11-02T18:00:00-08:00", "timezone": "UTC"}, False),
        ({"cron": "CRON_TZ=Europe/Paris 0 9 * * *", "starts_at": "2026-11-02T18:00:00+01:00"}, False),
        ({"rrule": "FREQ=DAILY", "starts_at": "2026-11-02T18:00:00+00:00"}, False),
        ({"every_seconds": 3600, "starts_at": "2026-11-02T18:00:00-08:00"}, False),
    ],
)
def test_local_start_with_no_zone_is_refused(world, shop, schedule, is_refused):
    for path, method, more in (("schedules/preview", world.post, {}), ("rules/r", world.put, {"destination": "shop"})):
        reply = method(f"/v1/{path}", schedule=schedule, **more)
        assert reply.get("detail", "").startswith("schedule.timezone: ") == is_refused


@pytest.mark.parametrize(
    ("code", "named"), [("gb", "Easter Monday"), ("CH", "Good Friday"), ("GB-ENG", None), ("DE", None), ("US", None)]
)
def test_country_whose_main_holidays_belong_to_its_parts_is_refused(world, code, named):
    detail = desk(world, holidays=code).get("detail")
    assert (named in detail and f"{code.upper()}-" in detail) if named else detail is None


@pytest.mark.parametrize(
    ("given", "clean"),
    [
        ("sam@example.com\u200b", "sam@example.com"),
        ("\ufeffsam@exam\u00adple.com\u2060\u00a0", "sam@example.com"),
        ("\u202aSam <sam@example.com\ufe0f>\u202c", "<sam@example.com>"),
        ("\u200e <sam@example.com>", "sam@example.com"),
        ("\u202a+44 7700 900123\u202c", PHONE),
        ("+44\u200b7700\u2011900123\u3164", PHONE),
    ],
)
def test_invisible_characters_are_taken_out_of_an_address(world, send, given, clean):
    assert send(given).status == 201
    recipient = arrived(world)["recipient"]
    assert recipient == clean or (clean.startswith("<") and recipient.endswith(clean))


@pytest.mark.parametrize(
    "text", ["20261103T090000Z", "20261103T100000+0100", "20261103t0900z", "2026-11-03T10:00:00,0+01"]
)
def test_time_in_the_basic_form_is_that_instant(world, shop, text):
    assert world.remind(delay_seconds=None, due_at=text)["due_at"] == "2026-11-03T09:00:00Z"


def test_hours_with_seconds_are_the_same_hours(world):
    plain = desk(world, hours=[{"days": "mon", "from": "09:00", "to": "24:00"}])
    for opens, closes in (("09:00:00", "24:00:00"), ("9:00:00.000000", "23:59:59")):
        assert desk(world, hours=[{"days": "mon", "from": opens, "to": closes}]) == plain
    assert "whole minute" in desk(world, hours=[{"days": "mon", "from": "09:00:30", "to": "17:00"}])["detail"]


@pytest.mark.parametrize(
    "text",
    [
        "RRULE:FREQ=DAILY;COUNT=4\nEXDATE;TZID=America/New_York:20261103T090000",
        'EXDATE;TZID="Eastern Standard Time":20261103T090000\r\nRRULE:FREQ=DAILY;COUNT=4\r\n',
        "RRULE:FREQ=DAILY;CO\r\n UNT=4\r\nEXDATE;VALUE=DATE-TIME:20250101T140000Z,2026110\r\n 3T140000Z",
        "\n    rrule:freq=daily;count=4\n    exdate:20261103t090000\n    exdate:20270101t090000\n",
        "FREQ=DAILY;COUNT=4\\nEXDATE;VALUE=DATE:20261103",
        "RRULE:FREQ=DAILY;COUNT=4 EXDATE;TZID=Europe/Paris:20261103T150000",
    ],
)
def test_excluded_date_is_left_out_and_still_counts(world, text):
    reply = preview(world, rrule=text, **NEW_YORK)
    assert (reply["occurrences"], reply["warnings"]) == ([f"2026-11-0{day}T14:00:00Z" for day in (2, 4, 5)], [])


def test_rule_does_not_send_on_an_excluded_date(world, shop):
    world.rule(schedule={"rrule": "FREQ=DAILY;COUNT=3\nEXDATE:20261103T090000"} | NEW_YORK)
    world.advance(13 * DAY)
    assert shop.keys == ["r/2026-11-02T14:00:00Z", "r/2026-11-04T14:00:00Z"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("EXDATE:2026-11-03", "is no date"),
        ("EXDATE:20261131", "is no date"),
        ("EXDATE=20261103", "EXDATE is written as"),
        ("EXDATE;TZID=Mars:20261103T090000", "unknown time zone"),
        ("RDATE:20261103", "RDATE is not supported"),
        ("EXDATE:20261102,20261103", "never fires"),
        (
            "EXDATE:" + ",".join(f"{year}01{day:02}" for year in range(2030, 2050) for day in range(1, 30)),
            "at most 400",
        ),
    ],
    ids=lambda text: text[:20],
)
def test_bad_excluded_date_is_refused(world, line, cause):
    assert cause in preview(world, rrule=f"FREQ=DAILY;COUNT=2\n{line}", **NEW_YORK)["detail"]


def test_excluded_time_at_which_the_rule_never_fires_is_warned_of(world):
    [warning] = preview(world, rrule="FREQ=DAILY\nEXDATE:20261103T090000Z", **NEW_YORK)["warnings"]
    assert "Tuesday 3 November 2026 at 04:00" in warning


@pytest.mark.parametrize(
    ("special", "deadline"),
    [
        ([("24", "09:00", "12:00")], "2026-12-28T10:00:00Z"),
        ([("24", "09:00", "12:00"), ("25", "10:00:00", "11:00:00"), ("25", "23:30", "01:00")], "2026-12-25T23:30:00Z"),
    ],
)
def test_special_hours_replace_a_dates_hours_even_on_a_holiday(world, shop, special, deadline):
    hours = [{"date": f"2026-12-{day}", "from": opens, "to": closes} for day, opens, closes in special]
    assert len(desk(world, holidays="DE", special_hours=hours)["special_hours"]) == len(hours)
    timing = {"started_at": "2026-12-24T11:00:00+01:00", "delay_seconds": 3 * HOUR}
    assert world.put("/v1/timers/t", destination="shop", calendar="desk", **timing)["at"] == deadline
    assert ("2026-12-25" in closed_days(world)) == (len(hours) == 1)
    assert "both closed and special_hours" in desk(world, special_hours=hours, closed=["2026-12-24"])["detail"]


def test_holiday_categories_close_days_that_are_no_public_holidays(world):
    for categories, is_closed in ((["public"], False), (["public", "DE_FACTO"], True)):
        desk(world, holidays="SE", holiday_categories=categories)
        assert ("2026-12-24" in closed_days(world)) == is_closed
    assert "It has bank, de_facto, optional, public" in desk(world, holidays="SE", holiday_categories=["x"])["detail"]
    assert "needs holidays" in desk(world, holiday_categories=["bank"])["detail"]


def test_closed_days_can_be_asked_for_any_span(world):
    desk(world, holidays="DE-BE", closed=["2026-03-31"])
    assert closed_days(world, since="2026-03-01", until="2026-03-31") == ["2026-03-08", "2026-03-31"]
    assert closed_days(world, until="2026-03-08")[-1] == closed_days(world, since="2026-03-01")[0]
    for query in ({"since": "2026-03-02", "until": "2026-03-01"}, {"until": "2199-01-01"}, {"since": "0001-01-01"}):
        assert world.get("/v1/calendars/desk", **query).status == 422


@pytest.mark.parametrize(
    ("text", "locale", "expected"),
    [
        ("{{due_at:EEEE 'at' h:mm a}}", None, "Tuesday at 2:30 PM"),
        ("{{ due_at: EEEE d MMMM 'à' HH:mm }}", "fr_FR", "mardi 3 novembre à 14:30"),
        ("{{due_at:short}}, {{due_at}}", "en-us", "11/3/26, 2:30 PM, 2026-11-03 14:30 CET"),
        ("{{due_at:h 'o''clock'}}", "en", "2 o'clock"),
        ("{{due_at:M月d日}}", "ja-JP", "11月3日"),
    ],
)
def test_time_is_shown_as_its_pattern_and_locale_say(world, send, text, locale, expected):
    send(text=text, locale=locale)
    assert arrived(world)["text"] == expected


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ({"text": "{{due_at:EEEE at HH:mm}}"}, "Put words in quotes"),
        ({"text": "{{due_at:DD/MM/YYYY}}"}, "has DD, where a CLDR pattern has dd"),
        ({"text": "{{due_at:EEEE um HH:mm}}"}, "has um, which would be read as fields"),
        ({"text": "{{due_at:d de MMMM}}"}, "has de, which would be read as fields"),
        ({"text": "{{due_at:HH:MM}}"}, "The minute is mm"),
        ({"text": "{{due_at:dd/mm/yyyy HH:mm}}"}, "The month is MM"),
        ({"text": "{{due_at:mm/dd/yyyy}}"}, "The month is MM"),
        ({"text": "{{due_at:%H:%M}}"}, "needs a CLDR pattern"),
        ({"text": "{{due_at:}}"}, "needs a CLDR pattern"),
        ({"text": "{{due_at:h o'clock}}"}, "not closed"),
        ({"text": "{{due_at:HHH}}"}, "has HHH"),
        ({"text": "{{at:short}}"}, "only a timer has {{at}}"),
        ({"locale": "xx-YY"}, "message.locale: is not a known language tag"),
        ({"locale": "../root"}, "message.locale: is not a known language tag"),
        ({"text": "x" * 1520 + "{{due_at:full}}"}, "at most 1530"),
        ({"text": "x" * 700 + "{{due_at:EEEE}}", "locale": "ru"}, "at most 630"),
        ({"unsubscribe_url": "https://example.com/u\r\nBcc: x@example.com"}, "must be one https:// URL"),
        ({"unsubscribe_url": "https://example.com/>,<mailto:x@example.com"}, "must be one https:// URL"),
        ({"unsubscribe_url": "https://example.com/u\n"}, "must be one https:// URL"),
        ({"unsubscribe_url": "http://example.com/"}, "must be one https:// URL"),
        ({"unsubscribe_url": "https://example.com/{{payload.id}}"}, "no placeholder"),
    ],
)
def test_bad_message_is_refused_at_creation(send, message, cause):
    assert cause in send(**message)["detail"]


@pytest.mark.usefixtures("send")
def test_rules_text_must_fit_an_sms_in_every_month(world):
    message = {
        "text": "x" * 700 + "{{due_at:MMMM}}",
        "locale": "fr",
        "timezone": "UTC",
    }  # "août" is outside the GSM alphabet
    reply = world.put(
        "/v1/rules/r", destination="sms", recipient=PHONE, message=message, schedule={"cron": "0 9 * * *"}
    )
    assert "U+00FB" in reply["detail"]


def test_email_gets_the_headers_for_a_one_click_unsubscribe(world, send):
    send("sam@example.com", unsubscribe_url="https://example.com/u?t=a%20b", html="x" * 2000)
    headers = {
        "List-Unsubscribe": "<https://example.com/u?t=a%20b>",
        "List-Unsubscribe-Post": "List-Unsubscribe=One-Click",
    }
    world.advance(10 * DAY - 1860)  # it is now claimed, and its content is stored apart
    assert (world.row()["s"], arrived(world)["headers"]) == ("queued", headers)


@pytest.mark.parametrize(
    ("schedule", "words"),
    [
        ("FREQ=MONTHLY;BYMONTHDAY=-1", "Every month on the last day at 09:00"),
        ("FREQ=MONTHLY;BYMONTHDAY=31,1,22;COUNT=1", "Every month on the 1st, 22nd and 31st at 09:00, once"),
        ("FREQ=MONTHLY;BYDAY=2TU,-2FR", "Every month on the second Tuesday and the second to last Friday at 09:00"),
        (
            "FREQ=MONTHLY;BYDAY=MO,FR;BYSETPOS=-1",
            "on Monday and Friday at 09:00, but only the last of those in each month",
        ),
        (
            "FREQ=YEARLY;BYMONTH=12;UNTIL=20301231",
            "Every year in December on the 2nd at 09:00, up to Tuesday 31 December",
        ),
        ("FREQ=DAILY", "at 09:00, from Monday 2 November 2026 at 09:00 (America/New_York)"),
        ("0 9 31 * *", "31st"),
    ],
)
def test_schedule_is_said_as_a_person_would(world, schedule, words):
    assert words in preview(world, **{"rrule" if "=" in schedule else "cron": schedule}, **NEW_YORK)["description"]
