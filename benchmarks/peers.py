"""Runs in .tools/peers: one peer schedules the reminders, prints a line, and works until it is killed."""

import asyncio
import json
import sys
import threading
import time
import urllib.request
from datetime import UTC, datetime

JOB = json.loads(sys.argv[1])
TUNED_POLL_SECONDS = 0.1
# Built once: each opener loads the CA store, which would count against the peer.
OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def send(key):
    body = json.dumps({"data": {"key": key}}).encode()
    OPENER.open(JOB["url"], body).close()


async def run_procrastinate():
    import procrastinate

    app = procrastinate.App(connector=procrastinate.PsycopgConnector(conninfo=JOB["database"]))
    task = app.task(name="send")(send)
    async with app.open_async():
        await app.schema_manager.apply_schema_async()
        for key, at in JOB["due"].items():
            await task.configure(schedule_at=datetime.fromtimestamp(at, UTC)).defer_async(key=key)
        print("ready", flush=True)
        tuning = {"concurrency": 10, "fetch_job_polling_interval": TUNED_POLL_SECONDS}
        await app.run_worker_async(**tuning if JOB["tuned"] else {})


def run_dbos():
    from dbos import DBOS, SetEnqueueOptions

    DBOS(config={"name": "bench", "system_database_url": JOB["database"], "enable_otlp": False, "log_level": "ERROR"})
    step = DBOS.step()(send)

    @DBOS.workflow()
    def remind(key):
        step(key)

    DBOS.launch()
    queue = DBOS.register_queue("reminders", **{"polling_interval_sec": TUNED_POLL_SECONDS} if JOB["tuned"] else {})
    for key, at in JOB["due"].items():
        with SetEnqueueOptions(delay_seconds=at - time.time()):
            queue.enqueue(remind, key)
    print("ready", flush=True)
    threading.Event().wait()


asyncio.run(run_procrastinate()) if JOB["name"] == "procrastinate" else run_dbos()
