"""`python -m tests.simulation.run COUNT [FIRST [KIND]]` prints the seeds that fail.

KIND is large, emails, timers, bookings, replays or restores.
"""

import gc
import sys
import traceback
from collections import Counter
from multiprocessing import Pool
from random import Random

from tests.simulation import bookings, checkers, emails, endings, large, opt_outs, replays, restores, timers
from tests.simulation.callers import BUSY_SECONDS
from tests.simulation.faults import FaultyWorld

DAY = 86400


def _settle(world, callers):
    world.faulty = False
    world.advance(80)  # longer than any stalled call
    callers.call("/v1/resume")
    world.advance(3600)


def _world(seed):
    """Small limits let ten rows reach the paths that take thousands in production."""
    dice = Random(f"small {seed}")
    return FaultyWorld(
        seed,
        fault_scale=dice.choice([0.03, 1, 1]),
        call_seconds=dice.choice([[0.004, 0.02], [0.004, 0.02, 0.3]]),
        page_size=dice.choice([1, 3, 100]),
        claims_per_pass=dice.choice([2, 1000]),
        content_days=1,
        transport_days=1,
        outcome_days=3,
        retry_max_attempts=4,
    )


def simulate(seed):
    """The faults that fired, and the history. A broken guarantee raises, with the history in a note."""
    with _world(seed) as world:
        callers = opt_outs.OptingRacers(world, seed)
        try:
            callers.plan()
            world.faulty = True
            world.advance(BUSY_SECONDS)
            _settle(world, callers)
            # The purge, with faults again, from just before the first content is due to go.
            world.advance(DAY - 3600 - BUSY_SECONDS - 80, outage=True)
            world.faulty = True
            world.advance(BUSY_SECONDS + 120)
            _settle(world, callers)
            for _ in range(3):  # a reopened reminder, then its hold, each wait a day
                world.advance(DAY + 60, outage=True)
                world.advance(1)
                while world.pump.stream:  # the next outage would cut off a purge that is still running
                    world.advance(1)
            run = checkers.check(world, callers.exchanges, is_purged=True)
            world.fired.update(opt_outs.check(run))
        except Exception as error:
            error.add_note("\n".join([*world.history, f"Replay it: make soak SEEDS=1 FIRST={seed}"]))
            raise
        world.fired.update({"(writes)": len(world.writes), "(sends)": sum(map(len, run.sends.values()))})
        world.fired.update(endings.count_cases(run))
        return world.fired, world.history


def _collect_less():
    gc.freeze()  # or each collection walks all that moto and botocore have loaded
    gc.set_threshold(50_000)


def _guarded(seed):
    try:
        kinds = {each.__name__.split(".")[-1]: each for each in (large, emails, timers, bookings, replays, restores)}
        other = kinds.get(sys.argv[-1])
        return Counter(other.simulate(seed)) if other else simulate(seed)[0]
    except Exception:
        print(f"Seed {seed} failed.\n{traceback.format_exc()}", flush=True)
        return Counter({"(seeds that failed)": 1})


if __name__ == "__main__":
    count, first = int(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 0
    # Each seed leaves about 3 MB behind. ProcessPoolExecutor hangs on this option in Python 3.11.
    with Pool(initializer=_collect_less, maxtasksperchild=50) as pool:
        total = sum(pool.imap_unordered(_guarded, range(first, first + count)), Counter())
        pool.close()
        pool.join()  # so that `make reach` gets each process's record
    for fault, times in sorted(total.items()):
        print(f"{times:>8} {fault}")
    print(f"{count} seeds from {first}: {total['(seeds that failed)']} failed")
    sys.exit(total["(seeds that failed)"] > 0)
