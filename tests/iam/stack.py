"""Gives the template's resources ARNs, and returns its policies as IAM would get them from CloudFormation."""

import json
from functools import cache, cached_property

from moto.iam.aws_managed_policies import aws_managed_policies_data

from tests.support import template

ACCOUNT, OTHER_ACCOUNT = "111122223333", "444455556666"
_NO_VALUE = {"Ref": "AWS::NoValue"}
_ARNS = {
    "AWS::ApiGatewayV2::Api": ("execute-api", "{}"),
    "AWS::DynamoDB::Table": ("dynamodb", "table/{}"),
    "AWS::Events::EventBus": ("events", "event-bus/{}"),
    "AWS::Events::Rule": ("events", "rule/{}"),
    "AWS::IAM::Role": ("iam", "role/{}"),
    "AWS::Lambda::Function": ("lambda", "function:{}"),
    "AWS::Logs::LogGroup": ("logs", "log-group:{}:*"),  # CloudFormation's Arn of a log group does end so
    "AWS::S3::Bucket": ("s3", "{}"),
    "AWS::SNS::Topic": ("sns", "{}"),
    "AWS::SQS::Queue": ("sqs", "{}"),
}


@cache
def _aws_managed(name):
    return json.loads(aws_managed_policies_data)[name]["Document"]


class Stack:
    """A deployed stack. Each name ends with the stack's, so that those of `shop` are prefixes of those of `shop-2`."""

    def __init__(self, name="shop", *, partition="aws", region="eu-west-1", **parameters):
        self.name, self.partition, self.region, self.parameters = name, partition, region, parameters
        self._values = parameters | {"AWS::StackName": name, "AWS::AccountId": ACCOUNT}
        self._values |= {"AWS::Partition": partition, "AWS::Region": region}
        for type, (service, form) in _ARNS.items():
            for id in template.of_type(type):
                physical = f"{id.lower()}-{name}"
                self._values |= {id: physical, f"{id}.Arn": self.arn(service, form.format(physical))}
        self._values["Table.StreamArn"] = f"{self['Table']}/stream/2026-01-01T00:00:00.000"

    def __getitem__(self, id):
        """Return the ARN of one of the template's resources."""
        return self._values[id if "." in id else f"{id}.Arn"]

    def arn(self, service, resource, account=ACCOUNT):
        region = "" if service in ("iam", "s3") else self.region
        return f"arn:{self.partition}:{service}:{region}:{'' if service == 's3' else account}:{resource}"

    def resolved(self, value):
        if isinstance(value, list):
            return [each for each in map(self.resolved, value) if each != _NO_VALUE]
        if not isinstance(value, dict) or value == _NO_VALUE:
            return value
        if "Fn::If" in value:
            condition, yes, no = value["Fn::If"]
            return self.resolved(yes if self.has(condition) else no)
        if "Fn::GetAtt" in value:
            return self[".".join(value["Fn::GetAtt"])]
        if any(name == "Ref" or name.startswith("Fn::") for name in value):
            return template.resolved(value, **self._values)
        return {name: part for name, each in value.items() if (part := self.resolved(each)) != _NO_VALUE}

    def has(self, condition):
        return template.resolved({"Condition": condition}, **self._values)

    def of_type(self, type):
        """Return the properties of each resource of a type that these parameters create."""
        made = {id: each for id, each in template.of_type(type).items() if self._is_made(each)}
        return {id: self.resolved(each["Properties"]) for id, each in made.items()}

    def _is_made(self, resource):
        return "Condition" not in resource or self.has(resource["Condition"])

    @cached_property
    def documents(self):
        """Return the statements of each policy, by the role or managed policy it belongs to, or the ARN it is on."""
        found = {
            id: each["PolicyDocument"]["Statement"] for id, each in self.of_type("AWS::IAM::ManagedPolicy").items()
        }
        for id, role in self.of_type("AWS::IAM::Role").items():
            policies = [each["PolicyDocument"] for each in role["Policies"]]
            policies += [_aws_managed(arn.rpartition("/")[2]) for arn in role.get("ManagedPolicyArns", [])]
            found[id] = [statement for policy in policies for statement in policy["Statement"]]
            found[self[id]] = role["AssumeRolePolicyDocument"]["Statement"]
        for policy in self.of_type("AWS::S3::BucketPolicy").values():
            found.setdefault(self.arn("s3", policy["Bucket"]), []).extend(policy["PolicyDocument"]["Statement"])
        for policy in self.of_type("AWS::SQS::QueuePolicy").values():
            for queue in policy["Queues"]:
                found.setdefault(self.arn("sqs", queue), []).extend(policy["PolicyDocument"]["Statement"])
        for permission in self.of_type("AWS::Lambda::Permission").values():
            function = self.arn("lambda", f"function:{permission['FunctionName']}")
            statement = {"Effect": "Allow", "Principal": {"Service": permission["Principal"]}}
            statement |= {"Action": permission["Action"], "Resource": function}
            if "SourceArn" in permission:
                statement["Condition"] = {"ArnLike": {"aws:SourceArn": permission["SourceArn"]}}
            found.setdefault(function, []).append(statement)
        return found

    def principal(self, who):
        """Return who makes a request. A managed policy stands for a role that has only that policy."""
        return self.arn("iam", f"role/{who.lower()}-{self.name}") if who.isalpha() else who

    def policies_of(self, who):
        return [_policy(self.documents[who])] if who.isalpha() and self.documents[who] else []

    def policy_on(self, resource):
        statements = self.documents.get(resource.partition("/")[0] if ":s3:" in resource else resource)
        return _policy(statements) if statements else None


def _policy(statements):
    return {"Version": "2012-10-17", "Statement": statements}
