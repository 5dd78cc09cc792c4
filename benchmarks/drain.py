"""2,400 overdue at 100 a second, in simulated time with 10 ms AWS calls and 100 ms sends."""

import json
import subprocess
from collections import Counter

from benchmarks.built import ROOT
from duework_core.channels.http import Answer
from duework_core.domain.times import seconds_between
from tests.support.world import World, per_second

COUNT, RATE = 2400, 100


def _run(interrupt):
    with World(aws_seconds=0.01) as world:
        shop, seen = world.webhook(rate_per_second=RATE, seconds=0.1), Counter()

        def provider(request):
            seen[request.at.replace(microsecond=0)] += 1
            return 204 if seen[request.at.replace(microsecond=0)] <= RATE else Answer(429, "1")

        shop.answer = provider
        world.remind_many(COUNT, 600)
        world.advance(5 * 3600 + 0.5, outage=True)  # a tick comes anywhere in its second
        began_at = world.now
        interrupt(world)
        world.advance(50)
        times = [seconds_between(began_at, request.at) + 0.1 for request in shop.requests]
        return times, {
            "seconds": round(times[-1], 2),
            "lost": COUNT - len(set(shop.keys)),
            "doubled": len(shop.keys) - len(set(shop.keys)),
            "answered_429": sum(request.status == 429 for request in shop.requests),
            "busiest_second": max(per_second(shop.requests).values()),
            "largest_pass": max(line["claimed"] for line in world.logs if line["message"] == "pass"),
        }


def _pause_half_way(world):
    world.advance(12)
    world.post("/v1/pause", destination="shop")
    world.advance(10)
    world.get("/v1/status")
    world.post("/v1/rate", destination="shop", rate_per_second=60)
    world.post("/v1/resume", destination="shop")


def measure():
    times, unattended = _run(lambda world: None)
    paused_times, paused = _run(_pause_half_way)
    curves = {"unattended, 100 a second": times, "paused for 10 s, resumed at 60 a second": paused_times}
    command = [ROOT / ".tools/peers/bin/python", ROOT / "benchmarks/plot.py", ROOT / "docs/operating/drain.png"]
    subprocess.run(command, input=json.dumps(curves), text=True, check=True)
    return {"unattended": unattended | {"ratio": round(unattended["seconds"] / (COUNT / RATE), 3)}, "paused": paused}
