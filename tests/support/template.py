"""template.yaml as CloudFormation gets it, after the SAM transform."""

from functools import cache
from pathlib import Path

from samtranslator.translator.transform import transform
from samtranslator.yaml_helper import yaml_parse

ROOT = Path(__file__).parents[2]


class _NoManagedPolicies:
    def load(self):
        return {}


def source():
    return yaml_parse((ROOT / "template.yaml").read_text())


@cache
def translated():
    template = source()
    del template["Globals"]["Function"]["CodeUri"]
    for resource in template["Resources"].values():
        field = {"AWS::Serverless::Function": "CodeUri", "AWS::Serverless::LayerVersion": "ContentUri"}
        if resource["Type"] in field:
            resource["Properties"][field[resource["Type"]]] = "s3://bucket/code.zip"
    return transform(template, {}, _NoManagedPolicies())


def properties(name):
    return translated()["Resources"][name]["Properties"]


def of_type(type):
    return {name: each for name, each in translated()["Resources"].items() if each["Type"] == type}


def listed(value):
    return value if isinstance(value, list) else [value]


def default(value):
    """A value, or the default of the parameter that it refers to."""
    return translated()["Parameters"][value["Ref"]]["Default"] if isinstance(value, dict) else value
