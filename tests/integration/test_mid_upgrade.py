"""CloudFormation updates a function's role, then its layer and environment, and its handler in a call of its own.

Invocations go on in between, and in a rollback too. So each handler must run on the other release's layer.
"""

import json
import os
import subprocess
import sys
from contextlib import closing

import pytest

from duework.local.server import serve_aws
from tests.support import releases, samples, template
from tests.support.releases import LATEST
from tests.support.template import ROOT, listed

FUNCTIONS = ("api", "reconcile", "deliver", "purge")
INVOKE = """
import json, runpy, sys, types
import duework_core
handler, event, layer = sys.argv[1:]
assert duework_core.__file__.startswith(layer)
context = types.SimpleNamespace(aws_request_id="1", get_remaining_time_in_millis=lambda: 60_000)
print(json.dumps(runpy.run_path(handler)["handler"](json.load(open(event)), context)))
"""


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    return releases.unpack(LATEST, tmp_path_factory.mktemp("release"), "functions", "layers/core", "events")


def invoke(world, function, handler_of, layer_of):
    layer, variables = layer_of / "layers/core", json.loads((layer_of / "events/env.json").read_text())["Parameters"]
    paths = (handler_of / f"functions/{function}/app.py", layer_of / f"events/{function}.json", layer)
    with closing(serve_aws(world)) as aws:
        environ = os.environ | variables | {"DUEWORK_ENDPOINT_URL": aws.url, "PYTHONPATH": str(layer)}
        done = subprocess.run([sys.executable, "-c", INVOKE, *paths], env=environ, capture_output=True, text=True)
    assert done.returncode == 0 and '"ERROR"' not in done.stdout, done.stdout + done.stderr
    return json.loads(done.stdout.splitlines()[-1])


@pytest.mark.parametrize("function", FUNCTIONS)
def test_released_handler_does_its_work_on_todays_layer(new_world, released, function):
    world = samples.prepare(new_world, function)
    samples.check(world, function, invoke(world, function, handler_of=released, layer_of=ROOT))


@pytest.mark.parametrize("function", FUNCTIONS)
def test_todays_handler_runs_on_the_released_layer(new_world, released, function):
    reply = invoke(new_world(), function, handler_of=ROOT, layer_of=released)  # empty: it cannot read today's rows
    if function == "api":
        assert json.loads(reply["body"])["version"].startswith(f"{LATEST}.")
    elif function != "reconcile":
        assert reply == {"batchItemFailures": []}


def test_configuration_names_the_handler_that_both_releases_have():
    old, new = (each["Globals"]["Function"] for each in (releases.template_of(LATEST), template.source()))
    assert old["Handler"] == new["Handler"]


def actions(source, role):
    [policy] = source["Resources"][role]["Properties"]["Policies"]
    statements = (each["Fn::If"][1] if "Fn::If" in each else each for each in policy["PolicyDocument"]["Statement"])
    return {(role, action) for each in statements for action in listed(each["Action"])}


def test_released_code_loses_only_the_rights_that_the_upgrade_page_warns_of():
    old, new = releases.template_of(LATEST), template.source()
    roles = (f"{function.title()}Role" for function in FUNCTIONS)
    lost = {each for role in roles for each in actions(old, role) - actions(new, role)}
    assert lost == {("ApiRole", "dynamodb:ConditionCheckItem"), ("DeliverRole", "sns:Publish")}
