"""A stack with 300 destinations and hundreds of rows, on which days have passed. Its clock ends on 26 December."""

from datetime import datetime

from duework.local.answers import Answer
from duework_core.domain.times import after, stamp
from tests.support.crowds import customers
from tests.support.world import HANG

START = datetime.fromisoformat("2026-12-23T13:00:00Z")
HOUR, DAY = 3600, 86400
BUSY = [f"cust-{n:03}" for n in range(110)]
PHONE = "+12025550123"
ODD_KEYS = ["ends in a space ", "🎂" * 200, "abc\u202edef"]


def put(world, path, **body):
    reply = world.put(f"/v1/{path}", **body)
    assert reply.status in (200, 201), reply


def fill(world):
    customers(world, 181)
    for name in ("shop", "cust", *BUSY):
        world.webhook(name)
    put(world, "destinations/texts", channel="sms")
    put(world, "destinations/mail", channel="email", sender="a@example.com", reports={"destination": "shop"})
    _rules(world)
    world.advance(3 * DAY, outage=True)
    _troubles(world)
    _timers(world)
    _subject(world)
    world.advance(HOUR)
    _moves(world)
    _stock(world)
    world.remind("after-hours", window={"calendar": "office"})
    world.remind("to-be-skipped", HOUR, window={"calendar": "office", "when_closed": "skip"})
    for key in ODD_KEYS:
        world.remind(key, DAY)
    world.remind_many(130, DAY, prefix="later-")
    world.advance(1)


def _rules(world):
    hours = [{"days": "mon-fri", "from": "09:00", "to": "17:00"}]
    special = [{"date": "2026-12-31", "from": "09:00", "to": "12:00"}]
    put(world, "calendars/office", timezone="Europe/Berlin", holidays="DE", hours=hours, special_hours=special)
    friday = {"cron": "0 9 * * fri", "timezone": "Europe/Berlin", "calendar": "office"}
    world.rule("friday-skips", schedule=friday)
    world.rule("friday-moves", schedule=friday | {"on_closed": "next"})
    world.rule("hourly", cron="30 * * * *")
    world.rule("month-end", schedule={"rrule": "FREQ=MONTHLY;BYMONTHDAY=-1", "starts_at": "2026-12-31T09:00:00Z"})


def _troubles(world):
    world.webhook("broken").answer = 400
    world.webhook("dead").answer = 503
    world.webhook("down").answer = 503
    world.webhook("parked", on_unknown="hold", pages=False).answer = HANG
    world.webhook("idle")
    world.post("/v1/pause", destination="idle")
    for name, count in {"broken": 2, "dead": 3, "down": 6, "parked": 1}.items():
        world.remind_many(count, 0, name, prefix=f"{name}-")


def _visit(world, at, recipient=PHONE):
    message = {"text": "See you at {{at}}.", "timezone": "America/New_York"}
    steps = [{"name": "day-before", "offset_seconds": -DAY, "message": message}]
    steps.append({"name": "week-before", "offset_seconds": -7 * DAY, "message": message})
    put(world, "timers/visit", destination="texts", at=at, recipient=recipient, steps=steps, subject="patient-7")


def _timers(world):
    for first in range(0, 260, 65):
        items = [{"name": f"a{n}", "destination": "shop", "delay_seconds": 0} for n in range(first, first + 65)]
        assert {each["status"] for each in world.post("/v1/timers/batch", items=items)["items"]} == {201}
    _visit(world, "2026-12-27T13:30:00Z")
    world.emulator.script.add(Answer(recipient="b@example.com", outcome="bounced"))
    content = {"recipient": "b@example.com", "message": {"title": "Your parcel", "text": "It is here."}}
    fallback = {"destination": "texts", "recipient": PHONE}
    put(world, "timers/parcel", destination="mail", delay_seconds=0, fallback=fallback, **content)
    put(world, "timers/stale", destination="broken", delay_seconds=0)
    put(world, "timers/sla", destination="shop", started_at=stamp(world.now), delay_seconds=4 * HOUR)
    world.remind("expired", 0, "broken", deliver_by=stamp(after(world.now, 60)))


def _subject(world):
    for n in range(60):
        world.remind(f"note-{n}", n, subject="patient-7")
    world.rule("check-in", cron="0 9 * * *", subject="patient-7")


def _moves(world):
    for at in ("2026-12-29T15:00:00Z", "2026-12-30T16:00:00Z"):
        _visit(world, at)
    _visit(world, "2026-12-30T16:00:00Z", "+12025550199")
    world.post("/v1/timers/stale/move", delay_seconds=DAY)
    world.post("/v1/timers/sla/pause")
    world.call("DELETE", "/v1/rules/check-in")


def _stock(world):
    put(world, "pools/seats", capacity=6)
    for n in range(110):
        world.hold(f"other-{n}", hold_seconds=HOUR, remind_before_seconds=[])
    for name, quantity, hours in (("slow", 3, 3), ("quick", 2, 2), ("booked", 1, 2)):
        items = [{"pool": "seats", "quantity": quantity}]
        world.hold(name, hold_seconds=hours * HOUR, items=items, subject=f"buyer-{name}")
    world.post("/v1/reservations/booked/confirm")
