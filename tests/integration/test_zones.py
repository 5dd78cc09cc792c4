"""The work's zone: where it comes from, and what messages, quiet hours and schedules do with it."""

import pytest

from tests.integration.test_deadlines import go_to

BERLIN = "2026-10-24T17:00:00+02:00"
LOCAL_TIME = {"text": "{{due_at:HH:mm}}"}
NEW_YORK = "America/New_York"
SIX_PM = "2026-10-24T18:00:00-04:00"
LONDON_OPENS = "2026-10-25T08:00:00Z"
KINDS = ("reminder", "timer", "hold", "rule")


def create(world, kind, at, **fields):
    """Ask for work of any kind that sends one message at `at`."""
    fields = {"destination": "shop"} | fields
    if kind == "reminder":
        return world.post("/v1/reminders", key="k", due_at=at, **fields)
    if kind == "timer":
        return world.put("/v1/timers/t", at=at, **fields)
    if kind == "hold":
        expires_at = at.replace("-24T", "-26T").replace("17:00:00+02", "16:00:00+01")
        return world.post("/v1/reservations", id="h", expires_at=expires_at, remind_before_seconds=[172800], **fields)
    schedule = {"rrule": "FREQ=YEARLY", "starts_at": at} | ({} if "[" in at else {"timezone": "UTC"})
    zone = {"timezone": fields.pop("timezone")} if "timezone" in fields else {}
    return world.put("/v1/rules/r", schedule=schedule | zone, **fields)


def texts(endpoint):
    return [message["text"] for each in endpoint.requests if (message := each.event["data"].get("message"))]


def times(endpoint):
    return [f"{each.at:%a %H:%M}" for each in endpoint.requests]


def refusal(reply):
    assert reply.status == 422, reply
    return reply["detail"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("at", "fields"),
    [
        (f"{BERLIN}[Europe/Berlin]", {}),
        (BERLIN, {"timezone": "Europe/Berlin"}),
        ("2026-10-24T15:00:00Z", {"message": LOCAL_TIME | {"timezone": "Europe/Berlin"}}),
    ],
)
def test_message_shows_its_time_in_the_works_zone(world, shop, kind, at, fields):
    assert create(world, kind, at, **{"message": LOCAL_TIME} | fields)["timezone"] == "Europe/Berlin"
    world.advance(3601)
    assert texts(shop) == ["17:00"]


def test_local_time_with_no_zone_is_refused(world, shop):
    fallback = {"destination": "shop", "message": LOCAL_TIME}
    world.webhook("first")
    for fields in ({"message": LOCAL_TIME}, {"message": {"title": "{{ due_at : short }}", "text": "x"}}):
        for kind in KINDS[:3]:
            assert refusal(create(world, kind, BERLIN, **fields)).startswith("timezone:")
        rule = world.put("/v1/rules/r", destination="shop", schedule={"cron": "0 9 * * *"}, **fields)
        assert refusal(rule).startswith("timezone:")
    for kind in KINDS[:3]:
        assert refusal(create(world, kind, BERLIN, destination="first", fallback=fallback)).startswith("timezone:")
    world.hold()
    assert refusal(world.call("PATCH", "/v1/reservations/8472", {"message": LOCAL_TIME})).startswith("timezone:")
    assert create(world, "reminder", BERLIN, message={"text": "{{due_at}}"}).status == 201


@pytest.mark.parametrize("kind", KINDS)
def test_fallback_has_the_zone_too(world, shop, kind):
    world.webhook("first").answer = 400
    fallback = {"destination": "shop", "message": {"text": "{{due_at:zzzz}}"}}
    create(world, kind, f"{BERLIN}[Europe/Berlin]", destination="first", fallback=fallback)
    world.advance(3700)
    assert texts(shop) == ["Central European Summer Time"]


def test_zone_outlasts_a_move_and_a_patch(world, shop):
    create(world, "timer", f"{BERLIN}[Europe/Berlin]", message={"text": "{{at:HH:mm}}"})
    create(world, "hold", f"{BERLIN}[Europe/Berlin]", message={"text": "{{expires_at:HH:mm}}"})
    world.post("/v1/timers/t/move", at="2026-10-24T16:00:00Z")
    world.call("PATCH", "/v1/reservations/h", {"expires_at": "2026-10-26T16:30:00Z"})
    world.advance(3 * 3600)
    assert texts(shop) == ["18:00", "17:30"]


@pytest.mark.parametrize("kind", ["timer", "rule"])
def test_another_zone_in_brackets_is_a_change(world, shop, kind):
    create(world, kind, f"{BERLIN}[Europe/Berlin]", message=LOCAL_TIME)
    assert create(world, kind, "2026-10-24T16:00:00+01:00[Europe/London]", message=LOCAL_TIME)["revision"] == 2
    world.advance(3601)
    assert texts(shop) == ["16:00"]


def test_rule_with_no_zone_takes_one_that_is_added_in_brackets(world, shop):
    for starts_at in ("2026-11-02T09:00:00Z", "2026-11-02T09:00:00+00:00[Europe/London]"):
        rule = world.rule(schedule={"rrule": "FREQ=DAILY", "starts_at": starts_at})
    assert rule["schedule"]["timezone"] == "Europe/London"


@pytest.fixture
def quiet(world):
    hours = [{"days": "mon-sun", "from": "08:00", "to": "21:00"}]
    world.put("/v1/calendars/awake", timezone="Europe/London", hours=hours)
    return world.webhook(window={"calendar": "awake"})


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("fields", "sent_at"),
    [
        ({"recipient": "ann"}, "Sat 22:00"),
        ({}, "Sun 08:00"),
        ({"recipient": "ann", "window": {"calendar": "awake", "timezone": "Europe/London"}}, "Sun 08:00"),
    ],
)
def test_quiet_hours_are_the_persons_own(world, quiet, kind, fields, sent_at):
    create(world, kind, SIX_PM, message={"text": "Hi", "timezone": NEW_YORK}, **fields)
    go_to(world, LONDON_OPENS)
    assert times(quiet) == [sent_at]


def test_timers_own_calendar_is_office_hours(world, quiet):
    create(world, "timer", SIX_PM, recipient="ann", timezone=NEW_YORK, calendar="awake")
    go_to(world, LONDON_OPENS)
    assert times(quiet) == ["Sun 08:00"]


@pytest.mark.parametrize("kind", KINDS)
def test_work_of_an_earlier_release_keeps_the_calendars_zone_through_a_repeat(world, quiet, kind):
    fields = {"recipient": "ann", "message": {"text": "Hi", "timezone": NEW_YORK}}
    create(world, kind, SIX_PM, **fields)
    for row in world.emulator.rows():
        if row.get("tz") == NEW_YORK:
            world.tamper(row["pk"], tz=None)
    repeat = create(world, kind, SIX_PM, **fields)
    assert (repeat.status, repeat["timezone"], repeat.get("revision", 1)) == (200, None, 1)
    go_to(world, LONDON_OPENS)
    assert times(quiet) == ["Sun 08:00"]


@pytest.mark.parametrize("form", [{"rrule": "FREQ=WEEKLY;BYDAY=MO"}, {"cron": "0 18 * * mon"}])
def test_offset_is_no_zone_for_a_schedule(world, shop, form):
    schedule = form | {"starts_at": "2026-11-02T18:00:00-08:00"}
    assert "timezone" in refusal(world.put("/v1/rules/r", destination="shop", schedule=schedule))
    schedule["starts_at"] += "[America/Los_Angeles]"
    assert world.rule(schedule=schedule)["next_at"].startswith("2026-11-03T02:00")
