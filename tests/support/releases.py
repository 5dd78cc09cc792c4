"""The releases, whose files are read from git's history."""

import subprocess
from functools import cache

from samtranslator.yaml_helper import yaml_parse

from tests.support.template import ROOT

COMMITS = {"1.0": "6fd2f95", "1.1": "4b57690", "1.2": "8cf9399"}
LATEST = list(COMMITS)[-1]


def _git(release, *arguments):
    done = subprocess.run(["git", *arguments], cwd=ROOT, capture_output=True)
    assert done.returncode == 0, (
        f"This test reads release {release} from the commit {COMMITS[release]}, so it needs a full clone. "
        f"In a shallow one, run `git fetch --unshallow`. Git said: {done.stderr.decode()}"
    )
    return done.stdout


@cache
def text(release, path):
    return _git(release, "show", f"{COMMITS[release]}:{path}").decode()


def template_of(release):
    return yaml_parse(text(release, "template.yaml"))


def unpack(release, folder, *paths):
    """Write a release's files into a folder, or only those under `paths`. Return the folder."""
    folder.mkdir(exist_ok=True)
    subprocess.run(["tar", "-x", "-C", folder], input=_git(release, "archive", COMMITS[release], *paths), check=True)
    return folder


def pages(release):
    """Return the paths of a release's manual."""
    listed = _git(release, "ls-tree", "-r", "--name-only", COMMITS[release], "README.md", "docs").decode()
    return [path for path in listed.splitlines() if path.endswith(".md")]
