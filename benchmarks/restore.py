"""`duework restore copy` between folders of two sizes: its peak memory, and its rows a second."""

import json
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from duework.local.disk import Disk
from duework_core.domain import keys
from tests.support.world import World

SIZES = (10_000, 200_000)
# The command, and then its own figures. The time leaves out what it takes to load.
MEASURED = """
import json, re, sys, time, duework.cli, duework.restore.copying
cpu, real = time.process_time(), time.perf_counter()
duework.cli.app(sys.argv[1:], standalone_mode=False)
kilobytes = int(re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1])
print(json.dumps([kilobytes, time.process_time() - cpu, time.perf_counter() - real]))
"""


def _fill(folder, count):
    """Write reminders like two real ones straight into the folder. One in five is open, and the others have ended."""
    with World(disk=Disk(folder)) as world:
        world.webhook()
        world.remind("open", 86400, subject="s", payload={"text": "x" * 200})
        world.remind("ended", subject="s", payload={"text": "x" * 200})
        world.post("/v1/subjects/erase", subject="another")
        world.advance(1)
        pks = (f"reminder#{keys.reminder_id(key)}" for key in ("open", *["ended"] * 4))
        models, table = [world.stored(pk).to_json()["Attributes"] for pk in pks], world.settings.table

    def change(n):
        pk = f"reminder#{keys.reminder_id(str(n))}"
        return "item", json.dumps([table, pk, "main"]), models[n % 5] | {"pk": {"S": pk}, "k": {"S": str(n)}}

    with closing(Disk(folder)) as disk:
        disk.write(map(change, range(count)))


def _run(count):
    with TemporaryDirectory() as folder:
        _fill(backup := Path(folder, "backup"), count)
        line = ["restore", "copy", "--from-data", backup, "--to-data", Path(folder, "new")]
        done = subprocess.run([sys.executable, "-c", MEASURED, *line], capture_output=True, text=True, check=True)
    kilobytes, cpu_seconds, seconds = json.loads(done.stdout.splitlines()[-1])
    return {
        "peak_megabytes": round(kilobytes / 1024),
        "rows_a_cpu_second": round(count / cpu_seconds),
        "rows_a_second": round(count / seconds),
    }


def measure():
    return {f"{count} rows": _run(count) for count in SIZES}
