"""Prepares a stack for each sample event in events/, and checks what its handler did."""

import json

from duework_core.runtime.clock import Clock
from tests.support.template import ROOT
from tests.support.world import START

EVENTS = sorted(path.stem for path in (ROOT / "events").iterdir() if path.stem != "env")
WARNING = "reservation-8472-reminder"


def prepare(new_world, event):
    """Return a world in which the event has work to do. It is made in the past, as the handler uses the real clock."""
    world = new_world(start=START.replace(year=2025))
    world.put("/v1/destinations/warehouse", channel="eventbridge")
    world.hold(destination="warehouse", hold_seconds=3 * 10**8, remind_before_seconds=[3 * 10**8])
    world.remind("waiting", 600, "warehouse")
    if event == "purge":
        world.post("/v1/reservations/8472/confirm")
    world.clock.time = Clock().now()
    return world


def check(world, event, reply):
    if event == "api":
        assert json.loads(reply["body"])["oldest_due_key"] == WARNING
    elif event == "deliver":
        assert (world.row(WARNING)["s"], reply) == ("delivered", {"batchItemFailures": []})
    elif event == "purge":
        assert (len(world.archive()), reply) == (1, {"batchItemFailures": []})
    else:
        assert world.row("waiting")["s"] == "queued"
