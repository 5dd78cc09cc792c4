"""Checks an AWS account for quotas and settings that would break a stack silently."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from email.utils import parseaddr
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError

# A new account's monthly limit on SMS spending.
DEFAULT_SMS_LIMIT_DOLLARS = 1
# The tick and the purge run beside the workers.
OTHER_FUNCTIONS = 2
# A slow request takes a tenth of a second.
REQUESTS_PER_SECOND_PER_FUNCTION = 10


@dataclass(frozen=True)
class Account:
    client: Callable[[Any], Any]
    stack: dict[str, str]  # its parameters and outputs
    senders: list[str]

    def warnings(self) -> Iterator[str]:
        checks = {"the Lambda quota": self._concurrency, "the alarm topic": self._subscribers}
        if self.stack["EmailEnabled"] == "true":
            checks["SES"] = self._email
        if self.stack["SmsEnabled"] == "true":
            checks["SMS"] = self._sms
        for what, check in checks.items():
            try:
                yield from check()
            except (BotoCoreError, ClientError) as error:
                yield f"Could not check {what}: {error}"

    def _concurrency(self) -> Iterator[str]:
        quota = self.client("lambda").get_account_settings()["AccountLimit"]["UnreservedConcurrentExecutions"]
        queues = ("Workers", "SlowWorkers", "ExpiryWorkers", "PassWorkers")  # releases before 1.2 had no third
        workers = sum(int(self.stack.get(name, 0)) for name in queues) + OTHER_FUNCTIONS
        max_rate = (quota - workers) * REQUESTS_PER_SECOND_PER_FUNCTION
        is_capped = self.stack.get("ApiConcurrency", "0") != "0"
        summary = f"The account can run {quota} Lambda functions at once, and duework needs {workers} beside its API."
        if max_rate <= 0:
            min_rate = REQUESTS_PER_SECOND_PER_FUNCTION
            yield f"{summary} Have the quota raised, and until then set ApiRequestsPerSecond={min_rate}."
        elif not is_capped and float(self.stack.get("ApiRequestsPerSecond", "inf")) > max_rate:
            yield f"{summary} A burst can starve them. Have the quota raised, or set ApiRequestsPerSecond={max_rate}."

    def _subscribers(self) -> Iterator[str]:
        topic = self.stack["AlarmTopicArn"]
        if not int(self.client("sns").get_topic_attributes(TopicArn=topic)["Attributes"]["SubscriptionsConfirmed"]):
            yield f"No alarm reaches anyone: {topic} has no confirmed subscriber."

    def _email(self) -> Iterator[str]:
        ses = self.client("sesv2")
        if not ses.get_account()["ProductionAccessEnabled"]:
            yield "SES is in its sandbox, and sends only to verified addresses. Ask for production access."
        for address in sorted({parseaddr(sender)[1] for sender in self.senders}):
            labels = address.rpartition("@")[2].encode("idna").decode().split(".")
            domains = [".".join(labels[start:]) for start in range(len(labels) - 1)]  # a domain covers those below it
            if not any(_is_verified(ses, identity) for identity in (address, *domains)):
                yield f"SES has verified neither {address} nor its domain, so it will send nothing from there."

    def _sms(self) -> Iterator[str]:
        sms = self.client("pinpoint-sms-voice-v2")
        if {"Name": "ACCOUNT_TIER", "Value": "SANDBOX"} in sms.describe_account_attributes()["AccountAttributes"]:
            yield "End User Messaging is in its sandbox, and texts only verified numbers."
        limits = {each["Name"]: each["EnforcedLimit"] for each in sms.describe_spend_limits()["SpendLimits"]}
        if (limit := limits.get("TEXT_MESSAGE_MONTHLY_SPEND_LIMIT", 0)) <= DEFAULT_SMS_LIMIT_DOLLARS:
            yield f"End User Messaging spends at most ${limit} a month on texts. Past that they wait, and then fail."
        if not (sms.describe_phone_numbers()["PhoneNumbers"] or sms.describe_sender_ids()["SenderIds"]):
            yield "End User Messaging has no phone number or sender id. Many countries take no text without one."


def _is_verified(ses: Any, identity: str) -> bool:
    try:
        return bool(ses.get_email_identity(EmailIdentity=identity)["VerifiedForSendingStatus"])
    except ses.exceptions.NotFoundException:
        return False
