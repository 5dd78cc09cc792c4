"""A pass and its deliveries, beside ten times the backlog and ten times the finished rows."""

from benchmarks import cpu
from benchmarks.ledger import Ledger
from duework.local import events
from duework_core.domain import keys
from duework_core.domain.times import from_millis
from duework_core.store import wake_notes
from duework_core.store.items import Shard
from tests.support.world import World


def copy_rows(world, key, count):
    """Many reminders like this one, put straight into moto: the API would take minutes."""
    pk = f"reminder#{keys.reminder_id(key)}"
    item = world.stored(pk).to_json()["Attributes"]
    name = item["d"]["S"]
    shards = int(world.stored("lanes", name).attrs["sh"].value)
    for n in range(count - 1):
        own = {"pk": {"S": f"reminder#{keys.reminder_id(f'{key}{n}')}"}, "k": {"S": f"{key}{n}"}}
        if "dk" in item:
            shard = keys.shard_of(keys.reminder_id(f"{key}{n}"), shards)
            own |= {"sh": {"N": str(shard)}, "dk": {"S": f"{name}#{shard}"}}
        world.emulator.dynamo.answer("PutItem", {"TableName": world.settings.table, "Item": item | own})
    for shard in range(shards) if "dk" in item else []:
        wake_notes.announce(world.runtime, Shard(name, shard), from_millis(int(item["wa"]["N"])))


def _run(backlog, finished):
    with Ledger() as world:
        shop = world.webhook(rate_per_second=100, seconds=0.1)
        world.remind("finished")
        world.advance(1)
        world.remind("due", 600)
        copy_rows(world, "finished", finished)
        copy_rows(world, "due", backlog)
        world.advance(5 * 3600, outage=True)
        world.used.clear()
        shop.requests.clear()
        memory = cpu.run_recorded(world, "reconcile", events.tick(world.now), repeats=0)["peak_megabytes"]
        read_units = world.used["read units"]
        world.down.add("reconcile")  # only this pass's claims are followed to their delivery
        world.advance(15)
        calls = world.used["calls by reconcile"] + world.used["calls by deliver"]
        return {
            "delivered": len(shop.requests),
            "calls_a_reminder": round(calls / len(shop.requests), 2),
            "pass_read_units": read_units,
            "pass_peak_megabytes": memory,
        }


def measure():
    figures = {
        f"{due} due, {done} finished": _run(due, done) for due, done in ((2400, 2400), (24000, 2400), (2400, 24000))
    }
    with World() as world:
        largest = cpu.handlers(world, 500, {"text": "x" * 16000}, repeats=0)
        return figures | {
            "peak_megabytes_with_16_KiB_content": {name: run["peak_megabytes"] for name, _, run in largest}
        }
