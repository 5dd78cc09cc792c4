"""Evaluates each role, each trust policy and each policy on a resource, with the optional features on and off."""

import math

import pytest

from tests.iam import mutants
from tests.iam.evaluator import Request, expect
from tests.iam.stack import ACCOUNT, OTHER_ACCOUNT, Stack
from tests.support import rights, template
from tests.support.every_right import use_every_right
from tests.support.world import World, running

API, RECONCILE, DELIVER, PURGE = ROLES = ("ApiRole", "ReconcileRole", "DeliverRole", "PurgeRole")
TICK = "ReconcileFunctionTickRole"  # SAM makes it, for the schedule
QUEUES = ("WorkQueue", "SlowQueue", "ExpiryQueue", "PassQueue")
PHONE = "+12025550123"
FEATURES = ("EmailEnabled", "SmsEnabled", "QueueArns", "SubnetIds")
OPTIONAL = ("identity/sender", "*", "QueueArns")  # the resources of the calls that need a feature
NO_VPC = FEATURES[:3]


def stack_with(features, partition="aws", region="eu-west-1"):
    sqs = f"arn:{partition}:sqs:{region}"
    values = ("true", "true", f"{sqs}:{ACCOUNT}:orders,{sqs}:{OTHER_ACCOUNT}:partner-*", "subnet-1")
    parameters = {name: value for name, value in zip(FEATURES, values, strict=True) if name in features}
    return Stack(partition=partition, region=region, **parameters)


def each(who, actions, *resources, context=None):
    """Return a request for each action, given as in "sqs:SendMessage PurgeQueue", on each resource."""
    service, _, verbs = actions.partition(":")
    pairs = tuple((context or {}).items())
    return [Request(who, f"{service}:{verb}", resource, pairs) for verb in verbs.split() for resource in resources]


def log_stream(stack, role):
    return stack[role.replace("Role", "Logs")].removesuffix("*") + "log-stream:2026/01/01/1"


@pytest.fixture(scope="module")
def calls():
    """The role, the action and the short name of the resource, for each AWS call that the functions really make."""
    made = set()

    def record(call):
        role = f"{running.get().function.title()}Role"
        made.update((role, *needed) for needed in rights.needed(call, world.settings))

    with World(claims_per_pass=1) as world:
        world.before(lambda call: running.get(), record, times=math.inf)
        use_every_right(world)
    return sorted(made)


def own_work(stack, calls):
    """Return what each role needs on the stack's own resources, whatever the parameters."""
    needs = []
    for role, action, name in calls:
        if name.startswith("parameter/"):
            needs += each(role, action, stack.arn("ssm", name.replace("/stack/", f"/{stack.name}/")))
        elif name not in OPTIONAL:  # see optional_work
            id, slash, rest = name.partition("/")
            needs += each(role, action, stack[id] + slash + rest)
    # A function's role is also used by Lambda: for its log, for each trigger, and for the records that failed.
    for role in ROLES:
        needs += each(role, "logs:CreateLogStream PutLogEvents", log_stream(stack, role))
    for mapping in template.of_type("AWS::Lambda::EventSourceMapping").values():
        mapping = mapping["Properties"]
        role, source = (
            mapping["FunctionName"]["Ref"].replace("Function", "Role"),
            stack.resolved(mapping["EventSourceArn"]),
        )
        if ":sqs:" in source:
            needs += each(role, "sqs:ReceiveMessage DeleteMessage GetQueueAttributes", source)
        else:
            bucket = stack.resolved(mapping["DestinationConfig"]["OnFailure"]["Destination"])
            needs += each(role, "dynamodb:DescribeStream GetRecords GetShardIterator", source)
            needs += each(role, "dynamodb:ListStreams", "*")
            needs += each(role, "s3:ListBucket", bucket) + each(role, "s3:PutObject", f"{bucket}/aws/lambda/1")
    needs += each(DELIVER, "dynamodb:GetItem", stack["IdempotencyTable"])  # by Powertools, after some refusals
    return needs + each(TICK, "lambda:InvokeFunction", stack["ReconcileFunction"])


def optional_work(stack, who=DELIVER):
    """Return what deliver needs for each feature."""
    origin, interface = stack.arn("sms-voice", "phone-number/phone-1"), stack.arn("ec2", "network-interface/eni-1")
    keys = [stack.arn("kms", "key/1", account) for account in (ACCOUNT, OTHER_ACCOUNT)]
    via_sqs = {"kms:ViaService": f"sqs.{stack.region}.amazonaws.com"}
    return {
        "EmailEnabled": each(
            who, "ses:SendEmail", stack.arn("ses", "identity/example.com"), stack.arn("ses", "configuration-set/ours")
        ),
        "SmsEnabled": each(who, "sms-voice:SendTextMessage", origin, stack.arn("sms-voice", "sender-id/Shop/GB")),
        "QueueArns": each(
            who, "sqs:SendMessage", stack.arn("sqs", "orders"), stack.arn("sqs", "partner-a", OTHER_ACCOUNT)
        )
        + each(who, "kms:GenerateDataKey Decrypt", *keys, context=via_sqs),
        "SubnetIds": each(who, "ec2:CreateNetworkInterface DeleteNetworkInterface", interface)
        + each(who, "ec2:DescribeNetworkInterfaces", "*"),
    }


def forbidden_to_all(stack, who):
    """Return what no role may do: destroy, reconfigure, export, gain rights, or use a right outside its purpose."""
    tables, buckets = (stack["Table"], stack["IdempotencyTable"]), (stack["Archive"], stack["PurgeFailures"])
    outcome, erasure = f"{stack['Archive']}/outcomes/1", f"{stack['Archive']}/erasures/1"
    queues, theirs = [stack[name] for name in QUEUES], stack.arn("sqs", "partner-a", OTHER_ACCOUNT)
    key, origin = stack.arn("kms", "key/1"), stack.arn("sms-voice", "phone-number/phone-1")
    via_sqs, opt_out = f"sqs.{stack.region}.amazonaws.com", f"{stack['Archive']}/opt-outs/1"
    return [
        *each(who, "dynamodb:DeleteTable UpdateTimeToLive ExportTableToPointInTime", *tables),
        *each(who, "dynamodb:PartiQLSelect", f"{stack['Table']}/index/due"),
        *each(who, "dynamodb:Scan", stack["IdempotencyTable"], f"{stack['Table']}/index/subject"),
        *each(who, "dynamodb:PutResourcePolicy", stack["Table.StreamArn"]),
        *each(who, "dynamodb:GetRecords", stack["Table.StreamArn"].replace("2026", "2025")),
        *each(who, "dynamodb:ListTables", "*"),
        *each(who, "sqs:PurgeQueue SetQueueAttributes", *queues),
        *each(who, "sqs:SendMessage ReceiveMessage", stack["DeadLetters"]),
        *each(who, "sqs:ReceiveMessage", stack.arn("sqs", "orders"), theirs),
        *each(who, "sqs:SendMessage", stack.arn("sqs", "orders-2"), stack.arn("sqs", "partner-a")),
        *each(who, "sqs:SendMessage", stack.arn("sqs", "partner", OTHER_ACCOUNT)),
        *each(who, "s3:DeleteObject", outcome, erasure, opt_out, f"{stack['PurgeFailures']}/aws/lambda/1"),
        *each(who, "s3:GetObject", erasure, opt_out, f"{stack['PurgeFailures']}/aws/lambda/1"),
        *each(who, "s3:PutBucketPolicy PutLifecycleConfiguration", *buckets),
        *each(who, "s3:GetObject PutObject", outcome, erasure, context={"aws:SecureTransport": "false"}),
        *each(who, "s3:ListBucket", stack["Archive"], context={"aws:SecureTransport": "false"}),
        *each(who, "ssm:GetParameter", stack.arn("ssm", "parameter/database/password")),
        *each(who, "ssm:GetParameterHistory", stack.arn("ssm", f"parameter/duework/{stack.name}/key")),
        *each(who, "events:PutEvents", stack.arn("events", "event-bus/default")),
        *each(who, "events:DeleteEventBus", stack["EventBus"]),
        *each(who, "sns:Publish", stack["AlarmTopic"], stack.arn("sns", "theirs", OTHER_ACCOUNT)),
        *each(who, "sns:Publish", stack.arn("sns", "endpoint/GCM/app/1"), PHONE),
        *each(who, "sms-voice:SetTextMessageSpendLimitOverride", "*"),
        *each(who, "ses:DeleteEmailIdentity", stack.arn("ses", "identity/example.com")),
        *each(who, "ses:SendEmail", stack.arn("ses", "identity/example.com", OTHER_ACCOUNT)),
        *each(who, "ses:SendEmail", stack.arn("ses", "template/theirs")),
        *each(who, "sms-voice:ReleasePhoneNumber", origin),
        *each(who, "kms:Decrypt GenerateDataKey", key),
        *each(who, "kms:Decrypt", key, context={"kms:ViaService": via_sqs.replace("sqs", "ssm")}),
        *each(who, "kms:Decrypt", key.replace(stack.region, "us-east-1"), context={"kms:ViaService": via_sqs}),
        *each(who, "kms:CreateGrant", key, context={"kms:ViaService": via_sqs}),
        *each(who, "logs:GetLogEvents DeleteLogStream", *(log_stream(stack, role) for role in ROLES)),
        *each(who, "lambda:UpdateFunctionCode", stack["ReconcileFunction"]),
        *each(who, "lambda:InvokeFunction", stack["ApiFunction"]),
        *each(who, "execute-api:Invoke", f"{stack['Api']}/$default/POST/v1/pause"),
        *each(who, "iam:PutRolePolicy PassRole", stack[who]),
        *each(who, "sts:AssumeRole", stack[API], stack[DELIVER]),
    ]


def forbidden_to_some(stack):
    """Return what one function may do and the others must not."""
    key, archive = stack.arn("ssm", f"parameter/duework/{stack.name}/key"), stack["Archive"]
    opt_out_key = stack.arn("ssm", f"parameter/duework/{stack.name}/opt-out-key")
    only = [
        ([API, DELIVER], "ssm:GetParameter", key),
        ([API], "ssm:PutParameter DeleteParameters", key),
        ([API, DELIVER], "ssm:GetParameter PutParameter", opt_out_key),
        ([API], "ssm:DeleteParameters", opt_out_key),
        ([API, DELIVER], "s3:PutObject", f"{archive}/opt-outs/1"),
        ([API, RECONCILE], "dynamodb:Scan", stack["Table"]),
        ([API], "dynamodb:Query", f"{stack['Table']}/index/subject"),
        ([API], "s3:ListBucket", archive),
        ([API], "s3:GetObject", f"{archive}/outcomes/1"),
        ([API], "s3:PutObject", f"{archive}/erasures/1"),
        ([PURGE], "s3:PutObject", f"{archive}/outcomes/1"),
        ([PURGE], "dynamodb:GetRecords", stack["Table.StreamArn"]),
        ([API, RECONCILE, PURGE], "dynamodb:DeleteItem", stack["Table"]),
        ([API, RECONCILE, DELIVER], "sqs:SendMessage", stack["WorkQueue"]),
        ([RECONCILE], "sqs:ReceiveMessage DeleteMessage", stack["PassQueue"]),
        ([DELIVER], "sqs:ReceiveMessage DeleteMessage", stack["WorkQueue"]),
        ([DELIVER], "dynamodb:GetItem PutItem DeleteItem", stack["IdempotencyTable"]),
        ([DELIVER], "events:PutEvents", stack["EventBus"]),
        ([TICK], "lambda:InvokeFunction", stack["ReconcileFunction"]),
        *(([role], "logs:PutLogEvents", log_stream(stack, role)) for role in ROLES),
    ]
    return [
        request
        for roles, actions, resource in only
        for who in (*ROLES, TICK)
        if who not in roles
        for request in each(who, actions, resource)
    ]


def from_outside(stack):
    """Return what AWS's services may do to the stack, and what they and strangers must not."""
    stranger, neighbour = stack.arn("iam", "role/stranger", OTHER_ACCOUNT), Stack("shop-2")
    allowed, refused = [], []
    for role in (*ROLES, TICK):
        service = "scheduler.amazonaws.com" if role == TICK else "lambda.amazonaws.com"
        allowed += each(service, "sts:AssumeRole", stack[role])
        refused += each(service, "sts:TagSession", stack[role]) + each(
            "ec2.amazonaws.com", "sts:AssumeRole", stack[role]
        )
    receipts = allowed if "EmailEnabled" in stack.parameters else refused
    text_receipts = allowed if "SmsEnabled" in stack.parameters else refused
    for ours, service, action, other_action, target, id, rest in (
        (
            allowed,
            "apigateway",
            "lambda:InvokeFunction",
            "lambda:GetFunction",
            "ApiFunction",
            "Api",
            "/$default/GET/v1",
        ),
        (receipts, "events", "sqs:SendMessage", "sqs:ReceiveMessage", "WorkQueue", "ReceiptRule", ""),
        (text_receipts, "events", "sqs:SendMessage", "sqs:ReceiveMessage", "WorkQueue", "TextReceiptRule", ""),
    ):
        service, source = f"{service}.amazonaws.com", {"aws:SourceArn": stack[id] + rest}
        ours += each(service, action, stack[target], context=source)
        refused += each(service, action, stack[target], context={"aws:SourceArn": neighbour[id] + rest})
        refused += each(service, action, stack[target]) + each(stranger, action, stack[target])
        refused += each(service, other_action, stack[target], context=source)
        refused += each("sns.amazonaws.com", action, stack[target], context=source)
    return expect(allowed=allowed, refused=refused)


def expected(stack, calls):
    allowed, refused = own_work(stack, calls), forbidden_to_some(stack)
    for other in (Stack("shop-2", partition=stack.partition, region=stack.region), Stack(region="us-east-1")):
        refused += [request for request in own_work(other, calls) if request not in set(allowed)]
    elsewhere = optional_work(Stack(region="us-east-1"))
    refused += elsewhere["EmailEnabled"] + elsewhere["QueueArns"]
    for who in (*ROLES, TICK):
        refused += forbidden_to_all(stack, who)
        for feature, requests in optional_work(stack, who).items():
            (allowed if who == DELIVER and feature in stack.parameters else refused).extend(requests)
    wanted = expect(allowed=allowed, refused=refused) | from_outside(stack)
    if "SubnetIds" in stack.parameters:  # AWS's managed policy for a VPC lets a function write to any log
        writes = ("logs:CreateLogStream", "logs:PutLogEvents")
        wanted |= {request: True for request in wanted if request.who == DELIVER and request.action in writes}
    return wanted


def test_every_policy_of_the_template_is_evaluated():
    assert Stack().of_type("AWS::IAM::Role").keys() == {*ROLES, TICK}
    types = {resource["Type"] for resource in template.translated()["Resources"].values()}
    assert {type for type in types if "::IAM::" in type or type.endswith(("Policy", "Permission"))} == {
        *("AWS::IAM::Role", "AWS::IAM::ManagedPolicy"),
        *("AWS::Lambda::Permission", "AWS::S3::BucketPolicy", "AWS::SQS::QueuePolicy"),
    }


def test_optional_work_names_each_call_that_needs_a_feature(calls):
    optional = {(role, action) for role, action, name in calls if name in OPTIONAL}
    assert optional == {
        (DELIVER, "ses:SendEmail"),
        (DELIVER, "sms-voice:SendTextMessage"),
        (DELIVER, "sqs:SendMessage"),
    }


@pytest.mark.parametrize(
    "features", [(), *zip(FEATURES), NO_VPC, FEATURES], ids=lambda names: "+".join(names) or "none"
)
def test_each_role_may_do_its_work_and_nothing_forbidden(evaluator, calls, features):
    stack = stack_with(features)
    assert list(evaluator.surprises(stack, expected(stack, calls))) == []


def test_roles_work_in_another_partition(evaluator, calls):
    stack = stack_with(FEATURES, "aws-us-gov", "us-gov-west-1")
    needs = own_work(stack, calls) + [request for work in optional_work(stack).values() for request in work]
    assert list(evaluator.surprises(stack, expect(allowed=needs))) == []


@pytest.mark.parametrize("feature", FEATURES)
def test_right_that_ignores_its_parameter_is_caught(evaluator, calls, feature):
    off, on = stack_with(()), stack_with([feature])
    assert any(evaluator.surprises(on, expected(off, calls))) and any(evaluator.surprises(off, expected(on, calls)))


def test_any_small_change_to_a_role_or_a_resources_policy_is_caught(evaluator, calls):
    stack = stack_with(NO_VPC)
    wanted, holders = expected(stack, calls), [name for name in stack.documents if not name.endswith("Policy")]
    unnoticed = {holder: mutants.survivors(evaluator, stack, holder, wanted) for holder in holders}
    assert {holder: changes for holder, changes in unnoticed.items() if changes} == {
        # These wider patterns match no other resource on which the action can be used.
        API: ["dynamodb:Query on table/table-shop/*"],
        DELIVER: ["ses:SendEmail on configuration-set*", "ses:SendEmail on identity*", "kms:GenerateDataKey on key*"],
    }


@pytest.mark.parametrize(
    ("action", "id", "context", "error"),
    [
        ("sqs:SendMessageBatch", "WorkQueue", {}, "invalid.action"),
        ("sqs:SendMessage", "Table", {}, "no.resource.types"),
        ("sqs:SendMessage", "WorkQueue", {"kms:ViaService": "x"}, "ignoredContextKeys"),
    ],
)
def test_mistyped_request_is_an_error_and_not_a_refusal(evaluator, action, id, context, error):
    [request] = each(API, action, Stack()[id], context=context)
    with pytest.raises(AssertionError, match=error):
        evaluator.allows(Stack(), request)
