"""`make iam-test` installs the evaluator, @cloud-copilot/iam-simulate, in node_modules."""

import subprocess
from pathlib import Path

import pytest

from tests.iam.evaluator import Evaluator


@pytest.fixture(scope="session")
def evaluator():
    command = ["node", Path(__file__).with_name("evaluate.js")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        yield Evaluator(process)
