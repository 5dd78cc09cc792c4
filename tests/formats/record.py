"""Writes a snapshot of what this release stores: `python -m tests.formats.record tests/formats/v4.json`.

A released snapshot is never written again. Add a new one when the format grows.
"""

import gzip
import json
import sys

from duework.local.answers import Answer as Scripted
from duework_core.channels.http import Answer
from duework_core.domain.times import after, stamp
from tests.formats import format_3
from tests.support.world import CRASH, LOSE, World, crash, writes_state

DAY = 86400
SECRET = "whsec_" + "A" * 32


def later_formats(world):
    """What format 1 lacked. All that it will send goes to the bus."""
    world.put("/v1/destinations/bus", channel="eventbridge")
    world.put("/v1/destinations/mail", channel="email", sender="Müller <a@example.com>", reports={"destination": "bus"})
    world.put("/v1/destinations/queue", channel="sqs", queue_url=world.settings.queue_url + "-theirs")
    world.webhook("customer", secret=SECRET, headers={"X-Api-Key": "example"}, pages=False)
    world.put("/v1/calendars/always", timezone="UTC", hours=[{"days": "mon-sun", "from": "00:00", "to": "24:00"}])
    world.put("/v1/pools/seats", capacity=5)
    world.hold("seat", "bus", items=[{"pool": "seats", "quantity": 2}], remind_before_seconds=[])
    for seconds in (900, 1200):
        world.put("/v1/timers/moved", destination="bus", delay_seconds=seconds, window={"calendar": "always"})
    starts_at = stamp(after(world.now, 1800).replace(second=0))
    world.rule("weekly", "bus", schedule={"rrule": "FREQ=WEEKLY;COUNT=1", "starts_at": starts_at, "timezone": "UTC"})
    world.emulator.script.add(Scripted(recipient="b@example.com", outcome="bounced"))
    message = {"text": "Hi", "html": "<p>Hi</p>"}
    world.remind("bounced", 0, "mail", recipient="b@example.com", message=message, fallback={"destination": "bus"})
    world.advance(5)


def fill(world):
    """Records in every state. Returns the requests that made the reminders."""
    shop, careful = world.webhook(secret=SECRET), world.webhook("careful", on_unknown="hold", secret=SECRET)
    world.put("/v1/destinations/gone", channel="sms")
    world.call("DELETE", "/v1/destinations/gone")
    requests = []

    def remind(key, delay_seconds=0, destination="shop", **fields):
        fields = {"payload": {"dock": 7}, "subject": key} | fields
        requests.append({"key": key, "destination": destination, "delay_seconds": delay_seconds, **fields})
        world.remind(**requests[-1])
        world.advance(0)

    format_3.old_work(world)
    remind("purged")
    world.hold("purged", hold_seconds=5)
    for cron in ("@hourly", "0 * * * *"):
        world.rule("purged", cron=cron, catch_up="skip")
    world.advance(9000, outage=True)
    world.advance(1)
    world.call("DELETE", "/v1/rules/purged")
    world.advance(8 * DAY)
    later_formats(world)
    format_3.recent_work(world)
    remind("delivered")
    remind("erased")
    world.post("/v1/subjects/erase", subject="erased")
    shop.script.append(400)
    remind("failed")
    careful.script.append(LOSE)
    remind("unknown", destination="careful")
    remind("cancelled", 600)
    world.post("/v1/reminders/cancel", key="cancelled")
    remind("pending", 600, payload={"long": "x" * 1100}, message={"text": "Due {{due_at}}"})
    remind("queued", 100)
    for id in ("held", "confirmed", "cancelled"):
        world.hold(id)
    world.post("/v1/reservations/confirmed/confirm")
    world.post("/v1/reservations/cancelled/cancel")
    world.hold("claimed", hold_seconds=100)
    for id in ("active", "paused"):
        world.rule(id, cron="@hourly")
    world.post("/v1/rules/paused/pause")
    soon = stamp(world.now.replace(minute=world.now.minute + 1))
    world.rule("ended", schedule={"every_seconds": 60, "starts_at": soon, "ends_at": soon})
    shop.script.append(CRASH)
    remind("sending")
    world.before(writes_state("delivered"), crash)
    remind("sent, not finished")
    shop.script.append(Answer(429, "300", "slow down"))
    remind("backed off")
    world.post("/v1/resume")
    return requests


if __name__ == "__main__":
    with World() as world:
        requests = fill(world)
        tables = world.emulator.backend("dynamodb").tables
        ssm = world.runtime.aws.client("ssm").get_parameters_by_path(Path="/", Recursive=True, WithDecryption=True)
        parts = {
            "now": [stamp(world.now)],
            "requests": requests,
            "items": [[name, item.to_json()["Attributes"]] for name in tables for item in tables[name].all_items()],
            "secrets": [[each["Name"], each["Value"]] for each in ssm["Parameters"] if "duework" in each["Name"]],
            "messages": [
                [url, each.body, stamp(each.visible_at)]
                for url, queue in world.emulator.queues.items()
                for each in queue.messages
            ],
            "archive": [[name, gzip.decompress(body).decode()] for name, body in world.archive().items()],
            "views": [
                [family, item]
                for family in (
                    "reminders",
                    "reservations",
                    "rules",
                    "timers",
                    "pools",
                    "calendars",
                    "destinations",
                    "audit",
                    "archive",
                )
                for item in world.items(f"/v1/{family}")
            ],
        }
    blocks = [f'"{name}": [\n' + ",\n".join(map(json.dumps, rows)) + "\n]" for name, rows in parts.items()]
    with open(sys.argv[1], "x") as file:
        file.write("{\n" + ",\n".join(blocks) + "\n}\n")
