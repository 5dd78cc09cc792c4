"""Work of every kind and state that format 2 lacked. What it will still send goes to `desk`, `down` or `texts`."""

from duework_core.domain.times import after, stamp

DAY = 86400
HOUR = 3600
PHONE = "+447700900123"
SECRET = "whsec_" + "B" * 32


def old_work(world):
    """Add what has been purged or archived by the time of the snapshot."""
    world.webhook("desk", secret=SECRET)
    world.put("/v1/pools/slots", capacity=10)
    _booking(world, "archived-booking")
    world.put("/v1/timers/archived", destination="desk", delay_seconds=1)


def recent_work(world):
    world.put("/v1/destinations/texts", channel="sms", sender="Clinic")
    _calendars(world)
    _reused_names(world)
    _timers(world)
    _holds(world)
    _reminders(world)
    _failing_destination(world)
    _rules(world)


def _in(world, seconds):
    return stamp(after(world.now, seconds).replace(microsecond=0))


def _booking(world, id, pool="slots"):
    world.hold(id, "desk", items=[{"pool": pool, "quantity": 1}], remind_before_seconds=[])
    world.post(f"/v1/reservations/{id}/confirm")


def _calendars(world):
    for closes in ("16:00", "17:00"):
        world.put(
            "/v1/calendars/office",
            timezone="Europe/Berlin",
            hours=[{"days": "mon-fri", "from": "09:00", "to": closes}],
            holidays="DE-BY",
            holiday_categories=["public", "catholic"],
            special_hours=[{"date": "2026-12-24", "from": "09:00", "to": "12:00"}],
        )
    world.put("/v1/calendars/britain", timezone="Europe/London", holidays="GB")
    world.put("/v1/calendars/dropped", timezone="UTC")
    world.call("DELETE", "/v1/calendars/dropped")


def _reused_names(world):
    world.webhook("acme")
    world.remind("first customer", 0, "acme", payload={"customer": 1})
    world.webhook("leaver")
    world.remind("left", 0, "leaver", payload={"customer": 0})
    world.put("/v1/pools/van", capacity=2)
    _booking(world, "first-van", "van")
    world.advance(1)
    world.post("/v1/destinations/leaver/erase")
    for path in ("destinations/acme", "destinations/leaver", "pools/van"):
        assert world.call("DELETE", f"/v1/{path}").status == 204
    world.advance(1)
    world.webhook("acme", secret=SECRET)
    world.post("/v1/destinations/acme/rotate-secret", secret="whsec_" + "C" * 32)
    world.remind("second customer", 0, "acme", payload={"customer": 2})
    world.put("/v1/pools/van", capacity=2)
    _booking(world, "second-van", "van")
    world.post("/v1/pause", destination="acme")
    world.post("/v1/resume", destination="acme")


def _timers(world):
    def put(name, **fields):
        assert world.put(f"/v1/timers/{name}", **{"destination": "desk"} | fields).status in (200, 201)

    warning = {"name": "warning", "offset_seconds": -600, "if_past": "send"}
    steps = [warning, {"name": "breach"}]
    started_at = _in(world, -HOUR)
    pauses = [{"from": _in(world, -600), "to": _in(world, -300)}]
    put("done", delay_seconds=0, event_type="ticket.due")
    put("started", started_at=started_at, delay_seconds=HOUR + 240, pauses=pauses, steps=steps, sequence=7)
    put("step-removed", started_at=started_at, delay_seconds=HOUR + 500, steps=steps)
    put("paused", delay_seconds=1200, steps=steps)
    put("snoozed", at=_in(world, 900))
    put("cancelled", delay_seconds=1200, steps=steps)
    put("on-calendar", delay_seconds=4 * HOUR, calendar="office", steps=steps, max_lateness_seconds=HOUR)
    text = {"recipient": PHONE, "message": {"text": "See you at {{at:HH:mm}}"}, "fallback": {"destination": "desk"}}
    put("appointment", destination="texts", at=_in(world, 1500), steps=[warning], **text)
    world.advance(2)
    put("step-removed", started_at=started_at, delay_seconds=HOUR + 500, steps=steps[1:])
    world.post("/v1/timers/paused/pause")
    world.post("/v1/timers/snoozed/move", by_seconds=300)
    world.post("/v1/timers/cancelled/cancel")
    world.post("/v1/timers/never-set/cancel", sequence=2)
    world.get("/v1/timers", state="done")  # a list stores that a timer is done


def _holds(world):
    world.post("/v1/pools/slots/adjust", key="breakdown", by=-2)
    for id in ("booked", "released"):
        _booking(world, id)
    world.post("/v1/reservations/released/release")
    for id in ("patched", "extended", "told"):
        world.hold(id, "desk", items=[{"pool": "slots", "quantity": 1}], notify_on=["cancelled"])
    world.call("PATCH", "/v1/reservations/patched", {"expires_at": _in(world, 1500), "payload": {"dock": 8}})
    world.post("/v1/reservations/extended/extend", expires_at=_in(world, 2400))
    world.post("/v1/reservations/told/cancel")


def _reminders(world):
    world.remind("replayed", 0, "desk", event_type="parcel.late", payload={"price": 19.9}, subject="parcel")
    world.remind("waits for Monday", 0, "desk", window={"calendar": "office"})
    world.remind("window closed", 0, "desk", window={"calendar": "office", "when_closed": "skip"})
    world.remind("trunk zero", 700, "texts", recipient="+4407700900123", message={"text": "Hi"})
    message = {"text": "Am {{due_at:EEEE}}", "locale": "de", "unsubscribe_url": "https://example.com/stop"}
    world.remind("in words", 700, "desk", recipient="a@example.com", message=message | {"timezone": "Europe/Berlin"})
    world.advance(2)
    world.post("/v1/reminders/replay", key="once", destination="desk", since=_in(world, -3))


def _failing_destination(world):
    world.webhook("down", pages=False).answer = 503
    world.remind("too late", 0, "down", deliver_by=_in(world, 2))
    world.remind_many(5, 0, "down", "postponed ", fallback={"destination": "desk"})
    world.advance(40)


def _rules(world):
    def put(id, seconds, lines="", **fields):
        schedule = {"rrule": f"RRULE:FREQ=DAILY;COUNT=3{lines}", "starts_at": _in(world, seconds)}
        world.rule(id, "desk", schedule=schedule | {"timezone": "UTC"}, **fields)

    put("excluded", 600, "\nEXDATE:" + _in(world, 600 + DAY).replace("-", "").replace(":", ""), event_type="digest.due")
    for id in ("skipped", "paused-ahead", "deleted-ahead", "put-again"):
        put(id, 120, payload={"first": True})
    for seconds in (120, 120 + DAY):
        assert world.post("/v1/rules/skipped/skip", at=_in(world, seconds)).status == 200
    world.post("/v1/rules/paused-ahead/pause")
    for id in ("deleted-ahead", "put-again"):
        world.call("DELETE", f"/v1/rules/{id}")
    world.advance(1)
    put("put-again", 300, payload={"first": False})
    schedule = {"cron": "0 9 1 11 *", "calendar": "office", "on_closed": "next", "ends_at": _in(world, 400 * DAY)}
    world.rule("on-calendar", "desk", schedule=schedule | {"timezone": "Europe/Berlin"})
