"""`make deploy-test` installs SAM CLI, ministack and awslambdaric under .tools, each apart from the project."""

import json
import os
import platform
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from duework_core import __version__
from tests.deploy.cdk import CdkApp
from tests.deploy.stacks import Stack, eventually, is_listening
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


@pytest.fixture(scope="session")
def package(tmp_path_factory):
    """The archive of `make package`, built for this machine."""
    dist = tmp_path_factory.mktemp("dist")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environ = os.environ | {"PATH": path, "LAYER_MACHINE": platform.machine(), "UV_PYTHON_DOWNLOADS": "never"}
    subprocess.run([sys.executable, ROOT / "scripts/package.py", dist], env=environ, check=True)
    return dist / f"duework-{__version__}.tar.gz"


@pytest.fixture(scope="session")
def cdk_app(package, tmp_path_factory):
    return CdkApp(tmp_path_factory.mktemp("cdk"), package)


@pytest.fixture
def stack(sam, tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    monkeypatch.setenv("AWS_ENDPOINT_URL", url)
    environ = os.environ | {
        "GATEWAY_PORT": str(port),
        "BIND_HOST": "127.0.0.1",
        "AUTH": "true",
        "TMPDIR": str(tmp_path),
    }
    environ |= {"SFTP_ENABLED": "0", "IOT_MTLS_ENABLED": "0", "DOCKER_HOST": f"unix://{tmp_path}/no-docker"}
    with open(tmp_path / "ministack.log", "w") as log:
        command = [TOOLS / "ministack/bin/ministack"]
        server = subprocess.Popen(command, env=environ, cwd=tmp_path, stdout=log, stderr=log, start_new_session=True)
    try:
        eventually(lambda: is_listening(port), 60)
        yield Stack(sam, url)
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()
