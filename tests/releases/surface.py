"""What a program can depend on: routes and fields, Python names, CLI flags, and the template's edges.

Each is a flat map from a name to what it means, so that a later release may add to it and do nothing else.
"""

import ast
import dataclasses
import inspect
import json
import re

import typer

import duework
from duework import cli, testing
from tests.support import template

_LIMITS = ("minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems", "pattern", "enum")


def _fields(schema, shapes, path):
    """(path, what it admits) for a schema and everything in it."""
    schema = shapes[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema
    for each in schema.get("anyOf", []):
        yield from _fields(each, shapes, path)
    if "type" in schema:
        yield f"{path} as {schema['type']}", {name: schema[name] for name in _LIMITS if name in schema}
    if "items" in schema:
        yield from _fields(schema["items"], shapes, f"{path}[]")
    for name, each in schema.get("properties", {}).items():
        yield f"{path}.{name}", {"required": name in schema.get("required", []), "default": each.get("default")}
        yield from _fields(each, shapes, f"{path}.{name}")


def routes(document):
    found, shapes = {}, document["components"]["schemas"]
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            route = f"{method.upper()} {path}"
            found[route] = {"id": operation["operationId"]}
            for each in operation.get("parameters", []):
                name = f"{route} takes ?{each['name']}"
                found[name] = {"required": each["required"], "default": each["schema"].get("default")}
                found.update(_fields(each["schema"], shapes, name))
            for each in operation.get("requestBody", {}).get("content", {}).values():
                found.update(_fields(each["schema"], shapes, f"{route} takes body"))
            for status, reply in operation["responses"].items():
                found[f"{route} gives {status}"] = {}
                for each in reply.get("content", {}).values() if status < "300" else []:
                    found.update(_fields(each["schema"], shapes, f"{route} gives {status} body"))
    return found


def _parameters(name, function):
    for position, each in enumerate(inspect.signature(function).parameters.values()):
        required = each.default is each.empty and each.kind != each.VAR_KEYWORD
        yield (
            f"{name} takes {each.name}",
            {
                "position": position if each.kind == each.POSITIONAL_OR_KEYWORD else None,
                "required": required,
                "default": None if each.default is each.empty else repr(each.default),
            },
        )


def python(sandbox):
    found = {}
    instances = {"Client": sandbox.client, "Sandbox": sandbox, "Receiver": sandbox.webhook("surface")}
    for module in (duework, testing):
        for name in module.__all__:
            value, path = getattr(module, name), f"{module.__name__}.{name}"
            found[path] = {"bases": [each.__name__ for each in value.__mro__]} if name.endswith("Error") else {}
            if name in instances:
                found.update(_parameters(path, value))
                for member in (each for each in dir(instances[name]) if each[0] != "_"):
                    found[f"{path}.{member}"] = {}
                    if inspect.ismethod(method := getattr(instances[name], member)):
                        found.update(_parameters(f"{path}.{member}", method))
            members = [each.name for each in dataclasses.fields(value)] if dataclasses.is_dataclass(value) else []
            found.update({f"{path}.{each}": {} for each in members or getattr(value, "model_fields", [])})
    return found


def flags(command=None, path="duework"):
    command = command or typer.main.get_command(cli.app)
    found = {path: {}}
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    for each in command.params:
        meaning = {"required": each.required, "default": repr(each.default), "environment": each.envvar}
        meaning |= {"is_flag": getattr(each, "is_flag", False), "repeats": each.multiple}
        if choices := re.search(r"Literal(\[.*?])", str(each.type_descriptor.annotation)):
            meaning["enum"] = ast.literal_eval(choices[1])
        names = [f"argument {arguments.index(each) + 1}"] if each in arguments else each.opts + each.secondary_opts
        found.update({f"{path} takes {name}": meaning for name in names})
    for name, each in getattr(command, "commands", {}).items():
        found |= flags(each, f"{path} {name}")
    return found


def edges():
    source = json.loads(json.dumps(template.source()))
    found = {
        f"output {name}": {"value": each["Value"], "export": each.get("Export")}
        for name, each in source["Outputs"].items()
    }
    for name, each in source["Parameters"].items():
        limits = {"minimum": each.get("MinValue"), "maximum": each.get("MaxValue"), "enum": each.get("AllowedValues")}
        meaning = {"type": each["Type"], "required": "Default" not in each, "default": each.get("Default")}
        limits["pattern"] = each.get("AllowedPattern")
        found[f"stack takes {name}"] = meaning | {key: value for key, value in limits.items() if value is not None}
        for place, resource in {"Globals": source["Globals"], **source["Conditions"], **source["Resources"]}.items():
            if f'"Ref": "{name}"' in json.dumps(resource):
                found[f"{name} sets {place}"] = {}
    for name, resource in source["Resources"].items():
        if resource.get("DeletionPolicy"):  # under another name, it would be a new and empty one
            found[f"keeps {name}"] = {"type": resource["Type"], "keys": resource["Properties"].get("KeySchema")}
        if resource["Type"] == "AWS::IAM::ManagedPolicy":
            [statement] = resource["Properties"]["PolicyDocument"]["Statement"]
            found |= {
                f"{name} allows {each['Fn::Sub'].partition('$default/')[2]}": {} for each in statement["Resource"]
            }
    return found


def of(sandbox):
    return routes(sandbox.client.openapi()) | python(sandbox) | flags() | edges()
