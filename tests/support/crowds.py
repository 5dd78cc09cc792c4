"""Load scenarios, such as many destinations failing at once, that both the tests and `make bench` run.

Each runs on default settings and returns its measurements, in simulated time with 10 ms for an AWS call.
"""

from collections import Counter, defaultdict
from datetime import datetime
from functools import partial
from random import Random

from duework import Client
from duework_core.channels.http import Answer
from duework_core.domain import keys
from duework_core.domain.times import after, seconds_between, stamp
from tests.support.world import HANG


def lateness(endpoint):
    """Return how many seconds late each of an endpoint's requests arrived."""
    return [seconds_between(datetime.fromisoformat(each.event["timestamp"]), each.at) for each in endpoint.requests]


def watch_neighbour(world, seconds):
    """Return the worst lateness at a healthy destination that has a reminder and an expiry due after each delay."""
    neighbour = world.endpoints.get("https://neighbour.example.com/hook") or world.webhook("neighbour", seconds=0.1)
    neighbour.requests.clear()
    for n in seconds:
        name = f"{world.seconds_since_start(world.now):.0f}-{n}"
        world.remind(name, n, "neighbour")
        world.hold(name, "neighbour", hold_seconds=n, remind_before_seconds=[])
    world.advance(max(seconds) + 20)
    assert len(neighbour.requests) == 2 * len(seconds)
    return round(max(lateness(neighbour)), 2)


def troubled_together(world, count, due_each, *, seconds=0.0, answer=204, rate=50):
    """Measure how `count` slow or failing destinations delay a healthy one, before and after they are detected."""
    for n in range(count):
        world.webhook(f"d{n}", seconds=seconds, rate_per_second=rate).answer = answer
        world.remind_many(due_each, 5, f"d{n}", prefix=f"d{n}-")
    at_first = watch_neighbour(world, [5, 6, 7, 9, 12, 16])
    for n in range(count):
        world.remind_many(5, 1, f"d{n}", prefix=f"more{n}-")
    return {"seconds late": at_first, "once they are known": watch_neighbour(world, [1, 2, 3, 5])}


def hanging(world, count=10):
    return troubled_together(world, count, 30, answer=HANG)


def crawling(world):
    """Measure how four destinations that take 4.5 seconds to answer delay a healthy one."""
    return troubled_together(world, 4, 200, seconds=4.5, rate=3)


def after_a_burst(world, count=1200):
    world.webhook(rate_per_second=2000, seconds=0.1)
    neighbour = world.webhook("neighbour")
    world.remind_many(count, 59)
    world.advance(79)
    world.remind("n", 0, "neighbour")
    world.advance(45)
    return {"seconds late": round(max(lateness(neighbour)), 2)}


def single_creates(world, count=1000):
    world.webhook(rate_per_second=2, seconds=0.1)
    due_at = stamp(after(world.now, 10))
    for n in range(count):
        world.spawn(lambda n=n: world.post("/v1/reminders", key=f"k{n}", destination="shop", due_at=due_at))
        world.advance(5 / count)
    return {"seconds late": watch_neighbour(world, [5, 6, 7, 9])}


def after_cancels(world):
    shop = world.webhook(rate_per_second=1)
    world.remind_many(150, subject="s")
    first_page = world.post("/v1/subjects/cancel", subject="s")
    world.post("/v1/subjects/cancel", subject="s", cursor=first_page["next_cursor"])
    world.advance(0.3)
    world.remind("one more")
    world.advance(160)
    return {"seconds late": round(max(lateness(shop)), 2)}


def after_a_throttle(world, mend, retry_after="3600"):
    """Measure how soon a throttled destination sends after `mend`: "new url", "resume", or else being made again."""
    shop = world.webhook()
    shop.script.append(Answer(429, retry_after))
    world.remind("throttled")
    world.advance(10)
    world.remind("waiting")
    world.advance(20)
    if mend == "new url":
        world.endpoints["https://new.example.com/hook"] = shop
        world.put("/v1/destinations/shop", channel="webhook", url="https://new.example.com/hook")
    elif mend == "resume":
        world.post("/v1/resume", destination="shop")
    else:
        for key in ("throttled", "waiting"):
            world.post("/v1/reminders/cancel", key=key)
        assert world.call("DELETE", "/v1/destinations/shop").status == 204
        world.webhook()
        world.remind_many(2)
    mended_at = world.now
    world.advance(1000)
    assert len(shop.requests) == 3
    return {"seconds to send": round(seconds_between(mended_at, shop.requests[-1].at), 2)}


def outage(world, hours=2, count=100):
    shop = world.webhook(seconds=0.1)
    shop.answer = 502
    world.remind_many(count)
    world.advance(hours * 3600 + 1)
    attempts, recovered_at = len(shop.requests), world.now
    shop.answer = 204
    world.advance(300)
    assert len({each.key for each in shop.requests if each.accepted}) == count
    return {
        "attempts": attempts,
        "seconds to deliver all": round(seconds_between(recovered_at, shop.requests[-1].at), 1),
    }


def customers(world, count, **options):
    """Create `count` identical destinations. Most go straight into moto, because the API would take minutes."""
    for n in range(21):
        world.webhook(f"c{n:05}", **options)
    item = world.stored("lanes", "c00020").to_json()["Attributes"]
    for n in range(21, count):
        overrides = {"sk": {"S": f"c{n:05}"}}
        world.emulator.dynamo.answer("PutItem", {"TableName": world.settings.table, "Item": item | overrides})
    in_use = int(world.stored("lanes", "_all").attrs["n"].value) + count - 21
    world.tamper("lanes", "_all", n={"N": str(in_use)})
    return world.endpoints["https://c00020.example.com/hook"]


def one_overdue_each(world, count, *, seconds):
    """Measure the drain of many destinations with one overdue reminder each, while holds expire.

    It needs a world that counts CPU time.
    """
    endpoint = customers(world, count)
    endpoint.seconds = 0.1
    neighbour = world.webhook("neighbour", seconds=0.1)
    world.remind("k", 600, "c00020")
    item = world.stored(f"reminder#{keys.reminder_id('k')}").to_json()["Attributes"]
    for name in (f"c{n:05}" for n in range(count) if n != 20):
        overrides = {"pk": f"reminder#{keys.reminder_id(name)}", "k": name, "d": name, "dk": f"{name}#0"}
        row = item | {attribute: {"S": value} for attribute, value in overrides.items()}
        note = {"pk": {"S": f"wake#{keys.shard_of(f'{name}/0', 4)}"}}
        note["sk"] = {"S": f"{int(item['wa']['N']) // 60_000:09}/{name}/0"}
        for each in (row, note):
            world.emulator.dynamo.answer("PutItem", {"TableName": world.settings.table, "Item": each})
    expiries = range(3, seconds, 5)
    for n in expiries:
        world.hold(f"h{n}", "neighbour", hold_seconds=3600 + n, remind_before_seconds=[])
    world.advance(3600, outage=True)
    began_at, served = world.now, [each for each in world.endpoints.values() if each is not neighbour]
    while sum(len(each.requests) for each in served) < count and seconds_between(began_at, world.now) < seconds:
        world.advance(1)
    sends = [request for each in served for request in each.requests]
    ages = defaultdict(float)  # by minute, as the alarm takes them
    for line in (line for line in world.metrics if "OldestDueAge" in line and line["at"] >= began_at):
        minute = seconds_between(began_at, line["at"]) // 60
        ages[minute] = max(ages[minute], line["OldestDueAge"][0])
    is_expired = [n <= seconds_between(began_at, world.now) - 17 for n in expiries]
    assert len(neighbour.requests) >= sum(is_expired)
    return {
        "served": len({request.key for request in sends}),
        "seconds": round(max((seconds_between(began_at, request.at) for request in sends), default=0), 1),
        "seconds that an expiry is late": round(max(lateness(neighbour), default=0), 2),
        "age in each minute": [round(ages[minute]) for minute in range(int(max(ages, default=-1)) + 1)],
    }


def flash_sale(world, *, buyers, seconds, units):
    """Measure many buyers competing for one pool. Each retries a 503 as the Python client does."""
    world.webhook()
    world.put("/v1/pools/tickets", capacity=units)
    random, answers, waits = Random(1), Counter(), []
    tries = 1 + Client.__init__.__kwdefaults__["retries"]

    def buy(n):
        world.clock.sleep(random.uniform(0, seconds))
        began_at = world.now
        for _ in range(tries):
            reply = world.post(
                "/v1/reservations", id=f"b{n}", destination="shop", items=[{"pool": "tickets", "quantity": 1}]
            )
            if reply.status != 503:
                break
            answers["503s"] += 1
            world.clock.sleep(int(reply.headers["Retry-After"]))
        answers[reply.get("code", "won")] += 1
        waits.append(seconds_between(began_at, world.now))

    for n in range(buyers):
        world.spawn(partial(buy, n))
    world.advance(seconds + 40)
    pool = world.get("/v1/pools/tickets/check")
    assert pool["agrees"] and pool["held"] == answers["won"] and len(waits) == buyers
    figures = {"won": answers["won"], "sold out": answers["sold_out"], "no answer": answers["unavailable"]}
    p99 = round(sorted(waits)[int(buyers * 0.99)], 2)
    return figures | {"503s": answers["503s"], "conflicts": world.conflicts, "p99 seconds to an answer": p99}
