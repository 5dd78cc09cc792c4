"""SMS through SNS."""

import re
from functools import partial
from typing import TYPE_CHECKING

from duework_core.channels import provider
from duework_core.channels.channel import Outgoing, Send, ToPeople
from duework_core.domain.content import Content
from duework_core.domain.outcomes import Outcome, Result

if TYPE_CHECKING:
    from duework_core.runtime.services import Runtime

CODES: dict[str, Outcome] = {
    "Throttled": "throttled",
    "KMSThrottling": "throttled",
    "AuthorizationError": "retryable",
    "EndpointDisabled": "permanent",
    "InvalidParameter": "permanent",
    "ParameterValueInvalid": "permanent",
    "ValidationException": "permanent",
}

MOST_CHARACTERS = 1600
_NUMBER = re.compile(r"\+[1-9][0-9]{6,14}")


class Sms(ToPeople):
    name = "sms"

    def check_content(self, rendered: Content) -> None:
        if not _NUMBER.fullmatch(rendered["recipient"] or ""):
            raise ValueError("recipient: an sms destination needs an E.164 number, as in +12025550123")
        super().check_content(rendered)
        if len(rendered["message"]["text"]) > MOST_CHARACTERS:
            raise ValueError(f"message.text: an SMS holds at most {MOST_CHARACTERS} characters")

    def prepare(self, outgoing: Outgoing, runtime: "Runtime") -> Send:
        sns = runtime.aws.client("sns")
        request = {
            "PhoneNumber": outgoing.content["recipient"],
            "Message": outgoing.content["message"]["text"],
            "MessageAttributes": {"AWS.SNS.SMS.SMSType": {"DataType": "String", "StringValue": "Transactional"}},
        }

        def publish() -> Result:
            return Result("delivered", detail=sns.publish(**request)["MessageId"])

        return partial(provider.call, publish, outgoing, CODES)
