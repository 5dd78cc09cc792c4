"""The CPU time of the slowest schedules that we know of, and the drain of a night's waiting."""

import time
from datetime import datetime

from duework_core.domain.times import seconds_between
from tests.support.world import World, per_second

OFFICE = {
    "timezone": "Europe/Berlin",
    "holidays": "DE-BY",
    "hours": [{"days": "mon-fri", "from": "08:00", "to": "17:00"}],
}
SINCE_1996 = {"starts_at": "1996-01-01T09:00:00Z", "timezone": "Europe/Berlin"}
SCHEDULES = {
    "daily since 1996": {"rrule": "FREQ=DAILY", **SINCE_1996},
    "counted since 1996": {"rrule": "FREQ=WEEKLY;BYDAY=MO,WE,FR;COUNT=10000", **SINCE_1996},
    "an rrule that never fires": {"rrule": "FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30", **SINCE_1996},
    "every minute of a day that is never open": {"cron": "* * * * sun", "calendar": "office"},
    "every minute, moved back": {"cron": "* * * * *", "calendar": "office", "on_closed": "previous"},
    "counted, on a day that is never open": {
        "rrule": "FREQ=DAILY;BYDAY=SA;BYHOUR=9,15;COUNT=10000",
        "calendar": "office",
        **SINCE_1996,
    },
    "yearly, 96 times on days that are never open": {
        "rrule": f"FREQ=YEARLY;BYDAY=SA,SU;BYHOUR={','.join(map(str, range(24)))};BYMINUTE=0,15,30,45",
        "calendar": "office",
        **SINCE_1996,
    },
}


def _cpu_seconds(world, schedule):
    began = time.process_time()
    assert world.put("/v1/rules/r", destination="shop", schedule=schedule).status in (200, 201, 422)
    return round(time.process_time() - began, 2)


def _morning(count, rate):
    with World(aws_seconds=0.01) as world:
        world.put("/v1/calendars/office", **OFFICE)
        shop = world.webhook(rate_per_second=rate, seconds=0.1, window={"calendar": "office"})
        world.remind_many(count, 600)
        opens_at = datetime.fromisoformat("2026-10-26T07:00:00Z")
        world.advance(seconds_between(world.now, opens_at) - 300)
        figures = {
            "greatest age while waiting": max(world.metric("OldestDueAge")),
            "version": int(world.row("k0")["v"]),
        }
        world.advance(600)
        assert len(set(shop.keys)) == len(shop.keys) == count and shop.requests[0].at >= opens_at
        seconds = seconds_between(opens_at, shop.requests[-1].at)
        return figures | {
            "seconds to drain": round(seconds, 1),
            "busiest second": max(per_second(shop.requests).values()),
        }


def measure():
    with World() as world:
        world.webhook()
        world.put("/v1/calendars/office", **OFFICE)
        seconds = {name: _cpu_seconds(world, schedule) for name, schedule in SCHEDULES.items()}
    return {"cpu seconds to put a rule": seconds, "10,000 that wait for 08:00, at rate 100": _morning(10_000, 100)}
