"""The CPU time of a tick with nothing due, on the embedded stack, as its table grows."""

import time
from statistics import median

from benchmarks.growth import copy_rows
from tests.support.world import World


def _milliseconds(rows):
    with World(every_tick=True) as world:
        world.webhook()
        world.remind("waiting", 86400)
        copy_rows(world, "waiting", rows)
        ticks = []
        for _ in range(21):
            began = time.process_time()
            world.advance(60)
            ticks.append(time.process_time() - began)
        return round(1000 * median(ticks), 1)


def measure():
    return {f"cpu_ms at {rows} rows": _milliseconds(rows) for rows in (1000, 10_000, 50_000)}
