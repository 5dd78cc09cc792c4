"""What a heartbeat costs, at one beat a minute for two hours. The cost of idle ticks is taken off."""

from benchmarks.ledger import Ledger

BEATS = 120


def _run(silence_seconds):
    with Ledger() as world:
        world.webhook()
        world.used.clear()
        for _ in range(BEATS):
            if silence_seconds:
                world.put("/v1/timers/t", destination="shop", delay_seconds=silence_seconds, restart=True)
            world.advance(60)
        kept = [row for row in world.emulator.rows() if row["pk"].startswith(("timer#", "reminder#"))]
        return world.used["write units"], len(kept)


def measure():
    idle_units, _ = _run(None)
    runs = {seconds: _run(seconds) for seconds in (120, 300, 3600)}
    return {
        f"alarm after {seconds} s": {"write units a beat": round((units - idle_units) / BEATS, 1), "rows": rows}
        for seconds, (units, rows) in runs.items()
    }
