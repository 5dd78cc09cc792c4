"""conftest.py checks that each role allows every call. This checks that it allows nothing more."""

import pytest

from tests.support import rights
from tests.support.every_right import use_every_right
from tests.support.world import calls

# Used by Lambda, SQS or SNS on the function's behalf, or by Powertools when DynamoDB returns no item with a refusal.
NOT_OUR_CALLS = {
    "api": set(),
    "reconcile": {(f"sqs:{verb}", "PassQueue") for verb in ("ReceiveMessage", "DeleteMessage", "GetQueueAttributes")},
    "deliver": {("dynamodb:GetItem", "IdempotencyTable"), ("ses:SendEmail", "configuration-set/*")}
    | {("kms:GenerateDataKey", "*:key/*"), ("kms:Decrypt", "*:key/*")}
    | {
        (f"sqs:{verb}", queue)
        for verb in ("GetQueueAttributes",)
        for queue in ("WorkQueue", "SlowQueue", "ExpiryQueue")
    },
    "purge": {(f"dynamodb:{verb}", "Table.StreamArn") for verb in ("DescribeStream", "GetRecords", "GetShardIterator")}
    | {("dynamodb:ListStreams", "*"), ("s3:PutObject", "PurgeFailures/*"), ("s3:ListBucket", "PurgeFailures")},
}


def test_each_role_allows_nothing_that_its_function_never_needs(new_world, grants_used):
    use_every_right(new_world(claims_per_pass=1))
    for function, theirs in NOT_OUR_CALLS.items():
        ours = {right for right in rights.granted(function) if not right[0].startswith("logs:")}
        assert ours - grants_used[function] == theirs, function


def test_call_outside_the_role_is_caught(world):
    made = []
    world.before(calls("api", "Scan"), made.append)
    world.post("/v1/retention/sweep")
    with pytest.raises(AssertionError, match="the deliver role does not allow dynamodb:Scan on Table"):
        rights.grants_used("deliver", made[0], world.settings)
