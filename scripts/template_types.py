"""Prints the parameters and outputs of template.yaml as TypeScript types. `make typescript` runs it."""

import json
from pathlib import Path

from samtranslator.yaml_helper import yaml_parse

TEMPLATE = Path(__file__).parents[1] / "template.yaml"


def type_of(parameter):
    allowed = parameter.get("AllowedValues")
    if allowed == ["true", "false"]:
        return "boolean"
    if allowed:
        return " | ".join(map(json.dumps, allowed))
    return {"String": "string", "Number": "number"}[parameter["Type"]]


def types():
    template = yaml_parse(TEMPLATE.read_text())
    lines = ["// Made from template.yaml by `make typescript`. Do not edit it.", "export interface DueworkParameters {"]
    for name, parameter in template["Parameters"].items():
        default = f" @default {parameter['Default']}" if parameter["Default"] != "" else ""
        lines += [f"  /** {parameter['Description']}{default} */", f"  readonly {name}?: {type_of(parameter)};"]
    outputs = "".join(f'\n  | "{name}"' for name in template["Outputs"])
    return "\n".join([*lines, "}", "", f"export type DueworkOutput ={outputs};"])


if __name__ == "__main__":
    print(types())
