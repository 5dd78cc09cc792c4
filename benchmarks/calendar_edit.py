"""An edit of a calendar that 20,000 open timers count on, beside a neighbour that has work every second.

Simulated time, on default settings. An AWS call takes 10 ms and a transaction 30 ms. Computing takes no time.
"""

from collections import Counter
from datetime import datetime

from benchmarks.ledger import Ledger
from duework_core.domain.times import after, seconds_between

FRIDAY = datetime.fromisoformat("2026-10-23T14:00:00Z")
OFFICE = {"timezone": "UTC", "hours": [{"days": "mon-fri", "from": "09:00", "to": "17:00"}]}
STEPS = [{"name": "warn", "offset_seconds": -3600}, {"name": "breach"}]
WATCHED_SECONDS = 420


def _fill(world, count):
    world.webhook("desk", rate_per_second=100)
    world.put("/v1/calendars/office", **OFFICE)
    timer = {"destination": "desk", "calendar": "office", "delay_seconds": 6 * 3600, "steps": STEPS}
    for first in range(0, count, 100):
        items = [timer | {"name": f"t{n}"} for n in range(first, first + 100)]
        assert {each["status"] for each in world.post("/v1/timers/batch", items=items)["items"]} == {201}


def _steps(world):
    """Count the reminders of steps by their state and weekday, and count the steps that have an open one."""
    rows = [row for row in world.emulator.rows() if row["pk"].startswith("reminder#") and "ti" in row]
    days = Counter(f"{row['s']} {datetime.fromtimestamp(int(row['da']) / 1000, FRIDAY.tzinfo):%a}" for row in rows)
    return {"reminders": dict(days), "steps with an open one": len({(r["ti"], r["ts"]) for r in rows if "ea" not in r})}


def measure(count=20_000):
    with Ledger(start=FRIDAY) as world:
        _fill(world, count)
        neighbour = world.webhook("neighbour")
        due_at = {f"n{n}": after(world.now, 1 + n) for n in range(WATCHED_SECONDS)}
        for key, at in due_at.items():
            world.post("/v1/reminders", key=key, destination="neighbour", due_at=at.isoformat())
        started_at = world.now
        world.used.clear()
        world.put("/v1/calendars/office", **OFFICE, closed=["2026-10-26"])
        figures = {}
        while edits := world.get("/v1/status")["calendar_edits"]:
            if edits[0]["moved_count"] >= count:
                figures.setdefault("seconds until all had moved", round(seconds_between(started_at, world.now)))
            world.advance(10)
        figures["seconds until the status was clear"] = round(seconds_between(started_at, world.now))
        figures |= {name: round(world.used[name]) for name in ("read units", "write units")}
        world.advance(max(0, WATCHED_SECONDS + 60 - seconds_between(started_at, world.now)))
        assert sorted(neighbour.keys) == sorted(due_at)
        late = (
            seconds_between(due_at[each.key], each.at) for each in neighbour.requests if due_at[each.key] > started_at
        )
        return figures | {"seconds that the neighbour is late": round(max(late), 2)} | _steps(world)
