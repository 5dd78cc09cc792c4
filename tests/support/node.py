"""Runs Node.js programs and tools for tests/node."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.support.template import ROOT

CLIENT = ROOT / "clients/typescript"
TOOLS = CLIENT / "test/node_modules"


def run(*command, cwd, **environ):
    environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(command, cwd=cwd, env=os.environ | environ, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@contextmanager
def server(folder, *command, **environ):
    """The process, and the URL on its first line."""
    options = {"cwd": folder, "env": os.environ | environ, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **options) as process:
        try:
            yield process, re.search(r"http://\S+", process.stdout.readline())[0]
        finally:
            process.terminate()
