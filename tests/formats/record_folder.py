"""`python -m tests.formats.record_folder FILE` dumps a folder of `duework dev --data` with the snapshot's work."""

import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from duework.local.disk import FILE, FORMAT, Disk
from tests.formats.record import fill
from tests.support.world import World

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, open(sys.argv[1], "x") as dump:
        with World(disk=Disk(Path(folder))) as world:
            fill(world)
        with closing(sqlite3.connect(Path(folder, FILE))) as db:
            print(f"PRAGMA user_version = {FORMAT};", *db.iterdump(), sep="\n", file=dump)
