"""`make package`: a template and its built code, which another stack includes with no build of its own."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from duework_core import __version__

ROOT = Path(__file__).parents[1]
FUNCTIONS = ("api", "reconcile", "deliver", "purge")


def _replaced(text: str, pattern: str, replacement: str) -> str:
    text, count = re.subn(pattern, replacement, text)
    assert count == 1, f"template.yaml has {pattern!r} {count} times"
    return text


def template() -> str:
    text = (ROOT / "template.yaml").read_text()
    text = _replaced(text, r"    CodeUri: functions/\n", "")
    text = _replaced(text, r"ContentUri: layers/core/", "ContentUri: core.zip")
    text = _replaced(text, r"\{BuildMethod: makefile, BuildArchitecture: arm64\}", "{SkipBuild: true}")
    for name in FUNCTIONS:
        head = rf"(  {name.title()}Function:\n.*\n)    Metadata: .*\n(    Properties:\n)"
        text = _replaced(text, head, rf"\1    Metadata: {{SkipBuild: true}}\n\2      CodeUri: {name}.zip\n")
    return text


def _build(folder: str, target: str, archive: Path) -> None:
    with tempfile.TemporaryDirectory() as built:
        subprocess.run(["make", "-s", "-C", ROOT / folder, target, f"ARTIFACTS_DIR={built}"], check=True)
        shutil.make_archive(str(archive), "zip", built)


def package(into: Path) -> Path:
    folder = into / f"duework-{__version__}"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    (folder / "template.yaml").write_text(template())
    _build("layers/core", "build-CoreLayer", folder / "core")
    for name in FUNCTIONS:
        _build("functions", f"build-{name.title()}Function", folder / name)
    return Path(shutil.make_archive(str(folder), "gztar", into, folder.name))


if __name__ == "__main__":
    print(package(Path(sys.argv[1]).resolve()))
