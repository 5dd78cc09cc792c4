"""`make node-test` packs the client. These tests install that file as a user would, outside the checkout."""

import shutil
import subprocess

import pytest

from duework_core import __version__
from tests.support.node import TOOLS
from tests.support.template import ROOT


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    """A copy of examples/node, with the client installed. Express, Jest and so on are found in a folder above it."""
    home, packed = tmp_path_factory.mktemp("user"), f"dist/duework-{__version__}.tgz"
    (home / "dist").mkdir()
    shutil.copy(ROOT / packed, home / packed)
    folder = shutil.copytree(
        ROOT / "examples/node", home / "examples/node", ignore=shutil.ignore_patterns("node_modules")
    )
    subprocess.run(["npm", "install", "--no-audit", "--no-fund", "--prefer-offline"], cwd=folder, check=True)
    (home / "node_modules").symlink_to(TOOLS)
    return folder
