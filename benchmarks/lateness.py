"""200 reminders over 20 s of real time, timed at one receiver: duework dev, Procrastinate and DBOS."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from random import Random

from werkzeug import Response

from benchmarks.built import ROOT
from duework import Client
from duework.loopback import LoopbackServer

COUNT, SPAN_SECONDS, LEAD_SECONDS = 200, 20, 15


def _measure(system):
    random, arrived, done = Random(1), {}, threading.Event()

    def receive(request):
        arrived.setdefault(json.loads(request.get_data())["data"]["key"], time.time())
        if len(arrived) == COUNT:
            done.set()
        return Response(status=204)

    first = time.time() + LEAD_SECONDS
    due = {f"k{n}": round(first + random.uniform(0, SPAN_SECONDS), 3) for n in range(COUNT)}
    with closing(LoopbackServer(receive)) as receiver, system(receiver.url, due):
        assert time.time() < first, "creating them took longer than the lead"
        assert done.wait(LEAD_SECONDS + SPAN_SECONDS + 60), f"only {len(arrived)} arrived"
    late = sorted(arrived[key] - due[key] for key in due)
    return {
        "early": sum(each < 0 for each in late),
        "p50": round(late[COUNT // 2 - 1], 3),
        "p99": round(late[COUNT * 99 // 100 - 1], 3),
    }


@contextmanager
def _process(*command, **options):
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True, **options) as process,
    ):
        try:
            line = process.stdout.readline()
            assert line, log.seek(0) or log.read().decode()
            threading.Thread(target=process.stdout.read, daemon=True).start()
            yield line
        finally:
            process.kill()


@contextmanager
def _duework(url, due):
    with _process(sys.executable, "-m", "duework", "dev", "--port", "0") as line:
        client = Client(re.search(r"http://\S+", line)[0])
        client.put_destination("shop", url=url)
        for key, at in due.items():
            client.create_reminder(key, destination="shop", due_at=datetime.fromtimestamp(at, UTC))
        yield


def _peer(name, tuned):
    @contextmanager
    def run(url, due):
        job = json.dumps({"name": name, "tuned": tuned, "url": url, "due": due, "database": database})
        with _process(ROOT / ".tools/peers/bin/python", ROOT / "benchmarks/peers.py", job):
            yield

    with _postgres() as database:
        return _measure(run)


@contextmanager
def _postgres():
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin"))
    assert found, "The peers need Debian's postgresql package."
    user = "postgres" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:

        def run(program, *arguments):
            subprocess.run(
                [found[-1] / program, "-D", folder, *arguments],
                user=user,
                cwd=folder,
                check=True,
                stdout=subprocess.DEVNULL,
            )

        if user:
            shutil.chown(folder, user)
        run("initdb", "--auth=trust", "--username=bench", "--encoding=UTF8")
        run("pg_ctl", "-w", "-o", f"-h 127.0.0.1 -p {port} -k {folder}", "-l", f"{folder}/log", "start")
        try:
            yield f"postgresql://bench@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


def measure():
    figures = {"duework": _measure(_duework)}
    for name in ("procrastinate", "dbos"):
        figures |= {name: _peer(name, tuned=False), f"{name}, tuned": _peer(name, tuned=True)}
    versions = "from importlib.metadata import version as v; print(v('procrastinate'), v('dbos'))"
    found = subprocess.check_output([ROOT / ".tools/peers/bin/python", "-c", versions], text=True).split()
    return figures | {"versions": dict(zip(("procrastinate", "dbos"), found, strict=True))}
