"""Reads template.yaml as CloudFormation gets it, after the SAM transform."""

import json
import re
from functools import cache
from pathlib import Path

from samtranslator.translator.transform import transform
from samtranslator.yaml_helper import yaml_parse

ROOT = Path(__file__).parents[2]


class NoManagedPolicies:
    def load(self):
        return {}


def source():
    return yaml_parse((ROOT / "template.yaml").read_text())


@cache
def translated():
    return translate(source())


def translate(template):
    del template["Globals"]["Function"]["CodeUri"]
    for resource in template["Resources"].values():
        field = {"AWS::Serverless::Function": "CodeUri", "AWS::Serverless::LayerVersion": "ContentUri"}
        if resource["Type"] in field:
            resource["Properties"][field[resource["Type"]]] = "s3://bucket/code.zip"
    return transform(template, {}, NoManagedPolicies())


def properties(name):
    return translated()["Resources"][name]["Properties"]


def of_type(type):
    return {name: each for name, each in translated()["Resources"].items() if each["Type"] == type}


def listed(value):
    return value if isinstance(value, list) else [value]


def resolved(value, **given):
    """Evaluate a value's intrinsic functions as CloudFormation does. A parameter that is not given has its default."""
    if not isinstance(value, dict):
        return value
    [(function, argument)] = value.items()
    whole = translated()
    if function == "Ref":
        return given.get(argument, whole["Parameters"].get(argument, {}).get("Default", "x"))
    if function == "Condition":
        return resolved(whole["Conditions"][argument], **given)
    if function == "Fn::If":
        return resolved(argument[1 if resolved({"Condition": argument[0]}, **given) else 2], **given)
    if function == "Fn::Sub":
        text, own = [argument, {}] if isinstance(argument, str) else argument
        return re.sub(r"\$\{(.+?)}", lambda name: resolved(own.get(name[1], {"Ref": name[1]}), **given), text)
    parts = [resolved(each, **given) for each in argument]
    if function == "Fn::Split":
        return parts[1].split(parts[0])
    if function == "Fn::Select":
        return parts[1][parts[0]]
    if function == "Fn::FindInMap":
        return whole["Mappings"][parts[0]][str(parts[1])][parts[2]]
    if function == "Fn::Equals":
        return str(parts[0]) == str(parts[1])
    return {"Fn::Not": not parts[0], "Fn::And": all(parts), "Fn::Or": any(parts)}[function]


def _is_unset(value, given):
    return resolved(value, **given | {"AWS::NoValue": None}) is None


def environment(**given):
    variables = properties("ApiFunction")["Environment"]["Variables"]
    return {name: str(resolved(value, **given)) for name, value in variables.items() if not _is_unset(value, given)}


def sizes(peak):
    """Return the settings that follow from PeakPerSecond."""
    variables = environment(PeakPerSecond=peak)
    names = ("workers", "slow_workers", "pass_workers", "deep_queue_messages")
    return {name: int(variables[f"DUEWORK_{name.upper()}"]) for name in names}


@cache
def megabytes():
    """Return each function's default memory size."""
    default = source()["Parameters"]["MemoryMegabytes"]["Default"]
    return dict.fromkeys(("api", "reconcile", "deliver", "purge"), default)


def transformed(rule, event):
    """Return the queue message that an EventBridge rule's transformer makes of an event."""
    [transformer] = [target["InputTransformer"] for target in properties(rule)["Targets"]]

    def value(match):
        found = event
        for part in re.findall(r"[\w-]+", transformer["InputPathsMap"][match[1]]):
            found = found[int(part)] if isinstance(found, list) else found.get(part, {})
        return json.dumps(found) if isinstance(found, bool) else found or ""

    return re.sub(r"<(\w+)>", value, transformer["InputTemplate"])
