"""The layer and functions as `sam build` makes them, and a clean Python 3.13 to run them on."""

import json
import os
import platform
import subprocess
import sys
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parents[1]
PYTHON = ROOT / ".tools/ric/bin/python"


@cache
def environment(*, stock):
    """`stock` leaves botocore untrimmed, as a plain install has it."""
    layer = ROOT / ".tools" / ("stock-layer" if stock else "bench-layer")
    subprocess.run(["rm", "-rf", layer], check=True)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    variables = [f"ARTIFACTS_DIR={layer}", f"LAYER_MACHINE={platform.machine()}"]
    variables += ["TRIM=true"] if stock else []
    subprocess.run(["make", "-s", "-C", ROOT / "layers/core", *variables], check=True, env=os.environ | {"PATH": path})
    return json.loads((ROOT / "events/env.json").read_text())["Parameters"] | {
        "PYTHONPATH": str(layer / "python"),
        "AWS_ACCESS_KEY_ID": "local",
        "AWS_SECRET_ACCESS_KEY": "local",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
