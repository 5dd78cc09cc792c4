"""Runs on the arm64 Python: passes each event on stdin to a built function, and writes the replies to a file."""

import json
import sys
from pathlib import Path
from types import SimpleNamespace

import app

context = SimpleNamespace(get_remaining_time_in_millis=lambda: 60_000)
Path(sys.argv[1]).write_text(json.dumps([app.handler(event, context) for event in json.load(sys.stdin)]))
