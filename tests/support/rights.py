"""Compares the IAM permissions that each AWS call needs with those that the template's roles grant."""

import json
from fnmatch import fnmatch
from functools import cache

from tests.support import template


def _resource(value):
    """Return a short name for a policy's resource, such as `Table/index/due` or `parameter/duework/stack/*`."""
    if "Fn::GetAtt" in value:
        name, attribute = value["Fn::GetAtt"]
        return name if attribute == "Arn" else f"{name}.{attribute}"
    if "Fn::Split" in value:
        return value["Fn::Split"][1]["Ref"]
    if "Fn::Sub" in value:
        text = value["Fn::Sub"].replace("${AWS::StackName}", "stack").replace(".Arn}", "").removeprefix("${")
        return text.rpartition("}:")[2]
    return value


@cache
def granted(function):
    """Return the (action, resource) pairs that a function's role allows."""
    [policy] = template.properties(f"{function.title()}Role")["Policies"]
    rights = set()
    for statement in policy["PolicyDocument"]["Statement"]:
        statement = statement["Fn::If"][1] if "Fn::If" in statement else statement
        resources = [_resource(each) for each in template.listed(statement.get("Resource", "phone"))]
        rights |= {(action, resource) for action in template.listed(statement["Action"]) for resource in resources}
    return rights


def needed(call, settings):
    """Return the (action, resource) pairs that a call needs."""
    names = {
        settings.table: "Table",
        settings.idempotency_table: "IdempotencyTable",
        settings.queue_url: "WorkQueue",
        settings.slow_queue_url: "SlowQueue",
        settings.expiry_queue_url: "ExpiryQueue",
        settings.pass_queue_url: "PassQueue",
        settings.event_bus: "EventBus",
    }
    if call.service == "s3":
        key = call.target.partition("?")[0].removeprefix(f"/{settings.archive_bucket}").strip("/")
        if not key:
            return [("s3:ListBucket", "Archive")]
        return [(f"s3:{call.method.title()}Object", f"Archive/{key}")]
    if call.service in ("ses", "sms-voice"):
        return [("ses:SendEmail", "identity/sender") if call.service == "ses" else ("sms-voice:SendTextMessage", "*")]
    request, action = json.loads(call.body), f"{call.service}:{call.operation}"
    if call.service == "ssm":
        paths = request.get("Names") or [request["Name"]]
        return [(action, "parameter" + path.replace(settings.stack, "stack")) for path in paths]
    if call.service == "sqs":
        return [(action.removesuffix("Batch"), names.get(request["QueueUrl"], "QueueArns"))]
    if call.service == "events":
        return [(action, names[entry["EventBusName"]]) for entry in request["Entries"]]
    if call.operation == "TransactWriteItems":
        parts = [part for each in request["TransactItems"] for part in each.items()]
        return [(f"dynamodb:{verb}Item", names[part["TableName"]]) for verb, part in parts]
    index = f"/index/{request['IndexName']}" if "IndexName" in request else ""
    return [(action, names[table] + index) for table in request.get("RequestItems") or [request["TableName"]]]


@cache
def _grants_allowing(function, action, resource):
    return {right for right in granted(function) if right[0] == action and fnmatch(resource, right[1])}


def grants_used(function, call, settings):
    """Return the grants that allow this call, and fail if the role would refuse it."""
    used = set()
    for action, resource in needed(call, settings):
        allowing = _grants_allowing(function, action, resource)
        assert allowing, f"the {function} role does not allow {action} on {resource}"
        used |= allowing
    return used
