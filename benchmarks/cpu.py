"""Each handler's CPU time on canned replies, against bare botocore making the same calls."""

import json
import subprocess
from statistics import median

from benchmarks import built, replay
from duework.local import events
from tests.support.world import World

DAY = 86400


def run_recorded(world, function, event, repeats):
    """Runs the handler once on the emulator to record its replies, then on the built layer against those."""
    replies, services, apply = {}, [], world.apply

    def recording(call):
        reply = apply(call)
        replies.setdefault(replay.signature(call.operation, call.body), reply[2].decode())
        for items in json.loads(reply[2])["Responses"].values() if call.operation == "BatchGetItem" else []:
            replies.update({f"{item['pk']['S']} {item['sk']['S']}": item for item in items})
        services.append(call.service)
        return reply

    world.apply = recording
    world.runtime.announced.clear()  # the replay runs in a new process, which remembers no wake note
    world.invoke(function, event)
    del world.apply
    job = {"function": function, "event": event, "now": world.now.isoformat(), "replies": replies}
    job |= {"services": services, "repeats": repeats}
    command = [built.PYTHON, "-B", replay.__file__]
    return json.loads(
        subprocess.check_output(command, input=json.dumps(job), env=built.environment(stock=False), text=True)
    )


def handlers(world, count, payload, repeats):
    """One invocation of each kind, as (name, reminders in it, figures)."""
    world.put("/v1/destinations/shop", channel="eventbridge", rate_per_second=100)
    item = {"destination": "shop", "delay_seconds": 600, "subject": "ticket-4821", "payload": payload}
    for name, path, size, body in (
        ("api, one reminder", "/v1/reminders", 1, item | {"key": "one"}),
        ("api, a batch", "/v1/reminders/batch", 100, {"items": [item | {"key": f"b{n}"} for n in range(100)]}),
    ):
        event = events.http("POST", path, json.dumps(body).encode(), world.now)
        yield name, size, run_recorded(world, "api", event, repeats * (20 if size == 1 else 1))
    world.remind_many(count - 101, **item)
    world.advance(600, outage=True)
    yield "reconcile", count, run_recorded(world, "reconcile", events.tick(world.now), repeats)
    batch = world.emulator.queues[world.settings.queue_url].receive(world.now)
    yield "deliver", 10, run_recorded(world, "deliver", events.sqs(world.settings.queue_url, batch), repeats * 4)
    world.advance(60)
    world.advance(8 * DAY, outage=True)
    world.pump.expire_items(world.now)
    records = [record for record in world.pump.stream if "reminder#" in str(record)]
    yield (
        "purge",
        sum(str(each).count("reminder#") for each in records),
        run_recorded(world, "purge", {"Records": records}, repeats),
    )


def measure():
    with World() as world:
        return {
            name: {
                "calls": run["calls"],
                "cpu_ms_a_reminder": round(1000 * median(each["threads"] for each in run["runs"]) / size, 2),
                "cpu_ms_a_call": round(1000 * median(each["threads"] for each in run["runs"]) / run["calls"], 2),
                "ratio": round(median(each["threads"] / each["bare"] for each in run["runs"]), 2),
                "ratio_on_one_thread": round(median(each["one thread"] / each["bare"] for each in run["runs"]), 2),
            }
            for name, size, run in handlers(world, 200, {"dock": 7}, repeats=31)
        }
