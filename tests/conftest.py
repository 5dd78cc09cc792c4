import contextvars
import gc
import os
import shlex
from collections import defaultdict
from contextlib import ExitStack

import pytest
from hypothesis import settings
from typer.testing import CliRunner

from duework.cli import app
from duework.local import stack
from duework.local.emulator import Emulator
from tests.support import rights
from tests.support.world import World

pytest_plugins = ["duework.testing"]

for name in [name for name in os.environ if name.startswith(("AWS_", "DUEWORK_"))]:
    del os.environ[name]
os.environ |= {
    "AWS_ACCESS_KEY_ID": "testing",
    "AWS_SECRET_ACCESS_KEY": "testing",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "AWS_EC2_METADATA_DISABLED": "true",
    "SAM_CLI_TELEMETRY": "0",
}
gc.freeze()  # or each collection walks all that moto and botocore have loaded
gc.set_threshold(20_000)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def grants_used(monkeypatch):
    """Holds every AWS call of every test against the template's role for the function that made it."""
    function = contextvars.ContextVar("function", default=None)
    used, refused = defaultdict(set), []

    def tracked(name, handler):
        def run(*args):
            token = function.set(name)
            try:
                return handler(*args)
            finally:
                function.reset(token)

        return run

    def answer(emulator, call, original=Emulator.answer):
        try:
            if function.get():
                used[function.get()] |= rights.grants_used(function.get(), call, emulator.settings)
        except AssertionError as error:
            refused.append(str(error))
        return original(emulator, call)

    for name, handler in stack.HANDLERS.items():
        monkeypatch.setitem(stack.HANDLERS, name, tracked(name, handler))
    monkeypatch.setattr(Emulator, "answer", answer)
    yield used
    assert not refused


@pytest.fixture
def new_world():
    with ExitStack() as cleanup:
        yield lambda **options: cleanup.enter_context(World(**options))


@pytest.fixture
def world(new_world):
    return new_world()


@pytest.fixture
def shop(world):
    return world.webhook("shop")


@pytest.fixture
def cli(duework_sandbox, monkeypatch):
    """Runs a command line against the sandbox, and checks its exit code."""
    monkeypatch.setenv("DUEWORK_URL", duework_sandbox.url)

    def run(line, code=0):
        result = CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)
        assert result.exit_code == code, f"{line}\n{result.output}"
        return result

    return run
