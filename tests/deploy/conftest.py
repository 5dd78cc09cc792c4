"""`make deploy-test` installs SAM CLI, ministack and awslambdaric under .tools, each apart from the project."""

import json
import os
import platform
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.template import ROOT

TOOLS = ROOT / ".tools"


@pytest.fixture(scope="session")
def sam(tmp_path_factory):
    home = tmp_path_factory.mktemp("sam")
    (home / "metadata.json").write_text(json.dumps({"lastVersionCheck": 4102444800.0, "telemetryEnabled": False}))
    environ = os.environ | {"__SAM_CLI_APP_DIR": str(home), "UV_PYTHON_DOWNLOADS": "never"}
    environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{environ['PATH']}"

    environ["AWS_ENDPOINT_URL"] = "http://127.0.0.1:0"  # no port can be 0: unless told where, sam reaches nothing

    def run(*arguments, **more):
        done = subprocess.run(
            [TOOLS / "sam/bin/sam", *arguments], cwd=ROOT, env=environ | more, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout[-6000:] + done.stderr[-1000:]

    return run


@pytest.fixture(scope="session")
def build(sam, tmp_path_factory):
    """Built for this machine, so that it can run here."""
    folder = tmp_path_factory.mktemp("build")
    sam("build", "--build-dir", folder, LAYER_MACHINE=platform.machine())
    return folder
