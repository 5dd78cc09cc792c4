"""Run a function's handler on its sample event against the embedded stack: `sam local invoke` without Docker."""

import argparse
import json
import os
import runpy
import socket
from contextlib import ExitStack, closing
from pathlib import Path
from urllib.parse import urlsplit

from duework.local.clock import ManualClock
from duework.local.events import Context
from duework.local.server import serve_aws
from duework.local.stack import LocalStack
from duework_core.runtime.clock import Clock

ROOT = Path(__file__).parents[1]


def main() -> None:
    environ = json.loads((ROOT / "events/env.json").read_text())["Parameters"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("event", choices=sorted({path.stem for path in (ROOT / "events").iterdir()} - {"env"}))
    parser.add_argument("--endpoint", default=environ["DUEWORK_ENDPOINT_URL"], help="the emulated AWS of `duework dev`")
    arguments = parser.parse_args()
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        del os.environ[name]
    os.environ.update(environ, DUEWORK_ENDPOINT_URL=arguments.endpoint, AWS_DEFAULT_REGION="us-east-1")
    os.environ.update(AWS_ACCESS_KEY_ID="local", AWS_SECRET_ACCESS_KEY="local", AWS_CONFIG_FILE=os.devnull)
    with ExitStack() as cleanup:
        # If the port is taken, `duework dev` has it. If not, an empty stack stands in.
        port = urlsplit(arguments.endpoint).port or 80
        with socket.socket() as probe:
            taken = probe.connect_ex(("127.0.0.1", port)) == 0
        if not taken:
            stack = cleanup.enter_context(LocalStack(ManualClock(Clock().now())))
            cleanup.enter_context(closing(serve_aws(stack, port)))
        handler = runpy.run_path(str(ROOT / "functions" / arguments.event.split("-")[0] / "app.py"))["handler"]
        event = json.loads((ROOT / "events" / f"{arguments.event}.json").read_text())
        print(json.dumps(handler(event, Context(60_000))))


main()
