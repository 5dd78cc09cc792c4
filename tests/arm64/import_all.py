"""Runs on the arm64 Python: imports every module in a folder, and writes what happened to a file as JSON."""

import importlib
import json
import os
import platform
import sys
from pathlib import Path

site, report = map(Path, sys.argv[1:])
imported, failed, compiled = [], {}, []


def note_compilation(event, arguments):
    if event == "compile" and str(arguments[1]).startswith(str(site)):
        compiled.append(str(arguments[1]))


sys.addaudithook(note_compilation)
for path in sorted([*site.rglob("*.py"), *site.rglob("*.so")]):
    name = ".".join([*path.relative_to(site).parent.parts, path.name.partition(".")[0]]).removesuffix(".__init__")
    if name.endswith(".__main__"):
        continue
    try:
        imported.append(importlib.import_module(name).__file__)
    except Exception as error:
        failed[name] = repr(error)

machine = {"machine": platform.machine(), "python": sys.version_info[:2], "libc": os.confstr("CS_GNU_LIBC_VERSION")}
report.write_text(json.dumps(machine | {"imported": imported, "failed": failed, "compiled": compiled}))
