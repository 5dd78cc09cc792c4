"""A destination in shadow checks and schedules everything, and sends nothing."""

from duework_core.domain.times import after, stamp

PHONE, STAFF = "+447700900123", "+447700900999"


def shadow(world, **fields):
    return world.put("/v1/destinations/sms", channel="sms", **fields)


def text(world, key="k", recipient=PHONE, seconds=60, **fields):
    message = {"text": "Hi {{payload.name}}"}
    return world.remind(key, seconds, "sms", recipient=recipient, message=message, payload={"name": "Pat"}, **fields)


def reached(world):
    return [each["recipient"] for each in world.emulator.outbox]


def test_history_shows_what_would_have_gone_and_when(world, shop):
    shadow(world, shadow=True)
    assert world.put("/v1/timers/t", destination="sms", delay_seconds=9, recipient="+1202555014").status == 422
    due_at = stamp(after(world.now, 60))
    assert "sms is in shadow" in text(world, fallback={"destination": "shop"})["why"]
    world.advance(3600)
    [ended] = world.items("/v1/reminders", destination="sms")
    assert (ended["state"], ended["reason"], ended["ended_at"]) == ("suppressed", "shadow", due_at)
    assert ended["would_send"] == {"recipient": PHONE, "title": None, "text": "Hi Pat"}
    assert (reached(world), shop.keys, world.get("/v1/status")["destinations"][1]["shadow"]) == ([], [], True)


def test_opt_out_in_shadow_shows_as_such_and_makes_no_fallback(world, shop):
    shadow(world, shadow=True)
    world.post("/v1/opt-outs", recipient=PHONE)
    text(world, fallback={"destination": "shop", "recipient": "pat"})
    world.advance(120)
    assert (world.reminder()["reason"], shop.keys) == ("opted_out", [])


def test_put_keeps_the_shadow_and_its_exceptions_until_it_is_switched_off(world):
    shadow(world, shadow=True, shadow_except=["+44 07700 900999"])
    assert (shadow(world, rate_per_second=5)["shadow"], shadow(world)["shadow_except"]) == (True, [STAFF])
    text(world, "hidden"), text(world, "staff", STAFF), text(world, "later", seconds=600)
    world.advance(120)
    shadow(world, shadow=False)
    world.advance(3600)
    assert (reached(world), world.reminder("hidden")["reason"]) == ([STAFF, PHONE], "shadow")


def test_notices_and_reports_still_go(world):
    shop = world.webhook(shadow=True, reports={"destination": "shop", "on": ["suppressed"]})
    world.hold(hold_seconds=600, remind_before_seconds=[300])
    world.advance(700)
    assert [each.event["type"] for each in shop.requests] == ["reminder.suppressed", "reservation.expired"]


def test_step_that_went_in_shadow_does_not_go_for_real_at_the_next_put(world):
    shadow(world, shadow=True)
    timer = {"destination": "sms", "at": stamp(after(world.now, 3600)), "recipient": PHONE}
    timer["steps"] = [{"name": "soon", "offset_seconds": -3500, "if_past": "send"}, {"name": "due"}]
    world.put("/v1/timers/t", message={"text": "Hi"}, **timer)
    world.advance(200)
    shadow(world, shadow=False)
    world.put("/v1/timers/t", message={"text": "Hello"}, **timer)
    world.advance(3600)
    assert [each["text"] for each in world.emulator.outbox] == ["Hello"]


def test_command_that_ends_a_shadow_changes_nothing_else(cli, duework_sandbox):
    cli("calendars put day --timezone UTC")
    cli("destinations put app --webhook-url https://example.com --header 'X-Key: a' --reports-to app --no-pages")
    cli(f"destinations put sms --channel sms --sender Shop --rate 9 --window day --shadow --shadow-except {STAFF}")
    for name in ("app", "sms"):
        before = duework_sandbox.client.get_destination(name).model_dump()
        cli(f"destinations shadow {name} off")
        assert duework_sandbox.client.get_destination(name).model_dump() == before | {"shadow": False}
