"""From starting Python to the first connection, against importing boto3 and making one client."""

import socket
import subprocess
import time
from statistics import median

from benchmarks import built

RUNS = 61
BARE = "import boto3, socket; boto3.client('dynamodb'); socket.create_connection(('127.0.0.1', {port}))"
HANDLER = "import app, json; app.handler(json.load(open('{root}/events/{name}.json')), None)"


def _seconds(name):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        listener.settimeout(30)
        environ = built.environment(stock=name == "bare") | {"DUEWORK_ENDPOINT_URL": f"http://127.0.0.1:{port}"}
        code = (BARE if name == "bare" else HANDLER).format(port=port, root=built.ROOT, name=name)
        folder = built.ROOT / "functions" / name.replace("bare", "")
        began = time.perf_counter()
        with subprocess.Popen([built.PYTHON, "-B", "-c", code], cwd=folder, env=environ) as process:
            with listener.accept()[0]:
                seconds = time.perf_counter() - began
                process.kill()
            return seconds


def measure():
    runs = [{name: _seconds(name) for name in ("bare", "reconcile", "deliver", "api", "purge")} for _ in range(RUNS)]
    return {
        name: {
            "median_ms": round(1000 * median(run[name] for run in runs)),
            "ratio": round(median(run[name] / run["bare"] for run in runs), 2),
        }
        for name in runs[0]
    }
