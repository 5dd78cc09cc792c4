"""A sandbox for a team's CI: one stack that is already running, and a clock that each test sets."""

import json
import re
import shlex
from contextlib import closing

import pytest
import yaml

from duework import Conflict, Forbidden
from duework.local.server import serve_api
from duework.local.stack import LocalStack
from duework.testing import Sandbox
from duework_core.runtime.clock import Clock
from tests.support.template import ROOT

START = "2026-10-24T14:00:00Z"


def test_tests_with_fixed_dates_pass_in_any_order(world):
    with closing(serve_api(world, token="a-token-1")) as api, Sandbox.attach(api.url, token="a-token-1") as sandbox:
        for _ in range(2):
            sandbox.reset(start=START)
            sandbox.client.put_destination("sms", channel="sms")
            text = {"destination": "sms", "recipient": "+12025550123", "message": {"text": "Hi"}}
            sandbox.client.create_reminder("k", due_at="2026-10-24T14:10:00Z", **text)
            sandbox.client.create_reminder("waiting", due_at="2026-10-25T14:00:00.9Z", **text)
            sandbox.advance(86400.5)
            assert [each["at"] for each in sandbox.outbox] == ["2026-10-24T14:10:00Z"]
        with pytest.raises(Forbidden):
            Sandbox.attach(api.url)


def test_stack_on_real_time_is_refused_by_name():
    with LocalStack(Clock()) as stack, closing(serve_api(stack)) as api, pytest.raises(Conflict, match="--clock"):
        Sandbox.attach(api.url)


def test_image_copies_what_exists_and_runs_flags_that_exist(cli):
    dockerfile = (ROOT / "Dockerfile").read_text()
    copied = [path for line in re.findall(r"(?m)^COPY (.*)", dockerfile) for path in shlex.split(line)[:-1]]
    assert copied and all((ROOT / path).exists() for path in copied)
    entry = json.loads(re.search(r"(?m)^ENTRYPOINT (.*)", dockerfile)[1])
    command = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]["duework"]["command"]
    assert "--token" in cli(shlex.join([*entry[1:], *command]), code=2).stderr
