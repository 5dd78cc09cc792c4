"""Prints src/duework/generated.py, the Python client's plain methods, from the API's schema. `make clients` runs it."""

import pkgutil
import re
import subprocess
import sys
import textwrap
from importlib import import_module
from pathlib import Path

from duework_core import models
from duework_core.api.app import get_openapi
from duework_core.models.common import Shape

TARGET = Path(__file__).parents[1] / "src/duework/generated.py"

# client.py has the methods of these operations, and takes their keywords from a TypedDict.
KEYWORDS_ONLY = {
    "cancel_subject",
    "erase_destination",
    "erase_subject",
    "replay_reminders",
    "retry_all",
    "rotate_secret",
    "search_archive",
    "update_reservation",
}
# client.py has the methods of these too, and they pass on no keywords.
ROUTE_ONLY = {
    "add_opt_outs",
    "check_pool",
    "create_reminders",
    "get_openapi",
    "get_reminder",
    "pause",
    "put_pools",
    "put_timers",
    "resume",
    "set_rate",
}
METHOD_NAMES = {"compare_occurrences": "list_occurrences", "get_status": "status"}
# The first argument, where the path has none.
POSITIONAL = {
    "add_opt_out": "recipient",
    "add_receipt": "key",
    "cancel_reminder": "key",
    "cancel_subject": "subject",
    "check_opt_out": "recipient",
    "create_reminder": "key",
    "create_reservation": "id",
    "erase_subject": "subject",
    "preview_schedule": "schedule",
    "remove_opt_out": "recipient",
    "replay_reminders": "destination",
    "resolve_reminder": "key",
    "retry_all": "destination",
    "retry_reminder": "key",
}
# The API requires these fields, and the client does not.
DEFAULTS = {("put_destination", "channel"): "webhook", ("retry_all", "state"): "failed"}
PAGING = ("cursor", "limit")
SCALARS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool"}
FORMATS = {"date-time": "datetime | str", "date": "date | str"}

MODULE = '''"""Made from the OpenAPI document by `make clients`. Do not edit it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from datetime import date, datetime
from typing import Any, Literal, Required, TypedDict

{imports}

ROUTES = {routes}

{keywords}

class Operations(ABC):
    """The methods that make one request, or read the items of all its pages."""

    @abstractmethod
    def _call(self, operation: str, /, *path_values: str, **fields: Any) -> Any: ...

    @abstractmethod
    def _items(self, operation: str, /, *path_values: str, **fields: Any) -> Iterator[Any]: ...

{methods}
'''


def type_of(schema):
    if "anyOf" in schema:
        return " | ".join(type_of(each) for each in schema["anyOf"] if each.get("type") != "null")
    if "$ref" in schema or schema["type"] == "object":
        return "Mapping[str, Any]"
    if schema["type"] == "array":
        return f"Iterable[{type_of(schema['items'])}]"
    if "enum" in schema:  # the values are for completion, and a caller may well hold one in a plain str
        return f"Literal{schema['enum']} | str"
    return FORMATS.get(schema.get("format")) or SCALARS[schema["type"]]


def json_schema(part, schemas):
    """Return the schema of a request's or a reply's JSON body, with its `name`. It is empty if there is no body."""
    reference = part.get("content", {}).get("application/json", {}).get("schema", {}).get("$ref")
    name = reference and reference.rpartition("/")[2]
    return schemas[name] | {"name": name} if name else {}


def fields_of(operation, schemas):
    """Return the type of each field of the body or the query, with its default as source code, or None if required."""
    body = json_schema(operation.get("requestBody", {}), schemas)
    query = [each for each in operation.get("parameters", []) if each["in"] == "query"]
    required = body.get("required", []) + [each["name"] for each in query if each.get("required")]
    fields = {}
    for name, schema in (body.get("properties", {}) | {each["name"]: each["schema"] for each in query}).items():
        if default := DEFAULTS.get((operation["operationId"], name)):
            fields[name] = (type_of(schema), repr(default))
        elif name in required:
            fields[name] = (type_of(schema), None)
        elif name not in PAGING:
            fields[name] = (f"{type_of(schema)} | None", "None")
    return fields


def typed_dict(id, fields):
    lines = [f"class {id.title().replace('_', '')}Fields(TypedDict, total=False):"]
    for name, (kind, default) in fields.items():
        if name != POSITIONAL.get(id):
            lines.append(f"    {name}: {kind}" if default else f"    {name}: Required[{kind}]")
    return "\n".join(lines)


def result(verb, reply, arguments):
    """Return a method's return type and its statement. A list is read lazily, and a bulk action runs to its end."""
    if not reply:
        return "None", f"self._call({arguments})"
    if "next_cursor" not in reply["properties"]:
        return reply["name"], f"return {reply['name']}(**self._call({arguments}))"
    item = reply["properties"]["items"]["items"]
    items = f"self._items({arguments})"
    if "$ref" not in item:
        return f"list[{type_of(item)}]", f"return list({items})"
    model = item["$ref"].rpartition("/")[2]
    if verb == "GET":
        return f"Iterator[{model}]", f"return ({model}(**item) for item in {items})"
    return f"list[{model}]", f"return [{model}(**item) for item in {items}]"


def method(verb, path, operation, schemas):
    id = operation["operationId"]
    fields = fields_of(operation, schemas)
    in_path = re.findall(r"{(\w+)}", path)
    declared = {name: f"{name}: {kind}" + (f" = {value}" if value else "") for name, (kind, value) in fields.items()}
    parameters = ["self", *(f"{name}: str" for name in in_path)]
    if id in POSITIONAL:
        parameters.append(declared.pop(POSITIONAL[id]))
    if declared:
        parameters += ["*", *declared.values()]
    success = next(reply for status, reply in operation["responses"].items() if str(status).startswith("2"))
    arguments = ", ".join([repr(id), *in_path, *(f"{name}={name}" for name in fields)])
    returns, statement = result(verb, json_schema(success, schemas), arguments)
    paragraphs = operation["summary"].split("\n\n")
    if "_items" in statement:
        paragraphs.append("The client follows `next_cursor` to the last page.")
    summary = "\n\n".join(textwrap.fill(each, 106) for each in paragraphs)
    closing = '\n"""' if "\n" in summary else '"""'
    body = textwrap.indent(f'"""{summary}{closing}\n{statement}', "    ")
    return textwrap.indent(f"def {METHOD_NAMES.get(id, id)}({', '.join(parameters)}) -> {returns}:\n{body}", "    ")


def reply_imports():
    """Yield an import of every reply's model. Ruff removes those that are not used."""
    for found in pkgutil.iter_modules(models.__path__, f"{models.__name__}."):
        for name, value in vars(import_module(found.name)).items():
            is_reply = isinstance(value, type) and issubclass(value, Shape)
            if is_reply and value.__module__ == found.name and name.isidentifier():
                yield f"from {found.name} import {name}"


def ruff(source, *arguments):
    command = [sys.executable, "-m", "ruff", *arguments, "--quiet", "--stdin-filename", TARGET]
    return subprocess.check_output(command, input=source, text=True, cwd=TARGET.parents[2])


def client():
    document = get_openapi()
    schemas = document["components"]["schemas"]
    operations = {
        operation["operationId"]: (verb.upper(), path, operation)
        for path, verbs in document["paths"].items()
        for verb, operation in verbs.items()
    }
    routes = {}
    keywords = []
    methods = []
    for id, (verb, path, operation) in sorted(operations.items()):
        routes[id] = (verb, re.sub(r"{\w+}", "{}", path))
        if id in KEYWORDS_ONLY:
            keywords.append(typed_dict(id, fields_of(operation, schemas)))
        elif id not in ROUTE_ONLY:
            methods.append(method(verb, path, operation, schemas))
    source = MODULE.format(
        imports="\n".join(reply_imports()), routes=routes, keywords="\n\n".join(keywords), methods="\n\n".join(methods)
    )
    return ruff(ruff(source, "check", "--fix-only", "--select", "F401,I"), "format")


if __name__ == "__main__":
    print(client(), end="")
