"""The package, as a nested application of examples/parent, where there is no make and no uv."""

import json
import shutil
import subprocess
from pathlib import Path

from samtranslator.translator.transform import transform
from samtranslator.yaml_helper import yaml_parse

from duework_core import __version__
from tests.deploy.stacks import adapted, eventually
from tests.support.template import ROOT, NoManagedPolicies

PARENT = "shop-" + "with-a-long-name-" * 4 + "prod"


def test_parent_stack_includes_the_package_and_takes_its_outputs(stack, sam, package, tmp_path):
    parent = Path(shutil.copytree(ROOT / "examples/parent", tmp_path / "shop"))
    subprocess.run(["tar", "-xzf", package, "-C", parent], check=True)
    nested, built, bare = parent / f"duework-{__version__}", tmp_path / "built", {"PATH": str(tmp_path / "nothing")}
    sam("validate", "--lint", "--template-file", nested / "template.yaml", **bare)
    sam("build", "--template-file", parent / "template.yaml", "--build-dir", built, **bare)

    # ministack does not run the SAM transform on a nested stack, so it is run here.
    inner = built / "Duework/template.yaml"
    upload = ("--template-file", adapted(inner.parent), "--resolve-s3", "--output-template-file", inner)
    sam("package", *upload, AWS_ENDPOINT_URL=stack.endpoint, **bare)
    inner.write_text(json.dumps(transform(yaml_parse(inner.read_text()), {}, NoManagedPolicies())))
    options = ("--stack-name", PARENT, "--resolve-s3", "--capabilities", "CAPABILITY_IAM", "CAPABILITY_AUTO_EXPAND")
    sam("deploy", "--template-file", built / "template.yaml", *options, AWS_ENDPOINT_URL=stack.endpoint, **bare)

    cloudformation = stack.aws.client("cloudformation")
    [described] = cloudformation.describe_stacks(StackName=PARENT)["Stacks"]
    outputs = {each["OutputKey"]: each["OutputValue"] for each in described["Outputs"]}
    stack.find(outputs["DueworkStack"])
    checkout = cloudformation.describe_stack_resource(StackName=PARENT, LogicalResourceId="Checkout")
    reply = stack.aws.client("lambda").invoke(FunctionName=checkout["StackResourceDetail"]["PhysicalResourceId"])
    assert json.load(reply["Payload"]) == {"duework": stack.outputs["ApiUrl"]}

    operator = stack.client("operator")
    assert operator.status().version == stack.outputs["Version"] == __version__
    operator.put_destination("bus", channel="eventbridge")
    operator.put_timer("t", destination="bus", delay_seconds=1)
    eventually(lambda: operator.get_timer("t").state == "done", 60)
