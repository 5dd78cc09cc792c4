"""examples/outbox, with the packed client, on a PostgreSQL that Debian's pg_virtualenv starts and removes."""

import re
import shutil
import textwrap

import pytest

from tests.support.manual import examples
from tests.support.node import run
from tests.support.template import ROOT


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    assert shutil.which("pg_virtualenv"), "The outbox needs PostgreSQL: apt-get install postgresql"
    home = tmp_path_factory.mktemp("outbox")
    (home / "dist").symlink_to(ROOT / "dist")
    folder = home / "examples/outbox"
    shutil.copytree(ROOT / "examples/outbox", folder, ignore=shutil.ignore_patterns("node_modules"))
    run("npm", "install", "--no-audit", "--no-fund", "--prefer-offline", cwd=folder)
    return folder


def test_relays_that_die_overlap_or_are_refused_lose_and_double_nothing(shop):
    assert re.search(r"# pass [1-9][0-9]*\n# fail 0", run("npm", "test", cwd=shop))


def test_demo_prints_what_the_guide_shows(shop):
    [shown] = examples(ROOT / "docs/guides/outbox.md", "text")
    assert "".join(re.findall(r"(?m)^(?:relay|shop): .*\n", run("npm", "start", cwd=shop))) == shown


def test_guides_code_is_the_examples():
    [shown] = examples(ROOT / "docs/guides/outbox.md", "js")
    assert textwrap.indent(shown, "    ") in (ROOT / "examples/outbox/orders.js").read_text()
