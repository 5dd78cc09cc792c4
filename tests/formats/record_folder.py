"""`python -m tests.formats.record_folder FILE` dumps a folder of `duework dev --data` that holds one of everything."""

import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from duework.local.answers import Answer
from duework.local.disk import FILE, FORMAT, Disk
from tests.formats.record import SECRET
from tests.support.world import World

DAY = 86400


def fill(world):
    world.webhook(secret=SECRET)
    world.put("/v1/destinations/sms", channel="sms")
    text = {"destination": "sms", "recipient": "+12025550123", "message": {"text": "t"}}
    world.remind("archived", **text)
    world.advance(7 * DAY + 600)
    world.remind("marked", **text)
    world.advance(1)
    world.advance(8 * DAY, outage=True)
    world.pump.expire_items(world.now)
    world.remind("queued", 5)
    world.remind("scripted", 600, **text)
    world.put("/v1/timers/t", destination="shop", delay_seconds=600)
    world.emulator.script.add(Answer(recipient="+12025550123", outcome="permanent"))
    world.emulator.save_script("+12025550123")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, open(sys.argv[1], "x") as dump:
        with World(disk=Disk(Path(folder))) as world:
            fill(world)
        with closing(sqlite3.connect(Path(folder, FILE))) as db:
            print(f"PRAGMA user_version = {FORMAT};", *db.iterdump(), sep="\n", file=dump)
