"""examples/twilio, with the packed client and Twilio's own SDK, against a stand-in on loopback."""

import re
import shutil

from tests.support.node import CLIENT, run
from tests.support.template import ROOT


def test_bridge_compiles_strictly_is_lint_free_and_passes_its_tests(tmp_path):
    (tmp_path / "dist").symlink_to(ROOT / "dist")
    folder = tmp_path / "examples/twilio"
    shutil.copytree(ROOT / "examples/twilio", folder, ignore=shutil.ignore_patterns("node_modules", "dist"))
    run("npm", "install", "--no-audit", "--no-fund", "--prefer-offline", cwd=folder)
    run(CLIENT / "node_modules/.bin/eslint", "--config", CLIENT / "eslint.config.js", ".", cwd=folder)
    assert re.search(r"# pass [1-9][0-9]*\n# fail 0", run("npm", "test", cwd=folder))
