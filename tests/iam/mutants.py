"""Makes one small change at a time to a policy, to show that the expected requests would notice it."""

from copy import copy

from tests.support.template import listed


def _wider(resource):
    """Return a pattern that matches a little more: `a/*` for `a/b` and for `a/b/*`, and `a*` for `a`."""
    stem = resource.rstrip("/:*")
    return f"{stem.rpartition('/')[0]}/*" if "/" in stem else f"{stem}*"


def _changes(statement):
    """Yield the name of each change, and the statements that take this one's place."""
    for field in ("Action", "Resource"):
        values = listed(statement.get(field, []))
        for value in values:
            rest = [each for each in values if each != value]
            yield f"without {value}", [statement | {field: rest}] if rest else []
    if "Condition" in statement:
        yield "without its condition", [{name: part for name, part in statement.items() if name != "Condition"}]
    if statement["Effect"] == "Deny":
        return
    service = listed(statement["Action"])[0].partition(":")[0]
    yield f"with {service}:*", [statement | {"Action": f"{service}:*"}]
    if "Principal" in statement:
        yield "for anyone", [statement | {"Principal": "*"}]
    elif statement.get("Resource") != "*":
        unlimited = {name: part for name, part in statement.items() if name != "NotResource"}
        yield "on any resource", [unlimited | {"Resource": "*"}]
        resources = listed(statement.get("Resource", []))
        for wider in sorted(set(map(_wider, resources)) - set(resources)):
            yield f"on {wider.split(':', 5)[5]}", [statement, statement | {"Resource": wider}]


def with_statements(stack, holder, statements):
    changed = copy(stack)
    changed.documents = stack.documents | {holder: statements}
    return changed


def survivors(evaluator, stack, holder, expected):
    """Return the changes to one policy that no expected request notices."""
    assert not list(evaluator.surprises(stack, expected))  # or every change would seem to be noticed
    statements, unnoticed = stack.documents[holder], []
    for n, statement in enumerate(statements):
        actions = listed(statement["Action"])
        service = actions[0].partition(":")[0]
        related = {
            request: must_allow
            for request, must_allow in expected.items()
            if request.action.startswith(f"{service}:")
            and (request.who == holder or request.resource.startswith(holder))
        }
        for name, instead in _changes(statement):
            changed = with_statements(stack, holder, [*statements[:n], *instead, *statements[n + 1 :]])
            # Only to save time: a smaller Allow can only refuse more, and a larger one can only allow more.
            is_smaller = name.startswith("without ") and name != "without its condition"
            likely = {
                each: must for each, must in related.items() if must == is_smaller or statement["Effect"] == "Deny"
            }
            if not any(evaluator.surprises(changed, likely)):
                unnoticed.append(f"{actions[0]} {name}")
    return unnoticed
