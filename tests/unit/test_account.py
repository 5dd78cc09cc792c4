"""The warnings of `duework smoke`, from answers that botocore holds to each API's own shapes."""

import boto3
from botocore.stub import Stubber

from duework.cli.account import Account

STACK = {"Workers": "3", "SlowWorkers": "2", "ExpiryWorkers": "2", "PassWorkers": "2"}
STACK |= {"ApiRequestsPerSecond": "2000", "AlarmTopicArn": "arn"}
SMS = "pinpoint-sms-voice-v2"


def warnings(*answers, **stack):
    clients = {name: boto3.client(name, endpoint_url="http://127.0.0.1:0") for name in ("lambda", "sns", "sesv2", SMS)}
    stubs = {name: Stubber(client) for name, client in clients.items()}
    for service, operation, answer in answers:
        add = stubs[service].add_client_error if isinstance(answer, str) else stubs[service].add_response
        add(operation, answer)
    for stub in stubs.values():
        stub.activate()
    stack = STACK | {"EmailEnabled": "true", "SmsEnabled": "true"} | stack
    return list(Account(clients.get, stack, ["Desk <desk@mail.example.com>"]).warnings())


def account(*, quota, is_ready):
    tier = "PRODUCTION" if is_ready else "SANDBOX"
    limit = {"Name": "TEXT_MESSAGE_MONTHLY_SPEND_LIMIT", "MaxLimit": 50, "Overridden": False}
    sender = {"SenderIdArn": "arn", "SenderId": "Shop", "IsoCountryCode": "GB", "MessageTypes": []}
    sender |= {"MonthlyLeasingPrice": "0", "DeletionProtectionEnabled": False, "Registered": True}
    return [
        ("lambda", "get_account_settings", {"AccountLimit": {"UnreservedConcurrentExecutions": quota}}),
        ("sns", "get_topic_attributes", {"Attributes": {"SubscriptionsConfirmed": str(int(is_ready))}}),
        ("sesv2", "get_account", {"ProductionAccessEnabled": is_ready}),
        *[("sesv2", "get_email_identity", "NotFoundException")] * 2,
        ("sesv2", "get_email_identity", {"VerifiedForSendingStatus": is_ready}),
        (SMS, "describe_account_attributes", {"AccountAttributes": [{"Name": "ACCOUNT_TIER", "Value": tier}]}),
        (SMS, "describe_spend_limits", {"SpendLimits": [limit | {"EnforcedLimit": 50 if is_ready else 1}]}),
        (SMS, "describe_phone_numbers", {"PhoneNumbers": []}),
        (SMS, "describe_sender_ids", {"SenderIds": [sender] if is_ready else []}),
    ]


def test_new_account_is_warned_of_everything():
    words = (
        "ApiRequestsPerSecond=10",
        "no confirmed subscriber",
        "SES is in",
        "desk@mail",
        "Messaging is in its sandbox",
        "$1 a month",
        "no phone number",
    )
    found = warnings(*account(quota=10, is_ready=False))
    assert [word in line for word, line in zip(words, found, strict=True)] == [True] * 7


def test_ready_account_is_warned_of_nothing():
    assert warnings(*account(quota=1000, is_ready=True)) == []
    assert warnings(*account(quota=12, is_ready=True), ApiRequestsPerSecond="10") == []


def test_check_that_is_not_allowed_says_so_and_stops_no_other():
    [line] = warnings(("lambda", "get_account_settings", "AccessDenied"), *account(quota=0, is_ready=True)[1:])
    assert line.startswith("Could not check the Lambda quota")
