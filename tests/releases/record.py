"""Pins a release: `python -m tests.releases.record tests/releases/<commit>.json`. A pin is never written again."""

import json
import shutil
import sys
from pathlib import Path

from duework.testing import Sandbox
from tests.releases import story, surface
from tests.support.template import ROOT

if __name__ == "__main__":
    parts = {}
    for name, record in (("surface", surface.of), ("story", story.told)):
        with Sandbox() as sandbox:
            parts[name] = ",\n".join(f"{json.dumps(key)}: {json.dumps(each)}" for key, each in record(sandbox).items())
    with open(sys.argv[1], "x") as file:
        file.write("{\n" + ",\n".join(f'"{name}": {{\n{lines}\n}}' for name, lines in parts.items()) + "\n}\n")
    shutil.copy(ROOT / "template.yaml", Path(sys.argv[1]).with_suffix(".yaml"))
