import json
import re
from importlib.resources import files

from duework.cli import operations
from duework_core.channels import CHANNELS


def test_console_and_cli_agree_on_when_passes_have_stopped():
    script = files("duework.console").joinpath("static/status.js").read_text()

    in_console = re.findall(r"^const MAX_PASS_AGE_SECONDS = (\d+);", script, re.MULTILINE)

    assert in_console == [str(operations.MAX_PASS_AGE_SECONDS)]


def test_console_knows_which_channels_reach_people():
    script = files("duework.console").joinpath("static/history.js").read_text()

    [in_console] = re.findall(r"^const TO_PEOPLE = (.+);", script, re.MULTILINE)

    assert set(json.loads(in_console)) == {name for name, each in CHANNELS.items() if not each.reaches_a_program}
