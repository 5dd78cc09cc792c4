"""One story in which each function makes every kind of AWS call that it can."""

from duework.local import answers
from duework_core.channels.http import Answer
from tests.support.world import HANG, calls, lose_response


def use_every_right(world):
    """The world must have `claims_per_pass=1`, so that passes follow one another."""
    shop, large = world.webhook(), {"payload": {"a": "x" * 2000}}
    world.post("/v1/destinations/shop/rotate-secret")
    world.put("/v1/destinations/mail", channel="email", sender="a@example.com")
    world.put("/v1/destinations/sms", channel="sms")
    world.put("/v1/destinations/bus", channel="eventbridge")
    world.put("/v1/destinations/queue", channel="sqs", queue_url=world.settings.queue_url + "-theirs")
    world.remind("queue", 0, "queue")
    world.remind("mail", 200, "mail", recipient="a@example.com", message={"text": "Hi"})
    world.remind("sms", 200, "sms", recipient="+12025550123", message={"text": "Hi"})
    world.emulator.script.add(answers.Answer(recipient="a@example.com", outcome="complained"))
    world.remind("bus", 0, "bus", subject="s", **large)
    for zone in ("UTC", "Europe/Berlin"):
        world.put("/v1/calendars/c", timezone=zone)
    world.rule(cron="@hourly", **large)
    world.hold(**large)
    shop.script += [Answer(500), HANG]
    shop.seconds = 2
    world.webhook("busy", rate_per_second=300, seconds=0.5).script += [502] * 10
    world.remind_many(60, 0, "busy")
    world.runtime.secrets.parameter.cache_clear()  # on AWS, the functions share no cache
    world.remind("slow")
    world.remind("claimed when slow", 250)
    world.advance(30)
    world.remind_many(40, prefix="handed off when slow")
    world.webhook("crawls", seconds=2)
    world.remind("found slow", 0, "crawls")
    world.advance(5)
    world.remind("known to be slow", 0, "crawls")
    for n in range(25):
        world.hold(f"h{n}", "bus", hold_seconds=1)
    world.advance(3600)
    world.webhook("refuses").script.append(400)
    timer = {"destination": "refuses", "calendar": "c", "started_at": "2026-10-01T00:00:00Z", "delay_seconds": 1}
    world.put("/v1/timers/t", steps=[{"name": "due"}, {"name": "later", "offset_days": 999}], **timer)
    world.advance(5)
    world.post("/v1/timers/t/pause")
    world.post("/v1/reminders/retry", key="timer/t/1/due")
    world.advance(5)
    world.post("/v1/reminders/replay", key="again", destination="crawls")
    world.post("/v1/opt-outs", recipient="b@example.com")
    world.post("/v1/resume", destination="shop")
    world.tamper("lanes", "shop", sv=None)  # as release 1.0 stored it
    world.tamper("learned#_all", "hints", md=None, mf={"N": "1"})  # as after an upgrade
    world.post("/v1/subjects/erase", subject="s")
    world.call("DELETE", "/v1/rules/r")
    world.call("DELETE", "/v1/destinations/shop")
    world.after(calls("purge", "UpdateItem"), lose_response)
    world.advance(9 * 86400)
    world.post("/v1/retention/sweep")
    world.get("/v1/archive")
