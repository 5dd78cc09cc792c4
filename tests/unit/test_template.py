import json
import re
import uuid
from dataclasses import MISSING, fields
from fnmatch import fnmatch
from random import Random

import pytest
from cfnlint import api as cfn_lint
from hypothesis import given, settings
from hypothesis import strategies as st

from duework.local import resources
from duework_core import __version__
from duework_core.api.app import app
from duework_core.api.route_table import all_routes
from duework_core.channels import addresses
from duework_core.domain.times import END_OF_TIME, after
from duework_core.runtime.settings import BATCH_SIZE, SKEW_SECONDS, Settings
from duework_core.runtime.telemetry import METRICS
from tests.support import template
from tests.support.template import of_type, properties

FUNCTIONS = ("Api", "Reconcile", "Deliver", "Purge")


def test_translated_template_passes_cfn_lint():
    assert cfn_lint.lint(json.dumps(template.translated()), regions=["us-east-1"]) == []


def test_every_route_needs_iam():
    assert len(of_type("AWS::ApiGatewayV2::Api")) == 1
    routes = of_type("AWS::ApiGatewayV2::Route").values()
    assert {route["Properties"]["AuthorizationType"] for route in routes} == {"AWS_IAM"}
    assert not of_type("AWS::Lambda::Url") and not of_type("AWS::ApiGateway::RestApi")


@pytest.mark.parametrize("name", FUNCTIONS)
def test_function_runs_on_its_own_role_and_reserves_nothing(name):
    function = properties(f"{name}Function")
    assert (function["Runtime"], function["Architectures"]) == ("python3.13", ["arm64"])
    assert function["Role"] == {"Fn::GetAtt": [f"{name}Role", "Arn"]}
    only_if_asked = {"Fn::If": ["CapsApi", {"Ref": "ApiConcurrency"}, {"Ref": "AWS::NoValue"}]}
    assert function.get("ReservedConcurrentExecutions") == (only_if_asked if name == "Api" else None)
    assert template.resolved({"Ref": "ApiConcurrency"}) == 0
    assert "RetentionInDays" in properties(function["LoggingConfig"]["LogGroup"]["Ref"])
    managed = properties(f"{name}Role").get("ManagedPolicyArns")
    assert managed is None or managed["Fn::If"][0] == "InVpc"


def test_sending_rights_come_only_with_their_parameter():
    [policy] = properties("DeliverRole")["Policies"]
    statements = policy["PolicyDocument"]["Statement"]
    conditional = [each["Fn::If"] for each in statements if "Fn::If" in each]
    assert [
        (condition, statement["Action"], statement.get("Condition")) for condition, statement, _ in conditional
    ] == [
        ("SendsEmail", "ses:SendEmail", None),
        ("SendsToQueues", "sqs:SendMessage", None),
        (
            "SendsToQueues",
            ["kms:GenerateDataKey", "kms:Decrypt"],
            {"StringEquals": {"kms:ViaService": {"Fn::Sub": "sqs.${AWS::Region}.amazonaws.com"}}},
        ),
        ("SendsSms", "sms-voice:SendTextMessage", None),
    ]
    assert not re.search('"(ses|sns|kms|sms-voice):', json.dumps([each for each in statements if "Fn::If" not in each]))


def test_owner_of_a_queue_can_be_told_which_role_sends():
    assert template.source()["Outputs"]["DeliverRoleArn"]["Value"] == properties("DeliverFunction")["Role"]


def test_data_outlives_the_stack_and_is_private():
    for resource in (of_type("AWS::DynamoDB::Table") | of_type("AWS::S3::Bucket")).values():
        assert (resource["DeletionPolicy"], resource["UpdateReplacePolicy"]) == ("RetainExceptOnCreate", "Retain")
    for name in of_type("AWS::DynamoDB::Table"):
        assert properties(name)["PointInTimeRecoverySpecification"]["PointInTimeRecoveryEnabled"]
    for name in of_type("AWS::S3::Bucket"):
        assert list(properties(name)["PublicAccessBlockConfiguration"].values()) == [True] * 4
        assert properties(name).keys() >= {"BucketEncryption", "LifecycleConfiguration"}


def test_every_fixed_name_holds_the_stacks_so_that_it_deploys_twice():
    names = ("Name", "LayerName", "TableName", "QueueName", "BucketName", "RoleName", "AlarmName", "DashboardName")
    fixed = [
        value
        for resource in template.translated()["Resources"].values()
        for name, value in resource.get("Properties", {}).items()
        if name in names
    ]
    assert len(fixed) == 4 and all("AWS::Stack" in json.dumps(value) for value in fixed)


def test_tick_is_every_minute_and_never_retried():
    [schedule] = (each["Properties"] for each in of_type("AWS::Scheduler::Schedule").values())
    [invoke] = (each["Properties"] for each in of_type("AWS::Lambda::EventInvokeConfig").values())
    assert (schedule["ScheduleExpression"], schedule["FlexibleTimeWindow"]) == ("rate(1 minute)", {"Mode": "OFF"})
    for policy in (schedule["Target"]["RetryPolicy"], invoke):
        assert (policy["MaximumRetryAttempts"], policy["MaximumEventAgeInSeconds"]) == (0, 60)


def test_embedded_stack_has_the_templates_tables():
    for name, table in (("Table", resources.TABLE), ("IdempotencyTable", resources.IDEMPOTENCY_TABLE)):
        assert {field: properties(name)[field] for field in table} == table
    assert properties("Table")["TimeToLiveSpecification"] == {"AttributeName": "ttl", "Enabled": True}


def test_embedded_stack_has_the_templates_queues():
    for timeout in template.translated()["Parameters"]["FunctionTimeoutSeconds"]["AllowedValues"]:
        visibility = template.translated()["Mappings"]["ByTimeout"][str(timeout)]["Visibility"]
        assert visibility == resources.VISIBILITY_TIMEOUTS * timeout
    for name in ("Work", "Slow", "Expiry"):
        mapping = properties(f"DeliverFunction{name}")
        assert (mapping["BatchSize"], mapping["FunctionResponseTypes"]) == (BATCH_SIZE, ["ReportBatchItemFailures"])
        assert "MaximumBatchingWindowInSeconds" not in mapping
        assert properties(f"{name}Queue")["RedrivePolicy"]["maxReceiveCount"] == resources.MAX_RECEIVES


def test_embedded_stack_has_the_templates_stream():
    mapping = properties("PurgeFunctionRemovals")
    [only] = mapping["FilterCriteria"]["Filters"]
    assert json.loads(only["Pattern"]) == resources.STREAM_FILTER
    assert resources.STREAM_FILTER["userIdentity"] == {"type": ["Service"], "principalId": ["dynamodb.amazonaws.com"]}
    assert (mapping["BatchSize"], mapping["MaximumRetryAttempts"]) == (resources.STREAM_BATCH, resources.STREAM_RETRIES)
    assert mapping["BisectBatchOnFunctionError"] and mapping["FunctionResponseTypes"] == ["ReportBatchItemFailures"]
    assert mapping["DestinationConfig"]["OnFailure"]["Destination"] == {"Fn::GetAtt": ["PurgeFailures", "Arn"]}


def test_template_sets_every_setting_with_the_same_default():
    variables = template.environment()
    environ = {name: value for name, value in variables.items() if name.startswith("DUEWORK_")}
    every_name = {name for name in template.environment(SmsEnabled="true") if name.startswith("DUEWORK_")}
    assert every_name == {f"DUEWORK_{field.name.upper()}" for field in fields(Settings)}
    assert environ.pop("DUEWORK_ENDPOINT_URL") == ""
    required = {field.name: "x" for field in fields(Settings) if field.default is MISSING}
    assert Settings.from_environment(environ) == Settings(**required)
    sample = json.loads((template.ROOT / "events/env.json").read_text())["Parameters"]
    assert set(sample) <= set(template.environment(SmsEnabled="true"))
    assert Settings.from_environment(sample) == resources.settings(endpoint_url="http://127.0.0.1:8601")


def test_default_concurrency_of_the_workers_and_the_tick_fits_a_new_account():
    mappings = [each["Properties"] for each in of_type("AWS::Lambda::EventSourceMapping").values()]
    workers = sum(
        int(template.resolved(each["ScalingConfig"]["MaximumConcurrency"]))
        for each in mappings
        if "ScalingConfig" in each
    )
    assert workers + len(["tick"]) <= 10


def test_one_choice_sizes_the_stack_and_each_old_parameter_still_overrides_it():
    def concurrency(**given):
        mappings = (each["Properties"] for each in of_type("AWS::Lambda::EventSourceMapping").values())
        scaled = (each["ScalingConfig"]["MaximumConcurrency"] for each in mappings if "ScalingConfig" in each)
        return sorted(int(template.resolved(each, **given)) for each in scaled)

    large = template.sizes(1000)
    assert all(large[name] > value for name, value in template.sizes(50).items())
    assert concurrency(PeakPerSecond=1000) == [
        large[name] for name in ("pass_workers", "workers", *["slow_workers"] * 2)
    ]
    assert concurrency(PeakPerSecond=1000, Workers=7, SlowWorkers=8, PassWorkers=9) == [7, 8, 8, 9]


@pytest.mark.parametrize("name", ["Workers", "SlowWorkers", "PassWorkers"])
def test_one_worker_is_refused_before_anything_is_deployed(name):
    [rule] = template.translated()["Rules"]["AtLeastTwoWorkers"]["Assertions"]
    assert [template.resolved(rule["Assert"], **{name: count}) for count in (0, 1, 2)] == [True, False, True]


def test_names_fit_under_the_longest_stack_name():
    name = "x" * 128
    stack = {"AWS::StackName": name, "AWS::StackId": f"arn:aws:cloudformation:us-east-1:1:stack/{name}/{uuid.uuid4()}"}
    limits = {
        ("AWS::Scheduler::Schedule", "Name"): 64,
        ("AWS::Events::EventBus", "Name"): 256,
        ("AWS::Lambda::LayerVersion", "LayerName"): 140,
        ("AWS::ApiGatewayV2::Api", "Name"): 128,
    }
    named = {
        (each["Type"], field): template.resolved(value, **stack)
        for each in template.translated()["Resources"].values()
        for field, value in each.get("Properties", {}).items()
        if field.endswith("Name") and "AWS::Stack" in json.dumps(value)
    }
    assert named.keys() == limits.keys() and all(len(named[kind]) <= limits[kind] for kind in limits)


def test_every_part_has_the_same_version():
    assert template.source()["Outputs"]["Version"]["Value"] == __version__
    assert json.loads((template.ROOT / "clients/typescript/package.json").read_text())["version"] == __version__
    assert f"duework-{__version__}/" in (template.ROOT / "examples/parent/template.yaml").read_text()


def accepted_by(parameter):
    if "AllowedValues" in parameter:
        return st.sampled_from(parameter["AllowedValues"])
    if parameter["Type"] == "String":
        return st.from_regex(parameter.get("AllowedPattern", "x"), fullmatch=True)
    low, high = parameter["MinValue"], parameter.get("MaxValue")
    return st.just(parameter["Default"]) | st.integers(low, high) | st.floats(low, high, allow_infinity=False)


@settings(max_examples=50)
@given(st.data())
def test_whatever_the_template_accepts_can_run(data):
    assert properties("DeliverFunction")["Timeout"] == {"Ref": "FunctionTimeoutSeconds"}
    given = {name: data.draw(accepted_by(each)) for name, each in template.translated()["Parameters"].items()}
    settings = Settings.from_environment(template.environment(**given))
    assert settings.deep_queue_messages > 0
    assert 0 < settings.attempt_deadline_seconds < settings.function_timeout_seconds
    assert settings.function_timeout_seconds + SKEW_SECONDS <= settings.lease_seconds
    assert settings.retention.outcome >= max(settings.retention.content, settings.retention.transport)
    longest = max(settings.lease_seconds, settings.retry_policy.backoff_seconds(99, Random(0)))
    assert after(END_OF_TIME + settings.retention.outcome, longest) > END_OF_TIME
    assert not addresses.is_allowed("10.0.0.1", tls=False, private_ranges=settings.private_ranges)
    assert not addresses.is_allowed("169.254.169.254", tls=True, private_ranges=settings.private_ranges)


def test_alarms_and_dashboard_use_real_metrics_and_lead_with_age():
    alarms = [each["Properties"] for each in of_type("AWS::CloudWatch::Alarm").values()]
    series = [each for each in alarms if "Namespace" in each]
    series += [
        part["MetricStat"]["Metric"] for each in alarms for part in each.get("Metrics", []) if "MetricStat" in part
    ]
    assert {each["MetricName"] for each in series if each["Namespace"] == "duework"} <= set(METRICS)
    assert all(each["AlarmActions"] == [{"Ref": "AlarmTopic"}] for each in alarms)
    assert {"TerminalFailures", "PurgeSilent"} <= {each.get("MetricName") for each in alarms}
    widgets = json.loads(re.sub(r"\$\{.*?}", "1", properties("Dashboard")["DashboardBody"]["Fn::Sub"]))["widgets"]
    shown = [row[1] for widget in widgets for row in widget["properties"]["metrics"] if row[0] == "duework"]
    assert (shown[0], set(shown)) == ("OldestDueAge", set(METRICS))


def test_default_throttle_is_within_every_regions_quota_and_a_low_rate_has_no_larger_burst():
    def rate_and_burst(**given):
        throttle = properties("ApiStage")["DefaultRouteSettings"]
        return [template.resolved(throttle[f"Throttling{name}Limit"], **given) for name in ("Rate", "Burst")]

    assert rate_and_burst() == [2000, 1250]  # the lowest default quotas are 2,500 and 1,250
    assert rate_and_burst(ApiRequestsPerSecond=10) == [10, 10]


def room_for_lists(stack, **given):
    """Return the bytes that the rest of the environment leaves. Lambda measures the variables as compact JSON."""

    def generated(resource, limit):
        return f"{stack}-{resource}-{'X' * 13}"[:limit]

    names = {"AWS::StackName": stack, "EventBus": f"{stack}-events", "Archive": generated("Archive", 63)}
    names |= {name: generated(name, 255) for name in of_type("AWS::DynamoDB::Table")}
    account = "https://sqs.cn-northwest-1.amazonaws.com.cn/123456789012"
    names |= {name: f"{account}/{generated(name, 80)}" for name in of_type("AWS::SQS::Queue")}
    return 4096 - len(json.dumps(template.environment(**names, **given), separators=(",", ":")))


@pytest.mark.parametrize("name", ["QueueArns", "PrivateRanges"])
def test_list_is_refused_only_near_the_length_at_which_no_stack_could_hold_it(name):
    parameter = template.source()["Parameters"][name]
    assert 0.9 * room_for_lists("x") <= parameter["MaxLength"] <= room_for_lists("x" * 20)
    assert all(words in parameter["ConstraintDescription"] for words in (f"{parameter['MaxLength']:,}", "4 KB"))


def test_largest_environment_leaves_the_lists_the_room_that_the_manual_promises():
    parameters = template.source()["Parameters"]
    numbers = {
        name: max(each.get("AllowedValues", [each.get("MaxValue", 999_999)]))
        for name, each in parameters.items()
        if each["Type"] == "Number"
    }
    sets = {"EmailConfigurationSet": "x" * 64, "TextConfigurationSet": "x" * 64, "SmsEnabled": "true"}
    assert room_for_lists("x" * 128, **sets, **numbers) >= 1650


def test_throttles_alarm_watches_every_index_and_reads_silence_as_zero_so_that_it_clears():
    total, *parts = properties("IndexThrottlesAlarm")["Metrics"]
    assert total["Expression"] == " + ".join(f"FILL({part['Id']},0)" for part in parts)
    for index, part in zip(properties("Table")["GlobalSecondaryIndexes"], parts, strict=True):
        metric = part["MetricStat"]["Metric"]
        assert (metric["Namespace"], metric["MetricName"]) == ("AWS/DynamoDB", "WriteThrottleEvents")
        dimensions = {each["Name"]: each["Value"] for each in metric["Dimensions"]}
        assert dimensions == {"TableName": {"Ref": "Table"}, "GlobalSecondaryIndexName": index["IndexName"]}


def routes_of(policy):
    [statement] = properties(f"{policy}Policy")["PolicyDocument"]["Statement"]
    patterns = [each["Fn::Sub"].partition("/$default/")[2] for each in statement["Resource"]]
    routes = {route.func.__name__: route.method + route.path for route in all_routes(app)}
    return {name for name, route in routes.items() if any(fnmatch(route, pattern) for pattern in patterns)}, routes


def test_three_policies_divide_the_routes():
    (producer, routes), (viewer, _), (operator, _) = map(routes_of, ("Producer", "Viewer", "Operator"))
    assert operator == set(routes)
    reads = {name for name, route in routes.items() if route.startswith("GET")}
    assert viewer == reads | {"preview_schedule", "check_opt_out"}
    assert operator - producer == {
        *("put_destination", "list_destinations", "get_destination", "delete_destination", "rotate_secret"),
        *("retry_reminder", "retry_all", "resolve_reminder", "pause", "resume", "set_rate", "erase_subject"),
        *("put_pool", "put_pools", "adjust_pool", "delete_pool"),
        *("put_calendar", "delete_calendar", "get_status", "list_audit", "search_archive", "sweep"),
        *("erase_destination", "replay_reminders", "finish_restore"),
    }
