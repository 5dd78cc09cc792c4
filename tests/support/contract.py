"""Compares what two releases offer a program: the OpenAPI document, and the template's parameters and outputs.

Each becomes a flat map, from a name such as "POST /v1/reminders takes body.key" to its terms.
"""

_LOWER = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
_UPPER = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
_LIMITS = (*_LOWER, *_UPPER, "pattern", "enum", "const")
_PARAMETER_TERMS = {"MinValue": "minimum", "MaxValue": "maximum", "AllowedValues": "enum", "AllowedPattern": "pattern"}


def of_api(document):
    found, shapes = {}, document["components"]["schemas"]
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            route = f"{method.upper()} {path}"
            found[route] = {"id": operation["operationId"]}
            for each in operation.get("parameters", []):
                name = f"{route} takes ?{each['name']}"
                found[name] = {"in": route, "required": each["required"], "default": each["schema"].get("default")}
                found.update(_fields(each["schema"], shapes, name))
            found.update(_body(operation.get("requestBody", {}), shapes, f"{route} takes body"))
            for status, reply in operation["responses"].items():
                found[f"{route} gives {status}"] = {}
                found.update(_body(reply, shapes, f"{route} gives {status} body"))
    for name, webhook in document.get("webhooks", {}).items():
        found.update(_body(webhook["post"]["requestBody"], shapes, f"webhook {name} gives body"))
    return found


def _body(message, shapes, path):
    for each in message.get("content", {}).values():
        yield from _fields(each.get("schema", {}), shapes, path)


def _fields(schema, shapes, path):
    schema = shapes[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema
    for each in schema.get("anyOf", []) + schema.get("oneOf", []):
        yield from _fields(each, shapes, path)
    if "type" in schema:
        yield f"{path} as {schema['type']}", {name: schema[name] for name in _LIMITS if name in schema}
    if "items" in schema:
        yield from _fields(schema["items"], shapes, f"{path}[]")
    for name, each in schema.get("properties", {}).items():
        required = name in schema.get("required", [])
        yield f"{path}.{name}", {"in": f"{path} as object", "required": required, "default": each.get("default")}
        yield from _fields(each, shapes, f"{path}.{name}")


def of_template(template):
    found = {"stack": {}}
    for name, each in template["Outputs"].items():
        found[f"output {name}"] = {"export": each.get("Export")}
    for name, each in template["Parameters"].items():
        terms = {"in": "stack", "required": "Default" not in each, "default": each.get("Default")}
        found[f"stack takes {name}"] = terms | {
            term: each[key] for key, term in _PARAMETER_TERMS.items() if key in each
        }
    return found


def breaks(then, now):
    """Return the names of what has gone, what admits less or promises less, and what a caller must now deal with."""
    changed = [name for name in then if name not in now or not _is_kept(name, then[name], now[name])]
    return changed + [name for name in now if name not in then and _is_new_demand(name, now[name], then)]


def _is_kept(name, then, now):
    if " takes " in name:
        return all(_admits_as_much(term, then, now) for term in then.keys() | now.keys())
    if " gives " in name:
        return then.get("required", False) <= now.get("required", False)
    return then == now


def _admits_as_much(term, then, now):
    old, new = then.get(term), now.get(term)
    if term == "required":
        return old or not new
    if term == "default":
        return has_all_of(old, new) or then["required"]
    if term in _LIMITS and None in (old, new):
        return new is None
    if term in _LOWER:
        return new <= old
    if term in _UPPER:
        return new >= old
    return set(old) <= set(new) if term == "enum" else old == new


def _is_new_demand(name, terms, then):
    if " takes " in name:
        return terms.get("required") and terms["in"] in then
    field, _, type = name.rpartition(" as ")
    return " gives " in name and type == "null" and field in then


def has_all_of(old, new):
    """Say whether a value is the old one. An object in it, at any depth, may have gained fields."""
    if isinstance(old, dict) and isinstance(new, dict):
        return all(name in new and has_all_of(value, new[name]) for name, value in old.items())
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(has_all_of, old, new))
    return old == new
