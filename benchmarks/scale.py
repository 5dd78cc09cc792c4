"""How fast a backlog of 8,000 is claimed at a rate of 1,000, which has ten shards. Simulated time, no CPU cost."""

from duework_core.domain.times import seconds_between
from tests.support.world import World


def _run(pass_workers, follow_ups=True):
    with World(aws_seconds=0.01, pass_workers=pass_workers, deep_queue_messages=10**6) as world:
        world.webhook(rate_per_second=1000)
        world.remind_many(8000, 600)
        world.advance(3600, outage=True)
        world.down.add("deliver")
        if not follow_ups:
            world.pump._mappings.pop(world.settings.pass_queue_url)
        began_at = world.now
        world.advance(59)
        passes = [line for line in world.logs if line["message"] == "pass" and line["claimed"]]
        claimed = sum(line["claimed"] for line in passes)
        seconds = seconds_between(began_at, passes[-1]["at"]) if claimed == 8000 else 60
        return {"claimed_in_the_first_minute": claimed, "claims_a_second": round(claimed / seconds)}


def measure():
    return {"ticks alone": _run(2, follow_ups=False)} | {f"PassWorkers={n}": _run(n) for n in (2, 10)}
