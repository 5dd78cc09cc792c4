"""Bursts of work that falls due at one time, for the tests and `make bench`. Each needs a world that counts CPU."""

from duework_core.domain import keys
from duework_core.domain.times import after, seconds_between, stamp
from tests.support.crowds import lateness
from tests.support.world import START

BURST_AT = after(START, 600)


def reminders(world, destinations=500, each=40, *, window=False):
    endpoints = _customers(world, destinations)
    fields = {"due_at": stamp(BURST_AT)}
    if window:
        hours = [{"days": "mon-sun", "from": f"{BURST_AT:%H:%M}", "to": "20:00"}]
        assert world.put("/v1/calendars/day", timezone="UTC", hours=hours).status == 201
        fields = {"due_at": stamp(after(START, 200)), "window": {"calendar": "day"}}
    for name in endpoints:
        assert world.post("/v1/reminders", key=name, destination=name, **fields).status == 201
    world.advance(300)
    for name in endpoints:
        item = world.stored(f"reminder#{keys.reminder_id(name)}").to_json()["Attributes"]
        for key in (f"{name}-{n}" for n in range(1, each)):  # straight into moto, because the API would take minutes
            own = {"pk": {"S": f"reminder#{keys.reminder_id(key)}"}, "k": {"S": key}}
            world.emulator.dynamo.answer("PutItem", {"TableName": world.settings.table, "Item": item | own})
    return _watch(world, endpoints, destinations * each)


def rules(world, destinations=500, each=10):
    endpoints = _customers(world, destinations)
    for name in endpoints:
        for n in range(each):
            world.rule(f"{n}-{name}", name, cron=f"{BURST_AT.minute} {BURST_AT.hour} * * *")
    return _watch(world, endpoints, destinations * each)


def holds(world, count=5000):
    endpoints = _customers(world, 1)
    for pool in range(3):
        world.put(f"/v1/pools/p{pool}", capacity=count)
    for n in range(count):
        items = [{"pool": f"p{n % 3}", "quantity": 1}]
        world.hold(f"h{n}", "c0", hold_seconds=600, remind_before_seconds=[], items=items)
    held_at = []

    def look():
        if any(int(world.row(pk=f"pool#p{pool}")["hd"]) for pool in range(3)):
            held_at.append(world.now)

    figures = _watch(world, endpoints, count, look)
    assert all(world.get(f"/v1/pools/p{pool}")["available"] == count for pool in range(3))
    stock_seconds = round(seconds_between(BURST_AT, max(held_at, default=BURST_AT))) + 1
    return figures | {"seconds until the stock is back": stock_seconds, "conflicts": world.conflicts}


def _customers(world, count):
    return {f"c{n}": world.webhook(f"c{n}", seconds=0.1) for n in range(count)}


def _watch(world, endpoints, count, look=lambda: None):
    """Run until all is sent. Meanwhile two neighbours have work due, some stored long before and some only just."""
    neighbour, expected = world.webhook("neighbour", seconds=0.1), 0
    shop = world.webhook("other-shop", seconds=0.1)
    for n in range(0, count // 100 + 1, 20):
        seconds = round(seconds_between(world.now, BURST_AT)) + n
        world.remind(f"stored-{n}", seconds, "neighbour")
        world.hold(f"stored-{n}", "other-shop", hold_seconds=seconds, remind_before_seconds=[])
        expected += 1
    world.advance(seconds_between(world.now, BURST_AT))
    for second in range(1, 1800):
        world.advance(1)
        look()
        if sum(len(each.requests) for each in endpoints.values()) >= count:
            break
        if second % 10 == 5:
            world.remind(f"new-{second}", 0, "neighbour")
            world.hold(f"new-{second}", "other-shop", hold_seconds=1, remind_before_seconds=[])
            expected += 1
    world.advance(60)
    sends = [request for each in endpoints.values() for request in each.requests]
    assert len({request.id for request in sends}) == len(sends) == count
    assert len(neighbour.requests) == len(shop.requests) == expected
    return {
        "seconds that a neighbour is late": round(max(lateness(neighbour)), 1),
        "seconds that another shop's notice is late": round(max(lateness(shop)), 1),
        "seconds to send all": round(seconds_between(BURST_AT, max(request.at for request in sends))),
        "lapsed leases": sum(world.metric("LeaseExpirations")),
        "errors": len(world.errors()),
        "greatest age": round(max(world.metric("OldestDueAge"))),
    }
