"""Deploying to ministack, with IAM enforced. Its clock is real, so these tests wait."""

import json
import socket
import time

import boto3
from samtranslator.yaml_helper import yaml_parse

from duework import Client
from tests.support.template import ROOT, listed

NAME = "duework-dev"


def eventually(check, seconds):
    ends = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < ends, "it did not happen in time"
        time.sleep(0.5)
    return result


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def adapted(build):
    """The places where ministack differs from AWS so much that the template must give way."""
    template = yaml_parse((build / "template.yaml").read_text())
    for name, resource in list(template["Resources"].items()):
        if resource.get("Properties", {}).keys() & {"Metrics", "AlarmRule"}:  # an alarm on an expression
            del template["Resources"][name]
    template["Resources"]["OldestDueAgeAlarm"]["Properties"].pop("WarmUpConfiguration", None)
    del template["Resources"]["ArchivePolicy"]  # it speaks plain HTTP, which this policy refuses
    for role in ("ApiRole", "ReconcileRole", "DeliverRole"):
        for statement in template["Resources"][role]["Properties"]["Policies"][0]["PolicyDocument"]["Statement"]:
            if "sqs:SendMessage" in (actions := listed(statement.get("Action"))):  # on AWS, this covers the batch
                statement["Action"] = [*actions, "sqs:SendMessageBatch", "sqs:DeleteMessageBatch"]
    if texts := template["Resources"].get("TextConfigurationSet"):  # it lacks this type, and only the name is used
        texts["Type"] = "AWS::SES::ConfigurationSet"
    (build / "adapted.json").write_text(json.dumps(template))
    return build / "adapted.json"


class Stack:
    def __init__(self, sam, endpoint):
        self.sam, self.endpoint, self.aws = sam, endpoint, boto3.Session()

    def deploy(self, build, *arguments, overrides=""):
        files = ("--template-file", adapted(build), "--config-file", ROOT / "samconfig.toml")
        parameters = ("--parameter-overrides", f"{overrides} PrivateRanges=127.0.0.0/8")
        self.sam("deploy", *files, *parameters, *arguments, AWS_ENDPOINT_URL=self.endpoint)
        self.find(NAME)

    def find(self, name):
        # CloudFormation turns a Number parameter into a number. ministack leaves it text, and trips on it.
        functions, cloudformation = self.aws.client("lambda"), self.aws.client("cloudformation")
        for mapping in functions.list_event_source_mappings()["EventSourceMappings"]:
            if workers := mapping.get("ScalingConfig", {}).get("MaximumConcurrency"):
                scaling = {"MaximumConcurrency": int(workers)}
                functions.update_event_source_mapping(UUID=mapping["UUID"], ScalingConfig=scaling)
        [stack] = cloudformation.describe_stacks(StackName=name)["Stacks"]
        resources = cloudformation.describe_stack_resources(StackName=name)["StackResources"]
        self.outputs = {each["OutputKey"]: each["OutputValue"] for each in stack["Outputs"]}
        self.ids = {each["LogicalResourceId"]: each["PhysicalResourceId"] for each in resources}
        self.url = f"{self.endpoint}/_aws/execute-api/{self.ids['Api']}/$default"  # the form that needs no DNS

    def user(self, name, policy_arn):
        """Return the keys of a new user who has only that policy."""
        iam = self.aws.client("iam")
        iam.create_user(UserName=name)
        iam.attach_user_policy(UserName=name, PolicyArn=policy_arn)
        key = iam.create_access_key(UserName=name)["AccessKey"]
        return key["AccessKeyId"], key["SecretAccessKey"]

    def client(self, role, user=None):
        """Signs as a new user who has only that policy."""
        keys = self.user(user or role, self.outputs[f"{role.title()}PolicyArn"])
        return Client(self.url, session=boto3.Session(*keys))
