import re
from importlib.resources import files

from duework.cli import operations


def test_console_and_cli_agree_on_when_passes_have_stopped():
    script = files("duework.console").joinpath("static/status.js").read_text()

    in_console = re.findall(r"^const MAX_PASS_AGE_SECONDS = (\d+);", script, re.MULTILINE)

    assert in_console == [str(operations.MAX_PASS_AGE_SECONDS)]
