"""Runs the named benchmarks, or all of them, and merges their figures into benchmarks/results.json."""

import json
import os
import platform
import sys
from pathlib import Path

from benchmarks import (
    bill,
    bursts,
    calendar_edit,
    cold_start,
    cpu,
    drain,
    fairness,
    growth,
    heartbeat,
    history,
    idle,
    interfaces,
    lateness,
    pools,
    restore,
    scale,
    schedules,
    tls,
)

BENCHMARKS = {
    each.__name__.rpartition(".")[2]: each
    for each in (
        lateness,
        drain,
        fairness,
        bursts,
        pools,
        cpu,
        tls,
        bill,
        growth,
        history,
        idle,
        interfaces,
        cold_start,
        scale,
        schedules,
        restore,
        calendar_edit,
        heartbeat,
    )
}
RESULTS = Path(__file__).with_name("results.json")

for name in [name for name in os.environ if name.startswith("AWS_")]:
    del os.environ[name]
os.environ |= {"AWS_EC2_METADATA_DISABLED": "true", "AWS_DEFAULT_REGION": "us-east-1"}
for name in sys.argv[1:] or BENCHMARKS:
    figures = BENCHMARKS[name].measure()
    print(name, json.dumps(figures, indent=2), flush=True)
    machine = {"cores": os.cpu_count(), "architecture": platform.machine(), "python": platform.python_version()}
    results = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
    RESULTS.write_text(json.dumps(results | {"machine": machine, name: figures}, indent=2) + "\n")
