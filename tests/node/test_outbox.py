"""examples/outbox, with the packed client, on a PostgreSQL that Debian's pg_virtualenv starts and removes."""

import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from tests.support.manual import examples
from tests.support.template import ROOT


@pytest.fixture(scope="module")
def npm(tmp_path_factory):
    assert shutil.which("pg_virtualenv"), "The outbox needs PostgreSQL: apt-get install postgresql"
    home = tmp_path_factory.mktemp("outbox")
    (home / "dist").symlink_to(ROOT / "dist")
    folder = home / "examples/outbox"
    shutil.copytree(ROOT / "examples/outbox", folder, ignore=shutil.ignore_patterns("node_modules"))
    environ = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}

    def run(*arguments):
        done = subprocess.run(["npm", *arguments], cwd=folder, env=environ, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    run("install", "--no-audit", "--no-fund")
    return run


def test_relays_that_die_overlap_or_are_refused_lose_and_double_nothing(npm):
    assert re.search(r"# pass [1-9][0-9]*\n# fail 0", npm("test"))


def test_demo_prints_what_the_guide_shows(npm):
    [shown] = examples(ROOT / "docs/outbox.md", "text")
    assert "".join(re.findall(r"(?m)^(?:relay|shop): .*\n", npm("start"))) == shown


def test_guides_code_is_the_examples():
    [shown] = examples(ROOT / "docs/outbox.md", "js")
    assert textwrap.indent(shown, "    ") in (ROOT / "examples/outbox/orders.js").read_text()
