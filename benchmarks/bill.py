"""Writes for each reminder, and the bill at list prices (us-east-1, November 2026)."""

from collections import Counter
from functools import partial
from unittest import mock

from benchmarks.ledger import Ledger
from duework_core.runtime.telemetry import METRICS
from duework_core.sending.messages import Outbox
from tests.support import template

DAY, MILLION, GB = 86400, 1e6, 2**30
CPU_SECONDS_A_CALL = 0.003  # an assumption: botocore's work at 1 GB. With half the memory it takes twice as long.
DOLLARS = {
    "write units": 0.625 / MILLION,
    "read units": 0.125 / MILLION,
    "sqs requests": 0.40 / MILLION,
    "fair queue requests": 0.10 / MILLION,  # on top of the standard price
    "s3 requests": 5 / MILLION,
    "api requests": 1 / MILLION,
    "invocations": 0.20 / MILLION,
    "lambda GB-seconds": 0.0000133334,
    "log bytes": 0.50 / GB,
}
DOLLARS_TO_KEEP_A_BYTE = 0.25 / GB * 400 / 30  # for 400 days
CONTENT = {"payload": {"order": 123456, "dock": 7, "note": "x" * 100}}


def _dollars(used, times):
    used = used + Counter(
        {"lambda GB-seconds": CPU_SECONDS_A_CALL * sum(n for name, n in used.items() if "calls" in name)}
    )
    return {name: round(used[name] * times * price, 2) for name, price in DOLLARS.items()}


def _with_total(dollars):
    return dollars | {"total": round(sum(dollars.values()), 2)}


def life(create, count, apart_seconds, **options):
    """What one record uses up to delivery and in all. Ticks that found nothing are the idle bill's."""
    idle = idle_tick()
    with Ledger(**options) as world:
        world.webhook(rate_per_second=100, seconds=0.1)
        world.advance(8 * DAY + 30)
        world.pump.skip_idle_ticks = lambda until: None  # a tick costs more for as long as a shard is listed
        world.used.clear()
        ticks = world.invocations["tick"]

        def used():
            less = Counter({name: n * (world.invocations["tick"] - ticks) for name, n in idle.items()})
            return Counter({name: n / count for name, n in (world.used - less).items()})

        for n in range(count):
            world.spawn(partial(create, world, n))
            world.advance(apart_seconds)
        world.advance(2400)
        assert all(request.accepted for request in world.endpoints.popitem()[1].requests)
        delivered = used()
        world.advance(8 * DAY, outage=True)
        world.advance(30)
        assert all("ttl" in row for row in world.emulator.rows() if row["sk"] == "main")
        stored = world.stored_bytes()
        storage = stored.total() / count * MILLION * DOLLARS_TO_KEEP_A_BYTE
        history = {
            "write units": used()["writes to the history index"] * MILLION * DOLLARS["write units"],
            "400 days of storage": stored["history"] / count * MILLION * DOLLARS_TO_KEEP_A_BYTE,
        }
        return {
            "table_writes_to_delivery": round(delivered["table writes"], 2),
            "write_units_in_all": round(used()["write units"], 2),
            "dollars_a_million": _with_total(_dollars(used(), MILLION) | {"400 days of storage": round(storage, 2)}),
            "of that, the history index": round(sum(history.values()), 2),
        }


def idle_tick():
    with Ledger() as world:
        world.webhook()
        world.advance(150)  # past the purge's daily test
        world.used.clear()
        world.advance(60)
        return world.used


def dollars(used, times):
    return _with_total(_dollars(used, times))


def idle_month(tick):
    alarms = [each["Properties"] for each in template.of_type("AWS::CloudWatch::Alarm").values()]
    alarm_metrics = sum("Expression" not in part for alarm in alarms for part in alarm.get("Metrics", [alarm]))
    polls = 4 * 5 * 30 * DAY / 20  # an assumption: five 20-second polls at a time on each of four queues
    used = Counter({name: n * 30 * 1440 for name, n in tick.items()}) + Counter({"sqs requests": polls})
    fixed = {"3 metrics": 0.90, "alarms": round(alarm_metrics * 0.10, 2), "dashboard": 3.00}
    return _with_total(_dollars(used, 1) | fixed) | {
        "other metrics, if busy every hour": round((len(METRICS) - 3) * 0.3, 2)
    }


def remind(world, n):
    world.remind(f"order-{n:06}-pickup", 600, subject=f"order-{n:06}", **CONTENT)


def _hold(world, n):
    world.hold(f"{n:06}", subject=f"order-{n:06}", **CONTENT)


def _timer(world, n):
    for delay_seconds in (1800, 1200, 600):
        fields = {"destination": "shop", "delay_seconds": delay_seconds, "subject": f"order-{n:06}", **CONTENT}
        assert world.put(f"/v1/timers/order-{n:06}", **fields).status in (200, 201)


def _each_revision(numbers):
    """What one move of a timer with two steps uses, by the revision that it makes."""
    steps = [{"name": "day-before", "offset_seconds": -DAY}, {"name": "soon", "offset_seconds": -3600}]
    with Ledger() as world:
        world.webhook()
        used = {}
        for number in range(1, max(numbers) + 1):
            world.used.clear()
            fields = {"destination": "shop", "delay_seconds": 2 * DAY + number, "steps": steps, **CONTENT}
            assert world.put("/v1/timers/appointment", **fields, subject="patient")["revision"] == number
            used[number] = {name: world.used[name] for name in ("write units", "read units")}
        return {f"revision {number}": used[number] for number in numbers}


def _without(name, replacement, create):
    with mock.patch(f"duework_core.{name}", replacement):
        return life(create, 50, 2.37)["dollars_a_million"]["total"]


def _unleased(runtime, owners):
    return owners


def measure():
    return {
        "reminders, 200 due together": life(remind, 200, 0),
        "reminders, each due alone": life(remind, 50, 2.37),
        "reminders, each with a tick to itself": life(remind, 20, 600.37),
        "each due alone, by deliver's memory": {
            megabytes: life(remind, 50, 2.37, megabytes={"deliver": megabytes})["dollars_a_million"]["total"]
            for megabytes in (512, 768, 1024, 1769)
        },
        "holds that are reminded and expire, each alone": life(_hold, 50, 2.37),
        "timers that are moved twice, each alone": life(_timer, 50, 2.37),
        "dollars a million, each alone, without": {
            "messages at their fraction of a second": _without("duties.reconcile.TimedOutbox", Outbox, remind),
            "leases on holds": _without("sending.leases.lease_owners", _unleased, _hold),
        },
        "one move of a timer with two steps": _each_revision([2, 1000]),
        "idle month, one destination": idle_month(idle_tick()),
    }
