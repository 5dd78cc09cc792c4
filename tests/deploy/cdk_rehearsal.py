"""`make cdk-deploy-test`: the example of docs/operating/cdk.md, deployed to ministack by the CDK CLI."""

import json
import re
import shutil

from samtranslator.translator.transform import transform

from tests.deploy.stacks import adapted, eventually
from tests.support.template import NoManagedPolicies


def test_example_deploys_and_its_queue_hears_of_a_timer(cdk_app, stack, tmp_path):
    # ministack does not run the SAM transform on a nested stack, so it is run here.
    shutil.copy(cdk_app.nested, tmp_path / "template.yaml")
    cdk_app.nested.write_text(json.dumps(transform(json.loads(adapted(tmp_path).read_text()), {}, NoManagedPolicies())))
    cdk_app.cdk("bootstrap", "--app", "cdk.out", endpoint=stack.endpoint)
    [assets] = (s3 := stack.aws.client("s3")).list_buckets()["Buckets"]
    s3.delete_bucket_policy(Bucket=assets["Name"])  # ministack speaks plain HTTP, which this policy refuses
    deploy = ("deploy", "--app", "cdk.out", "--require-approval", "never", "--outputs-file", "cdk.out/outputs.json")
    cdk_app.cdk(*deploy, endpoint=stack.endpoint)

    stack.find(cdk_app.read("outputs.json")["Shop"]["DueworkStack"])
    resources = stack.aws.client("cloudformation").describe_stack_resources(StackName="Shop")["StackResources"]
    ids = {each["ResourceType"]: each["PhysicalResourceId"] for each in resources}
    [due] = (
        each["PhysicalResourceId"] for each in resources if re.fullmatch("Due[0-9A-F]{8}", each["LogicalResourceId"])
    )
    checkout = stack.aws.client("lambda").get_function_configuration(FunctionName=ids["AWS::Lambda::Function"])
    assert checkout["Environment"]["Variables"]["DUEWORK_URL"] == stack.outputs["ApiUrl"]
    deliver = stack.aws.client("lambda").get_function_configuration(FunctionName=stack.ids["DeliverFunction"])
    assert re.fullmatch("arn:aws:sqs:.*Jobs.*", deliver["Environment"]["Variables"]["DUEWORK_QUEUE_ARNS"])
    attached = stack.aws.client("iam").list_attached_role_policies(RoleName=ids["AWS::IAM::Role"])["AttachedPolicies"]
    assert stack.outputs["ProducerPolicyArn"] in [each["PolicyArn"] for each in attached]

    stack.client("operator").put_destination("bus", channel="eventbridge")
    stack.client("producer").put_timer("t", destination="bus", delay_seconds=1)
    sqs = stack.aws.client("sqs")
    [message] = eventually(lambda: sqs.receive_message(QueueUrl=due).get("Messages"), 120)
    assert json.loads(message["Body"])["detail"]["data"]["timer"]["name"] == "t"
