"""Work that was wanted and did not arrive is failed, and a fallback goes while it is still of use."""

from datetime import datetime

import pytest

from duework.local.answers import Answer as Scripted
from duework_core.channels.http import Answer
from duework_core.domain.times import after, seconds_between, stamp
from tests.support.world import LOSE, START

HOUR = 3600
DAY = 86400
PHONE = "+447700900123"
TEXT = {"destination": "sms", "recipient": PHONE, "message": {"text": "See you soon"}}
EMAIL = {"destination": "mail", "recipient": "a@example.com"}
WARNING = [{"name": "soon", "offset_seconds": -HOUR}]


def at(seconds):
    return stamp(after(START, seconds))


def ending(world, key="k"):
    reminder = world.reminder(key)
    return reminder["state"], reminder["reason"]


def sent(world, channel):
    """Return the seconds from the start at which each message of a channel was taken."""
    taken = (each for each in world.emulator.outbox if each["channel"] == channel)
    return [world.seconds_since_start(datetime.fromisoformat(each["at"])) for each in taken]


@pytest.fixture
def people(world):
    world.put("/v1/destinations/sms", channel="sms")
    world.put("/v1/destinations/mail", channel="email", sender="clinic@example.com")


def answer_texts(world, outcome, times=1000):
    world.emulator.script.add(Scripted(recipient=PHONE, outcome=outcome, times=times))


def open_the_breaker(world):
    answer_texts(world, "unknown", 5)
    world.remind_many(5, prefix="timeout", **TEXT)
    world.advance(60)
    assert world.get("/v1/status", destination="sms")["destinations"][0]["health"] == "failing"
    world.emulator.outbox.clear()


def test_email_goes_ten_minutes_after_the_first_text_fails(world, people):
    answer_texts(world, "retryable")
    world.put("/v1/timers/t", at=at(HOUR + 60), steps=WARNING, fallback=EMAIL, **TEXT)
    world.advance(2 * HOUR)
    assert (sent(world, "email"), sent(world, "sms")) == ([pytest.approx(660, abs=2)], [])
    assert ending(world, "timer/t/1/soon") == ("failed", "retries_exhausted")
    assert "when the time for its fallback came" in world.reminder("timer/t/1/soon")["why"]


def test_text_behind_an_open_breaker_falls_back_untried(world, people):
    open_the_breaker(world)
    answer_texts(world, "retryable")
    for n in range(30):
        world.put(f"/v1/timers/t{n}", at=at(HOUR + 120 + n), steps=WARNING, fallback=EMAIL, **TEXT)
    world.advance(2 * HOUR)
    assert sent(world, "email") == [pytest.approx(720 + n, abs=3) for n in range(30)]
    assert sent(world, "sms") == []
    assert min(world.reminder(f"timer/t{n}/1/soon")["attempt_count"] for n in range(30)) == 0


@pytest.mark.parametrize("breaker", [False, True])
def test_fallback_has_half_of_the_time_that_was_left(world, people, breaker):
    if breaker:
        open_the_breaker(world)
    answer_texts(world, "retryable")
    world.advance(7)
    began = world.seconds_since_start(world.now)
    world.remind(deliver_by=at(began + 30), fallback=EMAIL, **TEXT)
    world.advance(120)
    assert sent(world, "email") == [pytest.approx(began + 15, abs=2)]


def test_after_seconds_is_the_callers_to_set_and_a_webhook_has_the_retry_ceiling(world, shop):
    shop.answer = 503
    backup = world.webhook("backup")
    world.remind("soon", fallback={"destination": "backup", "after_seconds": 90})
    world.remind("late", fallback={"destination": "backup"})
    world.advance(DAY + HOUR)
    assert [seconds_between(START, each.at) for each in backup.requests] == [
        pytest.approx(90, abs=2),
        pytest.approx(DAY, abs=900),
    ]


def test_neither_a_backlog_nor_a_pause_counts_toward_giving_up(world, people):
    world.post("/v1/pause", destination="sms")
    world.remind("untried", fallback=EMAIL, **TEXT)
    world.advance(HOUR)
    world.post("/v1/resume", destination="sms")
    world.advance(5)
    assert ending(world, "untried") == ("delivered", None)

    answer_texts(world, "retryable")
    world.remind(fallback=EMAIL, **TEXT)
    world.advance(4)
    world.post("/v1/pause", destination="sms")
    world.advance(HOUR)
    world.post("/v1/resume", destination="sms")
    world.advance(HOUR)
    assert sent(world, "email") == [pytest.approx(2 * HOUR + 605, abs=10)]


def test_pause_of_the_whole_stack_does_not_count_behind_a_breaker(world, people):
    open_the_breaker(world)
    answer_texts(world, "retryable")
    world.remind_many(20, fallback=EMAIL, **TEXT)
    world.post("/v1/pause")
    world.advance(700)
    world.post("/v1/resume")
    world.advance(HOUR)
    assert len(sent(world, "email")) == 20 and min(sent(world, "email")) >= 760 + 580


def test_one_that_may_have_arrived_never_gives_up_early(world, shop):
    shop.script.append(LOSE)
    shop.answer = 503
    backup = world.webhook("backup")
    world.remind(fallback={"destination": "backup", "after_seconds": 60})
    world.advance(HOUR)
    assert (world.reminder()["ended_at"], backup.keys) == (None, [])


def test_retry_after_that_is_too_long_gives_up_at_once(world, shop):
    shop.answer = Answer(429, "600", "slow down")
    backup = world.webhook("backup")
    world.remind(fallback={"destination": "backup", "after_seconds": 60})
    world.advance(5)
    assert len(backup.keys) == 1


def test_failing_text_falls_back_when_its_destinations_window_closes(world, people):
    world.put("/v1/calendars/day", timezone="UTC", hours=[{"days": "mon-sun", "from": "08:00", "to": "14:02"}])
    world.put("/v1/destinations/sms", channel="sms", window={"calendar": "day"})
    answer_texts(world, "retryable")
    world.remind(deliver_by=at(HOUR), fallback=EMAIL, **TEXT)
    world.advance(600)
    assert len(sent(world, "email")) == 1


def hold_up(world, shop, cause):
    """Keep all of the shop's work from arriving for two hours."""
    if cause == "errors":
        shop.answer = 500
    if cause == "pause":
        world.post("/v1/pause", destination="shop")
    world.advance(2 * HOUR, outage=cause == "outage")
    shop.answer = 204
    world.post("/v1/resume", destination="shop")
    world.advance(200)


@pytest.mark.parametrize("cause", ["errors", "pause", "outage"])
def test_warnings_that_become_too_late_are_failed_listed_alarmed_and_reported(world, cause):
    desk, backup = world.webhook("desk"), world.webhook("backup")
    shop = world.webhook(reports={"destination": "desk"})
    for n in range(8):
        world.put(f"/v1/timers/t{n}", destination="shop", at=at(2 * HOUR - 60), steps=WARNING)
    world.hold(hold_seconds=2 * HOUR - 60, expiry_destination="backup")
    world.remind("by", HOUR, deliver_by=at(2 * HOUR - 60))
    hold_up(world, shop, cause)

    failed = world.items("/v1/reminders", state="failed", destination="shop")
    assert [(each["reason"], each["can_retry"]) for each in failed] == [("too_late", False)] * 10
    assert sum(world.metric("TerminalFailures")) == 10
    assert [each.event["data"]["reminder"]["reason"] for each in desk.requests] == ["too_late"] * 10
    assert backup.keys == ["reservation-8472-expiry"]
    status = world.get("/v1/status", destination="shop")
    assert (status["destinations"][0]["failed"], status["losing_work"]) == (10, ["shop"])
    assert world.reminder("reservation-8472-reminder")["why"].count("its reservation had expired") == 1
    world.advance(HOUR)
    assert world.get("/v1/status")["losing_work"] == []


def test_backlog_that_outlasts_the_cutoff_fails_and_makes_no_fallback(world):
    shop, backup = world.webhook(rate_per_second=1), world.webhook("backup")
    world.remind_many(30, deliver_by=at(10), fallback={"destination": "backup"})
    world.advance(120)
    failed = world.items("/v1/reminders", state="failed")
    assert (len(failed) + len(shop.keys), {each["reason"] for each in failed}, backup.keys) == (30, {"too_late"}, [])


@pytest.mark.parametrize("when_closed", ["wait", "skip"])
def test_only_what_was_ever_free_to_go_has_failed(world, shop, when_closed):
    world.put("/v1/calendars/day", timezone="UTC", hours=[{"days": "mon-sun", "from": "08:00", "to": "14:30"}])
    fields = {"window": {"calendar": "day", "when_closed": when_closed}, "deliver_by": at(5 * HOUR)}
    world.remind("free", 60, **fields)
    world.remind("never free", HOUR, **fields)
    hold_up(world, shop, "pause")
    assert ending(world, "free") == ("failed", "too_late")
    assert ending(world, "never free") == ("suppressed", "too_late" if when_closed == "wait" else "window_closed")


def test_whichever_came_first_decides_between_too_late_and_called_off(world, shop):
    world.post("/v1/pause", destination="shop")
    for name in ("before", "after"):
        world.put(f"/v1/timers/{name}", destination="shop", at=at(HOUR + 60), steps=WARNING)
    world.advance(HOUR)
    world.post("/v1/timers/before/cancel")
    world.advance(120)
    world.post("/v1/timers/after/cancel")
    assert ending(world, "timer/before/1/soon") == ("suppressed", "timer_cancelled")
    assert ending(world, "timer/after/1/soon") == ("failed", "too_late")
    assert world.metric("TerminalFailures") == [1]


def test_fallback_of_a_confirmed_hold_is_suppressed_however_late_it_is_found(world, shop):
    shop.answer = 400
    world.webhook("backup")
    world.hold(hold_seconds=700, fallback={"destination": "backup", "after_seconds": 1})
    world.advance(99.9)
    world.post("/v1/pause", destination="backup")
    world.advance(5)
    world.post("/v1/reservations/8472/confirm")
    world.advance(HOUR)
    world.post("/v1/resume", destination="backup")
    world.advance(5)
    fallback_key = world.reminder("reservation-8472-reminder")["fallback_key"]
    assert ending(world, fallback_key) == ("suppressed", "reservation_not_held")


@pytest.mark.parametrize("quiet_seconds", [100, 7 * DAY])
def test_short_lived_code_is_tried_however_the_last_texts_went(world, people, quiet_seconds):
    open_the_breaker(world)
    for n in range(5):
        world.post("/v1/reminders/resolve", key=f"timeout{n}", state="delivered", note="checked")
    world.advance(quiet_seconds + 5)
    health = world.get("/v1/status", destination="sms")["destinations"][0]["health"]
    assert (health == "failing") == (quiet_seconds == 100)
    world.remind(deliver_by=stamp(after(world.now, 30)), **TEXT)
    world.advance(5)
    assert ending(world) == ("delivered", None)


def test_old_failures_do_not_count_toward_the_breaker(world, people):
    answer_texts(world, "unknown", 5)
    world.remind_many(4, **TEXT)
    world.advance(DAY)
    world.remind("fifth", **TEXT)
    world.advance(60)
    assert world.get("/v1/status", destination="sms")["destinations"][0]["health"] != "failing"


def test_breaker_stays_open_for_as_long_as_its_probes_fail(world, shop):
    shop.answer = 503
    world.remind_many(20)
    world.advance(3 * HOUR)
    [own] = world.get("/v1/status")["destinations"]
    assert own["health"] == "failing" and own["health_since"] < at(60)


@pytest.mark.parametrize(("pages", "code"), [("--pages", 6), ("--no-pages", 0)])
def test_status_check_fails_while_a_destination_that_pages_loses_work(cli, duework_sandbox, pages, code):
    cli(f"destinations put sms --channel sms {pages}")
    duework_sandbox.answer(PHONE, "permanent")
    duework_sandbox.client.create_reminder("k", delay_seconds=0, **TEXT)
    duework_sandbox.advance(seconds=61)
    assert ("FAILING at sms" in cli("status --check", code).output.splitlines()[0]) == bool(code)
    duework_sandbox.advance(seconds=HOUR)
    cli("status --check")


def test_fallback_goes_before_the_last_closing_of_their_window(world, people):
    world.webhook("bridge").answer = 503
    world.put("/v1/calendars/awake", timezone="UTC", hours=[{"days": "mon-sun", "from": "08:00", "to": "16:00"}])
    before_opening = at(17 * HOUR)
    world.remind(
        "k",
        0,
        **TEXT | {"destination": "bridge"},
        deliver_by=before_opening,
        window={"calendar": "awake"},
        fallback=EMAIL,
    )
    world.advance(DAY)
    assert sent(world, "email") == [pytest.approx(HOUR, abs=5)]
