"""What `cdk synth` makes of duework/cdk. cdk_rehearsal.py deploys it."""

import json
import re
import subprocess
import sys

from samtranslator.translator.transform import transform
from samtranslator.yaml_helper import yaml_parse

from duework_core import __version__
from tests.support.template import ROOT, NoManagedPolicies


def test_types_of_parameters_and_outputs_are_not_stale():
    fresh = subprocess.check_output([sys.executable, ROOT / "scripts/template_types.py"], text=True)
    assert fresh == (ROOT / "clients/typescript/src/template.ts").read_text(), "Run make typescript"


def test_client_brings_neither_cdk_nor_the_built_code(cdk_app):
    assert not cdk_app.installed_with_client & {"aws-cdk-lib", "constructs"}
    assert (ROOT / f"dist/duework-{__version__}.tgz").stat().st_size < 500_000


def test_construct_passes_its_own_tests(cdk_app):
    told = cdk_app.node("--test-reporter=tap", "cdk.test.mjs", f"duework-{__version__}")
    assert re.search(r"# pass [1-9][0-9]*\n# fail 0", told)


def with_split_attributes(each):
    """CDK keeps `!GetAtt Table.Arn` as one string, where SAM's parser splits it."""
    return {"Fn::GetAtt": name.split(".", 1)} if isinstance(name := each.get("Fn::GetAtt"), str) else each


def test_nested_template_is_the_packages_with_each_archive_uploaded(cdk_app):
    unpacked = cdk_app.folder / f"duework-{__version__}"
    packaged = yaml_parse((unpacked / "template.yaml").read_text())
    nested = json.loads(cdk_app.nested.read_text(), object_hook=with_split_attributes)
    del nested["Resources"]["CDKMetadata"], nested["Conditions"]["CDKMetadataAvailable"]
    packaged["Parameters"]["QueueArns"]["AllowedPattern"] += "|.*[{][{].+[}][}].*"  # the example gives it a token
    for name, resource in packaged["Resources"].items():
        made = nested["Resources"][name]
        for each in (resource, made):
            each.pop("Metadata", None)
        for field in {"CodeUri", "ContentUri"} & set(resource.get("Properties", {})):
            uploaded = cdk_app.assembly / f"asset.{made['Properties'].pop(field)['Key']}"
            assert uploaded.read_bytes() == (unpacked / resource["Properties"].pop(field)).read_bytes()
    assert nested == json.loads(json.dumps(packaged))


def test_both_templates_pass_the_linter(cdk_app, tmp_path):
    translated = tmp_path / "nested.json"
    translated.write_text(json.dumps(transform(cdk_app.read(cdk_app.nested), {}, NoManagedPolicies())))
    ignored = ("W1033", "W3005")  # the one that template.yaml ignores, and the DependsOn that CDK gives a function
    lint = [ROOT / ".tools/sam/bin/cfn-lint", translated, cdk_app.assembly / "Shop.template.json", "-i", *ignored]
    done = subprocess.run(lint, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
